import threading
from collections.abc import Sequence

import numpy as np

from ..errors import within
from ..signals.simulation import SimulatedStream
from .base import DONE, Block, Items


def _listed(modulations: str | Sequence[str]) -> list[str]:
    names = modulations.split(",") if isinstance(modulations, str) else modulations
    return [name.strip() for name in names]


class rml_source(Block):
    """Simulates RadioML's transmitters through its channel.

    Output: complex samples, and, if connected, each sample's int16 index in
    `amcdef.SIMULATED_CLASSES`.

    The `modulations` take turns of `dwell` samples. The stream ends after `samples`, or never if
    that is 0. Without `channel`, the output is the clean transmission, for an `rml_channel`.
    """

    def __init__(
        self,
        modulations: str | Sequence[str] = "QPSK",
        snr_db: float = 10.0,
        profile: str = "rml",
        seed: int = 0,
        dwell: int = 1 << 16,
        samples: int = 0,
        channel: bool = True,
    ) -> None:
        within("the number of samples", samples, 0)
        self._stream = SimulatedStream(
            _listed(modulations), snr_db, dwell=dwell, profile=profile, seed=seed, channel=channel
        )
        super().__init__([], [np.complex64, np.int16], optional_outputs=1, deep_outputs=False)
        self._left = samples or float("inf")
        self._lock = threading.Lock()

    def set_modulations(self, modulations: str | Sequence[str]) -> None:
        with self._lock:
            self._stream.set_modulations(_listed(modulations))

    def set_snr_db(self, snr_db: float) -> None:
        self._stream.set_snr_db(snr_db)

    def process(self, inputs: Items, outputs: Items) -> int:
        count = int(min(len(outputs[0]), self._left))
        with self._lock:
            streams = self._stream.read(count)
        for output, stream in zip(outputs, streams, strict=False):
            output[:count] = stream
        self._left -= count
        return count or DONE
