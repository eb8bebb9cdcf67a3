import json
import warnings
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pytest
import safetensors.torch
import torch
from conftest import ROOT, command
from gnuradio import amcdef
from gnuradio.amcdef.model.model import Model
from gnuradio.amcdef.training.data import generate
from user_networks import Attending, Convolutional, Flat, Recurrent

CLASSES = ("BPSK", "GFSK", "QPSK")
SOURCE = f"{ROOT}/tests/user_networks.py:Convolutional"
IMPORT = "--classes", ",".join(CLASSES), "--layout", "1x2xL", "--argument", "classes=3"
FEW = "--snr", 20, "--frames", 4, "--psr", -10


def planes(frames):
    return np.stack([frames.real, frames.imag], axis=1).astype(np.float32)


def at_unit_power(frames):
    return frames / np.sqrt(np.mean(np.abs(frames) ** 2, axis=1, keepdims=True))


def as_images(frames):
    return torch.from_numpy(planes(at_unit_power(frames)))[:, None]


def exported(module, example, path, any_batch=True, **options):
    axes = {"x": {0: "batch"}} if any_batch else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module, (example,), path, input_names=["x"], dynamic_axes=axes, dynamo=False, **options
        )
    return path


@pytest.fixture(scope="module")
def data():
    return generate(CLASSES, [20], 20, seed=5)


@pytest.fixture(scope="module")
def trained():
    torch.manual_seed(0)
    module, lessons = Convolutional(3), generate(CLASSES, [20], 600, seed=4)
    images, labels = as_images(lessons.frames), torch.from_numpy(lessons.labels).long()
    optimizer = torch.optim.Adam(module.parameters(), 0.01)
    for rows in torch.randint(len(labels), (200, 64)):
        optimizer.zero_grad()
        torch.nn.functional.nll_loss(module(images[rows]).log(), labels[rows]).backward()
        optimizer.step()
    return module.eval().requires_grad_(False)


