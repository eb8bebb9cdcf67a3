"""What happens to a transmission between the antenna and the model, drawn anew for each row."""

import numpy as np
from scipy import fft

MARGIN = 16  # samples at each end of a row, which the filters spoil


def _turn(radians: np.ndarray) -> np.ndarray:
    radians = radians.astype(np.float32)
    return np.cos(radians) + 1j * np.sin(radians)


def received(
    rng: np.random.Generator,
    rows: np.ndarray,
    bands: np.ndarray,
    offsets: np.ndarray,
    noise: np.ndarray,
) -> np.ndarray:
    """Rows of unit power through echoes, an imperfect front end and the tuner's filter."""
    count, width = rows.shape
    band, time = bands[:, None].astype(np.float32), np.arange(width)
    frequency = fft.fftfreq(width).astype(np.float32)

    def uniform(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (count, 1)).astype(np.float32)

    def sometimes(share: float, most: float) -> np.ndarray:
        """Zero, but for a share of the rows; there, of any phase and more often small."""
        return most * uniform(0, 1) ** 1.5 * (uniform(0, 1) < share) * _turn(uniform(0, 2 * np.pi))

    place = np.clip(frequency / band, -1, 1)
    echo = sometimes(0.6, 0.4) * _turn(-2 * np.pi * place * uniform(0, 1.3))
    response = (1 + echo) * _turn(
        sometimes(0.3, 5).real * place**2 + sometimes(0.2, 8).real * place**3
    )
    response /= np.sqrt(
        np.mean(np.abs(response) ** 2, axis=1, keepdims=True, where=np.abs(place) <= 0.5)
    )
    rows = fft.ifft(fft.fft(rows) * response)

    wander = np.cumsum(rng.standard_normal(rows.shape, np.float32), axis=1) * np.sqrt(band)
    carrier = (
        2 * np.pi * (offsets[:, None] * rng.standard_normal((count, 1)) * time + uniform(0, 1))
    )
    rows *= _turn(carrier + wander * np.abs(sometimes(0.4, 0.06)))
    white = rng.standard_normal((count, 2 * width), np.float32).view(np.complex64)
    rows += white * (noise[:, None] * np.sqrt(0.5)).astype(np.float32)

    rows += sometimes(0.25, 0.1) * rows.conj() + sometimes(0.15, 0.15)  # I/Q imbalance and DC
    rows += sometimes(0.1, 0.15) * _turn(2 * np.pi * band * uniform(-1, 1) * time)  # a spur
    rails = rows.view(np.float32)
    coarse = rng.random(count) < 0.15  # 8 bits: clipped when strong, a few levels when weak
    full_scale = (0.8 * 40 ** uniform(0, 1) ** 2 * np.sqrt(1 + noise[:, None] ** 2))[coarse]
    rails[coarse] = np.rint(np.clip(rails[coarse] / full_scale, -1, 1) * 127) * (full_scale / 127)

    # Most rows pass the tuner's filter; the others are as a user's own front end leaves them.
    edge = np.where(uniform(0, 1) < 0.8, band * uniform(0.5, 1.1), uniform(0.2, 1) + band / 2)
    skirt = np.clip((np.abs(frequency) / edge - 1) / uniform(0.15, 0.5), 0, 1)
    return fft.ifft(fft.fft(rows) * np.cos(np.pi / 2 * skirt) ** 2)[:, MARGIN:-MARGIN]
