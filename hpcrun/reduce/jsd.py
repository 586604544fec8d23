"""The Jensen-Shannon divergence of two sets of samples, in bits (Lin 1991, IEEE Trans. Inf. Theory 37, 145).

The divergence does not depend on coordinates, so it is taken between histograms whose bins follow the pooled
samples. No kernel smooths over an edge, a seam or a gap between modes. A jackknife over
folds removes the histograms' upward bias. A repeated sample, or one that both sets share, lies in one fold,
so that the correction holds for resampled posteriors too.
"""

from collections.abc import Sequence
from math import log, sqrt

import numpy as np
from scipy.special import chdtri

from hpcrun.reduce.marginals import FOLDS, Marginals, wrapped

FLOOR_FALSE_ALARMS = 0.01
JSD_COLUMNS = (
    "jsd_bits",
    "jsd_error",
    "jsd_noise_floor",
    "median_shift",
    *(f"{name}_{side}" for side in "ab" for name in ("median", "q05", "q95")),
)


def jsd_columns(a: Marginals, b: Marginals, names: Sequence[str]) -> dict[str, np.ndarray]:
    """``parameter`` and the ``JSD_COLUMNS``, with an entry for each of ``names``.

    ``jsd_error`` is a standard deviation. ``jsd_noise_floor`` is the value that two independent runs of one
    posterior pass once in a hundred times. A fixed parameter is 0 bits from itself and 1 from all else.
    """
    rows_a, rows_b = a.rows(names), b.rows(names)
    columns = {"parameter": np.array(names, dtype=object)}
    for side, marginals, rows in (("a", a, rows_a), ("b", b, rows_b)):
        columns |= {f"{name}_{side}": values[rows] for name, values in marginals.interval().items()}
    shift = np.abs(wrapped(columns["median_a"] - columns["median_b"], a.periods[rows_a]))
    bits, error, floor = _estimate(a, b, rows_a, rows_b)
    fixed = a.fixed[rows_a] | b.fixed[rows_b]
    same = a.fixed[rows_a] & b.fixed[rows_b] & (shift <= 16 * np.spacing(np.abs(columns["median_a"])))
    return columns | {
        "jsd_bits": np.where(fixed, ~same, bits),
        "jsd_error": np.where(fixed, 0, error),
        "jsd_noise_floor": np.where(fixed, 0, floor),
        "median_shift": shift,
    }


def _estimate(
    a: Marginals, b: Marginals, rows_a: list[int], rows_b: list[int]
) -> tuple[np.ndarray, np.ndarray, float]:
    noise = 1 / a.effective + 1 / b.effective
    bins = 2 * int(np.clip(round(0.27 * sqrt(2 / noise)), 2, 64))
    edges = _edges(_thinned(a, rows_a, 16 * bins), _thinned(b, rows_b, 16 * bins), bins)
    p, q = _histograms(a, rows_a, edges), _histograms(b, rows_b, edges)
    mean = (p + q) / 2 + 1e-300
    gain_p, gain_q = np.log2(p / mean + (p == 0)) / 2, np.log2(q / mean + (q == 0)) / 2
    plain = (p * gain_p + q * gain_q).sum(axis=1)
    bits = FOLDS * plain[:, 0] - (FOLDS - 1) * plain[:, 1:].mean(axis=1)
    variance = _variance(p, gain_p) / a.effective + _variance(q, gain_q) / b.effective
    # Between equal distributions the plain estimate is `unit` times a chi-square of `bins - 1` degrees.
    unit = noise / (8 * log(2)) * sqrt(FOLDS / (FOLDS - 1))
    unresolved = 10 * bits / bins**2  # about what the bins hide in the hardest benchmark, widths 10 to 1
    error = np.sqrt(np.maximum(variance, 2 * (bins - 1) * unit**2) + unresolved**2)
    return np.clip(bits, 0, 1), error, unit * (chdtri(bins - 1, FLOOR_FALSE_ALARMS) - (bins - 1))


def _thinned(marginals: Marginals, rows: list[int], count: int) -> np.ndarray:
    places = ((np.arange(count) + 0.5) * marginals.ordered.shape[1] / count).astype(int)
    return marginals.ordered[:, places][rows]


def _edges(a: np.ndarray, b: np.ndarray, bins: int) -> np.ndarray:
    """The inner edges, between samples of the even mixture.

    They follow a blend of two densities: the square root of the mixture's, which resolves tails and the
    valleys between modes, and the arcsine law in its quantiles, which resolves a pile at a bound.
    """
    pooled = np.sort(np.concatenate([a, b], axis=1), axis=1)
    by_value = np.sqrt(np.diff(pooled)) + 1e-300
    levels = np.arange(1, pooled.shape[1]) / pooled.shape[1]
    by_rank = (levels * (1 - levels)) ** -0.5
    shares = 0.6 * by_value / by_value.sum(axis=1, keepdims=True) + 0.4 * by_rank / by_rank.sum()
    rows = np.arange(len(pooled))[:, None]  # each row's shares sum to 1, so one search serves all
    places = np.cumsum(shares).searchsorted(rows + np.arange(1, bins) / bins) - rows * levels.size
    return (pooled[rows, places] + pooled[rows, places + 1]) / 2


def _histograms(marginals: Marginals, rows: list[int], edges: np.ndarray) -> np.ndarray:
    """Probabilities by (row, bin, variant): of all samples first, then without each fold in turn."""
    ends = [marginals.ordered[row].searchsorted(inner) for row, inner in zip(rows, edges, strict=True)]
    sizes = np.diff(ends, prepend=0, append=marginals.ordered.shape[1])
    cells = np.repeat(np.arange(sizes.size) * FOLDS, sizes.ravel())
    cells += marginals.folds[rows].ravel()
    counts = np.bincount(cells, minlength=sizes.size * FOLDS).reshape(*sizes.shape, FOLDS)
    variants = np.concatenate([sizes[..., None], sizes[..., None] - counts], axis=2)
    return variants / np.maximum(variants[0].sum(axis=0), 1)


def _variance(probability: np.ndarray, gain: np.ndarray) -> np.ndarray:
    probability, gain = probability[..., 0], gain[..., 0]
    return (probability * gain**2).sum(axis=1) - (probability * gain).sum(axis=1) ** 2
