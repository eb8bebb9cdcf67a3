import numpy as np
import pytest
from conftest import SOUND_CLASSES
from flowgraphs import collect, run
from gnuradio import amcdef, analog, blocks, digital, filter, gr
from gnuradio.amcdef.signals import modulators
from gnuradio.amcdef.signals.simulation import SimulatedStream
from scipy.signal import welch

SNR_TOLERANCE_DB = 0.3


def power_db(samples):
    return 10 * np.log10(np.mean(np.abs(samples) ** 2))


def clean(modulation, count=1 << 16):
    return SimulatedStream([modulation], channel=False).read(count)[0]


def spectrum(samples, size=128):
    return welch(samples, nperseg=size, return_onesided=False, detrend=False)[1]


@pytest.mark.parametrize("modulation", amcdef.MODULATIONS)
@pytest.mark.parametrize("snr_db", [-5, 18])
def test_measured_snr_is_the_requested_one(modulation, snr_db):
    def frames(snr_db):
        return amcdef.simulate(modulation, 2000, snr_db)

    def stream(snr_db):
        return SimulatedStream([modulation], snr_db).read(300_000)[0]

    for make in (frames, stream):
        signal = make(200)
        measured = power_db(signal) - power_db(make(snr_db) - signal)
        assert measured == pytest.approx(snr_db, abs=SNR_TOLERANCE_DB)


def test_ssb_has_one_sideband_and_dsb_two():
    def upper_over_lower_db(modulation):
        density = spectrum(SimulatedStream([modulation], 200).read(1 << 18)[0], 8192)
        return 10 * np.log10(density[4:4096].sum() / density[4097:-3].sum())

    assert upper_over_lower_db("AM-SSB") > 40
    assert abs(upper_over_lower_db("AM-DSB")) < 0.5


@pytest.mark.parametrize("modulation", modulators.CONSTELLATIONS)
def test_gnu_radios_matched_filter_recovers_the_constellation(modulation):
    taps = filter.firdes.root_raised_cosine(1, 8, 1, 0.35, 129)
    filtered = np.convolve(clean(modulation), taps, "valid")
    points = modulators.CONSTELLATIONS[modulation]
    points = points / np.sqrt(modulators.constellation_power(modulation))
    distances = min(
        (np.abs(filtered[phase::8, None] - points) for phase in range(8)),
        key=lambda d: d.min(axis=1).mean(),
    )
    assert distances.min(axis=1).max() < 0.03
    assert len(set(distances.argmin(axis=1))) == len(points)


@pytest.mark.parametrize("modulation", ["GFSK", "CPFSK"])
def test_fsk_has_the_spectrum_of_gnu_radios_modulator(modulation):
    theirs = {
        "GFSK": digital.gfsk_mod(8, 0.1, 0.35, do_unpack=False),
        "CPFSK": analog.cpfsk_bc(0.5, 1.0, 8),
    }[modulation]
    bits = np.random.default_rng(0).integers(2, size=1 << 15).tolist()
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(blocks.vector_source_b(bits), theirs, sink)
    run(graph)
    expected, found = spectrum(np.array(sink.data())), spectrum(clean(modulation, 1 << 18))
    strong = expected > expected.max() / 1e4
    assert np.abs(10 * np.log10(found / expected))[strong].max() < 1


def test_seeds_repeat_and_differ():
    first = amcdef.simulate("WBFM", 50, seed=1)
    assert first.dtype == np.complex64 and first.shape == (50, 128)
    assert np.array_equal(first, amcdef.simulate("WBFM", 50, seed=1))
    assert not np.array_equal(first, amcdef.simulate("WBFM", 50, seed=2))


@pytest.mark.parametrize("chunk", [None, 100])
def test_the_source_block_is_the_library_stream(chunk):
    graph = gr.top_block()
    results = collect(graph, amcdef.rml_source("BPSK, WBFM", dwell=700, samples=3000, seed=4))
    run(graph, chunk)
    samples, labels, _ = results()
    assert np.array_equal(
        samples, SimulatedStream(["BPSK", "WBFM"], dwell=700, seed=4).read(3000)[0]
    )
    names = np.array(amcdef.SIMULATED_CLASSES)[labels[[0, 699, 700, 1400]]]
    assert list(names) == ["BPSK", "BPSK", "WBFM", "BPSK"]


@pytest.mark.parametrize(
    ("modulation", "offset_db"),
    [("QPSK", 5.2), ("AM-DSB", 5.5), ("PAM4", 12.3), ("QAM16", 15.4), ("QAM64", 21.6)],
)
def test_rml2016_keeps_the_snr_erratum(modulation, offset_db):
    frames = amcdef.simulate(modulation, 1000, 2, profile="rml2016")
    density = spectrum(frames).mean(axis=0)
    noise = density[32:96].mean()
    assert 10 * np.log10(density.mean() / noise - 1) == pytest.approx(2 * 2 + offset_db, abs=0.6)
    assert np.abs(frames).sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_rml2016_ssb_is_noise():
    density = spectrum(amcdef.simulate("AM-SSB", 1000, 18, profile="rml2016")).mean(axis=0)
    assert density.max() / density.min() < 1.5


@pytest.mark.parametrize("modulation", SOUND_CLASSES)
def test_rml2016_replays_the_genuine_channel(radioml, modulation):
    theirs = np.fromfile(radioml / f"{modulation}.cf32", np.complex64)
    ours = SimulatedStream([modulation], 12, profile="rml2016").read(len(theirs))[0]
    for part in (slice(0, 6000), slice(-6000, None)):
        assert power_db(ours[part]) == pytest.approx(power_db(theirs[part]), abs=0.4)
    power = {"AM-DSB": 1, "PAM4": 2, "8PSK": 8}.get(modulation, 4)
    turn = np.mean(ours[:4000] ** power) / np.mean(theirs[:4000] ** power)
    assert abs(np.angle(turn)) / power < 0.15


@pytest.mark.parametrize("modulation", [*SOUND_CLASSES, "AM-SSB"])
def test_rml2016_frames_have_the_genuine_spectrum(radioml, modulation):
    data = amcdef.load_dataset(radioml / "rml2016_04c.npz")
    theirs = data.frames[(data.names == modulation) & (data.snr_db == 4)]
    theirs = theirs / np.abs(theirs).sum(axis=1, keepdims=True)
    ours = amcdef.simulate(modulation, 1000, 4, profile="rml2016")
    error_db = 10 * np.log10(spectrum(ours).mean(axis=0) / spectrum(theirs).mean(axis=0))
    assert np.sqrt(np.mean(error_db**2)) < 1.3


def test_rml2016_wbfm_has_the_genuine_deviation(radioml):
    def deviations_hz(samples):
        frames = samples[: len(samples) // 128 * 128].reshape(-1, 16, 8).mean(axis=2)
        turns = np.angle(frames[:, 1:] * frames[:, :-1].conj()) * 25e3 / (2 * np.pi)
        return np.sqrt(np.mean(turns**2))

    theirs = deviations_hz(np.fromfile(radioml / "WBFM.cf32", np.complex64))
    ours = deviations_hz(amcdef.simulate("WBFM", 8000, 12, profile="rml2016").ravel())
    assert ours == pytest.approx(theirs, rel=0.2)


@pytest.mark.parametrize(
    "arguments",
    [("OFDM", 1), ("QPSK", -1), ("QPSK", 1, np.nan), ("QPSK", 10**9), ("QPSK", 3, [1, 2])],
)
def test_bad_requests_are_refused(arguments):
    with pytest.raises(amcdef.AmcdefError):
        amcdef.simulate(*arguments)
