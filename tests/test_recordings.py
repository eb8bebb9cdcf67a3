"""Recordings as users have them."""

import io
import json
import os
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import sigmf
import soundfile
from flowgraphs import collect, run
from gnuradio import amcdef, gr
from gnuradio.amcdef.formats.readers.names import rate_and_frequency
from gnuradio.amcdef.formats.recordings import Recording
from gnuradio.amcdef.signals.simulation import SimulatedStream

QPSK = SimulatedStream(["QPSK"], 20).read(128 * 100)[0]
QPSK = QPSK / np.abs(QPSK).max() * np.float32(0.9)
PAIRS = QPSK.view(np.float32).reshape(-1, 2)
SHORTS = np.rint(PAIRS * 32768).astype("<i2")
TONE = np.exp(0.01j * np.arange(20_000)).astype(np.complex64)
NOISE = np.random.default_rng(0).normal(size=40_000).astype(np.float32).view(np.complex64)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(values, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return values.astype(dtype)
    scale = 2.0 ** (8 * dtype.itemsize - 1)
    codes = np.clip(np.rint(values.astype(float) * scale), -scale, scale - 1)
    return (codes + scale * (dtype.kind == "u")).astype(dtype)


def read(name, content=None, **options):
    if content is not None:
        Path(name).write_bytes(content)
    return amcdef.read_recording(name, **options)


def close_to(samples, expected=QPSK, tolerance=1e-4):
    return samples.shape == expected.shape and np.abs(samples - expected).max() < tolerance


def chunk(name, body, size=None):
    return (
        name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)
    )


def wav(*chunks):
    fields = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 250_000, 1_000_000, 4, 16))
    return chunk(b"RIFF", b"WAVE" + fields + b"".join(chunks))


def pair(data, captures=({"sample_start": 0},), **fields):
    def core(values):
        return {f"core:{key}": value for key, value in values.items()}

    fields = {"datatype": "cf32_le", "version": "1.2.0", "sample_rate": 1000} | fields
    metadata = {"global": core(fields), "captures": [*map(core, captures)], "annotations": []}
    Path("a.sigmf-meta").write_text(json.dumps(metadata))
    Path("a.sigmf-data").write_bytes(data)


def test_every_third_party_recording_reads():
    if not os.environ.get("AMCDEF_TEST_DATA"):
        pytest.skip("AMCDEF_TEST_DATA does not name the folder of third-party signals")
    folder = Path(os.environ["AMCDEF_TEST_DATA"]) / "recordings"
    for entry in json.loads((folder / "truth.json").read_text()):
        samples, rate, _ = read(folder / entry["file"])
        assert rate == entry["sample_rate"] and len(samples) >= entry["samples"][1]
        assert samples.imag.any() == ("mono" not in entry["format"])
    logo = sigmf.fromfile(folder / "sigmf_logo").read_samples()
    assert close_to(read(folder / "sigmf_logo.sigmf-data", channel=1).samples, logo[:, 1])


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("a.FC32", "<f4"),
        ("gqrx_20240101_120000_433920000_1800000_fc.raw", "<f4"),
        ("a.cf64", "<f8"),
        ("a.complex32s", "<i2"),
        ("a.complex32u", "<u2"),
        ("a.complex16s", "i1"),
        ("a.Complex16u", "u1"),
    ],
)
def test_raw_files_read_by_their_names(name, dtype):
    assert close_to(read(name, stored(PAIRS, dtype).tobytes()).samples, tolerance=0.012)


