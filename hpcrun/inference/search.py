"""Finding the signal: the model's best fit, which need not be the truth, and the ridge around it.

dynesty samples a cheap statistic here: the dominant harmonic, free in amplitude and phase in each detector.
It starts in a box of chirp mass around the injection, or around an event's best template, and the box widens
until no sample comes near its edge. Later stages are not confined to the box. A faint injection
could be lost among the peaks of the noise, so its ridge is mapped on a louder copy without noise.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hpcrun.core import conversions, priors
from hpcrun.core.specs import Prior, WaveformSpec
from hpcrun.gw.data import Data
from hpcrun.gw.detectors import EARTH_RADIUS
from hpcrun.gw.harmonics import row
from hpcrun.gw.projection import optimal_snrs
from hpcrun.gw.waveform import frequencies
from hpcrun.inference.basis import Carrier, first_nodes, make_basis, make_carrier, quadrupole_only
from hpcrun.inference.exact import exact_overlaps
from hpcrun.inference.intrinsic import IntrinsicSpace
from hpcrun.inference.nested import Exploration, explore
from hpcrun.inference.overlaps import Filter, Overlaps, make_filter, time_step
from hpcrun.inference.peaks import best_peaks, single_detector
from hpcrun.inference.proposal import Box
from hpcrun.inference.steps import Steps

_FAINT = 13.0
_BANK_MODEL = WaveformSpec("IMRPhenomXAS")
_BANK_SHAPES = [(ratio, spin) for ratio in (0.8, 0.3) for spin in (-0.4, 0.0, 0.4)]


@dataclass(frozen=True)
class Signal:
    """A fit's intrinsic parameters, its SNR in each detector, and its arrival in the loudest."""

    fit: dict[str, float]
    snrs: np.ndarray
    arrival: float

    @property
    def snr(self) -> float:
        return max(float(np.linalg.norm(self.snrs)), 6.0)

    @property
    def loudest(self) -> int:
        return int(np.argmax(self.snrs))


@dataclass(frozen=True)
class Found:
    """The exploration's posterior to the ``power`` is about as wide as that of the data."""

    signal: Signal
    exploration: Exploration
    box: Box
    power: float


@dataclass(frozen=True)
class _Statistic:
    space: IntrinsicSpace
    filter: Filter
    signal: Signal

    def scores(self, _: np.random.Generator, cube: np.ndarray) -> tuple[np.ndarray]:
        overlaps, failed = self.filter.overlaps(self.space.points(cube))
        return (np.where(failed, -np.inf, _best(overlaps, self.filter.basis.setup, self.signal)[:, 0]),)


def _best(overlaps: Overlaps, data: Data, signal: Signal) -> np.ndarray:
    travel = data.network.travel_times(signal.loudest)
    return best_peaks(overlaps, 0, signal.loudest, travel, signal.snr**2 / len(travel))


def _measured(overlaps: Overlaps, index: int, fit: dict[str, float], data: Data, before: Signal) -> Signal:
    snrs = np.sqrt(2 * np.maximum(single_detector(overlaps, index, 0, before.snr**2).max(axis=1), 0) + 4)
    return Signal(fit, snrs, _best(overlaps, data, Signal(fit, snrs, 0))[index, 1])


def reach(carrier: Carrier, data: Data) -> float:
    """Seconds from its peak at which the SNR series has died away: eight times its correlation time."""
    grid = frequencies(data.band)
    return 8 / (2 * np.pi * np.sqrt(carrier.power @ (grid - carrier.power @ grid) ** 2))


def newtonian_cycles(chirp_mass: float, frequency: float) -> float:
    """The cycles of the quadrupole from ``frequency`` to the merger, at leading order."""
    return (np.pi * conversions.SOLAR_MASS_SECONDS * chirp_mass * frequency) ** (-5 / 3) / (32 * np.pi)


