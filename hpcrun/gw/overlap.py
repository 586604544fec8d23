"""How far apart two waveforms are: the match and the effective cycles.

Waveforms are whitened, with the shape (detectors, bins), so that (a|b) = Re sum(a* b). Equation numbers are
those of the paper that ``hpcrun.core.regime`` names.
"""

import numpy as np
from scipy import fft

_OVERSAMPLING = 2
_NEWTON_STEPS = 4


def whitening(psd: np.ndarray, step: float) -> np.ndarray:
    """The factor that whitens strain, for a one-sided ``psd`` in 1/Hz on bins ``step`` Hz apart (Eq. 6)."""
    return np.sqrt(4 * step / psd)


def squared_norm(waveform: np.ndarray) -> float:
    return float(np.vdot(waveform, waveform).real)


def alignment(signal: np.ndarray, model: np.ndarray, frequencies: np.ndarray) -> tuple[float, complex]:
    """The delay t in seconds that maximises |sum(signal (model exp(-2 pi i f t))*)|, and that sum.

    One delay holds for all detectors. ``frequencies`` are evenly spaced, in Hz.
    """
    product = (signal * model.conj()).sum(axis=0)
    size = fft.next_fast_len(_OVERSAMPLING * len(product))
    delays = fft.fftfreq(size, frequencies[1] - frequencies[0])
    delay = delays[np.argmax(np.abs(fft.ifft(product, size)))]
    angular = 2 * np.pi * frequencies
    for _ in range(_NEWTON_STEPS):
        terms = product * np.exp(1j * angular * delay)
        value, slope, curvature = terms.sum(), 1j * terms @ angular, -terms @ angular**2
        bend = abs(slope) ** 2 + (value.conjugate() * curvature).real
        step = -(value.conjugate() * slope).real / bend if bend < 0 else 0.0
        if abs(step) < 1e-4 * delays[1]:
            break
        delay += np.clip(step, -delays[1], delays[1])
    else:
        value = product @ np.exp(1j * angular * delay)
    return float(delay), complex(value)


def match(signal: np.ndarray, model: np.ndarray, frequencies: np.ndarray | None = None) -> float:
    """The normalised overlap (Eq. 11b). With ``frequencies``, it is maximised over time and phase."""
    overlap = (
        np.vdot(model, signal).real if frequencies is None else abs(alignment(signal, model, frequencies)[1])
    )
    return float(overlap / np.sqrt(squared_norm(signal) * squared_norm(model)))


def effective_cycles(signal: np.ndarray, model: np.ndarray, frequencies: np.ndarray | None = None) -> float:
    """The phase difference in cycles, as a root mean square weighted by the model's power (Eq. 27).

    With ``frequencies``, it is minimised over one shift of time and phase for all detectors (Eq. 25). For a
    small difference, 1 - match = 2 pi^2 cycles^2 (Sampson et al. 2014, Phys. Rev. D 89, 064037).
    """
    weights = np.abs(model) ** 2 / squared_norm(model)
    product = signal * model.conj()
    phase = np.unwrap(np.angle(product), axis=-1)
    # Unwrapping leaves each detector's whole turns open: take those that bring it nearest to the loudest.
    shares = weights.sum(axis=-1)
    means = (weights * phase).sum(axis=-1) / np.where(shares > 0, shares, 1)
    origin = 0.0 if frequencies is None else means[np.argmax(shares)]
    phase -= 2 * np.pi * np.rint((means - origin) / (2 * np.pi))[:, None]
    if frequencies is not None:
        spectrum = weights.sum(axis=0)
        lever = frequencies - spectrum @ frequencies
        moments = (weights * phase).sum(axis=0)
        phase -= moments.sum() + lever * (moments @ lever) / (spectrum @ lever**2)
    return float(np.sqrt((weights * phase**2).sum()) / (2 * np.pi))