@pytest.mark.parametrize(
    ("name", "rate", "frequency"),
    [
        ("gqrx_20240101_120000_433920000_1800000_fc.raw", 1.8e6, 433.92e6),
        ("g001_433.92M_250k.cu8", 250e3, 433.92e6),
        ("SDRSharp_20150804_204139Z_101100kHz_IQ.wav", None, 101.1e6),
        ("HDSDR_20200101_120000Z_7100kHz_RF.wav", None, 7.1e6),
        ("SDRuno_20200907_184033Z_88110kHz.wav", None, 88.11e6),
        ("baseband_137100000Hz_12-00-00_01-01-2024.wav", None, 137.1e6),
        ("RTL-SDR-20200101_120000-433_920MHz-1_024MSps-1MHz.complex16s", 1.024e6, 433.92e6),
        ("HackRF-868MHz-2MSps-2MHz.complex", 2e6, 868e6),
        ("20171127T104156Z_77500_HB9RYZ_iq.wav", None, 77.5e3),
        ("name-f4.339200e+08-s2.000000e+06-t20200101120000.cfile", 2e6, 433.92e6),
        ("remote_433.92MHz.cs8", None, 433.92e6),
        ("tone_1kHz.wav", None, None),
        ("fsk_10k.cf32", None, None),
        ("wide_20MHz.cs8", None, None),
    ],
)
def test_only_well_known_names_give_rate_and_frequency(name, rate, frequency):
    assert rate_and_frequency(name) == (rate, frequency)


def test_options_override_metadata_which_overrides_the_name():
    auxi = chunk(b"auxi", bytes(32) + struct.pack("<I", 7_100_500) + bytes(128))
    name = "HDSDR_20200101_120000Z_7100kHz_RF.wav"
    assert read(name, wav(auxi, chunk(b"data", SHORTS.tobytes())))[1:] == (250e3, 7_100_500)
    assert read(name, sample_rate=1e6, frequency_hz=0)[1:] == (1e6, 0)
    xml = '<?xml version="1.0"?><Definition RadioCenterFreq="10489750000"/>'.encode("utf-16-le")
    assert read(name, wav(chunk(b"data", bytes(400)), chunk(b"auxi", xml)))[2] == 10_489_750_000


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW"])
def test_wav_files_read_as_libsndfile_reads_them(container, subtype):
    soundfile.write("a.wav", PAIRS, 96_000, subtype, format=container)
    expected = soundfile.read("a.wav", dtype="float32")[0].view(np.complex64)[:, 0]
    samples, rate, _ = read("a.wav")
    assert close_to(samples, expected, 0.006 if subtype == "PCM_U8" else 1e-6) and rate == 96_000


@pytest.mark.parametrize(("name", "copies"), [("a.wav", 1), ("a.wav", 2), ("a.flac", 1)])
def test_audio_is_real(name, copies):
    soundfile.write(name, np.repeat(PAIRS[:, :1], copies, axis=1), 48_000)
    samples = read(name).samples
    assert close_to(samples, QPSK.real) and not samples.imag.any()


@pytest.mark.parametrize("size", [0, 4000, 10**8, 2**32 - 1])
def test_a_wrong_wav_length_is_named_and_nothing_is_lost(size, capsys):
    assert close_to(read("a.wav", wav(chunk(b"data", SHORTS.tobytes(), size))).samples)
    assert "wrong length" in capsys.readouterr().err


def test_kiwisdr_chunks_are_joined_and_other_chunks_are_not_samples(capsys):
    parts = [chunk(b"kiwi", bytes(10)) + chunk(b"data", x.tobytes()) for x in np.split(SHORTS, 25)]
    assert close_to(read("no_extension", wav(*parts, chunk(b"LIST", b"odd" * 99))).samples)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    "array",
    [
        QPSK,
        QPSK.astype(">c16"),
        QPSK[:, None],
        QPSK.reshape(-1, 128),
        PAIRS,
        PAIRS.T.copy(),
        SHORTS,
    ],
)
def test_npy_layouts(array):
    np.save("a.npy", array)
    assert close_to(read("a.npy").samples)


@pytest.mark.parametrize(
    "array", [np.array([os.getcwd]), np.zeros((9, 2, 128)), np.array(["a", "b"])]
)
def test_other_arrays_are_refused(array):
    np.save("a.npy", array)
    with pytest.raises(amcdef.AmcdefError, match=r"objects|samples must be"):
        read("a.npy")


