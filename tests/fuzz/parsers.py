"""Feeds damaged model files, data sets and control messages to their parsers, under a memory cap.

Usage: parsers.py FOLDER SEED ROUNDS. Each input must work, or be refused with an `AmcdefError`.
"""

import contextlib
import io
import json
import pickle
import random
import resource
import sys
import zipfile
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pmt
import torch
from gnuradio import amcdef
from gnuradio.amcdef.cli import main
from gnuradio.amcdef.model.compilation import new_model
from gnuradio.amcdef.training.loop import seeded_network
from mutations import ODD_VALUES, damaged_bytes, damaged_json

folder, rng = Path(sys.argv[1]), random.Random(int(sys.argv[2]))
CASE = folder / "case"
LENGTH, CLASSES = 16, ("BPSK", "QPSK")
FRAMES = amcdef.simulate("QPSK", 4, frame_length=LENGTH)
HEADROOM_BYTES, MOST_GROWTH_KB = 2 << 30, 400 << 10


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def sound_models():
    networks = {
        "classifier": seeded_network(0, "compact", 2, LENGTH, width=4, blocks=1),
        "detector": seeded_network(0, "compact", 1, LENGTH, width=4, blocks=0),
        "tuned": seeded_network(0, "shap-aft", 2, LENGTH, dense=4),
    }
    module = torch.nn.Sequential(
        torch.nn.Conv1d(2, 3, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(42, 2)
    )
    ours = new_model(networks, classes=CLASSES, frame_length=LENGTH, detector_threshold=-1e3)
    imported = amcdef.import_model(module, CLASSES, frame_length=LENGTH)
    (folder / "net.onnx").write_bytes(imported.members["classifier.onnx"])
    for model in (ours, imported, amcdef.import_model(folder / "net.onnx", CLASSES)):
        model.save(CASE)
        yield unzipped(CASE.read_bytes())


def sound_data_sets():
    iq = np.stack([FRAMES.real, FRAMES.imag], axis=1)
    sets = [pickle.dumps({("BPSK", 0): iq, ("QPSK", 2): -iq}, protocol) for protocol in (0, 2, 5)]
    np.savez(data := io.BytesIO(), iq=iq, label=CLASSES * 2, snr=np.ones(4), classes=CLASSES)
    with h5py.File(stored := io.BytesIO(), "w") as file:
        file["X"], file["Y"], file["Z"] = iq.transpose(0, 2, 1), np.eye(24)[:4], np.ones((4, 1))
    return [*sets, data.getvalue(), stored.getvalue()]


def use_model(data):
    CASE.write_bytes(data)
    model = amcdef.load_model(CASE, engine=rng.choice(["auto", "onnx", "torch"]), threads=1)
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        assert main(["info", str(CASE)]) == 0
    result = model.classify(np.resize(FRAMES, (3, model.frame_length)))
    assert np.allclose(result.probabilities.sum(axis=1), 1)


def use_data_set(data):
    CASE.write_bytes(data)
    dataset = amcdef.load_dataset(CASE)[:8].loaded()
    assert np.isfinite(dataset.frames).all() and len(dataset.names) == len(dataset.frames)


def model_file():
    members = dict(rng.choice(MODELS))
    manifest, name = json.loads(members["manifest.json"]), rng.choice(list(members))
    options = manifest["networks"]["classifier"]["options"]
    if rng.random() < 0.15:
        return use_model(damaged_bytes(rng, zipped(members)))
    if rng.random() < 0.4:  # under a correct checksum
        members[name] = damaged_bytes(rng, members[name], head=2000)
    elif "graph" in options and rng.random() < 0.6:
        options["graph"] = json.dumps(damaged_json(rng, json.loads(options["graph"])))
        members["manifest.json"] = json.dumps(manifest)
    else:
        members["manifest.json"] = json.dumps(damaged_json(rng, manifest))
    use_model(zipped(members))


def data_set():
    data = rng.choice(DATA_SETS)
    if data.startswith(b"PK") and rng.random() < 0.7:
        name = rng.choice(list(members := unzipped(data)))
        return use_data_set(zipped(members | {name: damaged_bytes(rng, members[name], head=80)}))
    use_data_set(damaged_bytes(rng, data, head=200 if len(data) < 4000 else None))


def control_message():
    """The injector reports a bad message itself, and must then go on as it was."""
    good = {"attack": "noise", "psr_db": -9, "target": "QPSK", "duty_cycle": 0.5, "enabled": True}
    odd = [each for each in ODD_VALUES if each not in ("\0\ud800", 10**30)]
    odd += [1j, np.ones(2, np.float32), ("a", 1), "fgsm"]
    names = rng.sample([*good, "period", "self"], rng.randint(0, 2))
    fields = {name: rng.choice([good.get(name), rng.choice(odd)]) for name in names}
    first, second = (pmt.to_pmt(rng.choice([*odd, *good])) for _ in range(2))
    message = rng.choice([pmt.to_pmt(fields)] * 3 + [first, pmt.cons(first, second)])
    before = INJECTOR.injection.schedule
    with contextlib.redirect_stderr(complaint := io.StringIO()):
        INJECTOR.handle_settings(message)
    try:
        assert np.isfinite(INJECTOR.injection.apply(FRAMES)[0]).all()
    except amcdef.AmcdefError as error:
        raise AssertionError(f"{message} was accepted, and stops the stream") from error
    if complaint.getvalue():
        assert INJECTOR.injection.schedule == before
        raise amcdef.AmcdefError(complaint.getvalue())


def bombs():
    """Small files that claim, or unpack to, sizes past the limits."""
    model, npz = MODELS[0], unzipped(DATA_SETS[3])
    yield use_model, zipped(model | {"manifest.json": b" " * (5 << 20)}, zipfile.ZIP_DEFLATED)
    yield use_model, zipped(model | {"manifest.json": b"[" * 100_000})
    yield use_model, zipped(model, zipfile.ZIP_BZIP2)  # it unpacks with no bound
    for wide in (b'"frame_length": 999999999', b'"frame_length": 16, "mask": [16]'):
        manifest = model["manifest.json"].replace(b'"mask": []', wide)
        yield use_model, zipped(model | {"manifest.json": manifest})
    huge = npz["iq.npy"].replace(b"(4, 2, 16), }" + b" " * 9, b"(4000000000, 2, 16), }")
    yield use_data_set, zipped(npz | {"iq.npy": huge})
    yield use_data_set, b"\x80\x02}r\x00\x00\x00\x04."  # an index far into the memo
    yield use_data_set, b"\x80\x05\x96" + (1 << 30).to_bytes(8, "little")  # a bytearray's size
    shared = np.ones((1000, 2, 128), np.float32)
    yield use_data_set, pickle.dumps({("QPSK", snr): shared for snr in range(900)})
    for shape in ((10**9, 128, 2), (4, 10**9, 2)):
        with h5py.File(stored := io.BytesIO(), "w") as file:
            for name, each in zip("XYZ", (shape, (shape[0], 24), (shape[0], 1)), strict=True):
                file.create_dataset(name, each, "f4", chunks=True)
        yield use_data_set, stored.getvalue()


def peak_kb():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def attempt(name, work, *arguments):
    try:
        work(*arguments)
        outcomes[name, "ran"] += 1
    except amcdef.AmcdefError:
        outcomes[name, "refused"] += 1
    assert peak_kb() - START_KB < MOST_GROWTH_KB, f"{CASE} took too much memory"


MODELS, DATA_SETS, outcomes = list(sound_models()), sound_data_sets(), Counter()
CASE.write_bytes(zipped(MODELS[1]))
INJECTOR = amcdef.perturbation_injector(CASE, "noise", steps=1)
in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + HEADROOM_BYTES,) * 2)
START_KB = peak_kb()

for use, bomb in bombs():
    attempt("bomb", use, bomb)
for _ in range(int(sys.argv[3])):
    for target in (model_file, *[data_set] * 3, control_message):
        attempt(target.__name__, target)
print(
    *(f"{name} {outcome} {count}" for (name, outcome), count in sorted(outcomes.items())), sep="\n"
)
