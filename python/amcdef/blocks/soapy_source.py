"""Opening a radio through gr-soapy."""

from collections.abc import Sequence
from typing import Any

from ..errors import AmcdefError, ArgumentError


def soapy_source(
    device: str,
    sample_rate: float | None = None,
    frequency_hz: float | None = None,
    gain_db: float | None = None,
    antenna: str | None = None,
) -> Any:
    """What is None stays as the driver has it, except that the gain is then automatic."""
    from gnuradio import soapy

    if not device:
        raise ArgumentError("name the device, as in soapy:driver=rtlsdr")
    try:
        source = soapy.source(device, "fc32", 1, "", "", [""], [""])
    except (RuntimeError, ValueError) as error:
        raise AmcdefError(
            f"cannot open the radio {device} ({error}). `SoapySDRUtil --find` lists the radios "
            "whose drivers are installed"
        ) from error
    try:
        if sample_rate is not None:
            check_range("sample rate", sample_rate, source.get_sample_rate_range(0))
            source.set_sample_rate(0, sample_rate)
        if frequency_hz is not None:
            check_range("frequency", frequency_hz, source.get_frequency_range(0))
            source.set_frequency(0, frequency_hz)
        if antenna is not None:
            if antenna not in (antennas := source.list_antennas(0)):
                raise ArgumentError(f"the radio's antennas are {', '.join(antennas) or 'none'}")
            source.set_antenna(0, antenna)
        if source.has_gain_mode(0):
            source.set_gain_mode(0, gain_db is None)
        if gain_db is not None:
            check_range("gain", gain_db, [source.get_gain_range(0)])
            source.set_gain(0, gain_db)
    except ArgumentError:
        raise
    except (RuntimeError, ValueError) as error:
        raise AmcdefError(f"cannot set up the radio {device}: {error}") from error
    return source


def check_range(what: str, value: float, ranges: Sequence[Any]) -> None:
    """gr-soapy would only warn, or leave it to the driver, and receive something else."""
    spans = [(span.minimum(), span.maximum()) for span in ranges]
    if spans and not any(low <= value <= high for low, high in spans):
        listed = (f"{low:g}" if low == high else f"{low:g} to {high:g}" for low, high in spans)
        raise ArgumentError(f"the radio's {what} must be {' or '.join(listed)}, not {value:g}")
