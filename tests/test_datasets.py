import os
import pickle
import subprocess
import sys

import h5py
import numpy as np
import pytest
from gnuradio import amcdef
from gnuradio.amcdef.formats.dataset import Dataset
from gnuradio.amcdef.formats.files import atomic_write
from gnuradio.amcdef.training.data import generate
from gnuradio.amcdef.training.scenarios import scenario_data
from hypothesis import given
from hypothesis import strategies as st


def radioml_dict():
    rng = np.random.default_rng(0)
    keys = [(name, snr) for name in ("QPSK", "BPSK") for snr in (-2, 10)]
    return {key: rng.standard_normal((5, 2, 128), np.float32) for key in keys}


def write_hdf5(path, frames_each, length=1024, written=True):
    count = 24 * 2 * frames_each
    with h5py.File(path, "w") as file:
        stored = file.create_dataset("X", (count, length, 2), "f4", fillvalue=1)
        if written:
            stored[:] = np.random.default_rng(0).standard_normal(stored.shape, np.float32)
        file["Y"] = np.eye(24, dtype=np.int64).repeat(2 * frames_each, axis=0)
        file["Z"] = np.tile(np.repeat([0, 30], frames_each), 24)[:, None]


@pytest.mark.parametrize("protocol", range(6))
def test_every_pickle_protocol_reads(tmp_path, protocol):
    content = radioml_dict()
    content[np.str_("BPSK"), np.int64(4)] = np.asfortranarray(content["BPSK", 10]).astype(">f8")
    (tmp_path / "RML22").write_bytes(pickle.dumps(content, protocol))
    data = amcdef.load_dataset(tmp_path / "RML22")
    assert data.classes == ("BPSK", "QPSK")
    for (name, snr), iq in content.items():
        frames = data.frames[(data.names == name) & (data.snr_db == snr)]
        assert np.array_equal(frames, iq[:, 0] + 1j * iq[:, 1])


def test_a_python_2_pickle_reads(radioml):
    data = amcdef.load_dataset(radioml / "python2_dict.pkl")
    assert data.frames.shape == (160, 128)
    assert np.abs(data.frames).sum(axis=1) == pytest.approx(1, abs=1e-4)


def test_a_pickle_never_runs_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "set.pkl").write_bytes(pickle.dumps({("QPSK", 0): MakesFolder()}))
    with pytest.raises(amcdef.AmcdefError, match="mkdir; only arrays"):
        amcdef.load_dataset(tmp_path / "set.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([1, 2], "dictionary"),
        ({"QPSK": np.zeros((1, 2, 128))}, "not a .class, SNR. pair"),
        ({("QPSK", 0): [1.0]}, "only arrays"),
        ({("QPSK", 0): np.array([None])}, "only arrays of numbers"),
        ({("QPSK", 0): np.zeros((4, 128))}, "shape"),
        ({("QPSK", 0): np.full((1, 2, 128), np.nan)}, "NaN"),
        ({("A", 0): np.ones((1, 2, 128)), ("B", 0): np.ones((1, 2, 64))}, "different lengths"),
    ],
)
def test_other_pickles_are_refused_by_cause(tmp_path, content, message):
    (tmp_path / "set.pkl").write_bytes(pickle.dumps(content))
    with pytest.raises(amcdef.AmcdefError, match=message):
        amcdef.load_dataset(tmp_path / "set.pkl")


@given(st.integers(0, 150), st.integers(0, 255))
def test_a_damaged_pickle_reads_or_is_refused(tmp_path_factory, place, byte):
    path = tmp_path_factory.getbasetemp() / "damaged.pkl"
    damaged = bytearray(pickle.dumps(radioml_dict(), 2))
    damaged[place] = byte
    path.write_bytes(damaged)
    try:
        assert amcdef.load_dataset(path).frames.dtype == np.complex64
    except amcdef.AmcdefError as error:
        assert "damaged.pkl" in str(error)


