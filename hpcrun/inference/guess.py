"""A first guess of the signal: an injection's own parameters, or an event's best template."""

from dataclasses import dataclass, replace

import numpy as np

from hpcrun.core import conversions, priors
from hpcrun.core.points import row
from hpcrun.core.specs import Task, WaveformSpec
from hpcrun.gw.data import Data
from hpcrun.gw.detectors import EARTH_RADIUS
from hpcrun.gw.projection import optimal_snrs
from hpcrun.gw.waveform import frequencies
from hpcrun.inference.exact import exact_overlaps
from hpcrun.inference.overlaps import Overlaps
from hpcrun.inference.peaks import best_peaks, single_detector
from hpcrun.inference.truth import values_in_model

FAINT = 13.0  # the SNR below which peaks of the noise come near a signal's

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

    @property
    def chirp_mass(self) -> float:
        return conversions.chirp_mass(self.fit["mass_1"], self.fit["mass_2"])


def best_scores(overlaps: Overlaps, dominant: int, data: Data, signal: Signal) -> np.ndarray:
    travel = data.network.travel_times(signal.loudest)
    return best_peaks(overlaps, dominant, signal.loudest, travel, signal.snr**2 / len(travel))


def measured(
    overlaps: Overlaps, dominant: int, index: int, fit: dict[str, float], data: Data, before: Signal
) -> Signal:
    snrs = np.sqrt(
        2 * np.maximum(single_detector(overlaps, index, dominant, before.snr**2).max(axis=1), 0) + 4
    )
    return Signal(fit, snrs, best_scores(overlaps, dominant, data, Signal(fit, snrs, 0))[index, 1])


def first_guess(task: Task, data: Data) -> Signal:
    """An injection's own parameters, or the best of a bank of templates over the prior's chirp masses."""
    prior, injection = task.prior, task.source.injection
    if injection and data.signal is not None:
        snrs = optimal_snrs(data.signal, data.psd, data.band)
        _, delays = data.network.project(*(np.array([data.truth[name]]) for name in ("ra", "dec", "psi")))
        arrival = data.truth["geocent_time"] - data.trigger_time + delays[0, np.argmax(snrs)]
        return Signal(values_in_model(injection, task.model.waveform, data), snrs, arrival)
    grid = frequencies(data.band)
    sensitivity = grid ** (-7 / 3) / data.psd
    pivot = grid[np.searchsorted(np.cumsum(sensitivity.sum(axis=0)), 0.1 * sensitivity.sum())]
    low, high = priors.mass_limits(prior)["chirp_mass"]
    chirps = [low]
    while chirps[-1] < high:  # half a cycle apart, or 5%
        chirps.append(chirps[-1] * (1 + min(0.3 / conversions.newtonian_cycles(chirps[-1], pivot), 0.05)))
    first, last = np.array(priors.time_limits(prior, data.trigger_time)) - data.trigger_time
    best, score = Signal({}, 10 * np.sqrt(sensitivity.sum(axis=1) / sensitivity.sum()), 0.0), -np.inf
    ranking, (ratios, spins) = best, np.array(_BANK_SHAPES).T
    for chirp in chirps:
        masses = conversions.component_masses(min(chirp, high), ratios)
        points = {"mass_1": masses[0], "mass_2": masses[1], "spin_1z": spins, "spin_2z": spins}
        starts, length = np.full(len(spins), first - 3 * EARTH_RADIUS), last - first + 6 * EARTH_RADIUS
        overlaps = exact_overlaps(
            _BANK_MODEL, replace(data, calibration=(None,) * len(data.psd)), points, starts, length, 1 / 1024
        )
        scores = best_scores(overlaps, 0, data, ranking)[:, 0]
        if scores.max() > score:
            index = int(np.argmax(scores))
            best, score = measured(overlaps, 0, index, row(points, index), data, ranking), scores[index]
    return best
