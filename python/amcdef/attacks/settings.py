"""What an attack is asked to do. Checked here, before Torch is imported or any work starts."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ..errors import ArgumentError, one_of, within

GRADIENT_ATTACKS = ("fgsm", "bim", "pgd", "cw")
BLIND_ATTACKS = ("universal", "noise")  # they do not look at the frame
GRADIENT_FREE_ATTACKS = ("noise", "square")
ATTACKS = (*GRADIENT_ATTACKS, *BLIND_ATTACKS, "square")
THREATS = ("adaptive", "static", "transfer", "over-the-air")
NORMS = ("linf", "l2")
PRESETS = ("shap-aft",)
DEFAULT_PSR_DB = -15.0

_USUAL: dict[str, dict[str, Any]] = {
    "fgsm": {"norm": "linf", "steps": 1, "step_size": 1.0},
    "bim": {"norm": "linf", "steps": 10, "step_size": 0.2},
    "pgd": {"norm": "linf", "steps": 20, "random_start": 1.0, "keep_best": True},
    "cw": {"norm": "l2", "steps": 20},
    "universal": {"norm": "l2", "steps": 300},
    "noise": {"norm": "l2"},
    "square": {"norm": "linf", "steps": 1000},
}


@dataclass(frozen=True, kw_only=True)
class Attack:
    """Build one with `attack_named`, which fills in each attack's usual settings.

    The strength is `psr_db` or `epsilon`, never both. Steps and starts are shares of the bound.
    """

    name: str
    psr_db: float | None = None
    epsilon: float | None = None  # the bound in the frames' own units, or the preset's
    norm: str = "linf"
    target: str | None = None
    in_band: bool = False
    steps: int = 1
    step_size: float | None = None  # None: from 1 down to 0
    random_start: float = 0.0
    restarts: int = 1
    keep_best: bool = False  # otherwise the last step, as in the textbooks
    stop_margin: float | None = None  # leave a frame once a wanted logit leads by this much
    confidence: float = 0.0  # C&W's lead of the wanted logit
    searches: int = 5
    initial_constant: float | None = None  # None: from each frame's gradient
    learning_rate: float | None = None
    amplitude_phase: bool = False  # perturb SHAP-AFT's features, not I and Q

    def __post_init__(self) -> None:
        one_of("norm", self.norm, NORMS)
        if self.psr_db is not None:
            within("the PSR in dB", self.psr_db, -200, 60)
            if self.epsilon is not None or self.amplitude_phase:
                raise ArgumentError("a PSR goes with neither an epsilon nor a preset")
        for what in ("steps", "restarts", "searches"):
            within(f"the number of {what}", getattr(self, what), 1, 1_000_000)
        sizes = (
            "epsilon step_size random_start stop_margin confidence initial_constant learning_rate"
        )
        for what in sizes.split():
            within(what, getattr(self, what) or 0, 0)
        if self.name == "fgsm" and self.steps != 1:
            raise ArgumentError("fgsm takes one step; bim and pgd take more")
        if self.in_band and self.amplitude_phase:
            raise ArgumentError("the preset cannot be confined to the signal's band")

    def at(self, psr_db: float) -> "Attack":
        return replace(self, psr_db=psr_db, epsilon=None)

    def unit_bound(self, frame_length: int) -> float:
        """The bound, in this norm, on a frame of unit power."""
        if self.psr_db is None:
            return math.inf if self.epsilon is None else self.epsilon
        share = 10 ** (self.psr_db / 10)
        return math.sqrt(share / 2 if self.norm == "linf" else share * frame_length)


def _shap_aft(name: str, epsilon: float | None) -> dict[str, Any]:
    """The paper's settings, with those that only its code states."""
    one_of("attack for the shap-aft preset", name, GRADIENT_ATTACKS)
    if name == "cw":
        return {"amplitude_phase": True, "steps": 5, "initial_constant": 0.5, "learning_rate": 0.03}
    epsilon = 0.025 if epsilon is None else epsilon
    scale = 1 / epsilon if epsilon else 0
    steps = {
        "fgsm": {},
        "bim": {"step_size": 1 / 25},
        "pgd": {"steps": 10, "step_size": 0.001 * scale, "random_start": 0.3 * scale},
    }[name]
    return {"amplitude_phase": True, "epsilon": epsilon, "keep_best": False, **steps}


def attack_named(name: str, *, preset: str | None = None, **options: Any) -> Attack:
    """An attack's usual settings, or a preset's, changed by the options that are not None."""
    settings = dict(_USUAL[one_of("attack", name, ATTACKS)])
    given = {key: value for key, value in options.items() if value is not None}
    for key in given:
        one_of("attack option", key, list(Attack.__annotations__)[1:])
    if preset is not None:
        one_of("preset", preset, PRESETS)
        settings |= _shap_aft(name, given.get("epsilon"))
    elif "epsilon" not in given:
        settings["psr_db"] = DEFAULT_PSR_DB
    return Attack(name=name, **settings | given)


def check_threat(attack: Attack, threat: str) -> None:
    one_of("threat", threat, THREATS)
    if threat == "over-the-air" and attack.name not in BLIND_ATTACKS:
        raise ArgumentError(
            f"{attack.name} needs to see the frame; over the air, use universal or noise"
        )
