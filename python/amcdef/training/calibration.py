"""Making a trained classifier's probabilities mean what they say. Only held-out data is used."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from ..constants import NOISE
from ..formats.dataset import Dataset
from ..model.fusion import evidence, posterior
from ..model.model import softmax
from ..networks import Network
from ..signals.simulation import simulate
from .data import RUN_FRAMES
from .loop import logits_of

_NOISE_STREAM = 1 << 22  # apart from the seeds of training and testing
_NOISE_FRAMES_PER_PASS, _RUNS_PER_PASS = 10_000, 128


def calibrate_temperature(network: Network, validation: Dataset) -> float:
    """Scale the logits to minimise the validation loss. No label changes."""
    logits = logits_of(network, validation.frames).astype(np.float64)
    rows = np.arange(len(logits)), validation.labels

    def loss(temperature: float) -> float:
        return -log_softmax(logits / temperature, axis=1)[rows].mean()

    temperature = float(minimize_scalar(loss, bounds=(0.25, 4), method="bounded").x)
    network.head.weight.data /= temperature
    network.head.bias.data /= temperature
    return temperature


def calibrate_noise(network: Network, noise_class: int, passes: int, seed: int) -> float:
    """Raise the noise logit until noise wins every frame of white noise, with room to spare."""
    shortfalls = []
    for index in range(passes):
        frames = simulate(
            NOISE,
            _NOISE_FRAMES_PER_PASS,
            seed=(seed, _NOISE_STREAM, index),
            frame_length=network.frame_length,
        )
        logits = logits_of(network, frames)
        shortfalls.append(np.delete(logits, noise_class, 1).max(axis=1) - logits[:, noise_class])
    worst = np.sort(np.concatenate(shortfalls))[::-1]
    # The tail is near exponential: go on from the tenth worst frame to odds 1,000 times longer.
    bias = max(0.0, float(worst[10] + 1.5 * (worst[10] - worst[1000])))
    network.head.bias.data[noise_class] += bias
    return bias


def calibrate_correlation(network: Network, runs: list[Dataset]) -> float:
    """The frame correlation under which fused confidences best predict the runs' labels."""
    by_run: list[np.ndarray] = []
    for first in range(0, len(runs), _RUNS_PER_PASS):  # alone, a run would be padded to a batch
        frames = [run.frames[:] for run in runs[first : first + _RUNS_PER_PASS]]
        known = evidence(softmax(logits_of(network, np.concatenate(frames)))).astype(np.float64)
        by_run += np.split(known, np.cumsum([len(each) for each in frames[:-1]], dtype=int))
    labels = np.arange(len(runs)), np.array([run.labels[0] for run in runs])
    sizes = (4, 16, RUN_FRAMES)
    means = [np.array([rows[:size].mean(axis=0) for rows in by_run]) for size in sizes]

    def loss(correlation: float) -> float:
        fused = (
            posterior(mean, size, correlation) for mean, size in zip(means, sizes, strict=True)
        )
        return -sum(np.log(probabilities[labels] + 1e-12).mean() for probabilities in fused)

    return round(float(minimize_scalar(loss, bounds=(0.02, 1), method="bounded").x), 3)
