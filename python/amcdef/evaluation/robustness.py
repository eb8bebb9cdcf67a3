"""The evaluation of a model: every attack, threat and strength, then the worst case."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from .. import progress
from ..attacks.attacker import Attacker
from ..attacks.settings import (
    BLIND_ATTACKS,
    GRADIENT_ATTACKS,
    GRADIENT_FREE_ATTACKS,
    THREATS,
    Attack,
    attack_named,
    check_threat,
)
from ..errors import ArgumentError, one_of
from ..formats.dataset import class_indices
from ..model.model import Model, label_names
from .metrics import clearly_better, summarise
from .trials import Bench, Outcome, worst_of

WORST, CLEAN = "worst case", "clean"
UNBOUNDED_PSR_DB = 20.0
_UNBOUNDED_SURVIVORS = 0.05
_UNBOUNDED_FRAMES = 256


class Cell(NamedTuple):
    threat: str
    attack: str
    psr_db: float


@dataclass(frozen=True)
class Plan:
    """All attacks that look at the frame share one `norm`, so their worst case has a meaning."""

    attacks: tuple[str, ...] = ("fgsm", "pgd", "cw", "noise")
    threats: tuple[str, ...] = ("adaptive",)
    psrs_db: tuple[float, ...] = (-25.0, -20.0, -15.0, -10.0)
    norm: str = "linf"
    steps: int | None = None  # of BIM and PGD
    restarts: int = 1
    queries: int | None = None  # of the gradient-free attack
    target: str | None = None
    in_band: bool = False
    cw_steps: int | None = None

    def __post_init__(self) -> None:
        for threat in self.threats:
            one_of("threat", threat, THREATS)
        for name in self.attacks:
            for psr_db in self.psrs_db:
                self.attack(name, psr_db)
        if "over-the-air" in self.threats and not set(self.attacks) & set(BLIND_ATTACKS):
            check_threat(self.attack(self.attacks[0], 0), "over-the-air")

    def attack(self, name: str, psr_db: float) -> Attack:
        own: dict[str, dict[str, Any]] = {
            "bim": {"steps": self.steps},
            "pgd": {"steps": self.steps, "restarts": self.restarts},
            "cw": {"steps": self.cw_steps},
            "square": {"steps": self.queries},
        }
        norm = None if name in BLIND_ATTACKS else self.norm
        shared = {"psr_db": psr_db, "norm": norm, "target": self.target, "in_band": self.in_band}
        return attack_named(name, **shared, **own.get(name, {}))  # type: ignore[arg-type]

    def white_box(self, model: Model) -> tuple[str, ...]:
        """Where a model has no gradients, the square attack stands in for those that need them."""
        if model.has_gradients:
            return self.attacks
        names = (name if name in GRADIENT_FREE_ATTACKS else "square" for name in self.attacks)
        return tuple(dict.fromkeys(names))

    def cells(self, model: Model) -> list[Cell]:
        threats = list(self.threats)
        # A static figure never stands alone; and with no defence, it is the adaptive one.
        if "adaptive" not in threats:
            threats.append("adaptive")
        if "static" in threats and not model.has_detector:
            threats.remove("static")
        return [
            Cell(threat, name, psr_db)
            for threat in sorted(threats, key=THREATS.index)
            for name in (self.attacks if threat == "transfer" else self.white_box(model))
            if (name in BLIND_ATTACKS or threat != "over-the-air")
            and (name != "noise" or threat in ("adaptive", "over-the-air"))
            for psr_db in sorted(self.psrs_db)
        ]


class _Examination:
    def __init__(self, model: Model, surrogate: Model | None, plan: Plan, bench: Bench) -> None:
        self.model, self.surrogate, self.plan, self.bench = model, surrogate, plan, bench
        self.data, self.cells = model.fitted(bench.data), plan.cells(model)
        if "transfer" in plan.threats:
            if surrogate is None:
                raise ArgumentError("the transfer threat needs --surrogate, or a second model")
            class_indices(bench.data.classes, surrogate.classes)
            Attacker(model, plan.attack("pgd", 0), "transfer", surrogate)
        if plan.target is not None:
            class_indices([plan.target], model.classes)
        self.outcomes: dict[Cell, Outcome] = {}

    def run(self, cell: Cell) -> Outcome:
        if cell not in self.outcomes:
            progress.note(f"{self.model.name}: {cell.attack}, {cell.threat}, {cell.psr_db:g} dB")
            attack = self.plan.attack(cell.attack, cell.psr_db)
            surrogate = self.surrogate if cell.threat == "transfer" else None
            self.outcomes[cell] = self.bench.trial(self.model, attack, cell.threat, surrogate)
        return self.outcomes[cell]

    def masking_signs(self) -> dict[str, bool | None]:
        """True where a sign of masked gradients shows; None where it could not be looked for."""
        signs: dict[str, bool | None] = {}
        psrs = sorted(self.plan.psrs_db)
        many = [self.run(Cell("adaptive", "pgd", psr_db)) for psr_db in psrs]
        one = [self.run(Cell("adaptive", "fgsm", psr_db)) for psr_db in psrs]
        signs["one step beats many"] = any(map(clearly_better, many, one))
        signs["transfer beats white-box"] = None
        if "transfer" in self.plan.threats:
            moved = [self.run(Cell("transfer", "pgd", psr_db)) for psr_db in psrs]
            signs["transfer beats white-box"] = any(map(clearly_better, many, moved))
        few = self.bench.data[:: -(-len(self.bench.data) // _UNBOUNDED_FRAMES)]
        attack = attack_named("pgd", psr_db=UNBOUNDED_PSR_DB, norm=self.plan.norm)
        unbounded = replace(self.bench, data=few).trial(self.model, attack)
        signs["an unbounded attack fails"] = unbounded.accuracy() > _UNBOUNDED_SURVIVORS
        return signs

    def worst(self, threat: str, psr_db: float, clean: Outcome) -> Outcome | None:
        """An attacker who knows everything can also use a weaker attack, or less knowledge."""
        usable = [
            outcome
            for cell, outcome in self.outcomes.items()
            if threat in (cell.threat, "adaptive")
            and cell.psr_db <= psr_db
            # Blind attacks have the power, but not the peak, of an L-infinity budget.
            and (
                cell.attack not in BLIND_ATTACKS or self.plan.norm == "l2" or threat == THREATS[-1]
            )
        ]
        return worst_of([clean, *usable]) if usable else None

    def report(self) -> dict[str, Any]:
        model, clean = self.model, self.bench.trial(self.model)
        with progress.task(model.name, len(self.cells)) as advance:
            for cell in self.cells:
                self.run(cell)
                advance(1)
        attacks = self.plan.white_box(model)
        signs = self.masking_signs() if set(attacks) & set(GRADIENT_ATTACKS) else {}
        if any(signs.values()):
            for psr_db in self.plan.psrs_db:
                self.run(Cell("adaptive", "square", psr_db))

        rows = dict(self.outcomes)
        for threat, psr_db in {(cell.threat, cell.psr_db) for cell in self.outcomes}:
            if (worst := self.worst(threat, psr_db, clean)) is not None:
                rows[Cell(threat, WORST, psr_db)] = worst
        labels = label_names(model.classes)
        target = None if self.plan.target is None else labels.index(self.plan.target)
        facts = self.data, len(labels), model.has_detector, target

        def order(cell: Cell) -> tuple[object, ...]:
            return THREATS.index(cell.threat), cell.attack == WORST, cell.attack, cell.psr_db

        return {
            "name": model.name,
            "digest": model.digest,
            "engine": model.engine,
            "needed_gradients": [name for name in self.plan.attacks if name not in attacks],
            "classes": model.classes,
            "labels": labels,
            "surrogate": self.surrogate.name
            if self.surrogate and "transfer" in self.plan.threats
            else None,
            CLEAN: summarise(clean, *facts),
            "attacked": [c._asdict() | summarise(rows[c], *facts) for c in sorted(rows, key=order)],
            "masked_gradients": signs,
        }


def evaluate(
    models: Sequence[Model], bench: Bench, plan: Plan, surrogate: Model | None = None
) -> dict[str, Any]:
    """Everything is checked before any attack. Each model's surrogate defaults to the next one."""
    following = [*models[1:], models[0]] if len(models) > 1 else [None]
    examinations = [
        _Examination(model, surrogate or other, plan, bench)
        for model, other in zip(models, following, strict=True)
    ]
    return {
        "plan": asdict(plan),
        "attack_settings": {
            name: asdict(plan.attack(name, 0)) | {"psr_db": None} for name in plan.attacks
        },
        "seed": bench.seed,
        "frames": len(bench.data),
        "classes": bench.data.classes,
        "snr_db": [float(bench.data.snr_db.min()), float(bench.data.snr_db.max())],
        "models": [examination.report() for examination in examinations],
    }
