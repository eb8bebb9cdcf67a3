"""The tuner's estimates against signals of known shape, and its block against its function."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pmt
import pytest
import scenes
from flowgraphs import run, source, tag
from gnuradio import amcdef, blocks, gr
from gnuradio.amcdef.signals.tuning.signal import Overrides
from gnuradio.amcdef.signals.tuning.stream import Tuner
from hypothesis import given
from hypothesis import strategies as st


def burst(name="QPSK", bandwidth=0.05, center=0.2, snr_db=20, symbols=2000, pad=20_000, seed=0):
    rng = np.random.default_rng(seed)
    transmission = scenes.sent(rng, name, symbols)
    samples, ratio = scenes.placed(transmission, bandwidth, center)
    samples = np.pad(samples, pad)
    samples += scenes.white(rng, len(samples), 10 ** (-snr_db / 10) / bandwidth)
    return samples.astype(np.complex64), (transmission.samples_per_symbol or 0) * ratio


def labels(samples, *arguments, **options):
    found = amcdef.identify(samples, *arguments, **options)
    return [decision.label for decision in found if decision.label != "noise"]


@pytest.mark.parametrize("name", ["BPSK", "QAM16", "GMSK", "wide FSK"])
@pytest.mark.parametrize(("bandwidth", "center"), [(0.02, -0.31), (0.2, 0.1)])
def test_time_centre_rate_and_snr_are_measured(name, bandwidth, center):
    samples, per_symbol = burst(name, bandwidth, center, symbols=600)
    (signal,) = amcdef.tune(samples)
    assert signal.span == pytest.approx((20_000, len(samples) - 20_000), abs=8 * per_symbol)
    assert signal.center == pytest.approx(center, abs=0.04 * bandwidth)
    assert signal.bandwidth == pytest.approx(bandwidth, rel=0.4)
    assert 1 / signal.symbol_rate == pytest.approx(per_symbol, rel=2e-3)
    in_band = 20 + 10 * np.log10(bandwidth / signal.bandwidth)
    assert signal.snr_db == pytest.approx(in_band, abs=1.5)
    assert len(signal.samples) == pytest.approx(signal.sample_count * signal.output_rate, rel=0.01)


def test_a_drifting_carrier_is_followed():
    samples, per_symbol = burst("BPSK", center=0.1, symbols=4000, pad=0)
    drift = np.linspace(-0.1, 0.1, len(samples)) / per_symbol
    (signal,) = amcdef.tune(samples * np.exp(2j * np.pi * np.cumsum(drift)))
    squares = signal.frames(128) ** 2
    assert np.median(np.abs(squares.sum(axis=1)) / np.abs(squares).sum(axis=1)) > 0.95


def test_six_signals_at_once_are_told_apart():
    samples, placings = scenes.busy_band(0, 400_000)
    found = [d for d in amcdef.identify(samples, 2.4e6) if d.label != "noise"]
    for name, center in placings:
        here = {d.label for d in found if abs(d.center_over_sample_rate - center) < 0.07}
        assert here and here <= scenes.ACCEPTED[name]


@pytest.mark.parametrize("names", [["GFSK"], ["stereo FM", "CPFSK"]])
def test_neighbours_in_a_crowded_band_are_not_joined(names):
    samples, placings = scenes.crowded_band(0, 1 << 19, names=names)
    assert np.mean(scenes.named_in_place(amcdef.identify(samples, 2.4e6), placings, 0.005)) > 0.9


@pytest.mark.parametrize("pause", [0, 1000, 5000])
@pytest.mark.parametrize(("name", "bandwidth"), [("QPSK", 0.045), ("BPSK", 0.07), ("GMSK", 0.3)])
def test_two_transmitters_in_turn_each_get_their_row(pause, name, bandwidth):
    first = burst("QPSK", 0.11, snr_db=90, symbols=6000, pad=0)[0]
    second = burst(name, bandwidth, snr_db=90, symbols=6000, pad=0, seed=2)[0]
    samples = np.concatenate([first, np.zeros(pause), second])
    found = labels(samples + scenes.white(np.random.default_rng(0), len(samples), 0.03))
    assert len(found) == 2 and found[0] == "QPSK" and found[1] in scenes.ACCEPTED[name]


def test_a_weak_channel_of_the_same_system_is_kept():
    strong, weak = burst(snr_db=90, pad=0)[0], burst("BPSK", center=-0.3, snr_db=90, pad=0)[0]
    count = min(len(strong), len(weak))
    noise = scenes.white(np.random.default_rng(0), count, 0.2)
    assert sorted(labels(10 * strong[:count] + weak[:count] + noise)) == ["BPSK", "QPSK"]


def test_an_image_is_dropped_but_not_another_signal_in_its_place():
    strong = 10 * burst(snr_db=90, pad=0)[0]
    weak = burst("BPSK", 0.03, center=-0.2, snr_db=90, pad=0)[0][: len(strong)]
    noise = scenes.white(np.random.default_rng(0), len(strong), 0.2)
    assert labels(strong + strong.conj() / 10 + noise) == ["QPSK"]
    assert sorted(labels(strong + weak + noise)) == ["BPSK", "QPSK"]


@pytest.mark.parametrize(
    ("seed", "count", "name"),
    [(2, 3 << 20, "CPFSK"), (157, 1 << 20, "GFSK")],
    ids=["text", "index 2"],
)
def test_every_burst_of_fsk_with_lines_in_its_spectrum_is_fsk(seed, count, name):
    samples, placings = scenes.busy_band(seed, count)
    center = dict(placings)[name]
    found = [d for d in amcdef.identify(samples, 2.4e6) if d.sample_count > 50_000 and d.frames]
    here = [d.label for d in found if abs(d.center_over_sample_rate - center) < 0.07]
    assert len(here) >= 4 and set(here) <= scenes.ACCEPTED[name]


def test_an_echo_does_not_turn_qpsk_into_8psk():
    samples, per_symbol = burst(center=0, snr_db=25)
    assert labels(samples + 0.3j * np.roll(samples, round(0.4 * per_symbol))) == ["QPSK"]


def test_a_file_of_frames_is_not_tuned_and_a_squelch_drops_signals(cli):
    np.save("frames.npy", amcdef.simulate("QPSK", 300, 18))
    assert json.loads(cli("run", "frames.npy", "--json")[0])["label"] == "QPSK"
    (0.01 * burst()[0]).tofile("in.cf32")
    assert json.loads(cli("run", "in.cf32", "--json", "--squelch", -20)[0])["label"] == "noise"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: x + 5,
        lambda x: x * np.float32(1e-25),
        lambda x: x * np.float32(1e25),
        lambda x: np.pad(x, (50_000, 70_000)),
        lambda x: x.real,
        lambda x: x / np.sqrt(np.convolve(np.abs(x) ** 2, np.ones(999) / 999, "same")),
    ],
    ids=["DC", "faint", "loud", "zeros", "real", "AGC"],
)
def test_a_receivers_faults_change_nothing(spoil):
    assert labels(spoil(burst()[0])) == ["QPSK"]


def test_a_stretch_of_nan_is_unknown():
    samples = burst()[0]
    samples[1500:2000] = np.nan
    broken, signal = (d for d in amcdef.identify(samples) if d.label != "noise")
    assert broken[:4] == (1500, 500, "unknown", 0) and broken.snr_db is None
    assert signal.label == "QPSK"


@pytest.mark.parametrize("count", [100, 5000, 900_000])
@pytest.mark.parametrize("make", [scenes.white, lambda _, n: np.zeros(n), lambda _, n: np.ones(n)])
def test_no_signal_is_one_row_of_noise(make, count):
    (decision,) = amcdef.identify(make(np.random.default_rng(1), count))
    assert (decision.label, decision.sample_start, decision.sample_count) == ("noise", 0, count)


def test_a_few_symbols_and_a_bare_tone_are_unknown():
    assert set(labels(burst("BPSK", 0.01, symbols=32)[0])) == {"unknown"}
    tone = np.exp(0.7j * np.arange(100_000)) + scenes.white(np.random.default_rng(0), 100_000)
    assert labels(tone) == ["unknown"]


def test_overrides_replace_the_estimates():
    samples, per_symbol = burst()
    samples = samples + burst("GMSK", center=-0.2, symbols=4000)[0][: len(samples)]
    rate = 1e6 / per_symbol * 1.001
    for given_ in ({}, {"bandwidth_hz": 70e3}):
        (signal,) = amcdef.tune(samples, 1e6, center_hz=200_100, symbol_rate_hz=rate, **given_)
        assert (signal.center, signal.symbol_rate) == pytest.approx((200_100, rate))
    assert signal.bandwidth == pytest.approx(70e3)
    with pytest.raises(amcdef.AmcdefError, match="share of that rate"):
        amcdef.tune(samples, center_hz=200e3)


def test_a_bandwidth_far_below_the_signals_is_obeyed():
    found = amcdef.tune(burst(bandwidth=0.4, symbols=20_000)[0], bandwidth_hz=1e-3)
    assert [signal.bandwidth for signal in found] == pytest.approx([1e-3])


@pytest.mark.parametrize("start", [60_000, 125_000, 131_000, 150_000, 163_000])
def test_a_burst_on_a_windows_edge_is_one_row(start):
    samples = burst(pad=0, snr_db=80)[0]
    whole = scenes.white(np.random.default_rng(0), 400_000, 0.1)
    whole[start : start + len(samples)] += samples
    found = amcdef.identify(whole, 48e3)
    assert [d.label for d in found] == ["noise", "QPSK", "noise"]
    assert sum(d.sample_count for d in found) == len(whole)
    assert found[1].sample_start == pytest.approx(start, abs=200)


def test_chunks_and_offsets_past_32_bits_change_nothing():
    samples, tuner = burst(symbols=9000)[0], Tuner(48e3, Overrides(), 1 << 40)
    cuts = np.sort(np.random.default_rng(0).integers(len(samples), size=40))
    windows = [w for part in np.split(samples, cuts) for w in tuner.push(part)] + tuner.flush()
    streamed = [signal for window in windows for signal in window.signals]
    for one, other in zip(streamed, amcdef.tune(samples, 48e3), strict=True):
        assert one.sample_start == other.sample_start + (1 << 40)
        np.testing.assert_array_equal(one.samples, other.samples)


@given(st.integers(0, 2**32), st.integers(0, 6000))
def test_any_samples_give_rows_inside_them(seed, count):
    rng = np.random.default_rng(seed)
    pieces = [np.zeros(1)]
    while sum(map(len, pieces)) < count:
        size = int(rng.integers(1, count + 1))
        tone = np.exp(1j * rng.uniform(-3, 3) * np.arange(size))
        keyed = np.repeat(rng.integers(-1, 2, size), rng.integers(1, 40))[:size]
        kinds = tone, keyed, keyed * tone, scenes.white(rng, size), np.zeros(size)
        pieces.append(kinds[rng.integers(5)] * 10 ** rng.uniform(-6, 6))
    samples = np.concatenate(pieces)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        found = amcdef.identify(samples.real if seed % 4 == 0 else samples, 1e6)
    for decision in found:
        assert (
            0
            <= decision.sample_start
            < decision.sample_start + decision.sample_count
            <= len(samples)
        )
        json.dumps(decision, allow_nan=False)


def test_the_tuner_works_after_the_main_thread_has_returned(tmp_path):
    burst(symbols=9000)[0].tofile(path := tmp_path / "in.cf32")
    script = f"""if True:
        import atexit, numpy as np
        from gnuradio import amcdef
        samples = np.fromfile({str(path)!r}, np.complex64)
        name = lambda: print(*(d.label for d in amcdef.identify(samples)))
        name(), atexit.register(name)"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert lines == ["noise QPSK noise"] * 2


