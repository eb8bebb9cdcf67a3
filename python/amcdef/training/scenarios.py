"""The three data scenarios of the AMSA paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..constants import MODULATIONS
from ..errors import one_of
from ..formats.files import PathLike
from ..formats.loading import load_dataset
from .data import StoredData, generate

STAND_IN = "simulated "  # and a profile: stands where a recipe names its file


@dataclass(frozen=True)
class Scenario:
    per_stratum: tuple[int, int, int]  # training, validation and test frames of a class and SNR
    # The simulation that stands in when the real data set is not given.
    profile: str
    frame_length: int
    highest_snr_db: int


SCENARIOS = {
    "I": Scenario((600, 200, 200), "rml2016", 128, 18),
    "II": Scenario((100, 100, 200), "rml2016", 128, 18),
    "III": Scenario((100, 100, 100), "rml", 1024, 30),
}


def scenario_data(
    name: str,
    path: PathLike | None = None,
    classes: Sequence[str] | None = None,
    min_snr_db: float | None = None,
    seed: int = 0,
) -> StoredData:
    """From RML2016.10a for I and II, from RML2018.01a for III, or from a stand-in."""
    scenario = SCENARIOS[one_of("scenario", name, SCENARIOS)]
    total = sum(scenario.per_stratum)
    if path is None:
        snrs_db = range(-20, scenario.highest_snr_db + 1, 2)
        length, profile = scenario.frame_length, scenario.profile
        whole = generate(
            MODULATIONS, snrs_db, total, profile=profile, seed=seed, frame_length=length
        )
    else:
        whole = load_dataset(path, scenario.frame_length)
    source = STAND_IN + scenario.profile if path is None else Path(path).name
    split = [count / total for count in scenario.per_stratum]
    return StoredData(whole, source, classes, min_snr_db, split, seed, scenario.per_stratum)
