"""Proof that an injection is what its file says: it fits the segment, and nothing in it is ignored."""

import math
from collections.abc import Mapping
from dataclasses import replace

import lal
import lalsimulation
import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.specs import POST_TRIGGER_SECONDS, Band, WaveformSpec
from hpcrun.gw import time_domain, waveform
from hpcrun.gw.approximants import check_waveform, traits
from hpcrun.gw.deviations import has_ppe

# What some approximants drop without a word, and where to find it.
_OPTIONAL = {
    "spin_1z": "IMRPhenomXAS",
    "spin_2z": "IMRPhenomXAS",
    "eccentricity": "EccentricFD, TaylorF2Ecc or EccentricTD",
    "mean_per_ano": "an eccentric model that has it",
    "lambda_1": "IMRPhenomXAS_NRTidalv2",
    "lambda_2": "IMRPhenomXAS_NRTidalv2",
}


def signal_seconds(parameters: Mapping[str, float], frequency: float) -> float:
    """The time from when the quadrupole passes ``frequency`` to the merger, by IMRPhenomXAS's phase.

    It is capped by LAL's post-Newtonian bound, which also serves outside that model's range.
    """
    masses = [float(parameters[name]) * lal.MSUN_SI for name in ("mass_1", "mass_2")]
    spins = [float(parameters.get(name, 0)) for name in ("spin_1z", "spin_2z")]
    bound = lalsimulation.SimInspiralChirpTimeBound(frequency, *masses, *spins)
    if masses[0] > 100 * masses[1] or frequency * sum(masses) / lal.MSUN_SI * lal.MTSUN_SI > 0.018:
        return bound
    return min(bound, lalsimulation.SimIMRPhenomXASDuration(*masses, *spins, frequency))


def check_length(parameters: Mapping[str, float], band: Band, trigger_time: float) -> None:
    """Refuse a signal that would wrap around the segment."""
    offset = parameters["geocent_time"] - trigger_time
    if offset >= POST_TRIGGER_SECONDS:
        message = f"the signal merges {offset:.3g} s after the trigger, when the segment has ended"
        raise InputError(message, ("parameters", "geocent_time"))
    seconds = signal_seconds(parameters, band.minimum_frequency)
    needed = seconds - offset + POST_TRIGGER_SECONDS
    if needed > band.duration:
        raise InputError(
            f"the signal is longer than the segment: it lasts {seconds:.1f} s from "
            f"{band.minimum_frequency:g} Hz and the segment ends {POST_TRIGGER_SECONDS:g} s after the "
            f"trigger, so it needs a duration of {math.ceil(needed * 10) / 10:g} s, not {band.duration:g}; "
            f"set duration to {2 ** math.ceil(math.log2(needed))}, or raise minimum_frequency",
            ("data", "duration"),
        )


def checked_polarisations(spec: WaveformSpec, parameters: Mapping[str, float], band: Band) -> np.ndarray:
    """Plus and cross (2, bins) from either domain, once all that is given is known to have an effect."""
    name, known = spec.approximant, traits(spec.approximant)
    for spin in time_domain.IN_PLANE_SPINS:
        if parameters.get(spin) and not known.precessing:
            raise _ignored(name, spin, "a precessing model such as IMRPhenomXPHM")
    optional = [key for key in _OPTIONAL if parameters.get(key)]
    if known.fast:
        for key in optional:
            if not key.startswith("spin"):
                raise _ignored(name, key, _OPTIONAL[key])
        optional = []
    in_time = time_domain.is_time_domain(name)
    if in_time and has_ppe(spec.deviations):
        raise InputError(
            f"a ppE term needs a frequency-domain approximant, and {name} is not", ("deviations",)
        )
    if not in_time and (spec.arguments or spec.deviations):
        check_waveform(spec, parameters, band)
    generate = time_domain.polarisations if in_time else waveform.polarisations
    pair = generate(spec, parameters, band)

    def same(other: WaveformSpec, changes: Mapping[str, float]) -> bool:
        try:
            change = generate(other, {**parameters, **changes}, band) - pair
        except waveform.WaveformError:
            return False
        return bool(np.linalg.norm(change) < 1e-12 * np.linalg.norm(pair))

    for key in optional:
        # Halved rather than zeroed, which would change where a time-domain waveform starts.
        if not (known.precessing and key.startswith("spin")) and same(spec, {key: parameters[key] / 2}):
            raise _ignored(name, key, _OPTIONAL[key])
    if in_time:
        for deviation in spec.deviations:
            if same(spec, {deviation.name: parameters[deviation.name] + 0.1}):
                message = f"{name} ignores the deviation {deviation.name!r}"
                raise InputError(message, ("deviations", deviation.name))
        for key in sorted(set(spec.arguments) - {"f_lower"}):
            if same(replace(spec, arguments={k: v for k, v in spec.arguments.items() if k != key}), {}):
                message = f"{key} changes nothing: {name} ignores it, or this is its default; remove it"
                raise InputError(message, ("waveform_arguments", key))
    return pair


def _ignored(approximant: str, parameter: str, instead: str) -> InputError:
    message = f"{approximant} would ignore {parameter}; leave it out, or inject with {instead}"
    return InputError(message, ("parameters", parameter))
