"""The SHAP-AFT paper's experiments, with the controls and the adaptive attack that it lacks."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .. import _core, progress
from ..attacks.attacker import Attacker
from ..attacks.budget import as_complex, measure_psr
from ..attacks.settings import GRADIENT_ATTACKS, Attack, attack_named
from ..defenses.examples import attacked, shuffled, signals_above, training_frames
from ..defenses.pruning import (
    LABELLED_FRAMES,
    TUNING,
    fine_tune,
    lowest,
    misleading_values,
    most_negative,
    position_values,
)
from ..defenses.shap_aft import AftSettings, defend
from ..formats.dataset import Dataset, joined
from ..formats.files import PathLike
from ..formats.loading import load_dataset
from ..model.compilation import revised, undefended
from ..model.manifest import CLASSIFIER, DETECTOR, TUNED
from ..model.model import ATTACKED_ABOVE, Model, softmax
from ..networks.features import amplitude_phase, from_amplitude_phase
from ..signals.simulation import generator
from ..training.classifier import train_classifier
from ..training.data import StoredData, TrainingData
from ..training.loop import Settings, fit, logits_of
from .store import Store

PRESET = "shap-aft"
EPSILONS, CW_ITERATIONS = (0.025, 0.05, 0.075, 0.1), (5, 10, 15, 20)
MASKS = ("Shapley", "Shapley, fooled frames", "random", "none", "per frame")
FEWER_LABELLED = (165, 40)
_MIN_SNR_DB = 8
_SMOOTHING_DEVIATION, _SMOOTHING_VOTES = 0.02, 8
_PER_FRAME_SAMPLES = 16


@dataclass(frozen=True)
class ShapAftStudy:
    test_frames: int = 1100
    tuning_frames: int = 2000
    tuning_epochs: int = 60
    shapley_samples: int = 200
    mask_size: int = 10
    seeds: int = 3
    device: str = "cpu"


@dataclass(frozen=True)
class _Defence:
    white_box: Model  # what an adaptive attacker differentiates
    predict: Callable[[np.ndarray], np.ndarray] | None = None  # if not simply that model

    def accuracy(self, data: Dataset) -> float:
        if self.predict is None:
            return self.white_box.accuracy(data)
        return float(np.mean(self.predict(data.frames) == data.labels))


def conditions() -> dict[str, Attack]:
    """The paper's sixteen attacks, by name."""
    found = {
        f"{name} {epsilon}": attack_named(name, preset=PRESET, epsilon=epsilon)
        for name in ("fgsm", "bim", "pgd")
        for epsilon in EPSILONS
    }
    return found | {f"cw {n}": attack_named("cw", preset=PRESET, steps=n) for n in CW_ITERATIONS}


def _jittered(frames: np.ndarray, seed: int) -> np.ndarray:
    features = amplitude_phase(torch.from_numpy(_core.unit_planes(frames)[0]))
    noise = generator(seed).standard_normal(features.shape, np.float32) * _SMOOTHING_DEVIATION
    return as_complex(from_amplitude_phase(features + torch.from_numpy(noise))).numpy()


