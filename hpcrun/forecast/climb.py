"""The best fit within the prior: the linear-signal bias, applied again and again from several starts at once.

This is Levenberg and Marquardt's method. A second, stiffer step after each brings a point back onto the
curved ridge. A large residual can make the peak flatter than the Fisher matrix says, so the stride doubles
while steps gain more than they promise.
"""

from dataclasses import dataclass

import numpy as np

from hpcrun.forecast.family import PRIOR_PRECISION, Family
from hpcrun.forecast.linear import expand
from hpcrun.gw.overlap import squared_norm

PINNED = 1e18  # the precision of a prior that holds a coordinate still

_STIFFNESS = 300.0
_MOST_STEPS = 60
_TOLERANCE = 2e-4  # in ln L
_HOPELESS = 30  # a start is dropped when this many more of its last gains would not make it the best


@dataclass(frozen=True)
class Summits:
    """Where each climb ended, best first, with its ln L against noise, and whether the best settled."""

    cube: np.ndarray
    ln_l: np.ndarray
    converged: bool


def bounded_step(
    derivatives: np.ndarray,
    residuals: np.ndarray,
    cube: np.ndarray,
    precision: np.ndarray,
    mean: np.ndarray | float = 0.0,
) -> np.ndarray:
    """The peaks of the expansions about ``cube``, with a coordinate that would leave it held at the edge."""
    precision, mean = (np.array(np.broadcast_to(each, cube.shape)) for each in (precision, mean))
    rows = np.arange(len(cube))
    for _ in range(cube.shape[1]):
        shift = expand(derivatives, residuals, precision, mean).shift
        room = np.where(shift > 0, 1 - cube, -cube)
        outside = (np.abs(shift) > np.abs(room) + 1e-9) & (precision < PINNED)
        if not outside.any():
            break
        first = np.argmin(np.where(outside, room / np.where(outside, shift, 1), np.inf), axis=1)
        hit = rows[outside.any(axis=1)], first[outside.any(axis=1)]
        precision[hit], mean[hit] = PINNED, room[hit]
    return np.clip(cube + shift, 0, 1)


def climb(family: Family, starts: np.ndarray, target: np.ndarray) -> Summits:
    """The local best fits to ``target`` from the rows of ``starts``."""
    cube, active = starts.copy(), np.arange(len(starts))
    derivatives, residuals = family.linearise(cube, target, _STIFFNESS)
    costs, strides = np.sum(residuals**2, axis=1), np.ones(len(cube))
    damping = PRIOR_PRECISION + np.maximum(
        costs - expand(derivatives, residuals, PRIOR_PRECISION).residual, 0
    )
    for _ in range(_MOST_STEPS):
        here, slopes, stride, tension = cube[active], derivatives[active], strides[active], damping[active]
        step = bounded_step(slopes, residuals[active], here, tension[:, None]) - here
        promised = costs[active] - np.sum((residuals[active] - (step[:, None] @ slopes)[:, 0]) ** 2, axis=1)
        trial = np.clip(here + stride[:, None] * step, 0, 1)
        expected = residuals[active] - ((trial - here)[:, None] @ slopes)[:, 0]
        surprise = family.residuals(trial, target, _STIFFNESS) - expected
        trial = bounded_step(slopes, surprise, trial, 10 * (tension[:, None] + PRIOR_PRECISION))
        new_derivatives, new_residuals = family.linearise(trial, target, _STIFFNESS)
        gains = costs[active] - np.sum(new_residuals**2, axis=1)
        better = gains > 0
        moved = active[better]
        cube[moved], costs[moved] = trial[better], costs[moved] - gains[better]
        derivatives[moved], residuals[moved] = new_derivatives[better], new_residuals[better]
        trusted, plain = gains > 0.6 * promised, stride == 1
        damping[active] *= np.select([trusted, ~plain | (gains > 0.2 * promised)], [0.2, 1], 6)
        strides[active] = np.select([gains > 1.5 * stride * promised, trusted], [2 * stride, stride], 1)
        settled = (np.maximum(promised, gains) < 2 * _TOLERANCE) & ((plain & ~trusted) | (tension < 0.02))
        hopeless = costs[active] - _HOPELESS * np.maximum(stride * promised, 0.01) > costs.min()
        active = active[~settled & ~hopeless]
        if not len(active):
            break
    order = np.argsort(costs)
    return Summits(cube[order], (squared_norm(target) - costs[order]) / 2, order[0] not in active)
