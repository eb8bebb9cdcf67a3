"""Calls all of the C++ core with odd sizes and wild values. Meant for a build under sanitizers.

Usage: core.py FOLDER_WITH_THE_CORE SEED ROUNDS. Bad arguments may raise ValueError, and no more.
"""

import sys
from collections import Counter

import numpy as np

sys.path.insert(0, sys.argv[1])
import _core

rng = np.random.default_rng(int(sys.argv[2]))
WILD = [0, -0.0, 1e-45, 1e-30, 1e30, 3e38, -3e38, np.inf, -np.inf, np.nan]


def size(most):
    return int(rng.integers(1, most + 1))


def values(*shape, wild=0.3):
    """Now and then with a wrong size, and with some extreme entries."""
    if rng.random() < wild / 10:
        shape = [max(0, each + int(rng.integers(-2, 3))) for each in shape][rng.integers(2) :]
    found = np.array(rng.standard_normal(shape), np.float32)
    if rng.random() < wild:
        found[rng.random(shape) < rng.random() ** 3] = rng.choice(WILD)
    return found


def samples(*shape):
    real = values(*shape)
    return real + 1j * np.resize(values(*shape), real.shape)


def number(usual):
    return float(rng.choice(WILD)) if rng.random() < 0.05 else usual


def layers(*shapes):
    return [(values(*shape, wild=0.02), values(shape[0], wild=0.02)) for shape in shapes]


def exercise(builders, weights, length, outputs, most_frames):
    """Unless something overflows, every instruction set must give the same values."""
    frames = int(rng.integers(most_frames + 1))
    planes, upstream, found = values(frames, 2, length), values(frames, outputs), []
    for kernels in _core.KERNELS:
        forward, backward = (build(kernels) for build in builders)
        found.append(np.append(forward(planes), backward.gradient(planes, upstream)))
    given = planes, upstream, *(part for layer in weights for part in layer)
    if all((np.abs(each) < 10).all() for each in given):
        assert all(np.array_equal(each, found[0]) for each in found)


def compact():
    length, (first, width, wide, dense, outputs) = size(60), (size(35) for _ in range(5))
    shapes = [(9, 40), (2, 9), (first, 39), (width, first)]
    for hidden in [size(35) for _ in range(rng.integers(3))]:
        shapes += [(hidden, width), (hidden, width), (width, hidden)]
    weights = layers(*shapes, (wide, width), (dense, wide), (outputs, dense))
    kinds = _core.Compact, _core.CompactGradient
    exercise(
        [lambda name, k=k: k(weights, length, name) for k in kinds], weights, length, outputs, 19
    )


def shap_aft():
    length, dense, outputs, attention = 6 + size(7), size(35), size(20), rng.random() < 0.7
    weights = layers((128, 16), (512, 128), (512, 128), (dense, 128), (outputs, dense))
    builders = (
        lambda name: _core.ShapAft(weights, length, attention, name),
        lambda name: _core.ShapAftGradient(weights, length, name),
    )
    exercise(builders, weights, length, outputs, 5)


def frames():
    found = samples(size(9) - 1, size(70) - 1)
    _core.frame_powers(found)
    planes, powers = _core.unit_planes(found, rng.random() < 0.5)
    assert np.isfinite(planes).all()
    _core.probabilities(values(len(powers), size(5) - 1), powers)


def smoother():
    states = size(5)
    smoothing, given, taken = _core.Smoother(states, number(20), size(9)), 0, 0
    for _ in range(5):
        evidence = values(size(40) - 1, states)
        given, taken = given + len(evidence), taken + len(smoothing.push(evidence))
    assert given == taken + len(smoothing.flush())


def channel():
    paths, sinusoids, count, limit = size(3), size(4), size(3), number(rng.choice([1e-4, 0.01]))
    level = np.resize(values(_core.TAPS), _core.TAPS).tolist() * int(rng.integers(2))
    taps = np.resize(values(paths, _core.TAPS), (paths, _core.TAPS)).tolist()
    walks = (number(1e-3), limit), (number(1e-3), number(0.5))
    starts = np.resize(values(count, 5), (count, 5)).astype(float)
    starts[:, :2] = number(limit * rng.choice([-1, 1])), number(rng.random())
    draws = _core.Draws(
        _core.ChannelSettings(*walks, taps, sinusoids, level),
        starts,
        values(count, paths, sinusoids, 5),
        rng.integers(1 << 63, size=count),
    )
    stream = draws.channel(size(count + 1) - 1)
    for _ in range(6):
        stream.process(samples(size(300) - 1))
    draws.pass_bursts(samples(count, size(300)), size(50) - 1, size(200) - 1)


def filters():
    found = samples(size(300) - 1)
    _core.power_of(found)
    _core.turn(np.array(found, np.complex64), values(size(9)))
    band = number(rng.uniform(-0.7, 0.7)), number(10 ** rng.uniform(-4, 0.3))
    _core.resampled(found, *band, number(10 ** rng.uniform(-3, 1.5)))
    _core.correlated(found, values(size(30)))


def statistics():
    table = values(size(40) - 1, size(40)).astype(rng.choice(["f4", "f8", "f2"]))
    series = table.ravel()[:: rng.choice([1, -1, 3])]
    _core.smoothed(series, number(rng.uniform(-5, 90)))
    _core.containing(series, number(rng.random()))
    _core.runs(series > 0, size(4) - 1)
    for each in (series, table, table.T, table[::-1][..., 1:]):
        _core.row_means(each)
        _core.pooled(each, size(20) - 1)
        _core.lowest(each, number(rng.random()))


outcomes = Counter()
with np.errstate(all="ignore"):
    for _ in range(int(sys.argv[3])):
        for target in (
            shap_aft,
            *[compact] * 4,
            *[frames, smoother, channel, filters, statistics] * 20,
        ):
            try:
                target()
                outcomes[target.__name__, "ran"] += 1
            except ValueError:
                outcomes[target.__name__, "refused"] += 1
print(
    *(f"{name} {outcome} {count}" for (name, outcome), count in sorted(outcomes.items())), sep="\n"
)
