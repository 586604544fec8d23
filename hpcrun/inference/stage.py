"""The stage of a recovery that all spin priors share: search, tuning, sampling and best fit."""

from dataclasses import dataclass, replace

import numpy as np

from hpcrun.core.specs import Task
from hpcrun.gw.data import Data
from hpcrun.inference import background
from hpcrun.inference.guess import FAINT, first_guess
from hpcrun.inference.intrinsic import ALL_PRIORS, SPIN_PRIORS, intrinsic_space
from hpcrun.inference.likelihood import Accuracy, Likelihood
from hpcrun.inference.nested import Exploration, explore
from hpcrun.inference.optimum import Optimum, optimise
from hpcrun.inference.problem import Problem, make_problem
from hpcrun.inference.proposal import Blend, Box, Proposal
from hpcrun.inference.refinement import Draws, pilot, refine, tempered
from hpcrun.inference.search import Found, search
from hpcrun.inference.steps import Steps
from hpcrun.inference.tuning import tune
from hpcrun.inference.weights import ln_sum, resample

_ROUGH = Accuracy(nodes=0.15, time=0.05, integral=0.08)


@dataclass(frozen=True)
class Stage:
    """``unsearched`` is the prior probability of the region in which no other peak was looked for."""

    likelihood: Likelihood
    draws: Draws
    optimum: Optimum
    unsearched: float
    exploration_calls: int


def first_stage(steps: Steps, task: Task, data: Data) -> Stage:
    spec, prior = task.model.waveform, replace(task.prior, name="", spin=SPIN_PRIORS[0])
    space = intrinsic_space(spec, prior, data)
    guess = steps.step("guess", lambda _: first_guess(task, data))
    found = steps.step("search", lambda own: search(own, spec, space, data, guess))
    problem, geometry = make_problem(spec, prior, space, data, found.signal), space.cube
    likelihood = steps.step("tuning", lambda own: _first_likelihood(own, problem, data, found))
    exploration, power, calls = found.exploration, found.power, found.exploration.calls
    guards: list[Proposal] = [found.box, exploration.cloud(geometry, 0.4 * power, 6, steps.rng)]
    if not space.face_on or space.samples_phase:  # the search's statistic is blind to part of the posterior
        exploration = steps.step("exploration", lambda own: _explore(own, likelihood, found))
        power, calls = 1.0, calls + exploration.calls
        guards.append(exploration.cloud(geometry, 0.4, 6, steps.rng))
    draws = Draws((*guards, exploration.cloud(geometry, 0.85 * power, 8, steps.rng)), len(guards))
    settled = _settled(problem, found)
    size, wanted = (512, 60) if settled else (256 * geometry.main, 100 * geometry.main)
    draws = steps.step("pilot", lambda own: pilot(own, likelihood, draws, ALL_PRIORS, size, wanted))
    for _ in range(2):
        if draws.noisy:  # tune again on what was found, and forget the lucky values
            likelihood, settled = retuned(steps, likelihood, draws, data, replace(_ROUGH, effort=2)), False
            draws = pilot(
                steps, likelihood, Draws((*guards, draws.parts[-1]), len(guards)), ALL_PRIORS, size, wanted
            )
    unsearched, ln_evidence = 1.0, ln_sum(draws.pooled()).min()
    if ln_evidence < background.STRONG_LN_EVIDENCE:
        boxes, unsearched = background.slabs(space, found.box, ln_evidence, steps.rng)
        likelihood = steps.step(
            "widening", lambda own: _widened(own, likelihood, draws, data, [found.box, *boxes])
        )
        everywhere = Blend([(1 / len(likelihood.parts), part.box) for part in likelihood.parts])
        draws = Draws(
            (everywhere, *guards[1:], Blend([(0.5, everywhere), (0.5, draws.parts[-1])])), len(guards)
        )
    elif not settled:
        accuracy = Accuracy(effort=1 if space.face_on else 2)
        likelihood = steps.step("final tuning", lambda own: retuned(own, likelihood, draws, data, accuracy))
    samples = task.sampler.effective_samples
    draws = steps.step("refinement", lambda own: refine(own, likelihood, draws, ALL_PRIORS, 1.3 * samples))
    optimum = steps.step("optimum", lambda own: optimise(own, likelihood, draws, found, data, task))
    return Stage(likelihood, draws, optimum, unsearched, calls)


def _settled(problem: Problem, found: Found) -> bool:
    """Whether the search's samples are close enough to the posterior for the first tuning to be the last."""
    space = problem.intrinsic
    return space.face_on and found.power == 1 and not space.nuisances and not space.samples_phase


def _example_count(problem: Problem) -> int:
    return 16 if problem.intrinsic.face_on and problem.signal.snr > FAINT else 48


def _first_likelihood(steps: Steps, problem: Problem, data: Data, found: Found) -> Likelihood:
    examples = found.exploration.examples(_example_count(problem), 0.7 * found.power, steps.rng)
    whole = Box.whole(len(problem.intrinsic.names))
    accuracy = Accuracy() if _settled(problem, found) else _ROUGH
    part = tune(steps, problem, data, whole, problem.signal, examples, accuracy)
    return Likelihood(problem, accuracy, (part,))


def _explore(steps: Steps, likelihood: Likelihood, found: Found) -> Exploration:
    """dynesty on the marginalised likelihood, from all that the search's statistic could not rule out."""
    best = -1e300

    def ln_likelihood(cube: np.ndarray) -> np.ndarray:
        nonlocal best
        ln_l = steps.batch(likelihood, "rough", cube, np.full(len(cube), best - 10))[0]
        best = max(best, ln_l.max())
        return ln_l

    start = found.exploration.within((12 + 0.03 * found.signal.snr**2) / found.power, 600, steps.rng)
    return explore(ln_likelihood, likelihood.problem.intrinsic, found.box, 320, steps.rng, start)


def _widened(steps: Steps, likelihood: Likelihood, draws: Draws, data: Data, boxes: list[Box]) -> Likelihood:
    parts = tuple(replace(likelihood.parts[0], box=box) for box in boxes)
    return retuned(
        steps, Likelihood(replace(likelihood.problem, weak=True), Accuracy(), parts), draws, data, Accuracy()
    )


def retuned(steps: Steps, likelihood: Likelihood, draws: Draws, data: Data, accuracy: Accuracy) -> Likelihood:
    """The likelihood, tuned on examples from the posterior so far and, for a weak signal, from the prior."""
    problem, rng, parts = likelihood.problem, steps.rng, []
    count, weights = (
        _example_count(problem) * (1 + accuracy.effort) // 2,
        tempered(draws.posterior(ALL_PRIORS), 100),
    )
    if not problem.weak:  # minor modes and tails need examples beyond their share
        ln_l = draws.joined(lambda each: each.values.ln_l)
        weights = weights * np.exp(
            0.5 * np.clip(np.average(np.maximum(ln_l, 0), weights=weights) - ln_l, -5, 6)
        )
    cube = draws.cube
    owners = likelihood.owners(cube)
    for index, part in enumerate(likelihood.parts):
        own = weights * (owners == index)
        examples = cube[resample(own, count * bool(own.any()), rng)]
        if problem.weak:
            examples = np.vstack([examples, background.prior_draws(problem.intrinsic, part.box, 16, rng)])
        signal = background.stand_in(problem.intrinsic, examples, data) if index else problem.signal
        parts.append(tune(steps, problem, data, part.box, signal, examples, accuracy))
    return Likelihood(problem, accuracy, tuple(parts))
