"""SHAP-AFT's online loop: a new mask and tuned classifier from pilots, in the background."""

import queue
import threading
from dataclasses import replace
from typing import Any

import numpy as np

from .. import progress
from ..errors import within
from ..formats.dataset import Dataset, class_indices, joined
from ..formats.files import PathLike, check_replaceable
from ..model.compilation import revised
from ..model.manifest import CLASSIFIER, DETECTOR, TUNED
from ..model.model import Model, label_indices
from ..training.provenance import data_like
from .examples import shuffled, training_frames
from .pruning import LABELLED_FRAMES, TUNING, fine_tune, misleading_values, most_negative

_SHARES = (0.7, 0.1, 0.2)  # training, early stopping, and the held-out comparison
_REPLAY_SHARE = 0.25


class Adapter:
    """`model` is always a whole model: the first one, or the last candidate accepted.

    A job starts when fewer than `trigger_accuracy` of a batch of `pilot_frames` pilots were
    right. Pilots that come while it runs are dropped. An accepted model is written to `save_to`.
    """

    def __init__(
        self,
        model: Model,
        pilot_frames: int = 2000,
        trigger_accuracy: float = 0.8,
        mask_size: int | None = None,
        shapley_samples: int = 50,
        epochs: int = 10,
        save_to: PathLike | None = None,
        seed: int = 0,
    ) -> None:
        model.require(DETECTOR)
        within("the number of pilot frames", pilot_frames, 100, 1_000_000)
        within("the trigger accuracy", trigger_accuracy, 0, 1)
        within("the mask size", mask_size or 0, 0, model.frame_length // 2)
        within("the number of Shapley samples", shapley_samples, 1, 1_000_000)
        if save_to:
            check_replaceable(save_to, "model")
        self.model, self._wanted, self._trigger = model, pilot_frames, trigger_accuracy
        self._mask_size = len(model.mask) if mask_size is None else mask_size
        self._samples, self._save_to = shapley_samples, save_to
        self._settings = replace(TUNING, epochs=epochs, device=model.device, seed=seed)
        self._pilots: list[Dataset] = []
        self._count = self._right = 0
        self._reports: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._job: threading.Thread | None = None
        self._cancelled = threading.Event()
        self.busy = False

    def observe(self, frames: np.ndarray, names: np.ndarray, probabilities: np.ndarray) -> None:
        """Frames, their true names, and the receiver's answers. A pilot's name is a class."""
        classes = self.model.classes
        rows = np.flatnonzero(np.isin(names, classes) & (np.ptp(probabilities, axis=1) > 0))
        if self.busy or not len(rows):
            return
        rows = rows[: self._wanted - self._count]
        found, inverse = np.unique(names[rows], return_inverse=True)
        labels = class_indices(found.tolist(), classes)[inverse]
        self._pilots.append(Dataset(frames[rows], labels, np.zeros(len(rows)), classes))
        self._count += len(rows)
        self._right += int(np.sum(label_indices(probabilities[rows], classes) == labels))
        if self._count < self._wanted:
            return
        pilots, accuracy = joined(self._pilots), self._right / self._count
        self._pilots, self._count, self._right = [], 0, 0
        if accuracy < self._trigger:
            self._reports.put({"event": "started", "accuracy": accuracy})
            self._cancelled.clear()
            self.busy = True
            self._job = threading.Thread(target=self._run, args=[pilots], name="amcdef-adaptation")
            self._job.start()

    def advance(self) -> list[dict[str, Any]]:
        """Call between two frames. Swaps in an accepted model, and returns the news since the
        last call: started, accepted, rejected or failed."""
        reports = [self._reports.get() for _ in range(self._reports.qsize())]
        for report in reports:
            self.model = report.pop("model", self.model)
            self.busy &= report["event"] == "started"
        return reports

    def wait(self) -> None:
        if self._job is not None:
            self._job.join()

    def cancel(self) -> None:
        self._cancelled.set()
        self.wait()

    def _run(self, pilots: Dataset) -> None:
        progress.cancel_on(self._cancelled)
        try:
            training, validation, held_out = pilots.split(_SHARES, self._settings.seed)
            candidate = self._candidate(shuffled(training, self._settings.seed), validation)
            before, after = self.model.accuracy(held_out), candidate.accuracy(held_out)
            report = {"event": "rejected", "accuracy": after, "accuracy_before": before}
            if after > before:
                if self._save_to:
                    candidate.save(self._save_to)
                report |= {"event": "accepted", "model": candidate}
            self._reports.put(report)
        except progress.Cancelled:
            self.busy = False
        except Exception as error:  # the stream must go on with the old model
            self._reports.put({"event": "failed", "error": f"{type(error).__name__}: {error}"})

    def _candidate(self, training: Dataset, validation: Dataset) -> Model:
        model, settings, mask = self.model, self._settings, ()
        if self._mask_size:
            values = misleading_values(model, training, LABELLED_FRAMES, self._samples, settings)
            mask = most_negative(values, self._mask_size)  # type: ignore[assignment]
        recipe = model.manifest.recipe
        if "profile" in recipe.get("data", {}):
            # Pilots may cover only some classes; simulated frames keep the others known.
            count = round(_REPLAY_SHARE * len(training))
            replay = training_frames(data_like(model, None, settings.seed), count, settings.seed, 0)
            training = joined([training, replay])
        start = model.network(TUNED if model.has_tuned else CLASSIFIER)
        tuned = fine_tune(start, mask, training, validation, settings)
        recipe = recipe | {"live_adaptations": recipe.get("live_adaptations", 0) + 1}
        return revised(model, {TUNED: tuned}, mask=mask, recipe=recipe)
