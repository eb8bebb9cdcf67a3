"""Finding the data behind a model, so that later work never tests on what it learnt from."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import ArgumentError
from ..formats.dataset import DEFAULT_SPLIT, Dataset
from ..formats.files import PathLike
from ..formats.loading import load_dataset
from ..model.model import Model
from .data import SimulatedData, StoredData, TrainingData
from .scenarios import SCENARIOS, STAND_IN, scenario_data


def earlier_split(models: Sequence[Model], whole: Dataset) -> tuple[tuple[float, ...], int] | None:
    """The shares and seed with which these models, or their defences, split this data set."""
    fingerprint = whole.fingerprint()
    stages = [model.manifest.recipe for model in models]
    for stage in stages:  # grows as it goes back through each model's history
        stages += [stage["started_from"]] if "started_from" in stage else []
    recipes = [stage.get(key, {}) for stage in stages for key in ("data", "defence_data")]
    splits = {
        (tuple(r["split"]), r["seed"]) for r in recipes if r.get("fingerprint") == fingerprint
    }
    if len(splits) > 1:
        raise ArgumentError("these models split the data differently, so no part is new to all")
    return splits.pop() if splits else None


def simulated_profile(model: Model) -> str | None:
    recipe = model.manifest.recipe.get("data", {})
    source = recipe.get("file", "")
    return source.removeprefix(STAND_IN) if source.startswith(STAND_IN) else recipe.get("profile")


def data_like(model: Model, path: PathLike | None, seed: int) -> TrainingData:
    """Data of the kind that `model` learnt from, or the file at `path`.

    A file that the model has met is split as it was then, so its test part stays unseen.
    """
    recipe = model.manifest.recipe.get("data", {})
    if path is not None:
        whole = load_dataset(path, model.frame_length)
        model.checked(whole.frames[:1])
        split, seed = earlier_split([model], whole) or (DEFAULT_SPLIT, seed)
        own = recipe if recipe.get("fingerprint") == whole.fingerprint() else {}
        chosen = own.get("classes"), own.get("min_snr_db"), split, seed, own.get("per_stratum")
        data = StoredData(whole, Path(path).name, *chosen)
        data.renumber(model.classes)
        return data
    if simulated_profile(model) is None:
        raise ArgumentError(f"the model {model.name} was not trained on simulation; give --data")
    for name, scenario in SCENARIOS.items():
        if tuple(recipe.get("per_stratum", ())) == scenario.per_stratum:
            return scenario_data(name, None, model.classes, recipe["min_snr_db"], recipe["seed"])
    settings = recipe["profile"], model.classes, tuple(recipe["snr_db"])
    return SimulatedData(*settings, frame_length=model.frame_length, seed=recipe["seed"] + 1 + seed)
