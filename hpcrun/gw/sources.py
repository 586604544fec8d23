"""From a source to what its detectors hold."""

import zlib
from collections.abc import Mapping

import numpy as np

from hpcrun.core.specs import Band, Source
from hpcrun.gw import waveform
from hpcrun.gw.curves import supplied_psd
from hpcrun.gw.data import Data
from hpcrun.gw.detectors import Network

_NOMINAL_DISTANCE = 1000.0


def load_data(source: Source) -> Data:
    """The strain and noise spectra of an injection. The same source always gives the same data."""
    band, injection = source.band, source.injection
    assert injection is not None
    network = Network.at([detector.name for detector in source.detectors], source.trigger_time)
    psd = np.array([supplied_psd(detector, band) for detector in source.detectors])
    truth = {"luminosity_distance": _NOMINAL_DISTANCE, **injection.parameters}
    polarisations = waveform.polarisations(injection.waveform, truth, band)
    signal = project(polarisations, truth, network, band, source.trigger_time)
    snr = float(np.linalg.norm(optimal_snrs(signal, psd, band)))
    scale = truth.setdefault("network_snr", snr) / snr
    truth["luminosity_distance"] /= scale
    strain = signal = signal * scale
    if injection.noise == "gaussian":
        strain = signal + gaussian_noise(psd, network.names, band, source.seed)
    return Data(band, network, source.trigger_time, strain, psd, signal, truth, (None,) * len(psd))


def project(
    polarisations: np.ndarray,
    parameters: Mapping[str, float],
    network: Network,
    band: Band,
    trigger_time: float,
) -> np.ndarray:
    """The strain (detectors, bins) of polarisations (2, bins), with time counted from ``trigger_time``."""
    patterns, delays = network.project(*(np.array([parameters[name]]) for name in ("ra", "dec", "psi")))
    arrivals = (parameters["geocent_time"] - trigger_time) + delays[0]
    shifts = np.exp(-2j * np.pi * np.outer(arrivals, waveform.frequencies(band)))
    return (patterns[0] @ polarisations) * shifts


def optimal_snrs(signal: np.ndarray, psd: np.ndarray, band: Band) -> np.ndarray:
    """Each detector's sqrt(<h|h>)."""
    return np.sqrt(4 / band.duration * np.sum(np.abs(signal) ** 2 / psd, axis=-1))


def gaussian_noise(psd: np.ndarray, names: tuple[str, ...], band: Band, seed: int) -> np.ndarray:
    """Stationary noise with <|n|^2> = duration * psd / 2, and none where ``psd`` is infinite.

    A detector's draw at a frequency depends neither on the other detectors nor on the band's limits.
    """
    bins = np.rint(waveform.frequencies(band) * band.duration).astype(int)
    streams = [np.random.default_rng([seed, zlib.crc32(name.encode())]) for name in names]
    white = np.array([rng.standard_normal(2 * bins[-1] + 2).view(complex)[bins] for rng in streams])
    return white * np.sqrt(band.duration / 4 * np.where(np.isfinite(psd), psd, 0))