def test_generated_sets_come_back_whole(cli):
    cli("generate", "set.npz", "--classes", "QPSK,BPSK", "--snr", "-4:4:4", "--frames", 6)
    data, expected = amcdef.load_dataset("set.npz"), generate(["QPSK", "BPSK"], [-4, 0, 4], 6)
    assert data.classes == ("QPSK", "BPSK")
    assert data.fingerprint() == expected.fingerprint()
    assert np.array_equal(data.snr_db, expected.snr_db)


@given(st.integers(0, 1000))
def test_splits_are_stratified_and_cover_everything(seed):
    data = generate(["BPSK", "QPSK", "GFSK"], [0, 10], 20)
    parts = data.split((0.6, 0.2, 0.2), seed)
    assert [[len(rows) for rows in part.strata()] for part in parts] == [[12] * 6, [4] * 6, [4] * 6]
    assert len({frame.tobytes() for part in parts for frame in part.frames}) == len(data)


@given(st.integers(0, 1000), st.booleans())
def test_overlapping_frames_never_straddle_a_split(seed, shuffle):
    stream = np.arange(64 * 2001).astype(np.complex64)
    frames = np.lib.stride_tricks.sliding_window_view(stream, 128)[::64]
    frames = np.random.default_rng(seed).permutation(frames) if shuffle else frames
    parts = Dataset(frames, np.zeros(2000, int), np.zeros(2000), ("A",)).split(seed=seed)
    samples = [set(part.frames.real.ravel()) for part in parts]
    assert sum(map(len, samples)) == len(set.union(*samples))
    assert shuffle or sum(map(len, parts)) >= 1994


def test_scenario_two_has_the_papers_sizes():
    data = scenario_data("II")
    assert [len(p) for p in (data.epoch(0), data.validation(), data.test())] == [
        22000,
        22000,
        44000,
    ]


def test_rml2018_reads_in_the_right_class_order(tmp_path):
    write_hdf5(tmp_path / "gold.hdf5", 3)
    data = amcdef.load_dataset(tmp_path / "gold.hdf5")
    assert list(data.names[[0, 6, 18, -1]]) == ["OOK", "4ASK", "BPSK", "OQPSK"]
    with h5py.File(tmp_path / "gold.hdf5") as file:
        expected = file["X"][:][[21, 22, 23]] @ [1, 1j]
    assert np.array_equal(data.select(["BPSK"], 30).frames[:], expected)


def test_rml2018_trains_without_being_loaded(tmp_path):
    write_hdf5(tmp_path / "gold.hdf5", 53_248, written=False)  # 21 GB, as the real one
    script = (
        "from gnuradio.amcdef.cli import main;"
        "from gnuradio.amcdef.training import scenarios as s; from dataclasses import replace;"
        "s.SCENARIOS['III'] = replace(s.SCENARIOS['III'], per_stratum=(8, 8, 8));"
        "assert main('train m.amcdef --data gold.hdf5 --scenario III --epochs 1'.split()) == 0;"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert int(printed.split()[-1]) < 2e6
    model = amcdef.load_model(tmp_path / "m.amcdef")
    assert (len(model.classes), model.frame_length) == (24, 1024)


def test_a_folder_of_recordings_is_a_data_set(tmp_path):
    (tmp_path / "beacon").mkdir()
    amcdef.simulate("BPSK", 4).tofile(tmp_path / "beacon" / "monday.cf32")
    np.r_[np.zeros(256, "i2"), np.ones(600, "i2")].tofile(tmp_path / "pager.CS16")
    (tmp_path / "notes.txt").write_bytes(b"x")
    data = amcdef.load_dataset(tmp_path)
    assert list(data.names) == ["beacon"] * 4 + ["pager"] * 2


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "kept").write_text("old")
    with (
        pytest.raises(amcdef.AmcdefError, match="No space"),
        atomic_write(tmp_path / "kept") as file,
    ):
        file.write(b"new")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept", "old")]
