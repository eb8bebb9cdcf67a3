"""An attack on a stream, whose settings may change while it runs."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import _core
from ..constants import MODULATIONS
from ..errors import ArgumentError, one_of, within
from ..model.model import Model, ModelLike, is_usable, load_model
from ..signals.simulation import generator, simulate
from .attacker import Attacker
from .budget import as_complex
from .settings import BLIND_ATTACKS, attack_named

LIVE_SETTINGS = ("attack", "psr_db", "target", "duty_cycle", "enabled")
_TRAINING_FRAMES_PER_CLASS = 256
_TRAINING_SNR_DB = 15


@dataclass(frozen=True)
class Schedule:
    """What to attack with, and when: the first `duty_cycle` of every `period` frames."""

    attack: str
    psr_db: float
    target: str | None
    duty_cycle: float
    period: int
    enabled: bool

    def __post_init__(self) -> None:
        within("the duty cycle", self.duty_cycle, 0, 1)
        within("the period in frames", self.period, 1)
        if self.enabled not in (True, False):
            raise ArgumentError(f"enabled must be true or false, not {self.enabled!r}")

    def active(self, frame_numbers: np.ndarray) -> np.ndarray:
        on = frame_numbers % self.period < round(self.duty_cycle * self.period)
        return on & bool(self.enabled)


@dataclass
class Injection:
    """`apply` takes frames. With `continuous` it takes samples, as before a channel."""

    model: Model
    schedule: Schedule
    threat: str = "adaptive"
    surrogate: ModelLike | None = None
    seed: int = 0
    continuous: bool = False
    signal_power: float = 1.0
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        within("the signal power", self.signal_power, 0)
        if self.surrogate is not None:
            self.surrogate = load_model(self.surrogate, device=self.model.device)
        self._waveforms: dict[str | None, Any] = {}
        self._noise = generator(self.seed)
        self._position = self.frames_attacked = 0
        self._power_ratios = 0.0
        self.change()

    def change(self, **settings: Any) -> None:
        """Takes effect whole, or raises and changes nothing. Safe from any thread."""
        for name in settings:
            one_of("setting", name, LIVE_SETTINGS)
        schedule = replace(self.schedule, **settings)
        within("the PSR in dB", schedule.psr_db, -200, 60)
        if self.continuous:
            one_of("attack for a continuous stream", schedule.attack, BLIND_ATTACKS)
        psr_db = None if {"epsilon", "preset"} & self.options.keys() else schedule.psr_db
        if self.continuous and psr_db is None:
            raise ArgumentError("a continuous stream takes a PSR, not an epsilon or a preset")
        target = schedule.target or None
        attack = attack_named(schedule.attack, psr_db=psr_db, target=target, **self.options)
        attacker = Attacker(self.model, attack, self.threat, self.surrogate, self.seed)
        self.schedule, self._current = schedule, (schedule, attacker)

    def measured_psr_db(self) -> float:
        """Of the mean power ratio over the frames attacked so far."""
        ratio = self._power_ratios / max(self.frames_attacked, 1)
        return 10 * math.log10(ratio) if ratio else -math.inf

    def apply(
        self, items: np.ndarray, names: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The next items, attacked, and which of them were. An empty name is predicted."""
        schedule, attacker = self._current
        numbers = self._position + np.arange(len(items))
        self._position += len(items)
        active = schedule.active(numbers // self.model.frame_length if self.continuous else numbers)
        if active.any() and schedule.attack == "universal":
            self._fit_waveform(attacker)
        if self.continuous:
            return items + self._interference(attacker, numbers, active), active

        attacked, powers = items.copy(), _core.frame_powers(items)
        active &= is_usable(powers)
        if active.any():
            # The attacker leaves frames of zeros alone, and still numbers them.
            chosen = np.where(active[:, None], items, 0)
            attacked[active] = attacker(chosen, names, first=int(numbers[0]))[active]
            change = _core.frame_powers(attacked[active] - items[active])
            self._power_ratios += float(np.sum(change / powers[active]))
            self.frames_attacked += int(active.sum())
        return attacked, active

    def _fit_waveform(self, attacker: Attacker) -> None:
        """Once for each target, on simulated frames: this attacker never sees the stream."""
        target = attacker.attack.target
        if target not in self._waveforms:
            names = [name for name in MODULATIONS if name in self.model.classes] or MODULATIONS
            size = _TRAINING_FRAMES_PER_CLASS, _TRAINING_SNR_DB
            options = {"seed": (self.seed, 1), "frame_length": self.model.frame_length}
            attacker.train_waveform(np.concatenate([simulate(n, *size, **options) for n in names]))  # type: ignore[arg-type]
            self._waveforms[target] = attacker.waveform
        attacker.waveform = self._waveforms[target]

    def _interference(self, attacker: Attacker, numbers: np.ndarray, on: np.ndarray) -> np.ndarray:
        if attacker.waveform is None:
            values = self._noise.standard_normal(2 * len(numbers), np.float32)
            unit = values.view(np.complex64) * np.float32(math.sqrt(0.5))
        else:
            unit = as_complex(attacker.waveform).cpu().numpy()[numbers % self.model.frame_length]
        power = self.signal_power * 10 ** ((attacker.attack.psr_db or 0) / 10)
        return unit * on * np.float32(math.sqrt(power))
