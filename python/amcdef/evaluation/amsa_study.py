"""The AMSA paper's experiments: methods, ablations, the adversarial share, and t-SNE."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from .. import _core, progress
from ..attacks.settings import attack_named
from ..constants import SCARCE_DATA_SHARE
from ..defenses.amsa import Amsa
from ..defenses.augmentations import AUGMENTATIONS, augmentation_named
from ..errors import one_of
from ..formats.dataset import Dataset
from ..formats.files import PathLike
from ..model.model import Model
from ..networks import ARCHITECTURES
from ..training.classifier import train_classifier
from ..training.loop import Augmentation, Settings
from ..training.scenarios import SCENARIOS, scenario_data
from .store import Store
from .trials import Bench

EXTRAS = ("ablations", "sweep")
_SWEEP = ((0.03, 1.0), (0.1, 1.0), (0.3, 1.0), (0.1, 0.3), (0.1, 4.0))
_SWEPT = "validation"
_EMBEDDED_SNR_DB, _EMBEDDED_PER_STRATUM = 10, 12


@dataclass(frozen=True)
class AmsaStudy:
    """One network in one scenario. `methods` are augmentations, "ablations" or "sweep".

    The sweep tries AMSA's two unpublished constants, and is scored on validation frames.
    """

    network: str
    scenario: str
    methods: tuple[str, ...]
    training: Settings
    psr_db: float
    test_per_stratum: int

    def __post_init__(self) -> None:
        one_of("network", self.network, ARCHITECTURES)
        one_of("scenario", self.scenario, SCENARIOS)
        self.variants()

    def variants(self) -> dict[str, Augmentation | None]:
        amsa = Amsa(self.psr_db, share=Amsa.share if self.scenario == "I" else SCARCE_DATA_SHARE)
        found: dict[str, Augmentation | None] = {}
        for method in self.methods:
            one_of("method", method, [*AUGMENTATIONS, *EXTRAS])
            if method == "amsa":
                found[method] = amsa
            elif method not in EXTRAS:
                strength = self.psr_db if method in ("adversarial", "noise") else None
                found[method] = augmentation_named(method, psr_db=strength)
        if "ablations" in self.methods:
            for count in range(3):
                for labels, weight in (("true", 0.0), ("mixed", amsa.predicted_weight)):
                    variant = replace(amsa, interpolations=count, predicted_weight=weight)
                    found[f"amsa: {count} interpolations, {labels} labels"] = variant
            for low in (0, 0.25, 0.5, 0.75):
                name = f"amsa: {low:.0%} to {low + 0.25:.0%} attacked"
                found[name] = replace(amsa, share=(low, low + 0.25))
        if "sweep" in self.methods:
            for weight, alpha in _SWEEP:
                variant = replace(amsa, predicted_weight=weight, alpha=alpha)
                found[f"{_SWEPT}: w = {weight}, α = {alpha}"] = variant
        return found


def _embedding(model: Model, data: Dataset, seed: int) -> dict[str, np.ndarray]:
    from sklearn.manifold import TSNE

    network = model.network()
    iq = torch.from_numpy(_core.unit_planes(data.frames[:])[0]).to(network.head.weight.device)
    hidden = torch.cat([network.body(network.features(part)) for part in iq.split(64)])
    tsne = TSNE(perplexity=min(30, len(data) / 4), random_state=seed)
    return {"points": tsne.fit_transform(hidden.cpu().numpy()).round(2)}


def run_amsa_study(study: AmsaStudy, path: PathLike | None, store: Store) -> dict[str, Any]:
    """Accuracy by SNR, clean and under white-box FGSM and PGD, for each variant."""
    seed = study.training.seed
    data = scenario_data(study.scenario, path, seed=seed)
    test = data.test().sample(study.test_per_stratum, seed)
    validation = data.validation().sample(study.test_per_stratum, seed)
    snrs = np.unique(np.rint(test.snr_db))
    shown = test.select(None, min(_EMBEDDED_SNR_DB, snrs[-1])).sample(_EMBEDDED_PER_STRATUM, seed)
    attacks = {name: attack_named(name, psr_db=study.psr_db) for name in ("fgsm", "pgd")}
    # An attack on a frame that is already wrong can only help it.
    attacks["pgd"] = replace(attacks["pgd"], stop_margin=0.1)
    results: dict[str, Any] = {}
    for name, augment in study.variants().items():
        progress.note(f"{study.network}, scenario {study.scenario}: {name}")

        def train(checkpoint: Any, augment: Augmentation | None = augment) -> Model:
            options = {"augment": augment, "checkpoint": checkpoint}
            return train_classifier(data, study.network, study.training, **options)

        key = [study.network, data.describe(), asdict(study.training), augment]
        model = store.model(key, train, study.training.device)
        bench = Bench(validation if name.startswith(_SWEPT) else test, store, seed)
        clean = bench.trial(model).right
        right = {"clean": clean} | {
            n: bench.trial(model, a).right & clean for n, a in attacks.items()
        }
        results[name] = {
            kind: [round(float(hits[np.rint(bench.data.snr_db) == snr].mean()), 4) for snr in snrs]
            for kind, hits in right.items()
        }
        if name in ("none", "amsa"):
            embed = partial(_embedding, model, shown, seed)
            points = store.arrays(["t-SNE", model.digest, shown.fingerprint()], embed)["points"]
            results[name]["embedding"] = points.astype(float).round(2).tolist()
    return {
        "study": asdict(study),
        "data": data.describe(),
        "test_frames": len(test),
        "snr_db": snrs.tolist(),
        "embedded_labels": shown.names.tolist(),
        "results": results,
    }
