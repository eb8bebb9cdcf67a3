import sys

import numpy as np

from ..formats.files import PathLike
from ..formats.recordings import Recording
from .base import DONE, Block, Items


class recording_source(Block):
    """Plays a raw I/Q file, or standard input if `path` is "-".

    Output: complex samples, integers being scaled to a full scale of 1.

    `sample_format` is cf32, ci16, ci8 or cu8; if None, the file's extension decides.
    """

    def __init__(self, path: PathLike, sample_format: str | None = None) -> None:
        self.recording = Recording(path, sample_format)
        super().__init__([], [np.complex64])

    def process(self, inputs: Items, outputs: Items) -> int:
        if not self.recording.ended:
            return self.recording.read_into(outputs[0])
        if spare := len(self.recording.leftover):
            print(
                f"amcdef: warning: {self.recording.name} ends with a cut-off sample; "
                f"its last {spare} bytes are left out",
                file=sys.stderr,
            )
        return DONE
