"""The core's filters against analytic answers, and its statistics against NumPy and SciPy."""

import numpy as np
import pytest
import scenes
from gnuradio.amcdef import _core
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

seeds, lengths = st.integers(0, 2**32), st.integers(1, 300)
kinds = st.sampled_from([np.float32, np.float64])


def tone(frequency, count):
    return np.exp(2j * np.pi * frequency * np.arange(count))


def decibels(samples):
    return 10 * np.log10(np.mean(np.abs(samples) ** 2))


@pytest.mark.parametrize("rate", [0.1237, 1, 3.007, 11.3])
@pytest.mark.parametrize("place", [-0.85, 0, 0.4])
def test_a_tone_in_the_band_comes_out_moved_and_on_time(rate, place):
    center, cutoff = 0.21, 0.05
    found = _core.resampled(tone(center + place * cutoff, 9000), center, cutoff, rate)
    assert len(found) == int(9000 * rate)
    error = found - tone(place * cutoff / rate, len(found))
    assert decibels(error[len(error) // 10 : -len(error) // 10]) < -40


@pytest.mark.parametrize(("frequency", "rate"), [(0.36, 3), (-0.1, 3), (0.28, 0.11)])
def test_a_tone_outside_the_band_or_the_new_rate_is_stopped(frequency, rate):
    found = _core.resampled(tone(frequency, 9000), 0.21, 0.13, rate)
    assert decibels(found[len(found) // 10 : -len(found) // 10]) < -42


@pytest.mark.parametrize(("frequency", "most_db"), [(0.1, -75), (-0.43, -42), (0.43, -42)])
def test_resampling_leaves_no_spur_that_could_pass_for_a_clock(frequency, most_db):
    center, rate = -0.079, 3.007  # the band reaches past the input's own
    found = _core.resampled(tone(frequency, 9000), center, 0.573, rate)[2000:-2000]
    steady = found * tone((center - frequency) / rate, len(found))
    assert np.mean(np.abs(steady)) == pytest.approx(1, abs=0.02)
    assert decibels(steady - ndimage.uniform_filter1d(steady, 1001)) < most_db


def test_turning_takes_out_a_drifting_offset():
    count, offsets = 64_000, np.array([0.01, 0.012, 0.011, -0.3])
    middles = (np.arange(4) + 0.5) * count / 4
    steps = np.interp(np.arange(count) // 64 * 64 + 32, middles, offsets)
    drifting = np.exp(2j * np.pi * (np.cumsum(steps) - steps)).astype(np.complex64)
    _core.turn(drifting, offsets)
    np.testing.assert_allclose(drifting, 1, atol=2e-4)


@given(seeds, lengths)
def test_correlation_and_power_are_numpys(seed, count):
    rng = np.random.default_rng(seed)
    samples, taps = scenes.white(rng, count), rng.normal(size=rng.integers(1, count + 1))
    found = _core.correlated(samples, taps)
    np.testing.assert_allclose(found, np.correlate(samples, taps), atol=1e-4)
    np.testing.assert_allclose(_core.power_of(samples[::-1]), np.abs(samples[::-1]) ** 2, 1e-5)


@given(seeds, lengths, st.floats(0, 700), st.sampled_from([np.float32, np.float64, np.complex64]))
def test_smoothing_is_scipys(seed, count, width, kind):
    values = scenes.white(np.random.default_rng(seed), count)
    values = (values if kind is np.complex64 else values.real).astype(kind)
    wanted = ndimage.uniform_filter1d(values, 2 * min(int(width) // 2, count - 1) + 1)
    found = _core.smoothed(values, width)
    assert found.dtype == kind
    np.testing.assert_allclose(found, wanted, atol=1e-6)


@given(seeds, lengths, st.integers(1, 40), kinds)
def test_means_are_numpys_in_any_layout(seed, count, width, kind):
    table = np.random.default_rng(seed).normal(size=(count, 50)).astype(kind)
    for values in (table, table[::-2, 3:20], table.T, table[:, 0], table[0]):
        groups = values[: len(values) // width * width].reshape(-1, width, *values.shape[1:])
        found = _core.pooled(values, width)
        assert found.dtype == kind
        np.testing.assert_allclose(found, groups.mean(axis=1), atol=1e-5)
        if values.ndim == 2:
            np.testing.assert_allclose(_core.row_means(values), values.mean(axis=1), atol=1e-5)


@given(seeds, lengths, st.floats(0, 1), st.sampled_from([1, 3, 1000]), kinds)
def test_a_quantile_is_a_sorted_value(seed, count, share, levels, kind):
    table = np.random.default_rng(seed).integers(levels, size=(count, 3)).astype(kind).T
    wanted = np.sort(table)[:, int(share * (count - 1))]
    np.testing.assert_array_equal(_core.lowest(table, share), wanted)
    assert _core.lowest(table[0], share) == wanted[0]


def test_a_quantile_of_a_million_equal_or_sorted_values_ends():
    assert _core.lowest(np.zeros(1 << 20), 0.9) == 0
    assert _core.lowest(np.arange(1e6 + 1), 0.5) == 5e5


@given(seeds, lengths, st.floats(0.01, 0.99))
def test_the_edges_leave_equal_weight_outside(seed, count, share):
    weights = np.random.default_rng(seed).exponential(size=count)
    sums = np.concatenate([[0], np.cumsum(weights)]) / weights.sum()
    reached = np.interp(_core.containing(weights, share), np.arange(count + 1), sums)
    assert reached == pytest.approx([(1 - share) / 2, (1 + share) / 2])


def test_runs_are_joined_across_short_gaps():
    mask = np.array([1, 1, 0, 1, 0, 0, 1], bool)
    assert _core.runs(mask) == [(0, 2), (3, 4), (6, 7)]
    assert _core.runs(mask, bridged=1) == [(0, 4), (6, 7)]
    assert _core.runs(~mask[:2]) == []