@pytest.fixture(scope="module")
def mine(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("import") / "mine.amcdef"
    amcdef.import_model(trained, CLASSES, layout="1x2xL").save(path)
    return path


@pytest.fixture(scope="module")
def foreign(trained, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("import")
    source = exported(trained, as_images(data.frames[:2]), folder / "net.onnx")
    amcdef.import_model(source, CLASSES).save(folder / "foreign.amcdef")
    return folder / "foreign.amcdef"


@pytest.mark.parametrize("weights", ["net.safetensors", "checkpoint.pt"])
def test_the_command_imports_a_module(cli, trained, data, weights):
    state = trained.state_dict()
    safetensors.torch.save_file(state, "net.safetensors")
    wrapped = {f"module.{name}": value for name, value in state.items()}
    torch.save({"epoch": 3, "state_dict": wrapped}, "checkpoint.pt")
    cli("import", SOURCE, "m.amcdef", "--weights", weights, *IMPORT)
    found = amcdef.load_model("m.amcdef").classify(data.frames * np.float32(1e-9)).probabilities
    assert found == pytest.approx(trained(as_images(data.frames)).numpy(), abs=1e-4)
    assert "imported on I/Q as 1x2xL" in cli("info", "m.amcdef")[0]


@pytest.mark.parametrize(("kind", "layout"), [(Recurrent, "Lx2"), (Attending, "2xL")])
def test_values_and_gradients_are_the_modules(kind, layout):
    torch.manual_seed(0)
    module, frames = kind(3).eval(), amcdef.simulate("QPSK", 5, frame_length=16)
    model = amcdef.import_model(module, CLASSES, layout=layout, frame_length=16)
    iq = torch.from_numpy(planes(frames)).requires_grad_()
    unit = iq / (2 * iq.square().mean(dim=(1, 2), keepdim=True)).sqrt()
    theirs = module(unit.transpose(1, 2))[0] if kind is Recurrent else module(unit)
    ours = model.torch_module()(iq)
    assert model.route(frames) == pytest.approx(theirs.softmax(1).detach().numpy(), abs=1e-5)
    gradients = [torch.autograd.grad(logits[:, 0].sum(), iq)[0] for logits in (ours, theirs)]
    assert (gradients[0] - gradients[1]).norm() < 1e-3 * gradients[1].norm()


def standardised(frames):
    rails = planes(frames)
    return (rails - rails.mean(axis=2, keepdims=True)) / rails.std(axis=2, keepdims=True)


def polar(frames):
    amplitude = np.abs(frames) / np.linalg.norm(frames, axis=1, keepdims=True)
    return np.stack([amplitude, np.angle(frames) / np.pi], axis=2)


@pytest.mark.parametrize(
    ("options", "prepared"),
    [
        ({"layout": "L2", "scale": 3}, lambda x: 3 * at_unit_power(x).view(np.float32)),
        ({"normalisation": "peak"}, lambda x: planes(x / np.abs(x).max(axis=1)[:, None])),
        ({"normalisation": "radioml"}, lambda x: planes(x / np.abs(x).sum(axis=1)[:, None])),
        ({"normalisation": "standard", "layout": "2xLx1"}, standardised),
        ({"normalisation": "energy", "features": "amplitude-phase", "layout": "Lx2"}, polar),
    ],
)
def test_the_module_gets_the_input_that_it_was_trained_on(options, prepared):
    module, frames = Flat(3), amcdef.simulate("QAM16", 7, frame_length=32)
    expected = module(torch.from_numpy(prepared(frames))).softmax(1).detach().numpy()
    model = amcdef.import_model(module, CLASSES, frame_length=32, **options)
    assert model.route(frames) == pytest.approx(expected, abs=1e-5)


def test_the_file_alone_streams_and_holds_no_code(mine, foreign):
    with zipfile.ZipFile(mine) as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {
            "json",
            "onnx",
            "safetensors",
        }
    for path in (mine, foreign):
        out, _ = command("run", "sim:GFSK", "--model", path, "--json")
        assert json.loads(out.splitlines()[0])["label"] == "GFSK"


def test_a_torch_module_is_attacked_explained_and_defended(cli, mine, data):
    model = amcdef.load_model(mine)
    attacked = amcdef.perturb(model, data.frames, data.names, psr_db=-8)
    assert model.accuracy(data) > 0.8 > 0.3 > model.accuracy(data.with_frames(attacked))

    frames, background = data.frames[:2], data.frames[20:]
    values = amcdef.shapley_values(model, frames, "BPSK", background=background, samples=400)
    logits = model.network()(torch.from_numpy(planes(data.frames)))[:, 0].numpy()
    assert values.sum(axis=1) == pytest.approx(logits[:2] - logits[20:].mean(), rel=0.25)

    small = "--detector-frames 600 --detector-epochs 8 --tuning-frames 200 --tuning-epochs 4"
    small += " --labelled-frames 8 --shapley-samples 8 --mask-sizes 3 --psr -8 --device cpu"
    cli("aft", mine, "defended.amcdef", *small.split())
    defended = amcdef.load_model("defended.amcdef")
    assert defended.has_tuned and len(defended.mask) == 3
    flagged = [defended.classify(each).attacked.mean() for each in (data.frames, attacked)]
    assert flagged[1] > flagged[0] + 0.3
    assert "worst case" in cli("evaluate", "defended.amcdef", *FEW, "--attack", "pgd")[0]


@pytest.mark.parametrize(("batch", "any_batch"), [(1, False), (5, False), (2, True)])
@pytest.mark.parametrize("after", [torch.nn.Identity(), torch.nn.Softmax(1)], ids=type)
def test_an_onnx_file_may_have_any_batch_and_either_output(tmp_path, batch, any_batch, after):
    module, frames = Flat(3, after=after), amcdef.simulate("QPSK", 7, frame_length=32)
    source = exported(
        module, torch.ones(batch, 32, 2), tmp_path / "n.onnx", any_batch, opset_version=11
    )
    inputs = torch.from_numpy(at_unit_power(frames).view(np.float32))
    expected = module.out(inputs).softmax(1).detach().numpy()
    assert amcdef.import_model(source, CLASSES).route(frames) == pytest.approx(expected, abs=1e-5)


def test_an_onnx_model_is_evaluated_without_gradients(cli, foreign, mine):
    out, _ = cli("evaluate", foreign, *FEW, "--queries", 5)
    assert "square" in out and "no gradients for fgsm, pgd, cw" in out
    transfer = "--threat", "transfer", "--surrogate", mine, "--attack", "pgd", "--queries", 2
    (model,) = json.loads(cli("evaluate", foreign, *FEW, *transfer, "--json")[0])["models"]
    (moved,) = (row for row in model["attacked"] if row["attack"] == "pgd")
    assert moved["accuracy"]["value"] < model["clean"]["accuracy"]["value"] - 0.2


@pytest.mark.parametrize(
    "words", ["aft MODEL out.amcdef", "explain MODEL", "evaluate MODEL --attack pgd"]
)
def test_an_onnx_model_says_what_needs_gradients(cli, foreign, data, words):
    assert "needs gradients" in cli(*words.replace("MODEL", str(foreign)).split(), status=2)[1]
    with pytest.raises(amcdef.AmcdefError, match=r"pgd.* needs gradients"):
        amcdef.perturb(foreign, data.frames)


def test_external_data_is_never_read(foreign, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = amcdef.load_model(foreign)
    graph = onnx.load_model_from_string(model.members["classifier.onnx"])
    onnx.save(graph, "split.onnx", save_as_external_data=True, location="weights.bin")
    with pytest.raises(amcdef.AmcdefError, match="other files"):
        amcdef.import_model("split.onnx", CLASSES)
    members = model.members | {"classifier.onnx": (tmp_path / "split.onnx").read_bytes()}
    with pytest.raises(amcdef.AmcdefError, match="does not load"):
        Model(model.manifest, members).classify(data.frames)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (["from_file.default", ["weights.bin"], {}], "not one that a model file may hold"),
        (["relu.__class__", [], {}], "not one that a model file may hold"),
        (["zeros.default", [[1 << 40]], {}], "number of values"),
    ],
)
def test_a_graph_may_hold_only_bounded_arithmetic(mine, step, message):
    model = amcdef.load_model(mine)
    entry = model.manifest.networks["classifier"]
    graph = json.loads(entry["options"]["graph"])
    graph["operators"].append(step)
    entry = entry | {"options": entry["options"] | {"graph": json.dumps(graph)}}
    with pytest.raises(amcdef.AmcdefError, match=message):
        Model(replace(model.manifest, networks={"classifier": entry}), model.members).network()


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (lambda logits: 9 * logits - 9 * logits.mean(dim=0), "other frames of its batch"),
        (lambda logits: logits if logits.sum() > 0 else -logits, "cannot trace"),
        (lambda logits: logits.sort()[0], "operator sort"),
        (lambda logits: logits * np.nan, "NaN"),
    ],
)
def test_a_module_that_cannot_be_replayed_is_refused(after, message):
    with pytest.raises(amcdef.AmcdefError, match=message):
        amcdef.import_model(Flat(3, after=after), CLASSES, frame_length=32)


@pytest.mark.parametrize(
    ("source", "more", "status", "message"),
    [
        (SOURCE, "", 2, "--weights"),
        (SOURCE, "--weights whole.pt", 1, "pickled code is never run"),
        (SOURCE, "--weights net.pt --argument channels=5", 1, "do not fit"),
        (SOURCE, "--weights net.pt --layout Lx2", 2, "check the layout"),
        (SOURCE, "--weights net.pt --layout 3xL", 2, "unknown layout"),
        (SOURCE, "--weights net.pt --classes radioml", 2, "11 classes are named"),
        (SOURCE + "2", "--weights net.pt", 1, "cannot build"),
        ("net.pt", "", 2, "FILE.py:CLASS"),
    ],
)
def test_mistakes_get_one_clear_error(cli, trained, tmp_path, source, more, status, message):
    torch.save(trained, "whole.pt")
    torch.save(trained.state_dict(), "net.pt")
    _, err = cli("import", source, "m.amcdef", *IMPORT, *more.split(), status=status)
    assert message in err and err.count("\n") == 1 and not (tmp_path / "m.amcdef").exists()
