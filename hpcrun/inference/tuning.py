"""Fitting the fast likelihood's nodes, time step and extrinsic samples to examples from the posterior."""

from dataclasses import replace

import numpy as np

from hpcrun.gw.data import Data
from hpcrun.inference.annealing import learn_extrinsic_set
from hpcrun.inference.basis import first_nodes, make_basis, make_carrier, refine_nodes
from hpcrun.inference.extrinsic import ExtrinsicSet
from hpcrun.inference.guess import Signal
from hpcrun.inference.likelihood import Accuracy, Part
from hpcrun.inference.overlaps import Overlaps, make_filter, time_step
from hpcrun.inference.problem import Problem, arrival_times
from hpcrun.inference.proposal import Box
from hpcrun.inference.scatter import Sky, make_sky
from hpcrun.inference.steps import Steps

_MOST_FINER_WEIGHTS = 4_000_000


def extrinsic_samples(
    steps: Steps, problem: Problem, overlaps: Overlaps, effort: int, tolerance: float
) -> ExtrinsicSet | Sky:
    """What ``integrate`` needs for templates like those of ``overlaps``."""
    if problem.scattered:
        return make_sky(problem.extrinsic, overlaps.step, steps.rng)
    return learn_extrinsic_set(steps, problem, overlaps, effort, tolerance)


def tune(
    steps: Steps,
    problem: Problem,
    data: Data,
    box: Box,
    signal: Signal,
    examples: np.ndarray,
    accuracy: Accuracy,
) -> Part:
    """A part with the carrier of ``signal``, whose nodes and extrinsic set suit the ``examples``."""
    points, carrier = problem.intrinsic.points(examples), make_carrier(problem.spec, data, signal.fit)
    basis = make_basis(problem.spec, data, carrier, first_nodes(data.band, 32), not problem.weak)
    # What the model leaves of a loud injection overlaps with the interpolation's error, as noise does.
    left = np.sqrt(max(data.truth.get("network_snr", 0) ** 2 - signal.snr**2, 0))
    tolerance = accuracy.nodes / signal.snr / (1 + left / 30)
    basis = refine_nodes(basis, data, points, tolerance, 1200 * accuracy.effort)
    step = time_step(carrier, data, signal.snr, accuracy.time)
    times = arrival_times(problem, signal.arrival)
    tuned = make_filter(basis, data, data.strain, times, step)
    parts = min(6, _MOST_FINER_WEIGHTS // tuned.weights.size)
    if (problem.intrinsic.precessing or problem.weak) and accuracy.nodes < 0.1 and parts > 1:
        finer = make_filter(basis.subdivided(data, parts), data, data.strain, times, step)
        tuned = replace(tuned, finer=(1.5 * tolerance, finer))
    overlaps, _ = tuned.overlaps(points)
    return Part(
        box, tuned, extrinsic_samples(steps, problem, overlaps, accuracy.effort, accuracy.integral / 2.5)
    )
