"""The int8 engine against float Torch, and against itself on every instruction set."""

import numpy as np
import pytest
import safetensors.numpy
import torch
from gnuradio import amcdef
from gnuradio.amcdef import _core
from gnuradio.amcdef.model.compilation import new_model
from gnuradio.amcdef.model.int8 import KERNELS_VARIABLE, int8_engine
from gnuradio.amcdef.model.int8_twin import Int8Twin
from gnuradio.amcdef.model.manifest import Manifest
from gnuradio.amcdef.model.model import Model, shipped_models
from gnuradio.amcdef.training.data import generate
from gnuradio.amcdef.training.loop import seeded_network
from gnuradio.amcdef.training.provenance import simulated_profile

SHAPES = [
    ("compact", 1, 16, {"width": 1, "blocks": 0}),
    ("compact", 5, 101, {"width": 37, "blocks": 2, "oriented": True}),
    ("compact", 300, 128, {"width": 96}),
    ("compact", 3, 1024, {"width": 48, "blocks": 1}),
    ("shap-aft", 11, 16, {}),
    ("shap-aft", 1, 45, {"attention": True, "dense": 33}),
]


def engine_of(network, architecture, outputs, length, options):
    role = "detector" if outputs == 1 else "classifier"
    spec = {"architecture": architecture, "options": options}
    classes = tuple(map(str, range(max(2, outputs))))
    manifest = Manifest(classes, length, {"classifier": spec, role: spec})
    state = {name: value.numpy() for name, value in network.state_dict().items()}
    return int8_engine(manifest, role, safetensors.numpy.save(state), threads=2)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_all_kernels_give_the_same_bits_and_follow_torch(shape, monkeypatch):
    network = seeded_network(1, *shape[:3], **shape[3]).eval().requires_grad_(False)
    for weight in network.parameters():
        weight *= 2  # at the usual start, the logits hardly depend on the frame
    planes = _core.unit_planes(amcdef.simulate("QAM16", 21, 15, frame_length=shape[2]))[0]
    planes[3] = 0
    found = []
    for kernels in _core.KERNELS:
        monkeypatch.setenv(KERNELS_VARIABLE, kernels)
        engine = engine_of(network, *shape)
        found += [engine(planes), np.concatenate([engine(planes[:1]), engine(planes[1:])])]
    assert all(np.array_equal(logits, found[0]) for logits in found)
    expected = network(torch.from_numpy(planes)).numpy()
    assert np.std(found[0] - expected) <= 0.05 * np.std(expected - expected.mean(axis=0)) + 1e-7


@pytest.mark.parametrize("shape", SHAPES[1:-1], ids=str)
def test_gradients_follow_torch_on_all_kernels(shape, monkeypatch):
    network = seeded_network(1, *shape[:3], **shape[3]).eval().requires_grad_(False)
    frames = amcdef.simulate("QAM16", 19, 15, frame_length=shape[2])
    iq = torch.from_numpy(3 * _core.unit_planes(frames)[0]).requires_grad_()
    upstream = torch.randn(len(iq), shape[1], generator=torch.Generator().manual_seed(0))

    def gradient(module):
        return torch.autograd.grad(module(iq), iq, upstream)[0].flatten(1)

    found = []
    for kernels in _core.KERNELS:
        monkeypatch.setenv(KERNELS_VARIABLE, kernels)
        found.append(gradient(Int8Twin(network)))
    assert all(torch.equal(each, found[0]) for each in found)
    expected = gradient(network)
    # A ReLU near zero may fall on its other side in int8, so some frames differ more.
    assert ((found[0] - expected).norm(dim=1) / expected.norm(dim=1)).median() < 0.1


def test_pgd_is_as_strong_with_int8_gradients(plain, labelled):
    def accuracy(engine):
        model = Model(plain.manifest, plain.members, engine=engine)
        found = amcdef.perturb(model, labelled.frames, labelled.names, psr_db=-22)
        return plain.accuracy(labelled.with_frames(found))

    exact = accuracy("onnx")
    assert 0.05 < exact < 0.95 and accuracy("int8") <= exact + 0.02


@pytest.mark.parametrize("name", shipped_models())
def test_shipped_models_lose_nothing(name):
    fast, exact = (amcdef.load_model(name, engine=engine) for engine in ("int8", "torch"))
    profile = simulated_profile(exact)
    data = generate(amcdef.MODULATIONS, [0, 6, 12, 18], 30, profile=profile, seed=77)
    found, expected = fast.classify(data.frames), exact.classify(data.frames)
    assert np.mean(found.labels == expected.labels) >= 0.99
    assert np.mean(found.attacked == expected.attacked) >= 0.99
    assert np.mean(found.labels == data.names) >= np.mean(expected.labels == data.names) - 0.005


def test_threads_change_nothing():
    frames = amcdef.simulate("8PSK", 1500, 8)
    one, four = (amcdef.load_model("rml", threads=n).classify(frames) for n in (1, 4))
    assert np.array_equal(one.probabilities, four.probabilities)


def test_auto_picks_the_fastest_engine_that_fits(monkeypatch):
    network = seeded_network(0, "lstm", 2, 16)
    other = new_model({"classifier": network}, classes=("A", "B"), frame_length=16)
    assert other.engine == "onnx"
    with pytest.raises(amcdef.AmcdefError, match="only compact and shap-aft"):
        Model(other.manifest, other.members, engine="int8")
    for kernels in _core.KERNELS:
        monkeypatch.setenv(KERNELS_VARIABLE, kernels)
        assert amcdef.load_model("rml").engine == ("onnx" if kernels == "portable" else "int8")
    monkeypatch.setenv(KERNELS_VARIABLE, "abacus")
    with pytest.raises(amcdef.AmcdefError, match=KERNELS_VARIABLE):
        amcdef.load_model("rml")


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("dense.weight", lambda weight: weight * np.nan, "not finite"),
        ("dense.weight", lambda weight: weight[:, 1:].copy(), "do not fit"),
        ("dense.weight", lambda weight: weight.ravel(), "a matrix"),
        ("dense.bias", lambda bias: bias[1:], "bias"),
        ("each_token.0.weight", None, "each_token.0.weight.* is missing"),
        ("each_token.2.weight", lambda weight: np.sign(weight) * 3e38, "unusable"),
    ],
)
def test_damaged_weights_are_refused(rml, name, damage, message):
    tensors = safetensors.numpy.load(rml.members["classifier.safetensors"])
    value = tensors.pop(name)
    if damage:
        tensors[name] = damage(value).astype(np.float32)
    members = rml.members | {"classifier.safetensors": safetensors.numpy.save(tensors)}
    with pytest.raises(amcdef.AmcdefError, match=message):
        Model(rml.manifest, members, engine="int8").classify(amcdef.simulate("QPSK", 2))


@pytest.mark.parametrize("gain", [1, 3.7e-9])
def test_a_minimal_attack_fools_both_engines(rml, gain):
    data = generate(["QPSK", "8PSK", "PAM4", "GFSK"], [12], 15, seed=3)
    options = {"attack": "cw", "psr_db": 0, "searches": 3, "steps": 10, "threat": "static"}
    found = amcdef.perturb(rml, data.frames, data.names, **options) * np.float32(gain)
    fooled = [
        model.route(found).argmax(axis=1) != rml.fitted(data).labels
        for model in (rml, amcdef.load_model("rml", engine="torch"))
    ]
    assert np.array_equal(*fooled) and fooled[0].mean() > 0.9
