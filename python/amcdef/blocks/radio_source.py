import sys
from collections import deque
from typing import Any

import pmt
from gnuradio import gr

from ..constants import FRAME_LENGTH
from .pacing import TUNED_WAIT_S, Pacer
from .radio_gate import SILENCE_S, RadioGate
from .soapy_source import check_range, soapy_source
from .tags import FREQUENCY


class radio_source(gr.hier_block2):
    """Receives from a SoapySDR `device`, such as "driver=rtlsdr", as `amcdef run soapy:` does.

    Output: complex samples, tagged at every gap and retune.

    What is None stays as the driver has it, except that the gain is then automatic. A radio that
    is silent for `timeout_s` is a failure. Samples that the flowgraph cannot keep up with are
    skipped, and counted at the end.
    """

    def __init__(
        self,
        device: str,
        sample_rate: float | None = None,
        frequency_hz: float | None = None,
        gain_db: float | None = None,
        antenna: str | None = None,
        timeout_s: float = SILENCE_S,
    ) -> None:
        self.gate = _Gate(f"the radio {device}", timeout_s)
        self.radio = soapy_source(device, sample_rate, frequency_hz, gain_db, antenna or None)
        output = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        super().__init__("radio_source", gr.io_signature(0, 0, 0), output)
        self.connect(self.radio, self.gate, self)

    def set_frequency_hz(self, frequency_hz: float) -> None:
        check_range("frequency", frequency_hz, self.radio.get_frequency_range(0))
        self.radio.set_frequency(0, frequency_hz)
        if self.gate.is_running:  # gr-soapy tags only the start of a stream, and overflows
            self.gate.mark_retune(self.radio.nitems_written(0), self.radio.get_frequency(0))

    def set_gain_db(self, gain_db: float | None) -> None:
        if gain_db is not None:
            check_range("gain", gain_db, [self.radio.get_gain_range(0)])
        if self.radio.has_gain_mode(0):
            self.radio.set_gain_mode(0, gain_db is None)
        if gain_db is not None:
            self.radio.set_gain(0, gain_db)


class _Gate(RadioGate):
    def __init__(self, name: str, timeout_s: float) -> None:
        super().__init__(name, FRAME_LENGTH, silence_s=timeout_s)
        self.pacer = Pacer(TUNED_WAIT_S)  # a tuner may follow
        self.is_running = False
        self._retunes: deque[gr.tag_t] = deque()

    def name(self) -> str:
        return "radio_source"

    def mark_retune(self, item: int, frequency_hz: float) -> None:
        fields = item, pmt.intern(FREQUENCY), pmt.from_double(frequency_hz), pmt.PMT_F
        self._retunes.append(gr.tag_utils.python_to_tag(fields))

    def tags(self, count: int, port: int = 0) -> list[Any]:
        first = self.nitems_read(port)
        while self._retunes and self._retunes[0].offset < first:
            self._retunes.popleft()
        marks = [tag for tag in self._retunes.copy() if tag.offset < first + count]
        return sorted(super().tags(count, port) + marks, key=lambda tag: tag.offset)

    def start(self) -> bool:
        self.is_running = True
        return super().start()

    def ended(self) -> None:
        self.is_running = False
        self._retunes.clear()
        if self.skipped or self.overflows:
            print(f"amcdef: {self.status()}", file=sys.stderr)
