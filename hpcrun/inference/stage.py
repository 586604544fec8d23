"""The first stage of a recovery, which all spin priors share: search, tuning, exploration, adaptation, best fit."""

from dataclasses import dataclass, replace

import numpy as np

from hpcrun.core.specs import Task
from hpcrun.gw.data import Data
from hpcrun.inference.intrinsic import SPIN_PRIORS, intrinsic_space
from hpcrun.inference.likelihood import Accuracy, Likelihood, Problem, make_problem, tune
from hpcrun.inference.nested import Exploration, explore
from hpcrun.inference.optimum import Optimum, optimise
from hpcrun.inference.proposal import Box, Proposal
from hpcrun.inference.refinement import Draws, pilot, refine
from hpcrun.inference.search import Found, chirp_box, chirp_mass, newtonian_cycles, search
from hpcrun.inference.steps import Steps
from hpcrun.inference.weights import ln_sum, resample

BOTH = range(len(SPIN_PRIORS))

#: In Gaussian noise the rest of the prior has an expected evidence of at most 1, which a peak above this dwarfs.
_STRONG_LN_EVIDENCE = 7.0
_WIDEST_CYCLES = 300  # by which the waveforms of a weak signal's box may differ


@dataclass(frozen=True)
class Stage:
    likelihood: Likelihood
    draws: Draws
    optimum: Optimum
    box: Box
    exploration_calls: int


def first_stage(steps: Steps, task: Task, data: Data) -> Stage:
    spec, prior = task.model.waveform, replace(task.prior, name="", spin=SPIN_PRIORS[0])
    space = intrinsic_space(spec, prior, data)
    found = steps.step("search", lambda own: search(own, spec, space, prior, data))
    problem, box, calls = make_problem(spec, prior, space, data, found.signal), found.box, found.exploration.calls
    likelihood = _tuned(steps, "tuning", problem, data, found.exploration, 0.7)
    draws = _draws(problem, box, found.exploration, steps.rng)
    if space.face_on or found.signal.snr < 14:
        draws = steps.step("probe", lambda own: pilot(own, likelihood, draws, BOTH, 512, 60))
    weak = bool(draws.rounds) and ln_sum(draws.pooled()).min() < _STRONG_LN_EVIDENCE
    if weak or not space.face_on or space.nuisances or space.samples_phase:
        guards: tuple[Proposal, ...] = ()
        if weak:
            problem, box, guards = replace(problem, weak=True), _widest_box(problem, found, data), draws.parts[1:]
            likelihood = steps.step("wide tuning", lambda own: _tuned_on_box(own, problem, data, box, found))
        exploration = steps.step("exploration", lambda own: _explore(own, likelihood, box))
        calls += exploration.calls
        draws = _draws(problem, box, exploration, steps.rng, guards)
        size = space.cube.main
        draws = steps.step("pilot", lambda own: pilot(own, likelihood, draws, BOTH, 256 * size, 100 * size))
        likelihood = steps.step("final tuning", lambda own: retuned(own, likelihood, draws, data, Accuracy()))
    wanted = 1.3 * task.sampler.effective_samples
    draws = steps.step("refinement", lambda own: refine(own, likelihood, draws, BOTH, wanted))
    optimum = steps.step("optimum", lambda own: optimise(own, likelihood, draws, data, task.source.injection))
    return Stage(likelihood, draws, optimum, box, calls)


def _example_count(problem: Problem) -> int:
    return 16 if problem.intrinsic.face_on and not problem.weak else 48


def _tuned(steps: Steps, name: str, problem: Problem, data: Data, exploration: Exploration, power: float) -> Likelihood:
    examples = exploration.examples(_example_count(problem), power, steps.rng)
    return steps.step(name, lambda own: tune(problem, data, examples, Accuracy(), own.rng))


def _tuned_on_box(steps: Steps, problem: Problem, data: Data, box: Box, found: Found) -> Likelihood:
    spread = box.draw(steps.rng, 4096)
    spread = spread[problem.intrinsic.ln_densities(spread)[:, 0] > -np.inf][:40]
    examples = np.vstack([spread, found.exploration.examples(8, 1, steps.rng)])
    return tune(problem, data, examples, Accuracy(), steps.rng)


def retuned(steps: Steps, likelihood: Likelihood, draws: Draws, data: Data, accuracy: Accuracy) -> Likelihood:
    """The likelihood, tuned on examples from the posterior so far."""
    problem = likelihood.problem
    chosen = resample(draws.posterior(BOTH), _example_count(problem) * accuracy.effort, steps.rng)
    return tune(problem, data, draws.cube[chosen], accuracy, steps.rng)


def _draws(
    problem: Problem, box: Box, exploration: Exploration, rng: np.random.Generator, guards: tuple[Proposal, ...] = ()
) -> Draws:
    geometry = problem.intrinsic.cube
    guards = (box, *guards, exploration.cloud(geometry, 0.4, 6, rng))
    return Draws((*guards, exploration.cloud(geometry, 0.85, 8, rng)), len(guards))


def _explore(steps: Steps, likelihood: Likelihood, box: Box) -> Exploration:
    best = -1e300

    def ln_likelihood(cube: np.ndarray) -> np.ndarray:
        nonlocal best
        ln_l = steps.batch(likelihood, "rough", cube, np.full(len(cube), best - 10))[0]
        best = max(best, ln_l.max())
        return ln_l

    return explore(ln_likelihood, likelihood.problem.intrinsic, box, 384, steps.rng)


def _widest_box(problem: Problem, found: Found, data: Data) -> Box:
    chirp = chirp_mass(found.signal)
    spread = _WIDEST_CYCLES / newtonian_cycles(chirp, max(data.band.minimum_frequency, 20))
    return chirp_box(problem.intrinsic, chirp * (1 + spread) ** -0.6, chirp * max(1 - spread, 1e-9) ** -0.6)
