"""One model against one attack on one data set, frame by frame."""

from dataclasses import asdict, dataclass
from functools import cache, cached_property

import numpy as np

from ..attacks.attacker import Attacker
from ..attacks.budget import measure_psr
from ..attacks.settings import Attack
from ..formats.dataset import Dataset
from ..model.model import Model, label_indices
from .store import Arrays, Store

_FRAMES_PER_PIECE = 4096  # what an interrupted run can lose


@dataclass(frozen=True)
class Outcome:
    """What the deployed engine did with each frame."""

    predicted: np.ndarray  # indices into `label_names`
    right: np.ndarray
    flagged: np.ndarray  # all False without a detector
    psr_db: np.ndarray  # measured

    @property
    def silently_wrong(self) -> np.ndarray:
        return ~self.right & ~self.flagged

    def accuracy(self) -> float:
        return float(self.right.mean())

    def mean_psr_db(self) -> float | None:
        power = np.mean(10 ** (self.psr_db / 10))
        return round(float(10 * np.log10(power)), 2) if power > 0 else None


def worst_of(outcomes: list[Outcome]) -> Outcome:
    """For each frame, the outcome that an attacker would pick: wrong, and if so unflagged."""
    harm = np.array([2 * ~each.right + ~each.flagged for each in outcomes])
    chosen = harm.argmax(axis=0), np.arange(harm.shape[1])
    columns = zip(*(vars(each).values() for each in outcomes), strict=True)
    return Outcome(*(np.array(column)[chosen] for column in columns))


@dataclass(frozen=True)
class Bench:
    """Test frames, and other frames on which a universal perturbation may be trained."""

    data: Dataset
    store: Store
    seed: int = 0
    practice: Dataset | None = None

    @cached_property
    def _key(self) -> list[object]:
        return [self.data.fingerprint(), self.practice and self.practice.fingerprint(), self.seed]

    def attacker(
        self, model: Model, attack: Attack, threat: str, surrogate: Model | None = None
    ) -> Attacker:
        attacker = Attacker(model, attack, threat, surrogate, self.seed)
        if attack.name == "universal" and self.practice is not None:
            attacker.train_waveform(self.practice.frames, self.practice.names)
        return attacker

    def trial(
        self,
        model: Model,
        attack: Attack | None = None,
        threat: str = "adaptive",
        surrogate: Model | None = None,
    ) -> Outcome:
        """Without an attack, the clean outcome."""
        how = attack and [asdict(attack), threat, surrogate and surrogate.digest]
        labels = model.fitted(self.data).labels
        attacker = cache(self.attacker)  # made only if a piece is missing

        def judge(start: int) -> Arrays:
            part = self.data[start : start + _FRAMES_PER_PIECE].loaded()
            frames = part.frames
            if attack is not None:
                frames = attacker(model, attack, threat, surrogate)(frames, part.names, first=start)
            result = model.classify(frames)
            predicted = label_indices(result.probabilities, model.classes)
            return {
                "predicted": predicted,
                "right": predicted == labels[start : start + len(part)],
                "flagged": np.zeros(len(part), bool)
                if result.attacked is None
                else result.attacked,
                "psr_db": measure_psr(part.frames, frames),
            }

        key = [model.digest, model.engine, how, self._key]
        pieces = [
            self.store.arrays([key, start], lambda start=start: judge(start))  # type: ignore[misc]
            for start in range(0, len(self.data), _FRAMES_PER_PIECE)
        ]
        return Outcome(**{name: np.concatenate([p[name] for p in pieces]) for name in pieces[0]})
