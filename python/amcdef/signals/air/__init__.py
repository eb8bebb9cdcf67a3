"""The profile `air`: real transmitters and receivers, as the tuner hands them to a model."""

import numpy as np

from ...constants import NOISE, UNKNOWN
from ..modulators import CONSTELLATIONS
from . import analogue, digital, outliers
from .parts import Transmission
from .receiver import MARGIN, received

_SAMPLES_PER_TRANSMISSION = 1600


def transmission(name: str, rng: np.random.Generator, count: int) -> Transmission:
    """At least `count` samples of unit power from a transmitter drawn at random."""
    if name in CONSTELLATIONS:
        sent = digital.linear(rng, count, name)
    elif name in ("CPFSK", "GFSK"):
        sent = digital.fsk(rng, count, gaussian=name == "GFSK")
    else:
        sent = {
            "AM-DSB": analogue.am_dsb,
            "AM-SSB": analogue.am_ssb,
            "WBFM": analogue.fm,
            NOISE: outliers.noise,
            UNKNOWN: outliers.untaught,
        }[name](rng, count)
    power = np.vdot(sent.samples, sent.samples).real / len(sent.samples)
    return sent._replace(samples=(sent.samples / np.sqrt(power + 1e-30)).astype(np.complex64))


def bursts(name: str, rng: np.random.Generator, length: int, noise: np.ndarray) -> np.ndarray:
    """A row of `length` received samples for each noise amplitude. A few share a transmitter."""
    width = length + 2 * MARGIN
    share = max(1, _SAMPLES_PER_TRANSMISSION // width)
    sent = [transmission(name, rng, share * width) for _ in range(0, len(noise), share)]
    rows = np.concatenate([each.samples[: share * width].reshape(share, width) for each in sent])
    bands, offsets = np.repeat([each[1:] for each in sent], share, axis=0)[: len(noise)].T
    return received(rng, rows[: len(noise)], bands, offsets, noise)
