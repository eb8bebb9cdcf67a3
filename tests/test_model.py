import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import torch
from gnuradio import amcdef
from gnuradio.amcdef.model.compilation import new_model
from gnuradio.amcdef.networks import ARCHITECTURES
from gnuradio.amcdef.training.data import generate, receiver_noise
from gnuradio.amcdef.training.loop import seeded_network
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def mixed(paper):
    """Clean and attacked frames, so that both routes are taken."""
    data = generate(amcdef.MODULATIONS, [12], 12, profile="rml2016")
    attacked = amcdef.perturb(paper, data.frames[::2], attack="fgsm", psr_db=-10, threat="static")
    data.frames[::2] = attacked
    return data.frames


def planes(frames):
    return torch.from_numpy(np.stack([frames.real, frames.imag], axis=1))


def rewritten(model, path, **changes):
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("gain", [1e-30, 1e-4, 1, 1e4, 1e30])
def test_rml_knows_the_genuine_frames_at_any_gain(rml, genuine, gain):
    assert rml.accuracy(genuine.with_frames(genuine.frames * np.float32(gain))) >= 0.92


@pytest.mark.parametrize("name", ["rml", "paper"])
def test_shipped_detectors_pass_genuine_frames(name, genuine):
    result = amcdef.load_model(name).classify(genuine.frames)
    assert np.mean(result.labels == genuine.names) >= 0.9
    assert result.attacked.mean() <= 0.05


def test_paper_catches_and_survives_static_pgd(paper, genuine):
    data = genuine[::12]
    result = paper.classify(
        amcdef.perturb(paper, data.frames, data.names, psr_db=-10, threat="static")
    )
    assert paper.mask
    assert result.attacked.mean() >= 0.9
    assert np.mean(result.labels == data.names) >= 0.45


def test_rml_resists_adaptive_pgd(rml, genuine):
    """The quick default attack; the model card's worst case is stronger."""
    data = genuine[::3]
    assert rml.accuracy(data.with_frames(amcdef.perturb(rml, data.frames, data.names))) >= 0.6


def test_noise_never_gets_a_modulation(rml):
    assert set(rml.classify(amcdef.simulate("noise", 100_000, seed=12345)).labels) == {"noise"}
    assert np.mean(rml.classify(receiver_noise(5000, 128, 7)).labels == "noise") > 0.99


@pytest.mark.parametrize("name", ["rml", "paper"])
@pytest.mark.parametrize("fast_engine", ["int8", "onnx"])
def test_engines_and_torch_module_agree(name, fast_engine, mixed):
    fast, slow = (amcdef.load_model(name, engine=engine) for engine in (fast_engine, "torch"))
    result, reference = fast.classify(mixed), slow.classify(mixed)
    assert np.mean(result.labels == reference.labels) >= 0.99
    assert np.mean(result.attacked == reference.attacked) >= 0.99
    differentiable = slow.torch_module()(planes(mixed)).softmax(dim=1).numpy()
    assert differentiable == pytest.approx(reference.probabilities, abs=1e-3)


@given(st.sampled_from(["rml", "paper"]), st.sampled_from(["int8", "onnx", "torch"]), st.data())
def test_a_frame_does_not_depend_on_its_batch(mixed, name, engine, data):
    model = amcdef.load_model(name, engine=engine)
    rows = data.draw(st.lists(st.integers(0, 39), min_size=1, max_size=20))
    whole, part = model.classify(mixed[:40]), model.classify(mixed[rows])
    slack = 1e-6 if engine == "torch" else 0  # some builds of Torch round each row differently
    np.testing.assert_allclose(part.probabilities, whole.probabilities[rows], rtol=0, atol=slack)
    np.testing.assert_allclose(part.scores, whole.scores[rows], rtol=0, atol=slack)


def test_flagged_frames_go_pruned_to_the_tuned_classifier(paper, mixed):
    result = amcdef.load_model("paper", engine="onnx").classify(mixed)
    assert 0.3 < result.attacked.mean() < 0.7
    tuned = paper.network("tuned")(planes(np.delete(mixed, paper.mask, axis=1)))
    expected = np.where(
        result.attacked[:, None], tuned.softmax(1), paper.network()(planes(mixed)).softmax(1)
    )
    assert result.probabilities == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["rml", "paper"])
def test_unusable_frames_get_no_modulation(name):
    frames = amcdef.simulate("QPSK", 4, 20)
    frames[0], frames[1, 5], frames[2, 9] = 0, np.nan, np.inf
    result = amcdef.load_model(name).classify(frames)
    assert list(result.labels[:3]) == ["noise", "unknown", "unknown"]
    assert np.isfinite(result.probabilities).all() and not result.attacked[:3].any()


def test_frames_of_the_wrong_shape_are_refused(rml):
    assert rml.classify(np.empty((0, 128), np.complex64)).probabilities.shape == (0, 12)
    for frames in (
        np.zeros((3, 64), np.complex64),
        np.zeros((3, 128)),
        np.zeros(128, np.complex64),
    ):
        with pytest.raises(amcdef.AmcdefError, match="complex frames of shape"):
            rml.classify(frames)


def test_a_saved_model_is_the_same_model(paper, tmp_path):
    paper.save(tmp_path / "copy.amcdef")
    assert amcdef.load_model(tmp_path / "copy.amcdef").digest == paper.digest


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "newer"),
        ({"format": "other"}, "not a gr-amcdef model"),
        ({"mask": [500]}, "mask"),
        ({"classes": ["A", "A"]}, "differ"),
        ({"classes": ["A", "B"]}, "match its manifest"),
        ({"frame_length": 10**9}, "frame length"),
        ({"mask": []}, "match its manifest"),
    ],
)
def test_a_manifest_that_cannot_be_right_is_refused(paper, mixed, tmp_path, changes, message):
    with pytest.raises(amcdef.AmcdefError, match=message):
        amcdef.load_model(rewritten(paper, tmp_path / "m.amcdef", **changes)).classify(mixed)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_refused_or_harmless(rml, tmp_path_factory, place, truncate):
    path = tmp_path_factory.getbasetemp() / "damaged.amcdef"
    rml.save(path)
    data = bytearray(path.read_bytes())
    data[int(place * len(data))] ^= 0x10
    path.write_bytes(data[: int(place * len(data))] if truncate else data)
    try:
        assert amcdef.load_model(path).digest == rml.digest
    except amcdef.AmcdefError as error:
        assert "damaged.amcdef" in str(error)


def test_info_describes_a_model(cli, paper):
    assert "paper\nrml" in cli("info")[0]
    assert f"mask:         {list(paper.mask)}" in cli("info", "paper")[0]
    assert json.loads(cli("info", "rml", "--json")[0])["networks"]["classifier"]["macs"] < 1.1e6


def test_receiving_imports_neither_torch_nor_qt():
    script = (
        "import sys; from gnuradio.amcdef.cli import main; main(['run', 'sim:QPSK']);"
        "assert not {'torch', 'PyQt5', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_frame_of_odd_length_does_not_depend_on_its_place(architecture):
    network = seeded_network(0, architecture, 3, 101)
    model = new_model({"classifier": network}, classes=("A", "B", "C"), frame_length=101)
    frames = amcdef.simulate("QAM16", 33, frame_length=101)
    assert np.array_equal(model.route(frames)[1:], model.route(frames[1:]))
