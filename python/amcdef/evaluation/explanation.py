"""SHAP-AFT's three pictures of what a classifier attends to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import _core
from ..defenses.shapley import shapley_values
from ..formats.dataset import Dataset
from ..model.model import Model
from .page import draw_matrix, panels, save_figure, shared_legend


@dataclass(frozen=True)
class Explainer:
    """Values are of the base classifier's probabilities, as in the paper."""

    model: Model
    samples: int
    backend: str
    seed: int

    def values(
        self, data: Dataset, background: np.ndarray, all_classes: bool = False
    ) -> np.ndarray:
        return shapley_values(
            self.model,
            data.frames,
            data.names,
            background=background,
            samples=self.samples,
            all_classes=all_classes,
            output="probability",
            backend=self.backend,
            seed=self.seed,
        )

    def draw_positions(self, levels: dict[str, Sequence[Dataset]], path: Path) -> None:
        """`levels` maps a title to labelled frames and their background."""
        with panels(len(levels), 1, (6.5, 1.5), sharex=True, sharey=True) as (figure, grid):
            for axes, (title, (data, background)) in zip(grid[:, 0], levels.items(), strict=True):
                totals = self.values(data, background.frames).sum(axis=0)
                axes.bar(range(len(totals)), totals, 0.85, color=np.where(totals < 0, "C1", "C0"))
                axes.set_title(f"{title}: {np.sum(totals < 0)} negative positions", loc="left")
                if mask := list(self.model.mask):
                    axes.plot(mask, np.zeros(len(mask)), "kx", label="the model's mask")
            grid[-1, 0].set_xlabel("Position in the frame")
            figure.supylabel(
                f"Shapley value of the true class, summed over {len(data)} frames", size=9
            )
            if mask:
                shared_legend(figure)
            save_figure(figure, path, path.suffix[1:])

    def draw_classes(self, title: str, data: Dataset, background: Dataset, path: Path) -> None:
        classes, present = self.model.classes, np.unique(data.labels)
        members = (data.labels == present[:, None]).astype(float)
        heat = members @ self.values(data, background.frames, all_classes=True).sum(axis=1)
        confusion = members @ np.eye(len(classes))[self.model.route(data.frames).argmax(axis=1)]
        rows = [classes[label] for label in present]
        with panels(1, 2, (4.0, 3.9)) as (figure, grid):
            draw_matrix(grid[0, 0], heat, rows, classes, signed=True)
            draw_matrix(grid[0, 1], confusion, rows, classes)
            grid[0, 0].set(
                title="Sum of Shapley values", xlabel="Class explained", ylabel="True class"
            )
            grid[0, 1].set(title="Frames", xlabel="Class given")
            figure.suptitle(title, size=10)
            save_figure(figure, path, path.suffix[1:])

    def draw_frame(
        self, title: str, clean: Dataset, attacked: Dataset, background: Dataset, path: Path
    ) -> None:
        """The first frame that the attack turned from right to wrong, QPSK for choice."""
        before, after = (self.model.route(data.frames).argmax(axis=1) for data in (clean, attacked))
        turned = (before == clean.labels) & (after != clean.labels)
        row = int(np.argmax(2 * turned + (clean.names == "QPSK")))
        shown = {"clean": (clean, before), title: (attacked, after)}
        with panels(2, 2, (4.0, 1.9), sharex=True, sharey="row") as (figure, grid):
            for (top, bottom), (name, (data, given)) in zip(grid.T, shown.items(), strict=True):
                frame = data[row : row + 1]
                for rail, values in zip("IQ", _core.unit_planes(frame.frames)[0][0], strict=True):
                    top.plot(values, label=rail, color="black" if rail == "I" else "C2")
                top.set_title(f"{frame.names[0]}, {name}: called {self.model.classes[given[row]]}")
                values = self.values(frame, background.frames)[0]
                bottom.bar(range(len(values)), values, 0.85, color=np.where(values < 0, "C1", "C0"))
                bottom.set_xlabel("Sample")
            grid[0, 0].set_ylabel("At unit power")
            grid[1, 0].set_ylabel(f"Shapley value for {frame.names[0]}")
            shared_legend(figure)
            save_figure(figure, path, path.suffix[1:])