@pytest.mark.parametrize("domain", "cr")
@pytest.mark.parametrize(
    "kind",
    ["i8", "u8", *(f"{k}_{o}e" for k in ("f64", "f32", "i32", "u32", "i16", "u16") for o in "lb")],
)
def test_every_sigmf_datatype(domain, kind):
    dtype = sigmf.sigmffile.dtype_info(domain + kind)["component_dtype"]
    pair(stored(PAIRS if domain == "c" else QPSK.real, dtype).tobytes(), datatype=domain + kind)
    samples = read("a.sigmf-data").samples
    assert close_to(samples, QPSK if domain == "c" else QPSK.real, 0.012 if "8" in kind else 1e-4)
    assert samples.imag.any() == (domain == "c")


@pytest.mark.parametrize("ending", [".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"])
def test_archives_of_the_sigmf_library(ending):
    pair(QPSK.tobytes(), [{"sample_start": 0, "frequency": 1e8}])
    sigmf.fromfile("a").tofile("b" + ending)
    samples, *tuning = read("b" + ending)
    assert close_to(samples) and tuning == [1000, 1e8]


def test_captures_are_tagged_and_their_headers_left_out():
    captures = [
        {
            "sample_start": 50,
            "frequency": 1e8,
            "datetime": "1970-01-02T00:00:00.25Z",
            "header_bytes": 3,
        },
        {"sample_start": 350, "frequency": 2e8, "global_index": 2000, "header_bytes": 5},
    ]
    data = bytes(3) + QPSK[:300].tobytes() + bytes(5) + QPSK[300:400].tobytes() + bytes(7)
    pair(data, captures, offset=50, trailing_bytes=7)
    graph, player = (
        gr.top_block(),
        amcdef.recording_source("a.sigmf-meta", repeat=True, samples=500),
    )
    results = collect(graph, player)
    run(graph)
    samples, tags = results()
    assert np.array_equal(samples, np.r_[QPSK[:400], QPSK[:100]])
    at = {name: [(i, v) for i, key, v in tags if key == name] for _, name, _ in tags}
    assert at["rx_freq"] == [(0, 1e8), (300, 2e8), (400, 1e8)]
    assert at["rx_time"] == [(0, (86400, 0.25)), (300, (86402, 0.25)), (400, (86400, 0.25))]
    assert at["gap"] == [(300, True), (400, True)] and len(at["rx_rate"]) == 3


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"datatype": "cf32_middle"}, "not a SigMF datatype"),
        ({"datatype": "ci16_le"}, "looks like cf32"),
        ({"sample_rate": "1e6"}, "core:sample_rate"),
        ({"sample_rate": float("nan")}, "sample rate"),
        ({"num_channels": 10**12}, "channels"),
        ({"dataset": "b/../../c"}, "same folder"),
        ({"dataset": "gone.bin"}, "No such file"),
    ],
)
def test_bad_metadata_is_named(fields, message):
    pair(QPSK.tobytes(), **fields)
    with pytest.raises(amcdef.AmcdefError, match=message):
        read("a.sigmf-meta")


TYPES = {"cf32": "<f4", "ci16": "<i2", "ci8": "i1", "cu8": "u1"}


@pytest.mark.parametrize("true", TYPES)
@pytest.mark.parametrize("signal", [QPSK, QPSK / 10, NOISE / 20], ids=["loud", "quiet", "noise"])
def test_raw_samples_read_only_as_what_they_are(true, signal):
    Path("a").write_bytes(stored(signal.view(np.float32), TYPES[true]).tobytes())
    assert close_to(read("a", sample_format=true).samples, signal, 0.012)
    for stated in TYPES.keys() - {true}:
        with pytest.raises(amcdef.AmcdefError, match=f"not {stated}"):
            read("a", sample_format=stated)


@pytest.mark.parametrize("name", TYPES)
def test_unusual_but_true_signals_are_not_refused(name):
    square = np.sign(PAIRS).view(np.complex64)[:, 0]
    keyed = TONE * (np.arange(len(TONE)) % 1000 < 50)
    signals = [TONE, keyed, square, QPSK.real + 0j, NOISE, np.ones(9000), 0.5 + 0.5j + NOISE / 300]
    for signal in [*signals, TONE + NOISE / 30, square + NOISE[: len(square)] / 30]:
        for gain in (0.004, 0.03, 0.3, 0.5, 0.7, 0.8, 3, 30):
            values = (signal * gain).astype(np.complex64).view(np.float32)
            assert len(read(f"a.{name}", stored(values, TYPES[name]).tobytes())[0]) == len(signal)


