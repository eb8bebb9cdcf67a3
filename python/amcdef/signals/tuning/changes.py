"""Where, within one band, one transmission gives way to another."""

import numpy as np

from .series import median, pooled

_CYCLES = 200  # of the bandwidth in a chunk, so that its width is known to a few percent
_MOST_CHUNKS, _LEAST_CHUNKS = 48, 3
# The least change that counts: of log width, of centre in widths, and of log power.
_STEPS = np.array([0.17, 0.5, 1.4])


def changes(power: np.ndarray, noise: float, width: int) -> list[int]:
    """The rows at which a spectrum of about `width` columns steps from one shape to another."""
    rows = max(2, int(2 * _CYCLES / width), len(power) // _MOST_CHUNKS)
    if (count := len(power) // rows) < 2 * _LEAST_CHUNKS:
        return []
    chunks = np.maximum(pooled(power, rows) - 2 * noise, noise * 1e-3).astype(np.float64)
    columns, totals = np.arange(power.shape[1]), chunks.sum(axis=1)
    centres = np.einsum("tk,k", chunks, columns) / totals
    spreads = (chunks * np.abs(columns - centres[:, None])).sum(axis=1) / totals + 0.1
    traits = np.array([np.log(spreads), centres / median(spreads) / 2, np.log(totals)]).T / _STEPS
    # Steps between short neighbouring runs, against the scatter within them.
    runs = np.lib.stride_tricks.sliding_window_view(traits, _LEAST_CHUNKS, axis=0)
    before, after = runs[: -_LEAST_CHUNKS - 1], runs[_LEAST_CHUNKS + 1 :]
    scatter = median(np.abs(traits[1:] - traits[:-1]).T)
    jumps = np.maximum(
        after.min(axis=2) - before.max(axis=2), before.min(axis=2) - after.max(axis=2)
    )
    scores = (jumps / np.maximum(1, 5 * scatter)).max(axis=1, initial=0)
    if count == 2 * _LEAST_CHUNKS or scores.max() < 1:
        return []
    chunk = int(scores.argmax()) + _LEAST_CHUNKS
    sides = chunks[chunk - _LEAST_CHUNKS : chunk], chunks[chunk + 1 : chunk + 1 + _LEAST_CHUNKS]
    old, new = (side.mean(axis=0) + 2 * noise for side in sides)
    first = (chunk - 1) * rows
    for_old = np.einsum("tk,k", power[first : first + 3 * rows], 1 / new - 1 / old)
    for_old += np.log(new / old).sum()
    cut = first + 1 + int(np.cumsum(for_old).argmax())
    later = changes(power[cut:], noise, width)
    return [*changes(power[:cut], noise, width), cut, *(cut + row for row in later)]
