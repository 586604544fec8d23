"""Smooth densities for drawing. They keep a prior's edge sharp, separate modes apart, and a ridge thin."""

from dataclasses import dataclass
from math import inf, isqrt

import numpy as np
from scipy.ndimage import gaussian_filter

from hpcrun.core.priors import Limits

OPEN: Limits = (-inf, inf)

_RIDGE = 0.7  # the correlation above which a pair is smoothed along its own axes


@dataclass(frozen=True)
class Surface:
    """A density on a grid, which may be sheared, with ``levels`` that enclose shares of the samples."""

    x: np.ndarray
    y: np.ndarray
    density: np.ndarray
    levels: np.ndarray


def curve(samples: np.ndarray, bounds: Limits = OPEN) -> tuple[np.ndarray, np.ndarray]:
    """Points and the normalised density there: a Gaussian kernel estimate, reflected at ``bounds``."""
    edges, width = _cells(samples, bounds, 1.15 * samples.size ** (-1 / 5), 256)
    density = gaussian_filter(np.histogram(samples, edges, density=True)[0], width)
    return _points(edges), np.pad(density, 1, "edge")


def surface(
    x: np.ndarray, y: np.ndarray, x_bounds: Limits, y_bounds: Limits, shares: tuple[float, ...]
) -> Surface:
    """The joint density. A round kernel would fatten a thin ridge, so that is first sheared flat."""
    x0 = x.mean()
    slope = np.cov(x, y)[0, 1] / x.var(ddof=1)
    slope *= _RIDGE < abs(slope) * x.std() / y.std() < 1 - 1e-9
    across, share = y - slope * (x - x0), 1.25 * x.size ** (-1 / 6)
    x_edges, x_width = _cells(x, x_bounds, share, 64)
    y_edges, y_width = _cells(across, OPEN if slope else y_bounds, share, 64)
    counts = np.histogram2d(x, across, (x_edges, y_edges))[0]
    density = gaussian_filter(counts, (x_width, y_width))
    order = np.argsort(-density, axis=None)
    enclosed = np.cumsum(counts.flat[order]) / x.size
    levels = density.flat[order[enclosed.searchsorted(shares).clip(max=order.size - 1)]]
    grid_x, grid_y = np.meshgrid(_points(x_edges), _points(y_edges), indexing="ij")
    return Surface(grid_x, grid_y + slope * (grid_x - x0), np.pad(density, 1, "edge"), levels)


def _cells(samples: np.ndarray, bounds: Limits, share: float, count: int) -> tuple[np.ndarray, float]:
    """Cells' edges, and the kernel's width in cells.

    That is ``share`` of the width of a Gaussian with the samples' entropy, to which gaps between modes add
    nothing. The entropy comes from spacings (Vasicek 1976, J. R. Stat. Soc. B 38, 54).
    """
    ordered, step = np.sort(samples), max(isqrt(samples.size), 1)
    spacings = np.maximum(ordered[step:] - ordered[:-step], 1e-4 * samples.std()) * samples.size / step
    width = share * np.exp(np.log(spacings).mean()) / np.sqrt(2 * np.pi * np.e)
    first, last = ordered[0], ordered[-1]
    low, high = max(first - 3 * width, min(bounds[0], first)), min(last + 3 * width, max(bounds[1], last))
    count = int(np.clip(1.5 * (high - low) / width, count, 4 * count))
    return np.linspace(low, high, count + 1), float(width * count / (high - low))


def _points(edges: np.ndarray) -> np.ndarray:
    return np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
