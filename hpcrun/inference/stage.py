"""The stage of a recovery that all spin priors share: groundwork, most of the sampling, and the best fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from hpcrun.core.priors import for_model
from hpcrun.core.specs import Deviation, Model, Task
from hpcrun.gw.data import Data
from hpcrun.inference.borrowing import borrowed, near_gr
from hpcrun.inference.draws import Draws
from hpcrun.inference.groundwork import Groundwork, find_signal, lay_groundwork
from hpcrun.inference.intrinsic import ALL_PRIORS, SPIN_PRIORS, intrinsic_space
from hpcrun.inference.likelihood import Likelihood
from hpcrun.inference.optimum import Optimum, optimise
from hpcrun.inference.refinement import refine
from hpcrun.inference.steps import Steps


@dataclass(frozen=True)
class Stage:
    """``unsearched`` and ``exploration_calls`` are the groundwork's, which may be ``borrowed`` from GR."""

    likelihood: Likelihood
    draws: Draws
    optimum: Optimum
    unsearched: float
    exploration_calls: int
    borrowed: bool


def shared_part(task: Task, deviations: tuple[Deviation, ...]) -> Task:
    """The task with these ``deviations`` alone, and no choice of spin prior: all that a stage may know."""
    spec = replace(task.model.waveform, deviations=deviations)
    prior = replace(for_model(task.prior, spec), spin=SPIN_PRIORS[0])
    return replace(task, model=Model("", spec), prior=prior)


def own_groundwork(
    steps: Steps, task: Task, data: Data, shared: Callable[[], Groundwork] | None = None
) -> Groundwork:
    """``shared`` gives the groundwork in GR, which is borrowed if the data lie near GR."""
    space = intrinsic_space(task.model.waveform, task.prior, data)
    found = find_signal(steps, task, space, data)
    if shared and near_gr(found, space):
        plain = shared()
        if lent := steps.step("borrowing", lambda own: borrowed(own, task, space, data, found, plain)):
            return lent
    return lay_groundwork(steps, task, space, data, found)


def first_stage(steps: Steps, task: Task, data: Data, shared: Callable[[], Groundwork] | None) -> Stage:
    task = shared_part(task, task.model.waveform.deviations)
    ground = (
        shared()
        if shared and not task.model.waveform.deviations
        else own_groundwork(steps, task, data, shared)
    )
    likelihood, wanted = ground.likelihood, task.sampler.effective_samples
    draws = steps.step("refinement", lambda own: refine(own, likelihood, ground.draws, ALL_PRIORS, wanted))
    optimum = steps.step("optimum", lambda own: optimise(own, likelihood, draws, ground.found, data, task))
    return Stage(likelihood, draws, optimum, ground.unsearched, ground.calls, ground.borrowed)
