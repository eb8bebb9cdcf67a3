"""Figures from outcomes, each with its uncertainty."""

import math
from typing import Any

import numpy as np

from ..formats.dataset import Dataset
from .trials import Outcome

_Z_95 = 1.959964


def rate(hits: np.ndarray) -> dict[str, float]:
    """The share of hits, and Wilson's 95% interval for it."""
    count, share = len(hits), float(np.mean(hits))
    pull = _Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
    return {
        "value": round(share, 4),
        "low": round(centre - half, 4),
        "high": round(centre + half, 4),
    }


def clearly_better(first: Outcome, second: Outcome) -> bool:
    """Whether `first` is right more often on the same frames, by McNemar's test and by 2 points."""
    gained, lost = np.sum(first.right & ~second.right), np.sum(second.right & ~first.right)
    return bool(gained - lost > max(_Z_95 * math.sqrt(gained + lost), 0.02 * len(first.right)))


def summarise(
    outcome: Outcome, data: Dataset, labels: int, has_detector: bool, target: int | None
) -> dict[str, Any]:
    """`data` is numbered as the model is, which can give `labels` different labels."""
    snrs = np.rint(data.snr_db)
    confusion = np.zeros((len(data.classes), labels), int)
    np.add.at(confusion, (data.labels, outcome.predicted), 1)
    others = None if target is None or (data.labels == target).all() else data.labels != target
    by_snr = {f"{snr:g}": snrs == snr for snr in np.unique(snrs)}
    return {
        "measured_psr_db": outcome.mean_psr_db(),
        "accuracy": rate(outcome.right),
        "flagged": rate(outcome.flagged) if has_detector else None,
        "wrong_and_unflagged": rate(outcome.silently_wrong),
        "reached_target": None if others is None else rate(outcome.predicted[others] == target),
        "accuracy_by_snr": {snr: rate(outcome.right[rows]) for snr, rows in by_snr.items()},
        "flagged_by_snr": (
            {snr: rate(outcome.flagged[rows]) for snr, rows in by_snr.items()}
            if has_detector
            else None
        ),
        "confusion": confusion.tolist(),
    }
