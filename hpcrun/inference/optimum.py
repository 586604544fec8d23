"""A recovery's best fit and fitting factor, found with the fast likelihood and confirmed on the full grid."""

from dataclasses import dataclass, replace

import numpy as np

from hpcrun.core.specs import Task
from hpcrun.gw.data import Data
from hpcrun.inference.best_fit import make_landscape, maximise, starting_points
from hpcrun.inference.exact import inner, ln_likelihood, template
from hpcrun.inference.likelihood import Likelihood, arrival_times
from hpcrun.inference.overlaps import make_filter
from hpcrun.inference.refinement import Draws
from hpcrun.inference.steps import Steps
from hpcrun.inference.truth import point_in_model


@dataclass(frozen=True)
class Optimum:
    """``point`` has ``geocent_time`` from the trigger. ``one_minus_ff`` is NaN for an event."""

    point: dict[str, float]
    ln_l: float
    one_minus_ff: float


def optimise(steps: Steps, likelihood: Likelihood, draws: Draws, data: Data, task: Task) -> Optimum:
    problem, tuned, injection = likelihood.problem, likelihood.parts[0].filter, task.source.injection
    truth = point_in_model(task, data)
    if injection and truth and injection.noise == "zero":  # no template fits the data better than they do
        return Optimum(truth, ln_likelihood(problem.spec, data, truth), 0.0)
    own = likelihood.owners(draws.cube) == 0
    cube, weights = draws.cube[own], draws.posterior([0, 1])[own]
    landscape = make_landscape(problem, replace(tuned, finer=None), cube, weights)
    terms = draws.joined(lambda each: each.values.draws[:, 0])[own]
    fits = maximise(steps, landscape, starting_points(landscape, cube, terms, weights))
    rivals = len(fits) if problem.intrinsic.precessing else 1  # a rough waveform can seem better than it is
    ln_ls = [ln_likelihood(problem.spec, data, fit.point) for fit in fits[:rivals]]
    best = Optimum(fits[np.argmax(ln_ls)].point, max(ln_ls), 0.0 if truth else np.nan)
    if truth or injection is None or data.signal is None:
        return best
    if injection.noise != "zero":
        tuned = make_filter(
            tuned.basis, data, data.signal, arrival_times(problem, problem.signal.arrival), tuned.step
        )
    if injection.noise != "zero" or best.point["luminosity_distance"] in landscape.distances:
        any_amplitude = replace(landscape, filter=tuned, distances=(1e-6, 1e9))
        fits = maximise(steps, any_amplitude, [fit.start for fit in fits])
    templates = (template(problem.spec, data, fit.point) for fit in fits[:rivals])
    match = max(inner(data.signal, h, data) / np.sqrt(inner(h, h, data)) for h in templates)
    match /= np.sqrt(inner(data.signal, data.signal, data))
    return replace(best, one_minus_ff=max(1 - match, 0.0))