def first_guess(prior: Prior, data: Data) -> Signal:
    """An injection's own parameters, or the best of a bank of templates over the prior's chirp masses."""
    if data.signal is not None:
        snrs = optimal_snrs(data.signal, data.psd, data.band)
        _, delays = data.network.project(*(np.array([data.truth[name]]) for name in ("ra", "dec", "psi")))
        arrival = data.truth["geocent_time"] - data.trigger_time + delays[0, np.argmax(snrs)]
        return Signal(dict(data.truth), snrs, arrival)
    grid = frequencies(data.band)
    sensitivity = grid ** (-7 / 3) / data.psd
    pivot = grid[np.searchsorted(np.cumsum(sensitivity.sum(axis=0)), 0.1 * sensitivity.sum())]
    low, high = priors.mass_limits(prior)["chirp_mass"]
    chirps = [low]
    while chirps[-1] < high:  # half a cycle apart, or 5%
        chirps.append(chirps[-1] * (1 + min(0.3 / newtonian_cycles(chirps[-1], pivot), 0.05)))
    first, last = np.array(priors.time_limits(prior, data.trigger_time)) - data.trigger_time
    best, score = Signal({}, 10 * np.sqrt(sensitivity.sum(axis=1) / sensitivity.sum()), 0.0), -np.inf
    ranking, (ratios, spins) = best, np.array(_BANK_SHAPES).T
    for chirp in chirps:
        masses = conversions.component_masses(min(chirp, high), ratios)
        points = {"mass_1": masses[0], "mass_2": masses[1], "spin_1z": spins, "spin_2z": spins}
        starts, length = np.full(len(spins), first - 3 * EARTH_RADIUS), last - first + 6 * EARTH_RADIUS
        overlaps = exact_overlaps(_BANK_MODEL, replace(data, calibration=(None,) * len(data.psd)), points, starts, length, 1 / 1024)
        scores = _best(overlaps, data, ranking)[:, 0]
        if scores.max() > score:
            index = int(np.argmax(scores))
            best, score = _measured(overlaps, index, row(points, index), data, ranking), scores[index]
    return best


def chirp_box(space: IntrinsicSpace, low: float, high: float, least: float = 0.5) -> Box:
    """The cube, with the chirp mass between ``low`` and ``high``, or the ``least`` share of that at its edge."""
    box = Box.whole(len(space.names))
    if "chirp_mass" in space.names:
        first, last = np.log(space.limits["chirp_mass"])
        column, width = space.names.index("chirp_mass"), min(np.log(high / low) / (last - first), 1)
        box.low[column] = np.clip((np.log(low) - first) / (last - first), 0, 1 - least * width)
        box.high[column] = np.clip((np.log(high) - first) / (last - first), least * width, 1)
    return box


def search(steps: Steps, spec: WaveformSpec, space: IntrinsicSpace, prior: Prior, data: Data) -> Found:
    signal = steps.step("guess", lambda _: first_guess(prior, data))
    cheap, strain, boost = quadrupole_only(spec), data.strain, 1.0
    if data.signal is not None and signal.snr < _FAINT:
        boost = 1.3 * _FAINT / signal.snr
        strain = data.signal * 1.3 * _FAINT / data.truth["network_snr"]
        signal = replace(signal, snrs=optimal_snrs(strain, data.psd, data.band))
    width = (1 + bool(space.deviations)) * 8 / newtonian_cycles(chirp_mass(signal), 20)
    for attempt in range(5):
        box = chirp_box(space, chirp_mass(signal) * np.exp(-width), chirp_mass(signal) * np.exp(width))
        carrier = make_carrier(spec, data, signal.fit)
        basis = make_basis(cheap, data, carrier, first_nodes(data.band, 64 + 32 * space.precessing), True)
        margin = 1.5 * reach(carrier, data) + data.network.travel_times(signal.loudest).max()
        times = (signal.arrival - margin, signal.arrival + margin)
        step = time_step(carrier, data, signal.snr, 0.3)
        statistic = _Statistic(space, make_filter(basis, data, strain, times, step), signal)
        exploration = steps.step(f"box {attempt}", partial(_explore, statistic, box))
        best = space.points(exploration.cube[[np.argmax(exploration.ln_target)]])
        signal = _measured(statistic.filter.overlaps(best)[0], 0, row(best, 0), data, signal)
        if not _near_edge(exploration, box):
            break
        width *= 3
    return Found(replace(signal, snrs=signal.snrs / boost), exploration, box, boost**-2)


def chirp_mass(signal: Signal) -> float:
    return conversions.chirp_mass(signal.fit["mass_1"], signal.fit["mass_2"])


def _explore(statistic: _Statistic, box: Box, steps: Steps) -> Exploration:
    def scores(cube: np.ndarray) -> np.ndarray:
        return steps.batch(statistic, "scores", cube)[0]

    live = 128 * (1 + statistic.space.precessing) * (1 + (statistic.signal.snr < _FAINT))
    return explore(scores, statistic.space, box, live, steps.rng)


def _near_edge(exploration: Exploration, box: Box) -> bool:
    margin = 0.1 * (box.high - box.low)
    near = (box.low > 0) & (exploration.cube < box.low + margin)
    near |= (box.high < 1) & (exploration.cube > box.high - margin)
    return exploration.weights(1) @ near.any(axis=1) > 0.003
