"""The two checks that every result must pass, each a root-mean-square difference in ln L."""

from dataclasses import dataclass

import numpy as np

from hpcrun.gw.data import Data
from hpcrun.gw.harmonics import row
from hpcrun.inference.annealing import learn_extrinsic_set
from hpcrun.inference.exact import exact_overlaps, ln_likelihood
from hpcrun.inference.intrinsic import Points
from hpcrun.inference.likelihood import Likelihood, arrival_times
from hpcrun.inference.marginal import DRAWS, marginalise

LIMIT = 0.1
_GRID_POINTS = 12
_INTEGRALS = 4
_INTEGRAL_TOLERANCE = 0.02


@dataclass(frozen=True)
class Audit:
    grid: float
    integral: float

    @property
    def error(self) -> float:
        return max(self.grid, self.integral)


def audit(
    likelihood: Likelihood,
    data: Data,
    cube: np.ndarray,
    ln_l: np.ndarray,
    samples: Points,
    rng: np.random.Generator,
) -> Audit:
    """Check posterior ``samples``, whose points of the cube were given the marginalised ``ln_l``.

    The fast likelihood is held against the full grid's. The marginalisation is held against an integral of
    the full grid's overlaps, with extrinsic samples learnt afresh from the prior. Both include a point of the
    tail.
    """
    problem = likelihood.problem
    chosen = [np.argsort(ln_l)[len(ln_l) // 100], *rng.choice(len(ln_l), _GRID_POINTS - 1)]
    exact = [ln_likelihood(problem.spec, data, row(samples, index)) for index in chosen]
    few = chosen[:_INTEGRALS]
    delays = problem.extrinsic.response(
        {name: values[few] for name, values in samples.items() if name != "iota"}
    )[2]
    windows = np.array([arrival_times(problem, arrival) for arrival in samples["geocent_time"][few] + delays])
    step = likelihood.parts[0].filter.step / 1.3
    points = problem.intrinsic.points(cube[few])
    overlaps = exact_overlaps(
        problem.spec, data, points, windows[:, 0] - 4 * step, np.ptp(windows[0]) + 8 * step, step
    )
    tolerance = _INTEGRAL_TOLERANCE
    fresh = learn_extrinsic_set(
        overlaps,
        problem.setting,
        problem.extrinsic,
        problem.table,
        likelihood.accuracy.effort,
        tolerance,
        rng,
    )
    never, uniforms = np.full(len(few), -np.inf), rng.random((len(few), 1 + DRAWS))
    sums, _ = marginalise(
        overlaps, problem.setting, fresh, problem.table, 0.0, never, len(fresh.delays), uniforms
    )
    return Audit(_rms(samples["log_likelihood"][chosen] - exact), _rms(ln_l[few] - sums[:, 0]))


def _rms(differences: np.ndarray) -> float:
    return float(np.nan_to_num(np.sqrt(np.mean(differences**2)), nan=np.inf))
