import sys

from gnuradio import gr

from ..constants import FRAME_LENGTH
from .radio_gate import SILENCE_S, RadioGate
from .soapy_source import _check, soapy_source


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
        self.gate = _ReportingGate(f"the radio {device}", FRAME_LENGTH, silence_s=timeout_s)
        self.radio = soapy_source(device, sample_rate, frequency_hz, gain_db, antenna or None)
        output = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        super().__init__("radio_source", gr.io_signature(0, 0, 0), output)
        self.connect(self.radio, self.gate, self)

    def set_frequency_hz(self, frequency_hz: float) -> None:
        _check("frequency", frequency_hz, self.radio.get_frequency_range(0))
        self.radio.set_frequency(0, frequency_hz)

    def set_gain_db(self, gain_db: float | None) -> None:
        if gain_db is not None:
            _check("gain", gain_db, [self.radio.get_gain_range(0)])
        if self.radio.has_gain_mode(0):
            self.radio.set_gain_mode(0, gain_db is None)
        if gain_db is not None:
            self.radio.set_gain(0, gain_db)


class _ReportingGate(RadioGate):
    def name(self) -> str:
        return "radio_source"

    def ended(self) -> None:
        if self.skipped or self.overflows:
            print(f"amcdef: {self.status()}", file=sys.stderr)
