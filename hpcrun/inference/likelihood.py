"""The fast likelihood of the intrinsic parameters, marginalised over all others, and how it is tuned."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hpcrun.core.specs import Prior, WaveformSpec
from hpcrun.gw.data import Data
from hpcrun.gw.detectors import EARTH_RADIUS
from hpcrun.gw.waveform import layout
from hpcrun.inference.annealing import learn_extrinsic_set
from hpcrun.inference.basis import first_nodes, make_basis, make_carrier, refine_nodes
from hpcrun.inference.distance import DistanceTable, distance_table
from hpcrun.inference.extrinsic import ExtrinsicSet, ExtrinsicSpace, extrinsic_space
from hpcrun.inference.guess import Signal
from hpcrun.inference.intrinsic import IntrinsicSpace
from hpcrun.inference.marginal import COLUMNS, DRAWS, Setting, marginalise
from hpcrun.inference.overlaps import Filter, Overlaps, make_filter, reach, time_step
from hpcrun.inference.proposal import Box
from hpcrun.inference.scatter import Sky, make_sky, scatter

_ROUGH_TOLERANCE = 0.3
_MOST_FINER_WEIGHTS = 4_000_000


@dataclass(frozen=True)
class Accuracy:
    """Error budgets in ln L, which a failed audit tightens. ``effort`` scales the extrinsic set."""

    nodes: float = 0.03
    time: float = 0.01
    integral: float = 0.04
    effort: int = 1

    def tightened(self) -> "Accuracy":
        return Accuracy(self.nodes / 3, self.time / 3, self.integral / 1.5, self.effort + 1)


@dataclass(frozen=True)
class Problem:
    """What stays the same through a recovery.

    A ``weak`` signal may not outweigh the peaks of the noise, so its likelihood spans the whole time prior.
    """

    spec: WaveformSpec
    prior: Prior
    intrinsic: IntrinsicSpace
    extrinsic: ExtrinsicSpace
    setting: Setting
    signal: Signal
    weak: bool = False

    @property
    def scattered(self) -> bool:
        return self.weak and self.setting.latest > self.setting.earliest

    @property
    def table(self) -> DistanceTable:
        closed_form = len(self.setting.orders) == 1 and not self.setting.fixed_phase
        near, far = self.prior.ranges["luminosity_distance"]
        return distance_table(self.prior.distance_shape, near, far, closed_form, self.signal.snr)


def make_problem(
    spec: WaveformSpec, prior: Prior, intrinsic: IntrinsicSpace, data: Data, signal: Signal
) -> Problem:
    extrinsic = extrinsic_space(
        intrinsic, prior, data, signal.snrs, reach(make_carrier(spec, data, signal.fit), data)
    )
    orders = layout(spec, data.band).orders
    setting = Setting(
        orders, (0,) if intrinsic.face_on else (0, 1), orders.index(2), signal.loudest,
        data.network.travel_times(signal.loudest), extrinsic.limits["offset"][1], *extrinsic.times,
        intrinsic.samples_phase, extrinsic.folded,
    )  # fmt: skip
    return Problem(spec, prior, intrinsic, extrinsic, setting, signal)


class Evaluation(NamedTuple):
    """For each point: ln L, its estimated error, the extrinsic samples used, and whether the waveform failed.

    ``draws`` (points, DRAWS, columns) are terms of ``marginal``, followed by their extrinsic coordinates.
    """

    ln_l: np.ndarray
    error: np.ndarray
    used: np.ndarray
    failed: np.ndarray
    draws: np.ndarray


@dataclass(frozen=True)
class Part:
    """What evaluates the points in one box of the cube."""

    box: Box
    filter: Filter
    samples: ExtrinsicSet | Sky


@dataclass(frozen=True)
class Likelihood:
    """A point belongs to the first part whose box holds it, and without one has no likelihood.

    The first part is the signal's. Others cover the rest of the prior, if the signal is weak.
    """

    problem: Problem
    accuracy: Accuracy
    parts: tuple[Part, ...]

    def owners(self, cube: np.ndarray) -> np.ndarray:
        return np.argmax([*(part.box.density(cube) > 0 for part in self.parts), np.ones(len(cube))], axis=0)

    def precise(self, rng: np.random.Generator, cube: np.ndarray, typical: np.ndarray) -> Evaluation:
        """``typical`` is the ln L at which each point would have an average weight."""
        return self.evaluate(rng, cube, typical, self.accuracy.integral)

    def rough(self, rng: np.random.Generator, cube: np.ndarray, typical: np.ndarray) -> Evaluation:
        """Unbiased but noisy: good enough to learn where the posterior lies."""
        return self.evaluate(rng, cube, typical, _ROUGH_TOLERANCE)

    def evaluate(
        self, rng: np.random.Generator, cube: np.ndarray, typical: np.ndarray, tolerance: float
    ) -> Evaluation:
        problem, owners = self.problem, self.owners(cube)
        sums, failed = np.tile([-np.inf, 0, 0], (len(cube), 1)), np.zeros(len(cube), bool)
        draws = np.zeros((len(cube), DRAWS, COLUMNS + len(problem.extrinsic.names)))
        for index, part in enumerate(self.parts):
            if (own := owners == index).any():
                overlaps, failed[own] = part.filter.overlaps(problem.intrinsic.points(cube[own]))
                sums[own], draws[own] = integrate(
                    problem, overlaps, part.samples, typical[own], tolerance, rng
                )
        return Evaluation(sums[:, 0], sums[:, 1], sums[:, 2], failed, draws)


def integrate(
    problem: Problem, overlaps: Overlaps, samples: ExtrinsicSet | Sky, typical: np.ndarray, tolerance: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """The marginalisation. For a weak signal ``tolerance`` only scales the number of draws."""
    if isinstance(samples, Sky):
        count = 8 * int(np.clip(0.2 / (tolerance + 1e-9) ** 2, 64, 2**16))
        return scatter(overlaps, problem.setting, samples, problem.table, count, rng)
    most, uniforms = 4096 if tolerance >= _ROUGH_TOLERANCE else 2**30, rng.random((len(typical), 1 + DRAWS))
    return marginalise(overlaps, problem.setting, samples, problem.table, tolerance, typical, most, uniforms)


def extrinsic_samples(
    problem: Problem, overlaps: Overlaps, effort: int, tolerance: float, rng: np.random.Generator
) -> ExtrinsicSet | Sky:
    """What ``integrate`` needs for templates like those of ``overlaps``."""
    if problem.scattered:
        return make_sky(problem.extrinsic, overlaps.step, rng)
    return learn_extrinsic_set(
        overlaps, problem.setting, problem.extrinsic, problem.table, effort, tolerance, rng
    )


def arrival_times(problem: Problem, arrival: float) -> tuple[float, float]:
    """The times integrated over, in any detector, for a signal's ``arrival`` in the loudest."""
    travel = problem.setting.travel.max()
    if problem.weak:
        return (
            problem.setting.earliest - EARTH_RADIUS - travel,
            problem.setting.latest + EARTH_RADIUS + travel,
        )
    margin = problem.setting.reach + travel
    return arrival - margin, arrival + margin


def tune(
    problem: Problem,
    data: Data,
    box: Box,
    signal: Signal,
    examples: np.ndarray,
    accuracy: Accuracy,
    rng: np.random.Generator,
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
        box, tuned, extrinsic_samples(problem, overlaps, accuracy.effort, accuracy.integral / 2.5, rng)
    )
