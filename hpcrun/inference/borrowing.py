"""Groundwork for a model with deviations, from that of the same model in GR.

Where a deviation hardly improves the fit, it mostly trades against the masses and aligned spins, along a
ridge that the model's own search has mapped. GR's posterior, slid along that ridge, then takes the place of
the exploration, and its extrinsic sets serve as they are. Both only guide importance sampling.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri, ndtr

from hpcrun.core.specs import Task
from hpcrun.core.weights import effective_size, ln_sum, resample, tempered
from hpcrun.gw.data import Data
from hpcrun.inference.background import STRONG_LN_EVIDENCE
from hpcrun.inference.draws import Draws
from hpcrun.inference.groundwork import Groundwork
from hpcrun.inference.intrinsic import ALL_PRIORS, IntrinsicSpace
from hpcrun.inference.likelihood import Likelihood, Part
from hpcrun.inference.nested import Exploration
from hpcrun.inference.problem import Problem, make_problem
from hpcrun.inference.proposal import Box, Proposal, fit_cloud, standard_normal
from hpcrun.inference.refinement import add_round, next_screen
from hpcrun.inference.screen import Screen, glimpses, without_ridge
from hpcrun.inference.search import Found
from hpcrun.inference.shear import bend, fit_trends, straighten
from hpcrun.inference.steps import Steps
from hpcrun.inference.tuning import tuned_filter

_LEAST_TAIL = 1e-3  # of the search's posterior, beyond GR
_MOST_GAIN = 2.0  # over GR, in the posterior's mean ln L
_FEWEST_EFFECTIVE = 30  # in the first round
_POINTS = 3000


def _gr_values(space: IntrinsicSpace) -> tuple[list[int], np.ndarray]:
    """The columns of the free deviations, and where in them GR lies."""
    free = [name for name in space.deviations if name in space.names]
    low, high = np.array([space.limits[name] for name in free]).reshape(-1, 2).T
    return [space.names.index(name) for name in free], -low / (high - low)


def near_gr(found: Found, space: IntrinsicSpace) -> bool:
    """Whether the prior allows GR, and the search on a clear signal does not speak against it."""
    columns, gr = _gr_values(space)
    free = len(space.deviations) == len(columns) < space.cube.main  # and something is left to sample in GR
    if found.power < 1 or not free or (np.abs(gr - 0.5) > 0.5).any():
        return False
    values, weights = found.exploration.cube[:, columns], found.exploration.weights(1)
    offset, spread = weights @ values - gr, np.atleast_2d(np.cov(values.T, aweights=weights))
    return bool(offset @ np.linalg.pinv(spread) @ offset < chdtri(len(columns), _LEAST_TAIL))


def _slid(
    plain: np.ndarray, space: IntrinsicSpace, ridge: Exploration, power: float, rng: np.random.Generator
) -> np.ndarray:
    """Points of GR's cube, each given deviations from the ridge to the ``power``, and moved to suit them."""
    columns, gr = _gr_values(space)
    cube = np.insert(plain, [columns[0]] * len(columns), gr, axis=1)
    followers = tuple(c for c in (*space.cube.loose, *space.cube.tight) if c not in columns)
    trends = fit_trends(
        ridge.cube, standard_normal(ridge.cube), ridge.weights(power), tuple(columns), followers
    )
    straight = straighten(trends, cube, standard_normal(cube))
    straight[:, columns] = standard_normal(rng.permutation(ridge.examples(len(cube), power, rng))[:, columns])
    return bend(trends, straight, ndtr)


def _mean_ln_l(draws: Draws) -> float:
    return float(draws.posterior(ALL_PRIORS) @ np.maximum(draws.ln_l, 0))


def _lent_screen(steps: Steps, plain: Groundwork, problem: Problem, proposal: Proposal) -> Screen | None:
    """A screen that has learnt from GR's draws, with the evidences that it predicts for the new problem."""
    space = plain.likelihood.problem.intrinsic
    rounds = tuple(replace(each, seen=without_ridge(each.seen, space)) for each in plain.draws.rounds)
    screen = next_screen(
        steps, plain.likelihood, replace(plain.draws, screen=None, rounds=rounds), ALL_PRIORS
    )
    if not (screen and problem.glimpse):
        return None
    cube = proposal.draw(steps.rng, 1024)
    ln_l = np.nan_to_num(screen.ln_l(glimpses(problem.glimpse, problem.intrinsic, cube)), nan=-np.inf)
    ln_weights = problem.intrinsic.ln_densities(cube).T + ln_l - np.log(len(cube) * proposal.density(cube))
    return replace(screen, ln_evidences=ln_sum(ln_weights.T))


def borrowed(
    steps: Steps, task: Task, space: IntrinsicSpace, data: Data, found: Found, plain: Groundwork
) -> Groundwork | None:
    """None if a first round shows that the deviations matter, or that GR is a poor guide."""
    rng, ridge, lender, known = steps.rng, found.exploration, plain.likelihood, plain.draws
    if lender.problem.weak:
        return None
    posterior = known.cube[resample(tempered(known.posterior(ALL_PRIORS), 100), _POINTS, rng)]
    near = _slid(rng.permutation(posterior), space, ridge, 0.5, rng)
    far = _slid(known.parts[known.guards - 1].draw(rng, _POINTS), space, ridge, 0.25, rng)
    narrow = fit_cloud(space.cube, near, np.ones(_POINTS), 16, 9, rng)
    wide = fit_cloud(space.cube, far, np.ones(_POINTS), 6, 5, rng)

    problem = make_problem(task.model.waveform, task.prior, space, data, lender.problem.signal)
    examples = np.vstack([near[:64], rng.permutation(far)[:8]])
    bins = lender.parts[0].filter.basis.bins
    tuned = tuned_filter(steps, problem, data, problem.signal, examples, lender.accuracy, bins)
    part = Part(Box.whole(len(space.names)), tuned, lender.parts[0].samples)
    likelihood = Likelihood(problem, lender.accuracy, (part,))
    screen = _lent_screen(steps, plain, problem, narrow)

    guards = (found.box, ridge.cloud(space.cube, 0.4, 6, rng), wide)
    draws = Draws((*guards, ridge.cloud(space.cube, 0.85, 8, rng), wide, narrow), len(guards), screen)
    draws = add_round(steps, likelihood, draws, ALL_PRIORS, 192 * space.cube.main, precise=bool(screen))
    poor = effective_size(draws.posterior(ALL_PRIORS)) < _FEWEST_EFFECTIVE or draws.noisy
    weak = draws.ln_evidences.min() < STRONG_LN_EVIDENCE
    if poor or weak or _mean_ln_l(draws) > _mean_ln_l(known) + _MOST_GAIN:
        return None
    return Groundwork(found, likelihood, draws, plain.unsearched, ridge.calls, borrowed=True)
