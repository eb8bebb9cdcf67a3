"""SHAP-AFT from end to end: detector, ranking of positions, choice of m, and fine-tuning."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from .. import progress
from ..attacks.settings import GRADIENT_ATTACKS, Attack, attack_named
from ..constants import MIN_FRAME_LENGTH
from ..errors import one_of, within
from ..formats.dataset import Dataset, joined
from ..model.compilation import revised, undefended
from ..model.manifest import TUNED
from ..model.model import Model
from ..training.checkpoint import Checkpoint
from ..training.data import TrainingData
from ..training.loop import Settings
from .detection import DetectorData, add_detector, false_alarms, known_attacks
from .examples import attacked, shuffled, signals_above, training_frames
from .pruning import LABELLED_FRAMES, TUNING, fine_tune, misleading_values, most_negative

_TUNING_STREAM = 100


@dataclass(frozen=True)
class AftSettings:
    """The counts are the paper's. With a `preset`, its attacks join those on I/Q."""

    attacks: tuple[str, ...] = ("pgd",)
    psrs_db: tuple[float, ...] = (-15.0, -10.0)
    preset: str | None = None
    min_snr_db: float = 8.0
    false_alarm_rate: float = 0.03
    mask_sizes: tuple[int, ...] = (0, 5, 10, 15, 20)
    choose_by: str = "static"
    detector_frames: int = 35_200
    detector_epochs: int = 8
    adaptive_rounds: int = 0
    labelled_frames: int = LABELLED_FRAMES
    shapley_samples: int = 200
    tuning_frames: int = 2000
    tuning_epochs: int = TUNING.epochs
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        within("the false-alarm rate", self.false_alarm_rate, 0.001, 0.5)
        within("the number of detector frames", self.detector_frames, 200, 10_000_000)
        within("the number of tuning frames", self.tuning_frames, 50, 10_000_000)
        within("the number of adaptive rounds", self.adaptive_rounds, 0, 40)
        within("the number of labelled frames", self.labelled_frames, 1)
        within("the number of Shapley samples", self.shapley_samples, 1, 1_000_000)
        one_of("threat to choose by", self.choose_by, ("static", "adaptive"))
        self.tuning_attacks(), self.tuning(), self.detector_training()

    def tuning_attacks(self) -> list[Attack]:
        names = [one_of("attack to fine-tune against", n, GRADIENT_ATTACKS) for n in self.attacks]
        attacks = [attack_named(name, psr_db=psr_db) for name in names for psr_db in self.psrs_db]
        return attacks + [attack_named(name, preset=self.preset) for name in names if self.preset]

    def tuning(self) -> Settings:
        return replace(TUNING, epochs=self.tuning_epochs, device=self.device, seed=self.seed)

    def detector_training(self) -> Settings:
        return Settings(self.detector_epochs, 128, 3e-3, device=self.device, seed=self.seed)


def defend(
    model: Model,
    data: TrainingData,
    settings: AftSettings | None = None,
    *,
    recorded: Dataset | None = None,
    checkpoint: Path | None = None,
) -> Model:
    """`model`'s base classifier with a new defence. `recorded` frames came in under attack."""
    model.require_gradients("defending")
    settings, base = settings or AftSettings(), undefended(model)
    seed, tuning = settings.seed, settings.tuning()
    for size in settings.mask_sizes:
        within("a mask size", size, 0, model.frame_length - MIN_FRAME_LENGTH)
    own = [] if recorded is None else base.fitted(recorded).split((0.8, 0.2), seed)
    own = [shuffled(part, seed) for part in own]
    identity = [base.digest, data.describe(), asdict(settings), recorded and recorded.fingerprint()]
    resumable = Checkpoint(checkpoint, identity)

    watched = add_detector(
        DetectorData(base, data, known_attacks(settings.preset), settings.min_snr_db, seed),
        settings.detector_frames,
        settings.false_alarm_rate,
        settings.detector_training(),
        recorded=own,
        adaptive_rounds=settings.adaptive_rounds,
        checkpoint=resumable,
    )

    count, attacks = settings.tuning_frames, settings.tuning_attacks()
    clean = training_frames(data, count + count // 8, seed, _TUNING_STREAM, settings.min_snr_db)
    held_out = shuffled(
        signals_above(data.validation(), settings.min_snr_db), seed, most=count // 5
    )
    training = joined([*own[:1], attacked(base, clean[:count], attacks, seed)])
    validation = joined([*own[1:], attacked(base, held_out, attacks, seed + 1)])
    # The user's frames come first, so they decide the mask.
    ranking = settings.labelled_frames, settings.shapley_samples, tuning
    values = misleading_values(base, training, *ranking)
    progress.note(f"{(values < 0).sum()} positions have a negative Shapley value")

    # A few clean frames keep the tuned classifier right on false alarms.
    training = joined([training, clean[count:]])
    candidates = {"none": watched} if settings.choose_by == "adaptive" else {}
    for mask in sorted({most_negative(values, size) for size in settings.mask_sizes}, key=len):
        stage = resumable.stage(f"tuned{len(mask)}")
        tuned = fine_tune(base.network(), mask, training, validation, tuning, stage)
        candidates[f"m={len(mask)}"] = revised(watched, {TUNED: tuned}, mask=mask)

    scores = {}
    for name, candidate in candidates.items():
        if settings.choose_by == "adaptive":
            validation = attacked(candidate, held_out, attacks, seed + 1, "adaptive")
        scores[name] = round(candidate.accuracy(validation), 4)
        progress.note(f"{name}: {scores[name]:.1%} right under {settings.choose_by} attack")
    best = candidates[max(scores, key=scores.__getitem__)]
    outcome = {"validation_accuracy": scores, "false_alarms": false_alarms(best, data.test())}
    recipe = {
        "defence": asdict(settings),
        "defence_data": data.describe(),
        "defence_outcome": outcome,
    }
    return revised(best, {}, recipe=base.manifest.recipe | recipe)