def test_floats_of_any_gain_with_holes_read():
    gains = 10.0 ** np.random.default_rng(0).uniform(-30, 30, (100, 1))
    for gain in (1e-30, 1e30, gains):
        samples = (QPSK.reshape(100, -1) * gain).astype(np.complex64).ravel()
        samples[:3000], samples[4000:7000], samples[9000:9100] = np.nan, 0, np.inf
        assert read("a.cf32", samples.tobytes()).samples.tobytes() == samples.tobytes()


def specimens():
    npy, zipped, tarred = io.BytesIO(), io.BytesIO(), io.BytesIO()
    np.save(npy, QPSK[:300])
    pair(QPSK[:300].tobytes(), [{"sample_start": 0, "datetime": "2024-01-01T00:00:00.5Z"}])
    with zipfile.ZipFile(zipped, "w") as zip_, tarfile.open(fileobj=tarred, mode="w") as tar:
        for name in ("a.sigmf-meta", "a.sigmf-data"):
            zip_.writestr(zipfile.ZipInfo(name), Path(name).read_bytes())
            tar.add(name)
    data = chunk(b"data", SHORTS[:300].tobytes())
    return {
        "a.wav": wav(chunk(b"auxi", bytes(40)), chunk(b"kiwi", bytes(10)), data),
        "b.wav": b"RF64" + wav(chunk(b"ds64", struct.pack("<3Q", 0, 1200, 0)), data)[4:],
        "a.npy": npy.getvalue(),
        "a.sigmf.zip": zipped.getvalue(),
        "a.sigmf": tarred.getvalue(),
        "a.sigmf-meta": Path("a.sigmf-meta").read_bytes(),
    }


@pytest.mark.parametrize("stated", TYPES)
def test_files_with_headers_and_text_are_not_raw(stated):
    for content in [*specimens().values(), "0.1,0.2 µV\r\n".encode() * 500]:
        with pytest.raises(amcdef.AmcdefError, match=f"not raw {stated}"):
            read(f"x.{stated}", content)


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("a.iq", 2, "--format"),
        ("a.coco", 1, "URH"),
        ("a.wav", 1, "--format"),
        ("a.sigmf", 1, "tar"),
    ],
)
def test_an_unreadable_file_gets_one_line(cli, name, status, message):
    QPSK.tofile(name)
    out, err = cli("run", name, status=status)
    assert out == "" and message in err and len(err.splitlines()) == 1


def test_damaged_headers_give_samples_or_our_error():
    random, outcomes = np.random.default_rng(0), set()
    for name, content in specimens().items():
        for _ in range(25 if "sigmf" in name else 200):
            damaged = np.frombuffer(content, np.uint8).copy()
            places = random.integers(0, min(130, len(content)), random.integers(1, 4))
            damaged[places] = random.choice([0, 1, 0x31, 0x39, 0x7F, 0xFF], len(places))
            cut = random.integers(len(content)) if random.random() < 0.2 else None
            try:
                samples = read(name, damaged[:cut].tobytes()).samples
                outcomes.add("read")
                assert samples.dtype == np.complex64 and len(samples) <= 2400
            except amcdef.AmcdefError:
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_a_huge_file_is_not_loaded():
    with open("a.wav", "wb") as file:
        file.write(wav(chunk(b"data", SHORTS.tobytes())))
        file.truncate(2**36)
    recording = Recording("a.wav")
    assert close_to(recording.read(len(QPSK))) and recording.layout.extent == (44, 2**36 - 44)


def test_a_folder_of_any_recordings_is_a_data_set(tmp_path):
    pair(QPSK.tobytes(), [{"sample_start": 0}, {"sample_start": 200}])
    soundfile.write("voice.wav", PAIRS[:256], 48_000)
    data = amcdef.load_dataset(tmp_path)
    assert list(data.names) == ["a"] * 99 + ["voice"] * 2
    assert np.array_equal(data.frames[1], QPSK[200:328])
