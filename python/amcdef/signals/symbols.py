"""The data that a digital transmitter sends, as endless blocks of indices into its alphabet."""

from collections.abc import Iterator

import numpy as np

BLOCK = 2048
_RUN = 128  # symbols from one kind of source
# English letters from the commonest down; their shares fall roughly geometrically.
_LETTERS = np.frombuffer(b" etoahsnirlduymwf,cg\nb.pvkIAT'", np.uint8)
_LETTER_SHARES = 0.89 ** np.arange(len(_LETTERS))
_LETTER_SHARES[0] = 2


def scrambled(rng: np.random.Generator, size: int, count: int) -> np.ndarray:
    return rng.integers(size, size=count)


def _text(rng: np.random.Generator, count: int) -> np.ndarray:
    letters = rng.choice(_LETTERS, count // 8 + 2, p=_LETTER_SHARES / _LETTER_SHARES.sum())
    bits = np.unpackbits(letters, bitorder="little" if rng.random() < 0.5 else "big")
    return bits[rng.integers(8) :][:count]


def _packet(rng: np.random.Generator, count: int) -> np.ndarray:
    """Random bits between preambles, flags and idle stretches, perhaps Manchester-coded."""
    bits = rng.random(count) < rng.uniform(0.25, 0.75)
    start, length = rng.integers(count), rng.integers(count // 2)
    repeated = bits[start : start + length]
    word = ([0, 1], [0, 1], [0], rng.integers(2, size=8))[rng.integers(4)]
    repeated[:] = np.resize(word, len(repeated))
    if rng.random() < 0.2:
        bits = np.column_stack([bits, ~bits]).ravel()[:count]
    return bits.astype(np.uint8)


def _mapped(rng: np.random.Generator, bits: np.ndarray, size: int) -> np.ndarray:
    """Groups of bits to indices, by a labelling that the receiver does not know."""
    width = size.bit_length() - 1
    return rng.permutation(size)[bits.reshape(-1, width) @ (1 << np.arange(width))]


def data_blocks(
    rng: np.random.Generator, size: int, text_share: float = 0, packet_share: float = 0
) -> Iterator[np.ndarray]:
    """Scrambled data, but for the given shares of plain text and of raw packets."""
    bits = _RUN * (size.bit_length() - 1)
    while not text_share + packet_share:
        yield scrambled(rng, size, BLOCK)
    while True:
        yield np.concatenate(
            [
                _mapped(rng, (_text if kind < text_share else _packet)(rng, bits), size)
                if kind < text_share + packet_share
                else scrambled(rng, size, _RUN)
                for kind in rng.random(BLOCK // _RUN)
            ]
        )
