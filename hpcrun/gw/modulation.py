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

_LARGEST_SHIFT = 0.1  # seconds between two models' ideas of the merger time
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
    products = np.sum(whitened(signal) * whitened(reference).conj(), axis=0)
    # Edge-on, the reference has no cross polarisation, but its phase has a limit.
    phases = waveform.inclination_factors(np.copysign(1, cos_iota))[:, None] * np.sign(face_on)
    return np.abs(signal) * phases * best_alignment(products, band)


def best_alignment(products: np.ndarray, band: Band) -> np.ndarray:
    """The factor exp(i phi - 2 pi i f t) on b that makes Re sum(a b*) largest, given ``products`` = a b*."""
    bins = waveform.frequencies(band)
    size = 1 << (8 * len(bins)).bit_length()
    series = np.abs(np.fft.ifft(products, size))
    times = np.fft.fftfreq(size, 1 / band.duration)
    peak = int(np.argmax(np.where(np.abs(times) <= _LARGEST_SHIFT, series, 0)))
    before, top, after = series[np.arange(peak - 1, peak + 2) % size]
    time = times[peak] + times[1] * (after - before) / (2 * (2 * top - before - after))
    shift = np.exp(-2j * np.pi * bins * time)
    return shift * np.sign(np.vdot(shift, products))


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
