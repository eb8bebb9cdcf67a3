"""Telling when bytes are plainly not raw samples of the stated type.

Each test needs strong evidence, because nothing overrides it: clipping, silence, NaN bursts and
any gain from 1e-30 to 1e30 must pass.
"""

import re

import numpy as np

from .names import AUDIO, NPY, WAV

ENOUGH_BYTES = 2048  # for the statistics
_SIGNATURES = {
    WAV: rb"(RIFF|RF64|BW64)....WAVE",
    AUDIO: rb"OggS\0|fLaC.\0\0|riff\x2e\x91\xcf\x11|RIFX....WAVE|FORM....AIF",
    NPY: rb"\x93NUMPY",
    "a zip archive": rb"PK\x03\x04",
    "a tar archive": rb".{257}ustar",
    "compressed": rb"\x1f\x8b\x08[\0\x08]|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf\x27",
    "an HDF5 or MATLAB file": rb"\x89HDF\r\n|MATLAB \d",
    "a picture or a document": rb"\x89PNG\r\n|\xff\xd8\xff...(JFIF|Exif)|%PDF-",
    "text": rb"\xff\xfe([\t\r\n -~]\0){16}",
}
_WINDOW = 32


def kind_of(head: bytes) -> str | None:
    """What a file is, if its first bytes say."""
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    text = head[:4096].decode("utf-8-sig", "replace")[:-1]  # the last character may be cut
    if len(set(text)) > 4 and "\ufffd" not in text and "".join(text.split()).isprintable():
        return "text" if len(text) >= 16 else None
    return None


def objection(probe: bytes, dtype: np.dtype) -> str | None:
    """Why these bytes cannot be I/Q pairs of `dtype`, or None."""
    if len(probe) < ENOUGH_BYTES:
        return None
    lanes = np.frombuffer(probe, np.uint8, len(probe) // 8 * 8).reshape(-1, 4)
    if dtype == np.dtype("<f4"):
        return "its values jump about as integers do" if _not_floats(lanes) else None
    if dtype.kind == "f" or dtype.itemsize > 2 or dtype.str[0] == ">":
        return None
    lanes = lanes[lanes.any(axis=1)]
    if lanes.size < ENOUGH_BYTES:
        return None
    if _floats(lanes):
        return "it looks like cf32"
    low, high = lanes[:, ::2], lanes[:, 1::2]
    if dtype.itemsize == 1 and _halves_of_words(low, high):
        return "it looks like ci16"
    leading = lanes.reshape(-1, 2) if dtype.itemsize == 1 else high
    if _wrong_sign(leading ^ (128 * (dtype.kind == "u"))):
        return "it looks signed, as ci8 is" if dtype.kind == "u" else "it looks unsigned, as cu8 is"
    if dtype.itemsize == 2 and _separate_bytes(low, high):
        return "it looks like ci8 or cu8"
    return None


def _not_floats(lanes: np.ndarray) -> bool:
    magnitudes = lanes.view("<u4").reshape(-1, 2) & 0x7FFF_FFFF
    magnitudes[np.isin(magnitudes, (0x7F80_0000, 0x7FC0_0000))] = 0  # infinity and the usual NaN
    octaves = magnitudes.max(axis=1)[magnitudes.any(axis=1)] >> 23
    if len(octaves) < 4 * _WINDOW:
        return False
    # Small integers become huge floats if negative, and tiny ones if positive.
    each = magnitudes[magnitudes > 0] >> 23
    if min(np.mean(each > 245), np.mean(each < 10)) > 0.01 or not octaves.any():
        return True
    windows = octaves[: len(octaves) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    lower, upper = np.percentile(windows, [25, 75], axis=1)
    return bool(np.mean(upper - lower > 16) > 0.5)


def _floats(lanes: np.ndarray) -> bool:
    exponents = lanes[:, 3] & 0x7F
    everyday = np.mean(((exponents > 0x2B) & (exponents < 0x50)) | (lanes[:, 3] == 0x80)) > 0.99
    # A mantissa's low bytes are random, or zero if it was made from an integer.
    mantissas = _entropy(lanes[:, 1]) > 7 or not lanes[:, 0].any()
    return bool(everyday and mantissas and len(np.unique(exponents)) > 1 and lanes[:, 2].any())


def _halves_of_words(low: np.ndarray, high: np.ndarray) -> bool:
    sign_extended = np.array_equal(high, 255 * (low >= 128)) and len(np.unique(low)) > 4
    return sign_extended or (_entropy(low) > 7.9 and _entropy(high) < 7.5)


def _separate_bytes(low: np.ndarray, high: np.ndarray) -> bool:
    words = (low | high) > 0  # zeros, as in the Q of a real signal, say nothing
    low, high = low[words], high[words]
    alike = np.abs(_shares(low) - _shares(high)).sum() < 0.4
    return bool(alike and _entropy(low) < 7.4 and len(np.unique(high)) > 8)


def _wrong_sign(pairs: np.ndarray) -> bool:
    """Whether two's-complement bytes crowd where they wrap, and run smoothly across it."""
    stated, other = (
        codes.astype(np.uint8).view(np.int8).astype(float) for codes in (pairs, pairs ^ 128)
    )
    size = np.abs(stated)
    unclipped = size[size < 127]
    crowded = np.sum(unclipped >= 112) > 4 * np.sum(unclipped < 16) + 0.01 * size.size
    roughness = [np.mean(np.diff(values, axis=0) ** 2) for values in (stated, other)]
    return bool(crowded and len(np.unique(pairs)) > 2 and roughness[0] > 1.5 * roughness[1])


def _shares(codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes.ravel(), minlength=256) / codes.size


def _entropy(codes: np.ndarray) -> float:
    shares = _shares(codes)
    return float(-np.sum(shares[shares > 0] * np.log2(shares[shares > 0])))
