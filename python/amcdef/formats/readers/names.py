"""What a recording's name tells: its format, and perhaps its rate and frequency."""

import re
from pathlib import Path

WAV, AUDIO, NPY, SIGMF = CONTAINERS = "wav", "audio", "npy", "sigmf"
SIGMF_PAIR = (".sigmf-meta", ".sigmf-data")
_ENDINGS = {
    "cf32": (".cf32", ".cfile", ".fc32", ".complex", "_fc.raw"),
    "ci16": (".ci16", ".cs16", ".sc16", ".complex32s"),
    "ci8": (".ci8", ".cs8", ".sc8", ".complex16s"),
    "cu8": (".cu8", ".uc8", ".complex16u"),
    "cu16": (".cu16", ".complex32u"),
    "ci32": (".ci32", ".cs32", ".sc32"),
    "cf64": (".cf64", ".fc64"),
    WAV: (".wav", ".wave", ".rf64"),
    AUDIO: (".flac", ".ogg", ".w64"),
    NPY: (".npy",),
    SIGMF: (*SIGMF_PAIR, ".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"),
}

_NUMBER = r"\d{1,12}(?:\.\d{1,9})?"
_HZ = rf"(?P<frequency>{_NUMBER}[kmg]?)hz"
_SPS = rf"(?P<rate>{_NUMBER}[kmg]?)(?:sps|s_s)"
_BEFORE = r"(?<![a-z\d.])"
# A bare `48k` or `1kHz` could mean anything, so only these forms count. The first to give a value
# wins.
_KNOWN_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"gqrx_\d{8}_\d{6}_(?P<frequency>\d{1,12})_(?P<rate>\d{1,12})_fc",
        rf"{_BEFORE}(?P<frequency>{_NUMBER}m)_(?P<rate>{_NUMBER}k)(?![a-z\d])",  # rtl_433
        r"-f(?P<frequency>\d\.\d+e\+\d\d)-s(?P<rate>\d\.\d+e\+\d\d)",  # osmocom_fft
        r"\d{8}t\d{6}z_(?P<frequency>\d{1,12})_.*iq\.wav",  # kiwirecorder
        rf"(?:sdrsharp|hdsdr|sdruno|sdrconnect|baseband)_(?:.*?_)??{_HZ}",
        rf"{_BEFORE}{_HZ}[-_ ]{_SPS}",  # URH, which puts the bandwidth after these
        rf"{_BEFORE}{_SPS}",
        rf"{_BEFORE}(?P<frequency>(?:[1-9]\d{{2,3}}(?:\.\d+)?m|{_NUMBER}g))hz",  # above any rate
    )
]
_URH_DECIMALS = re.compile(r"(?<=-)(\d{1,3})[_,](\d{1,3}[kmg](?:hz|sps))")
_EXPONENTS = {"k": "e3", "m": "e6", "g": "e9"}


def format_of(name: str) -> str | None:
    return next((kind for kind, ends in _ENDINGS.items() if name.lower().endswith(ends)), None)


def is_recording(path: Path) -> bool:
    return path.is_file() and format_of(path.name) is not None


def stem_of(path: Path) -> str:
    """The name without its format's ending, which may be more than one suffix."""
    endings = _ENDINGS.get(format_of(path.name) or "", ())
    length = max((len(end) for end in endings if path.name.lower().endswith(end)), default=0)
    return path.name[: len(path.name) - length]


def rate_and_frequency(name: str) -> tuple[float | None, float | None]:
    name = name.lower()
    if "sps" in name:
        name = _URH_DECIMALS.sub(r"\1.\2", name)
    found: dict[str, float] = {}
    for pattern in _KNOWN_NAMES:
        if match := pattern.search(name):
            for key, text in match.groupdict().items():
                found.setdefault(key, float(text[:-1] + _EXPONENTS.get(text[-1], text[-1])))
    return found.get("rate") or None, found.get("frequency") or None
