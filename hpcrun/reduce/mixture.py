"""A marginal posterior as a few Gaussians, cut off at the prior's limits.

Stacking multiplies many posteriors far out in their tails, where samples are few and a kernel estimate
falls much too fast. A mixture has the tails of the bulk, and convolves with a Gaussian in closed form.
"""

from dataclasses import dataclass

import numpy as np

_CELLS = 128
_MOST_COMPONENTS = 5
_MOST_STEPS = 150


@dataclass(frozen=True)
class Mixture:
    """A density between ``low`` and ``high``, up to a factor."""

    weights: np.ndarray
    means: np.ndarray
    widths: np.ndarray
    low: float
    high: float


def fit_mixture(ordered: np.ndarray, effective: float, low: float, high: float) -> Mixture:
    """Fit sorted samples, adding components while they are needed and the BIC falls."""
    margin = (ordered[-1] - ordered[0]) / 8
    edges = np.linspace(max(low, ordered[0] - margin), min(high, ordered[-1] + margin), _CELLS + 1)
    shares = np.diff(ordered.searchsorted(edges[1:-1]), prepend=0, append=ordered.size) / ordered.size
    cell = edges[1] - edges[0]
    before, after = _CELLS * (edges[0] == low), _CELLS * (edges[-1] == high)
    shares = np.pad(shares, (before, after))
    inside = np.pad(np.ones(_CELLS, dtype=bool), (before, after))
    origin = edges[0] + cell * (0.5 - before)
    filled = shares[shares > 0]
    best_score, best = -np.inf, None
    for count in range(1, _MOST_COMPONENTS + 1):
        parts = np.array_split((ordered - origin) / cell, min(count, ordered.size))
        start = np.array([(1 / len(parts), part.mean(), part.var() + 1) for part in parts]).T
        fit, log_likelihood = _expectation_maximisation(shares, inside, start, 0.02 / effective)
        score = effective * log_likelihood - 1.5 * count * np.log(effective)
        if score > best_score or best is None:
            best_score, best = score, fit
        elif count > len(best[0]) + 1:
            break
        deviance = 2 * effective * (filled @ np.log(filled) - log_likelihood)
        if deviance < filled.size + 3 * np.sqrt(2 * filled.size):
            break
    assert best is not None
    return Mixture(best[0], origin + cell * best[1], cell * np.sqrt(best[2]), low, high)


def _expectation_maximisation(
    shares: np.ndarray, inside: np.ndarray, start: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float]:
    """Weights, means and variances in cells, and the mean log-likelihood of a sample.

    Cells beyond the prior are unobserved, and get their expected share (McLachlan and Jones 1988,
    Biometrics 44, 571).
    """
    places = np.arange(shares.size, dtype=float)
    powers = np.array([np.ones_like(places), places, places**2])
    (weights, means, variances), previous = start, -np.inf
    for _ in range(_MOST_STEPS):
        parts = np.exp((places - means[:, None]) ** 2 / (-2 * variances[:, None]))
        heights = weights / np.sqrt(variances)
        total = heights @ parts + 1e-300
        observed = total @ inside
        log_likelihood = shares @ np.log(total / observed)
        if abs(log_likelihood - previous) < tolerance:
            break
        previous = log_likelihood
        mass, first, second = powers * np.where(inside, shares / total, 1 / observed) @ parts.T * heights
        mass = mass + 1e-300
        weights, means = mass / mass.sum(), first / mass
        variances = np.maximum(second / mass - means**2, 0.5)
    return np.array([weights, means, variances]), float(log_likelihood)
