"""Drawing frames, and attacking them, for the defences to learn from."""

from collections.abc import Sequence

from .. import _core
from ..attacks.attacker import Attacker
from ..attacks.settings import Attack
from ..constants import NOISE
from ..formats.dataset import Dataset, joined
from ..model.model import Model, is_usable
from ..signals.simulation import generator
from ..training.data import SimulatedData, TrainingData


def shuffled(data: Dataset, seed: int, *stream: int, most: int | None = None) -> Dataset:
    """In memory, and without the frames of zeros, which teach nothing."""
    chosen = data[generator(seed, *stream).permutation(len(data))[:most]].loaded()
    return chosen[is_usable(_core.frame_powers(chosen.frames))]


def signals_above(data: Dataset, min_snr_db: float) -> Dataset:
    """The frames that are worth attacking."""
    return data[data.names != NOISE].select(None, min_snr_db)


def training_frames(
    data: TrainingData, count: int, seed: int, stream: int, min_snr_db: float | None = None
) -> Dataset:
    """`count` frames of the training part in random order, or as many as a file has."""
    parts: list[Dataset] = []
    while sum(map(len, parts)) < count and (not parts or isinstance(data, SimulatedData)):
        part = data.epoch(1000 * stream + len(parts))
        part = part if min_snr_db is None else signals_above(part, min_snr_db)
        parts.append(shuffled(part, seed, stream, most=count))
    return joined(parts)[:count]


def attacked(
    model: Model, data: Dataset, attacks: Sequence[Attack], seed: int, threat: str = "static"
) -> Dataset:
    """The attacks take the frames in turn."""
    frames = data.frames.copy()
    for index, attack in enumerate(attacks):
        rows = slice(index, None, len(attacks))
        frames[rows] = Attacker(model, attack, threat, seed=seed)(frames[rows], data.names[rows])
    return data.with_frames(frames)
