"""Arithmetic on importance weights."""

import numpy as np


def normalised(ln_weights: np.ndarray) -> np.ndarray:
    """Weights that add up to 1 along the first axis."""
    weights = np.exp(ln_weights - np.maximum(ln_weights.max(axis=0), -1e300))
    return weights / np.maximum(weights.sum(axis=0), 1e-300)


def ln_sum(ln_weights: np.ndarray) -> np.ndarray:
    """The logarithm of the sum along the first axis."""
    top = np.maximum(ln_weights.max(axis=0), -1e300)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(ln_weights - top).sum(axis=0))


def effective_size(weights: np.ndarray) -> float:
    """Kish's effective sample size of plain weights or counts."""
    return float(weights.sum() ** 2 / max((weights**2).sum(), 1e-300))


def resample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic resampling: sorted indices, each repeated as little as its plain weight allows."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, (np.arange(count) + rng.random()) / count * cumulative[-1])


def tempered(weights: np.ndarray, least: float) -> np.ndarray:
    """The weights to a power below 1, which guards the tails, and low enough to leave ``least`` of them."""
    for power in 0.8 ** np.arange(1, 30):
        if effective_size(weights**power) >= least:
            break
    return weights**power
