"""Attacking a model's frames under one of the four threat models."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _core, progress
from ..errors import ArgumentError
from ..formats.dataset import class_indices
from ..model.decision import Decision
from ..model.deployed import deployed_module
from ..model.model import Model, ModelLike, is_usable, load_model
from ..networks.features import amplitude_phase, from_amplitude_phase
from ..signals.simulation import generator
from .budget import Budget, as_complex, occupied_band
from .carlini_wagner import carlini_wagner
from .loop import Found, Problem
from .pgd import Uniform, projected_gradient
from .settings import BLIND_ATTACKS, GRADIENT_FREE_ATTACKS, Attack, attack_named, check_threat
from .square import square_search
from .universal import Air, train_universal

Labels = str | Sequence[str] | np.ndarray | None
Victim = Callable[[Tensor], Tensor]
Pair = tuple[Victim, Victim | None]  # a victim and its witness

# With the whole decision fooled 7 to 1, more steps on that frame gain nothing.
_ADAPTIVE_STOP_MARGIN = 2.0
_SAMPLES_PER_PASS = 1 << 19
_UNIVERSAL_FRAMES = 4096
_TRAINING, _AIR, _FRAMES = range(3)


def label_numbers(labels: Labels, count: int, classes: Sequence[str]) -> np.ndarray:
    """Indices into `classes`; -1 where the label is missing or empty, and is to be predicted."""
    if labels is None:
        return np.full(count, -1)
    if np.shape(labels) not in ((), (count,)):
        raise ArgumentError(f"give one label, or one for each of the {count} frames")
    names, inverse = np.unique(np.asarray(labels, str), return_inverse=True)
    indices = class_indices(names.tolist(), classes, np.flatnonzero(names != ""))
    return np.broadcast_to(indices[inverse], count)


def _modules(model: Model, attack: Attack, defended: bool) -> tuple[Decision, Decision | None]:
    """What gives the gradients, and what else must be fooled.

    The textbook attacks take their fixed steps on the float network. A search that keeps its
    best try runs on the deployed engine. C&W stops at so thin a margin that fooling one of the
    two says little about the other, so it must fool both.
    """
    if attack.name not in GRADIENT_FREE_ATTACKS:
        model.require_gradients(f"{attack.name}, unlike square, noise or a transfer attack,")
    if model.engine == "int8" and attack.name == "cw":
        return model.torch_module(defended), deployed_module(model, defended)
    if (model.engine == "int8" and attack.keep_best) or not model.has_gradients:
        return deployed_module(model, defended), None
    return model.torch_module(defended), None


class Attacker:
    """One attack on one model, ready for any number of calls. The model never changes."""

    def __init__(
        self,
        model: Model,
        attack: Attack,
        threat: str = "adaptive",
        surrogate: ModelLike | None = None,
        seed: int = 0,
    ) -> None:
        check_threat(attack, threat)
        if (threat == "transfer") != (surrogate is not None):
            raise ArgumentError("the transfer threat, and only that, needs a surrogate model")
        self.known = model if surrogate is None else load_model(surrogate, device=model.device)
        if self.known.frame_length != model.frame_length:
            raise ArgumentError("the surrogate's frame length differs from the model's")
        if attack.target is not None:
            class_indices([attack.target], model.classes)
            class_indices([attack.target], self.known.classes)
        if threat == "adaptive" and attack.stop_margin is None:
            attack = replace(attack, stop_margin=_ADAPTIVE_STOP_MARGIN)
        self.attack, self.threat, self.seed = attack, threat, seed
        self.waveform: Tensor | None = None
        self._module, self._witness = _modules(self.known, attack, defended=threat != "static")
        self._device = self._module.kept.device
        air = threat == "over-the-air" and attack.name == "universal"
        self._air = Air(generator(seed, _AIR), model.frame_length, self._device) if air else None

    def __call__(self, frames: np.ndarray, labels: Labels = None, first: int = 0) -> np.ndarray:
        """The attacked frames. `first` numbers the first of them in its stream, for the seed.

        Frames of zeros, and frames that are not finite, come back as they are.
        """
        frames = self.known.checked(frames)
        indices = label_numbers(labels, len(frames), self.known.classes)
        attacked = frames.copy()
        if self.attack.epsilon == 0:
            return attacked
        if self.attack.name == "universal" and self.waveform is None:
            self.train_waveform(frames, labels)
        step = max(1, _SAMPLES_PER_PASS // frames.shape[1])
        with progress.task(self.attack.name, len(frames)) as advance:
            for start in range(0, len(frames), step):
                part = attacked[start : start + step]
                rows, gains, problem = self._pose(part, indices[start : start + step])
                if len(rows):
                    delta = self._solve(problem, self._uniform(first + start, rows))
                    part[rows] += as_complex(delta).cpu().numpy() * gains[:, None]
                advance(len(part))
        return attacked

    def train_waveform(self, frames: np.ndarray, labels: Labels = None) -> None:
        """Fit the universal perturbation to these frames."""
        rng = generator(self.seed, _TRAINING)
        chosen = rng.permutation(len(frames))[:_UNIVERSAL_FRAMES]
        indices = label_numbers(labels, len(frames), self.known.classes)[chosen]
        rows, _, problem = self._pose(self.known.checked(frames)[chosen], indices)
        if len(rows):
            self.waveform = train_universal(problem, self.attack.steps, rng)

    def _uniform(self, first: int, rows: np.ndarray) -> Uniform:
        """A frame's random values depend on its number alone, not on its batch."""
        length = self.known.frame_length

        def draw(stream: int) -> Tensor:
            rng = generator(self.seed, _FRAMES, stream)
            rng.bit_generator.advance(first * length)  # type: ignore[attr-defined]
            values = rng.random((rows[-1] + 1, 2, length), np.float32)[rows]
            return torch.from_numpy(2 * values - 1 + 2**-24).to(self._device)

        return draw

    def _pose(
        self, frames: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Problem]:
        """The usable rows, their RMS amplitudes, and the problem for them at unit power."""
        attack, classes = self.attack, self.known.classes
        planes, powers = _core.unit_planes(frames)
        rows = np.flatnonzero(is_usable(powers))
        gains, labels = np.sqrt(powers[rows]), labels[rows]
        inputs = torch.from_numpy(planes[rows]).to(self._device)
        batch = self._module.batch_on(self._device)

        wanted = torch.zeros(len(rows), len(classes), dtype=torch.bool, device=self._device)
        if attack.target is not None:
            wanted[:, classes.index(attack.target)] = True
        elif len(rows) and attack.name != "noise":
            truth = torch.from_numpy(labels).to(self._device)
            if labels.min() < 0:
                with torch.no_grad():
                    logits = torch.cat([self._module(part) for part in inputs.split(batch)])
                truth = torch.where(truth < 0, logits.argmax(dim=1), truth)
            wanted = ~torch.nn.functional.one_hot(truth, len(classes)).bool()

        radius = np.full(len(rows), attack.unit_bound(frames.shape[1]))
        if attack.epsilon is not None and not attack.amplitude_phase:
            radius /= gains
        bound = torch.from_numpy(radius).to(inputs)[:, None, None]
        band = occupied_band(inputs) if attack.in_band and len(rows) else None
        budget = Budget(attack.norm, bound, band)
        return rows, gains, Problem(self._module, inputs, wanted, budget, batch)

    def _solve(self, problem: Problem, uniform: Uniform) -> Tensor:
        if self.attack.name in BLIND_ATTACKS:
            return problem.budget.filled(self._blind(problem, uniform))
        if not self.attack.amplitude_phase:
            return self._search(problem, self._victims(), uniform)
        features, budget = amplitude_phase(problem.inputs), problem.budget
        if self.attack.name == "fgsm":  # the authors scale its step by each channel's range
            spread = features.amax(dim=2, keepdim=True) - features.amin(dim=2, keepdim=True)
            budget = replace(budget, radius=budget.radius * spread)
        victims = [(_from_features(a), b and _from_features(b)) for a, b in self._victims()]
        delta = self._search(replace(problem, inputs=features, budget=budget), victims, uniform)
        return from_amplitude_phase(features + delta) - from_amplitude_phase(features)

    def _blind(self, problem: Problem, uniform: Uniform) -> Tensor:
        if self.waveform is None:
            return torch.erfinv(uniform(0))
        if self._air is None:
            return self.waveform.expand_as(problem.inputs)
        return self._air.deliver(self.waveform, uniform(0)[:, 0, :3])

    def _victims(self) -> list[Pair]:
        """What to fool, in order of preference."""
        if self.attack.name == "square":
            return [(self._deployed, None)]
        judges_success = self.attack.keep_best or self.attack.name == "cw"
        module, witness = self._module, self._witness
        if self.threat != "static" and self.known.has_detector and judges_success:
            return [(module.unflagged, witness and witness.unflagged), (module, witness)]
        return [(module, witness)]

    def _deployed(self, iq: Tensor) -> Tensor:
        frames = as_complex(iq).cpu().numpy()
        static = self.threat == "static"
        found = self.known.route(frames) if static else self.known.classify(frames).probabilities
        return torch.from_numpy(np.log(found + 1e-38)).to(iq.device)

    def _search(self, problem: Problem, victims: list[Pair], uniform: Uniform) -> Tensor:
        methods = {"cw": carlini_wagner, "square": square_search}
        method = methods.get(self.attack.name, projected_gradient)
        best = Found.nothing(problem.inputs)
        for victim, witness in victims:
            rows = torch.nonzero(best.margin <= 0)[:, 0]
            if len(rows):
                part = replace(problem[rows], victim=victim, witness=witness)
                found = method(part, self.attack, lambda stream, rows=rows: uniform(stream)[rows])  # type: ignore[misc]
                best.delta[rows], best.margin[rows] = found.delta, found.margin
        return best.delta


def _from_features(victim: Victim) -> Victim:
    return lambda features: victim(from_amplitude_phase(features))


def perturb(
    model: ModelLike,
    frames: np.ndarray,
    labels: Labels = None,
    *,
    attack: str = "pgd",
    psr_db: float | None = None,
    threat: str = "adaptive",
    surrogate: ModelLike | None = None,
    seed: int = 0,
    **options: Any,
) -> np.ndarray:
    """Attacked copies of complex frames (N, L), each within `psr_db` (default -15) of its power.

    `labels` are class names; without them the model's own answers are attacked. `options` are
    the fields of `Attack`, and `preset`. `measure_psr` gives the strength that was really used.
    """
    settings = attack_named(attack, psr_db=psr_db, **options)
    return Attacker(load_model(model), settings, threat, surrogate, seed)(frames, labels)