def received(samples, tags=(), **options):
    graph = gr.top_block()
    receiver = amcdef.defended_receiver("air", output_format="none", **options)
    graph.connect(source(samples, tags), receiver)
    run(graph)
    return list(receiver.decisions)


def test_the_block_gives_the_arrays_answer():
    samples = np.concatenate([burst(symbols=6000)[0], burst("GFSK", center=-0.1)[0]])
    assert received(samples, sample_rate=48e3) == amcdef.identify(samples, 48e3)


def test_a_retune_and_a_gap_move_frequency_and_offset():
    samples = burst()[0]
    tags = [
        tag(0, "rx_rate", pmt.from_double(1e6)),
        tag(0, "rx_freq", pmt.from_double(100e6)),
        tag(len(samples), "rx_freq", pmt.from_double(433e6)),
        tag(len(samples), "gap", pmt.from_uint64(1 << 33)),
    ]
    first, second = (d for d in received(np.tile(samples, 2), tags) if d.label == "QPSK")
    assert (first.frequency_hz, second.frequency_hz) == pytest.approx((100.2e6, 433.2e6), abs=100)
    assert second.sample_start == first.sample_start + len(samples) + (1 << 33)


def test_the_tuner_stops_when_its_reader_does():
    graph, size = gr.top_block(), gr.sizeof_gr_complex
    endless = blocks.vector_source_c(burst()[0].tolist(), True)
    sink = blocks.vector_sink_c()
    graph.connect(endless, amcdef.tuner(sample_rate=48e3), blocks.head(size, 50_000), sink)
    run(graph)
    assert len(sink.data()) == 50_000


