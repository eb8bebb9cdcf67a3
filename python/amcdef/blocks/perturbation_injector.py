import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import pmt

from ..attacks.injection import Injection, Schedule
from ..attacks.settings import DEFAULT_PSR_DB
from ..constants import DEFAULT_MODEL, SIMULATED_CLASSES
from ..errors import ArgumentError
from ..model.model import ModelLike, load_model
from ..model.scoring import names_of
from .base import Block, Items, frames_of

PORT = "settings"
_SAMPLES_PER_CALL = 1 << 15  # few enough that a changed setting shows soon


class perturbation_injector(Block):
    """Attacks a model's frames inside the flowgraph.

    Input: frames, and with `labels` their int16 true labels; otherwise the model's own answers
    are attacked. Output: attacked frames; with `perturbation_output` the perturbation alone; with
    `flag_output` a byte that is 1 where a frame was attacked.

    The first `duty_cycle` of every `period` frames is attacked. With `continuous`, the ports
    carry samples of power `signal_power`, so universal or noise can go before a channel.
    The port `settings` takes a dictionary or a pair for attack, psr_db, target, duty_cycle and
    enabled. `options` are those of `amcdef.perturb`; an `epsilon` or a `preset` replaces the PSR.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_MODEL,
        attack: str = "pgd",
        psr_db: float = DEFAULT_PSR_DB,
        target: str | None = None,
        duty_cycle: float = 1.0,
        enabled: bool = True,
        threat: str = "adaptive",
        surrogate: ModelLike | None = None,
        period: int = 1024,
        seed: int = 0,
        labels: bool = False,
        perturbation_output: bool = False,
        flag_output: bool = False,
        continuous: bool = False,
        signal_power: float = 1.0,
        device: str = "cpu",
        label_classes: Sequence[str] = SIMULATED_CLASSES,
        **options: Any,
    ) -> None:
        loaded = load_model(model, device=device)
        schedule = Schedule(attack, psr_db, target, duty_cycle, period, enabled)
        self.injection = Injection(
            loaded, schedule, threat, surrogate or None, seed, continuous, signal_power, options
        )
        size = 1 if continuous else loaded.frame_length
        item = np.complex64 if continuous else frames_of(size)
        outputs = [item] + [item] * perturbation_output + [np.uint8] * flag_output
        super().__init__([item] + [np.int16] * labels, outputs, size)
        self._most_items = max(1, _SAMPLES_PER_CALL // size)
        self._label_classes = label_classes if labels else None
        self._perturbation_output, self._flag_output = perturbation_output, flag_output
        self._changing = threading.Lock()
        self.message_port_register_in(pmt.intern(PORT))
        self.set_msg_handler(pmt.intern(PORT), self.handle_settings)

    def set_attack(self, attack: str) -> None:
        self._change(attack=attack)

    def set_psr_db(self, psr_db: float) -> None:
        self._change(psr_db=psr_db)

    def set_target(self, target: str | None) -> None:
        self._change(target=target)

    def set_duty_cycle(self, duty_cycle: float) -> None:
        self._change(duty_cycle=duty_cycle)

    def set_enabled(self, enabled: bool) -> None:
        self._change(enabled=enabled)

    def set_threat(self, threat: str) -> None:
        with self._changing:
            before, self.injection.threat = self.injection.threat, threat
            try:
                self.injection.change()
            except Exception:
                self.injection.threat = before
                raise

    def handle_settings(self, message: Any) -> None:
        """A bad message is reported, and changes nothing."""
        with self.ignoring_bad_message():
            if not pmt.is_pair(message):
                raise ArgumentError("send a dictionary, or a (name . value) pair")
            if pmt.is_symbol(pmt.car(message)):
                message = pmt.dict_add(pmt.make_dict(), pmt.car(message), pmt.cdr(message))
            self._change(**pmt.to_python(message))

    def _change(self, **settings: Any) -> None:
        with self._changing:
            self.injection.change(**settings)

    def process(self, inputs: Items, outputs: Items) -> int:
        clean = inputs[0][: self._most_items]
        count, known = len(clean), self._label_classes
        names = None if known is None else names_of(inputs[1][:count], known)
        outputs[0][:count], active = self.injection.apply(clean, names)
        if self._perturbation_output:
            outputs[1][:count] = 0
            outputs[1][:count][active] = outputs[0][:count][active] - clean[active]
        if self._flag_output:
            outputs[-1][:count] = active
        return count
