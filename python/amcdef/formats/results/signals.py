"""Joining the decisions that report one signal piece by piece."""

from ..records import Decision

_RECENT = 32  # more signals than are ever on at once


def join(rows: list[Decision], decision: Decision) -> None:
    """Lengthen the row that `decision` continues, which takes its estimates, or else add it."""
    for index in range(len(rows) - 1, max(len(rows) - _RECENT, 0) - 1, -1):
        if _continues(row := rows[index], decision):
            frames = row.frames + decision.frames
            weights = [part.frames / max(frames, 1) for part in (row, decision)]
            shares = row.flagged_share, decision.flagged_share
            rows[index] = decision._replace(
                sample_start=row.sample_start,
                sample_count=max(row.sample_end, decision.sample_end) - row.sample_start,
                time_s=row.time_s,
                frames=frames,
                confidence=_mean((row.confidence, decision.confidence), weights),
                flagged_share=None if None in shares else _mean(shares, weights),
            )
            return
    rows.append(decision)


def _mean(values: tuple, weights: list[float]) -> float:
    return round(sum(value * weight for value, weight in zip(values, weights, strict=True)), 4)


def _continues(row: Decision, new: Decision) -> bool:
    if (row.label, row.attacked) != (new.label, new.attacked):
        return False
    if not row.sample_start < new.sample_start <= row.sample_end:
        return False
    if row.center_over_sample_rate is None or new.center_over_sample_rate is None:
        return row.frequency_hz == new.frequency_hz
    widths = row.bandwidth_over_sample_rate or 0, new.bandwidth_over_sample_rate or 0
    moved_hz = abs((row.frequency_hz or 0) - (new.frequency_hz or 0))
    retuned = row.bandwidth_hz is not None and moved_hz > row.bandwidth_hz
    moved = abs(row.center_over_sample_rate - new.center_over_sample_rate)
    return moved <= min(widths) / 2 and not retuned