def test_the_command_exports_what_the_model_saw(cli):
    burst()[0].tofile("in.cf32")
    options = "--sample-rate", "1M", "--frequency", "433M", "--center", "433.2M", "--json"
    out, _ = cli("run", "in.cf32", *options, "--export", "tuned")
    assert [json.loads(row)["label"] for row in out.splitlines()] == ["noise", "QPSK", "noise"]
    (path,) = Path("tuned").iterdir()
    rows = map(json.loads, cli("run", path, "--model", "rml", "--json")[0].splitlines())
    row = max(rows, key=lambda row: row["frames"])
    assert (row["label"], row["frequency_hz"]) == ("QPSK", 433.2e6)
    assert "not empty" in cli("run", "in.cf32", "--export", "tuned", status=1)[1]


def test_each_tuned_frame_is_placed_in_the_source(cli):
    samples, per_symbol = burst()
    samples.tofile("in.cf32")
    out, _ = cli("run", "in.cf32", "--json", "--per-frame")
    rows = [row for row in map(json.loads, out.splitlines()) if row["frames"]]
    assert np.diff([row["sample_start"] for row in rows]) == pytest.approx(16 * per_symbol, abs=1.5)
    assert np.mean([row["label"] == "QPSK" for row in rows]) > 0.9


@pytest.mark.parametrize(
    "options", ["--center 0.7", "--bandwidth 0", "--symbol-rate -1", "--no-tuner --center 0.1"]
)
def test_impossible_overrides_exit_with_2(cli, options):
    burst()[0].tofile("in.cf32")
    out, err = cli("run", "in.cf32", *options.split(), status=2)
    assert out == "" and len(err.splitlines()) == 1
