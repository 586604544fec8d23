"""Injections that keep only their phase, or only their amplitude.

For each polarisation, the phase-only signal is A_reference exp(i Psi_signal), and the amplitude-only one
A_signal exp(i Psi_reference). The reference is a model without precession or higher modes, at the signal's
masses and aligned spins.
"""

from collections.abc import Callable, Mapping

import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.specs import Band, Modulation, WaveformSpec
from hpcrun.gw import waveform
from hpcrun.gw.approximants import traits
from hpcrun.gw.overlap import alignment

_KEY = ("modulation", "reference")


def modulated(
    signal: np.ndarray,
    modulation: Modulation,
    parameters: Mapping[str, float],
    band: Band,
    whitened: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """The polarisations (2, bins) with one half replaced. ``whitened`` projects them on the detectors."""
    face_on = _face_on_reference(modulation.reference, parameters, band)
    cos_iota = np.cos(parameters["iota"])
    reference = waveform.inclination_factors(cos_iota)[:, None] * face_on
    if modulation.keep == "phase":
        return np.abs(reference) * np.sign(signal)
    bins = waveform.frequencies(band)
    delay, product = alignment(whitened(signal), whitened(reference), bins)
    # Edge-on, the reference has no cross polarisation, but its phase has a limit.
    phases = waveform.inclination_factors(np.copysign(1, cos_iota))[:, None] * np.sign(face_on)
    return np.abs(signal) * phases * np.sign(product) * np.exp(-2j * np.pi * bins * delay)


def _face_on_reference(name: str, parameters: Mapping[str, float], band: Band) -> np.ndarray:
    spec = WaveformSpec(name)
    try:
        usable = traits(name).frequency_domain and waveform.layout(spec, band).face_on
    except InputError as error:
        raise InputError(error.message, _KEY) from error
    if not usable:
        raise InputError(
            f"{name} cannot be a modulation's reference, which must be a frequency-domain model without "
            "precession or higher modes, such as IMRPhenomD or IMRPhenomXAS",
            _KEY,
        )
    kept = ("mass_1", "mass_2", "spin_1z", "spin_2z", "phase", "luminosity_distance")
    return waveform.polarisations(spec, {**{key: parameters[key] for key in kept}, "iota": 0.0}, band)[0]
