"""The data that a digital transmitter sends, as endless blocks of indices into its alphabet."""

from collections.abc import Iterator

import numpy as np

BLOCK = 2048
_RUN = 128  # symbols from one kind of source
# English letters from the commonest down; their shares fall roughly geometrically.
_LETTERS = np.frombuffer(b" etoahsnirlduymwf,cg\nb.pvkIAT'", np.uint8)
_LETTER_SHARES = 0.89 ** np.arange(len(_LETTERS))
_LETTER_SHARES[0] = 2


def _text(rng: np.random.Generator, count: int) -> np.ndarray:
    letters = rng.choice(_LETTERS, count // 8 + 2, p=_LETTER_SHARES / _LETTER_SHARES.sum())
    bits = np.unpackbits(letters, bitorder="little" if rng.random() < 0.5 else "big")
    return bits[rng.integers(8) :][:count]


def _packet(rng: np.random.Generator, count: int) -> np.ndarray:
    """Random bits between preambles, flags and idle stretches, perhaps Manchester-coded."""
    bits = rng.random(count) < rng.uniform(0.25, 0.75)
    start, length = rng.integers(count), rng.integers(count // 2 + 1)
    repeated = bits[start : start + length]
    word = ([0, 1], [0, 1], [0], [0] * 7 + [1], rng.integers(2, size=8))[rng.integers(5)]
    repeated[:] = np.resize(word, len(repeated))
    if rng.random() < 0.2:
        bits = np.column_stack([bits, ~bits]).ravel()[:count]
    return bits.astype(np.uint8)


def raw_data(
    rng: np.random.Generator, size: int, count: int, text_share: float, packet_share: float = 0
) -> np.ndarray:
    """Indices below `size`: plain text or a packet with these chances, and otherwise scrambled."""
    if (kind := rng.random()) >= text_share + packet_share:
        return rng.integers(size, size=count)
    width = size.bit_length() - 1
    bits = (_text if kind < text_share else _packet)(rng, count * width)
    # A receiver does not know which bits label which symbol.
    return rng.permutation(size)[bits.reshape(-1, width) @ (1 << np.arange(width))]


def data_blocks(rng: np.random.Generator, size: int, text_share: float) -> Iterator[np.ndarray]:
    while not text_share:
        yield rng.integers(size, size=BLOCK)
    while True:
        yield np.concatenate([raw_data(rng, size, _RUN, text_share) for _ in range(BLOCK // _RUN)])
