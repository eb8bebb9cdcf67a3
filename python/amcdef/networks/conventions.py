"""How someone else's network wants its input."""

import math
import re
from dataclasses import dataclass

from ..errors import ArgumentError, one_of, within

NORMALISATIONS = ("power", "energy", "peak", "radioml", "standard")
FEATURES = ("iq", "amplitude-phase")
OUTPUTS = ("logits", "probabilities")


@dataclass(frozen=True)
class Conventions:
    """`layout` names a frame's axes: 2 for the channels, L for time, 1 for a spare one.

    "2xL", "Lx2" and "1x2xL" are usual. "2L" and "L2" are flat: in halves, and interleaved.
    """

    layout: str = "2xL"
    normalisation: str = "power"
    scale: float = 1.0  # multiplies the normalised frame
    features: str = "iq"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(1x){0,3}(2x?L|Lx?2|2x1xL|Lx1x2)(x1){0,3}", self.layout):
            raise ArgumentError(
                f"unknown layout {self.layout!r}; give a frame's axes, as in 2xL, Lx2 or 1x2xL"
            )
        one_of("normalisation", self.normalisation, NORMALISATIONS)
        one_of("features", self.features, FEATURES)
        within("the scale", self.scale, 1e-12, 1e12)

    @property
    def time_first(self) -> bool:
        return self.layout.index("L") < self.layout.index("2")

    def shape(self, frame_length: int) -> list[int]:
        sizes = {"1": 1, "2": 2, "L": frame_length}
        return [math.prod(sizes[each] for each in axis) for axis in self.layout.split("x")]

    def __str__(self) -> str:
        features = "I/Q" if self.features == "iq" else "amplitude and phase"
        scale = f" times {self.scale:g}" if self.scale != 1 else ""
        return f"{features} as {self.layout}, normalised by {self.normalisation}{scale}"
