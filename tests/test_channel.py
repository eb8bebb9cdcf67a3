"""The C++ channel against analytic answers, and against GNU Radio's dynamic_channel_model."""

from dataclasses import replace

import numpy as np
import pytest
from flowgraphs import run, source, through
from gnuradio import amcdef, blocks, channels, gr
from gnuradio.amcdef.signals.channel import ChannelModel
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

STILL = ChannelModel(
    clock_step_hz=0, carrier_step_hz=0, doppler_hz=0, rician_k=1e12, delays=(0,), magnitudes=(1,)
)
LEAST_P_VALUE = 1e-3


def channel(model, seed=0, noise=0.0, age=0):
    return model.draw(np.random.default_rng(seed), np.array([age]), noise).channel(0)


def oracle(model, samples, seed, noise=0.0):
    block = channels.dynamic_channel_model(
        *(model.sample_rate, model.clock_step_hz, model.clock_limit_hz, model.carrier_step_hz),
        *(model.carrier_limit_hz, 8, model.doppler_hz, True, model.rician_k, model.delays),
        *(model.magnitudes, 8, noise, seed),
    )
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source(samples), block, sink)
    run(graph)
    return np.array(sink.data())


def tone(frequency, count):
    return np.exp(2j * np.pi * frequency * np.arange(count)).astype(np.complex64)


def both(model, samples, runs, measure):
    ours = [measure(channel(model, seed).process(samples)) for seed in range(4 * runs)]
    theirs = [measure(oracle(model, samples, 10 * seed + 1)) for seed in range(runs)]
    return np.array(ours), np.array(theirs)


def test_noise_is_white_circular_and_gaussian():
    noise = channel(STILL, noise=2.0).process(np.zeros(400_000, np.complex64))
    assert stats.kstest(noise.real, "norm", (0, 2**0.5)).pvalue > LEAST_P_VALUE
    assert stats.kstest(np.abs(noise) ** 2, "expon", (0, 4)).pvalue > LEAST_P_VALUE
    assert stats.kstest(np.angle(noise), "uniform", (-np.pi, 2 * np.pi)).pvalue > LEAST_P_VALUE
    correlation = np.fft.ifft(np.abs(np.fft.fft(noise)) ** 2)
    assert np.abs(correlation[1:] / correlation[0]).max() < 5 / len(noise) ** 0.5


def test_noise_amplitude_means_what_it_does_in_gnu_radio():
    zeros = np.zeros(50_000, np.complex64)
    theirs, ours = oracle(STILL, zeros, 1, noise=0.3), channel(STILL, noise=0.3).process(zeros)
    assert np.var(ours) == pytest.approx(np.var(theirs), rel=0.05)


def test_fading_has_the_oracles_distribution_at_each_frequency():
    model, frequencies = ChannelModel(level=False), np.array([-0.125, 0, 0.0625])
    samples = sum(tone(frequency, 160) for frequency in frequencies)
    bins = (frequencies * 64).astype(int)

    def gains(received):
        response = np.abs(np.fft.fft(received[64:128])[bins])
        return [*response, response[2] / response[1]]

    for ours, theirs in zip(*(x.T for x in both(model, samples, 300, gains)), strict=True):
        assert stats.ks_2samp(ours, theirs).pvalue > LEAST_P_VALUE


def test_scattered_paths_decorrelate_as_the_bessel_function():
    from scipy.special import j0

    model = replace(STILL, doppler_hz=100, rician_k=0, level=False)
    gains = np.array([channel(model, seed).process(tone(0, 2100))[50:] for seed in range(1500)])
    lags = np.array([0, 300, 765, 1200, 2000])
    measured = (gains[:, lags] * gains[:, :1].conj()).mean(axis=0).real
    assert measured == pytest.approx(j0(2 * np.pi * 100 * lags / 200e3), abs=0.08)


@pytest.mark.parametrize(
    ("walk", "probe"),
    [({"carrier_step_hz": 1.0}, 0), ({"clock_step_hz": 3.0, "clock_limit_hz": 2000}, 0.1)],
)
def test_random_walks_spread_as_the_oracles(walk, probe):
    def offset(received):
        end = received[2500:3500] * tone(-probe, 1000)
        return np.angle(np.vdot(end[:-100], end[100:]))

    ours, theirs = both(replace(STILL, **walk), tone(probe, 4000), 120, offset)
    assert np.std(ours) == pytest.approx(np.std(theirs), rel=0.25)


def test_carrier_stays_within_its_limit():
    received = channel(replace(STILL, carrier_step_hz=20)).process(tone(0, 200_000))[20:]
    hertz = np.angle(received[1:] * received[:-1].conj()) * 200e3 / (2 * np.pi)
    assert 490 < np.abs(hertz).max() < 501


def test_a_clock_offset_resamples_a_tone_cleanly():
    model = replace(STILL, clock_step_hz=1e-6)
    received = channel(model, age=1e30).process(tone(0.08, 100_000))[50:]
    assert abs(len(received) + 50 - 100_000) in (24, 25, 26)  # 50 Hz in 200 kHz
    frequency = 0.08 * (1 + np.sign(100_000 - 50 - len(received)) * 50 / 200e3)
    assert np.std(received * tone(-frequency, len(received))) < 2e-3


@given(st.lists(st.integers(0, 3000), max_size=12), st.integers(0, 100))
def test_any_chunking_gives_the_same_samples(cuts, seed):
    model = ChannelModel(clock_step_hz=30, clock_limit_hz=2000, doppler_hz=150)
    samples, chunked = tone(0.03, 3000), channel(model, seed, 0.1)
    parts = [chunked.process(part) for part in np.split(samples, sorted(cuts))]
    assert np.array_equal(np.concatenate(parts), channel(model, seed, 0.1).process(samples))


@pytest.mark.parametrize("chunk", [None, 2, 37])
def test_the_block_is_the_library_channel(chunk):
    samples = tone(0.01, 5000)
    received, _ = through(amcdef.rml_channel(snr_db=20, seed=3), samples, chunk=chunk)
    assert np.array_equal(received, channel(ChannelModel(), 3, 0.1).process(samples))


@pytest.mark.parametrize(
    "setting", [{"doppler_hz": 1e4}, {"delays": (9,), "magnitudes": (1,)}, {"rician_k": np.nan}]
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(amcdef.AmcdefError):
        amcdef.rml_channel(**setting)