class _Lab:
    """Builds each defence from one base classifier and one detector, and keeps what it builds."""

    def __init__(self, model: Model, data: TrainingData, study: ShapAftStudy, store: Store) -> None:
        self.model, self.base, self.data, self.study = model, undefended(model), data, study
        self.store, self._key = store, [model.digest, data.describe(), asdict(study)]
        self.test = shuffled(signals_above(data.test(), _MIN_SNR_DB), 0, most=study.test_frames)

    def kept(self, key: list[Any], compute: Callable[[], Any]) -> np.ndarray:
        return self.store.arrays([self._key, key], lambda: {"value": np.asarray(compute())})[
            "value"
        ]

    def settings(self, seed: int) -> Settings:
        return replace(TUNING, epochs=self.study.tuning_epochs, device=self.study.device, seed=seed)

    def clean_parts(self, seed: int) -> list[Dataset]:
        count, held_out = (
            self.study.tuning_frames,
            signals_above(self.data.validation(), _MIN_SNR_DB),
        )
        training = training_frames(self.data, count, seed, 200 + seed, _MIN_SNR_DB)
        return [training, shuffled(held_out, seed, most=count // 5)]

    def under(self, attack: Attack, data: Dataset, seed: int = 0) -> Dataset:
        """`data` attacked through the base classifier."""
        key = [asdict(attack), data.fingerprint(), seed]
        return data.with_frames(
            self.kept(key, lambda: attacked(self.base, data, [attack], seed).frames)
        )

    def attacked_parts(self, name: str, seed: int) -> list[Dataset]:
        return [
            self.under(attack_named(name, preset=PRESET), p, seed) for p in self.clean_parts(seed)
        ]

    def retrained(self, name: str, extra: Callable[[], list[Dataset]]) -> Model:
        """The base classifier, trained further on clean frames and `extra` ones."""

        def train(_: object) -> Model:
            training, validation = map(joined, zip(self.clean_parts(0), extra(), strict=True))
            fit(network := self.base.network(), lambda _: training, validation, self.settings(0))
            return revised(self.base, {CLASSIFIER: network})

        return self.store.model([self._key, name], train, self.study.device)

    def adversarial_training(self, name: str) -> _Defence:
        return _Defence(self.retrained(name, lambda: self.attacked_parts(name, 0)))

    def smoothing(self) -> _Defence:
        def noisy() -> list[Dataset]:
            return [part.with_frames(_jittered(part.frames, 0)) for part in self.clean_parts(0)]

        model = self.retrained("smoothing", noisy)

        def vote(frames: np.ndarray) -> np.ndarray:
            draws = (model.route(_jittered(frames, 1 + n)) for n in range(_SMOOTHING_VOTES))
            return np.sum([p == p.max(axis=1, keepdims=True) for p in draws], axis=0).argmax(axis=1)

        return _Defence(model, vote)

    def values(self, name: str, seed: int) -> np.ndarray:
        training = self.attacked_parts(name, seed)[0]
        arguments = training[:LABELLED_FRAMES], training[-LABELLED_FRAMES:].frames
        options = self.study.shapley_samples, self.settings(seed)
        return self.kept(
            ["values", name, seed],
            lambda: position_values(self.base.network(), *arguments, *options),
        )

    def mask(self, kind: str, name: str, seed: int, labelled: int) -> tuple[int, ...]:
        """The lowest positions whatever their sign: the paper's rule can leave no mask to test."""
        if kind == "Shapley":
            return lowest(self.values(name, seed)[:labelled].sum(axis=0), self.study.mask_size)
        if kind == "Shapley, fooled frames":  # the rule of `amcdef aft`
            ranking = labelled, self.study.shapley_samples, self.settings(seed)
            training = self.attacked_parts(name, seed)[0]
            totals = self.kept(
                [kind, name, seed], lambda: misleading_values(self.base, training, *ranking)
            )
            return most_negative(totals, self.study.mask_size)
        size = self.study.mask_size if kind == "random" else 0
        return lowest(generator(seed).random(self.model.frame_length), size)

    def shap_aft(
        self, name: str, kind: str = "Shapley", seed: int = 0, labelled: int = LABELLED_FRAMES
    ) -> _Defence:
        if kind == "per frame":
            return self._per_frame(name, seed)
        mask = self.mask(kind, name, seed, labelled)

        def train(_: object) -> Model:
            parts = self.attacked_parts(name, seed)
            tuned = fine_tune(self.base.network(), mask, parts[0], parts[1], self.settings(seed))
            return revised(self.model, {TUNED: tuned}, mask=mask)

        return _Defence(self.store.model([self._key, name, mask, seed], train, self.study.device))

    def _per_frame(self, name: str, seed: int) -> _Defence:
        """Each frame loses the samples that most support the base classifier's answer."""
        network, parts = self.base.network(), self.attacked_parts(name, seed)
        background, size = parts[0].frames[-LABELLED_FRAMES:], self.study.mask_size

        def pruned(frames: np.ndarray) -> np.ndarray:
            said = Dataset(frames, self.base.route(frames).argmax(axis=1), frames[:, 0].real, ())
            values = position_values(
                network, said, background, _PER_FRAME_SAMPLES, self.settings(seed)
            )
            kept = np.sort(np.argsort(values, axis=1)[:, : frames.shape[1] - size], axis=1)
            return np.take_along_axis(frames, kept, axis=1)

        def train(_: object) -> Model:
            training, validation = (part.with_frames(pruned(part.frames)) for part in parts)
            tuned = fine_tune(network, (), training, validation, self.settings(seed))
            return revised(self.model, {TUNED: tuned}, mask=tuple(range(size)))

        model = self.store.model([self._key, name, "per frame", seed], train, self.study.device)

        def predict(frames: np.ndarray) -> np.ndarray:
            probabilities = self.base.route(frames)
            if (flagged := self.model.detect(frames) > ATTACKED_ABOVE).any():
                logits = logits_of(model.network(TUNED), pruned(frames[flagged]))
                probabilities[flagged] = softmax(logits)
            return probabilities.argmax(axis=1)

        return _Defence(model, predict)

    def score(self, name: str, defence: _Defence, static: dict[str, Attack]) -> dict[str, float]:
        """Accuracy clean, under the `static` attacks, and under full-step adaptive PGD."""
        progress.note(f"scoring {name}")
        key = [defence.white_box.digest, defence.predict is None]

        def adaptive(epsilon: float) -> float:
            attack = attack_named("pgd", epsilon=epsilon, amplitude_phase=True, stop_margin=0.5)
            frames = Attacker(defence.white_box, attack)(self.test.frames, self.test.names)
            return defence.accuracy(self.test.with_frames(frames))

        jobs: dict[str, Callable[[], float]] = {"clean": lambda: defence.accuracy(self.test)}
        for label, attack in static.items():
            jobs[label] = lambda a=attack: defence.accuracy(self.under(a, self.test))  # type: ignore[misc]
        for epsilon in (EPSILONS[0], EPSILONS[-1]):
            jobs[f"adaptive {epsilon}"] = lambda e=epsilon: adaptive(e)  # type: ignore[misc]
        return {label: round(float(self.kept([key, label], job)), 4) for label, job in jobs.items()}


def trained_as_published(path: PathLike, store: Store, device: str) -> Model:
    """The paper's classifier and detector, trained on a data set split 3:1:1."""
    data = StoredData(load_dataset(path), Path(path).name)
    training = Settings(epochs=10, batch_size=128, learning_rate=3e-3, device=device)
    defence = AftSettings(preset=PRESET, mask_sizes=(0,), device=device)
    base = store.model(
        [data.describe(), asdict(training)],
        lambda checkpoint: train_classifier(data, "shap-aft", training, checkpoint=checkpoint),
        device,
    )
    key = [base.digest, asdict(defence)]
    return store.model(key, lambda path: defend(base, data, defence, checkpoint=path), device)


def run_shap_aft_study(
    model: Model, data: TrainingData, study: ShapAftStudy, store: Store
) -> dict[str, Any]:
    """`model` supplies the base classifier and the detector."""
    model.require(DETECTOR)
    lab, attacks = _Lab(model, data, study, store), conditions()
    detection = {"clean": {"flagged": float(np.mean(model.classify(lab.test.frames).attacked))}}  # type: ignore[arg-type]
    for label, attack in attacks.items():
        frames = lab.under(attack, lab.test).frames
        power = np.mean(10 ** (measure_psr(lab.test.frames, frames) / 10))
        detection[label] = {
            "flagged": round(float(np.mean(model.classify(frames).attacked)), 4),  # type: ignore[arg-type]
            "psr_db": round(float(10 * np.log10(power + 1e-30)), 1),
        }

    builders: dict[str, Callable[[], _Defence]] = {"no defence": lambda: _Defence(lab.base)}
    for name in GRADIENT_ATTACKS:
        builders[f"adversarial training ({name})"] = lambda n=name: lab.adversarial_training(n)  # type: ignore[misc]
    builders["randomised smoothing"] = lab.smoothing
    for name in GRADIENT_ATTACKS:
        builders[f"SHAP-AFT ({name})"] = lambda n=name: lab.shap_aft(n)  # type: ignore[misc]
    pgd = {label: attacks[label] for label in (f"pgd {EPSILONS[0]}", f"pgd {EPSILONS[-1]}")}
    return {
        "model": {"name": model.name, "digest": model.digest},
        "data": data.describe(),
        "study": asdict(study),
        "detection": detection,
        "defences": {name: lab.score(name, build(), attacks) for name, build in builders.items()},
        "negative_positions": {
            name: int(np.sum(lab.values(name, 0).sum(axis=0) < 0)) for name in GRADIENT_ATTACKS
        },
        "fooled_mask_sizes": [
            len(lab.mask(MASKS[1], "pgd", seed, LABELLED_FRAMES)) for seed in range(study.seeds)
        ],
        "labelled_frames": {
            str(count): lab.score(
                f"{count} labelled frames", lab.shap_aft("pgd", labelled=count), pgd
            )
            for count in (LABELLED_FRAMES, *FEWER_LABELLED)
        },
        "masks": {
            kind: [
                lab.score(f"mask: {kind}, seed {seed}", lab.shap_aft("pgd", kind, seed), pgd)
                for seed in range(study.seeds)
            ]
            for kind in MASKS
        },
    }
