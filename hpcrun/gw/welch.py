"""A noise spectrum from off-source data, fit to stand in a likelihood.

It is Welch's mean of periodograms (1967, IEEE Trans. Audio Electroacoust. 15, 70), with three additions.
Glitches are left out. With few segments, the spectrum is smoothed between its lines. And it is scaled for
its own scatter: with a mean of N independent periodograms in place of the true spectrum, a posterior's
variance comes out too small by the factor (N - 2)/N.
"""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.special import gammainccinv

_WANTED_AVERAGES = 40
_GLITCH_BINS = 33
_GLITCH_POWER = 2.5  # times the usual power in so many bins
_LINE_CHANCE = 1e-4


def estimate_psd(power: np.ndarray, starts: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The PSD from periodograms (segments, bins) of data under ``window``, from the samples ``starts``."""
    excess = uniform_filter1d(power / np.median(power, axis=0), _GLITCH_BINS, axis=1)
    psd = np.mean(power, axis=0, where=excess <= _GLITCH_POWER * np.median(excess, axis=0))
    averages = _independent_segments(starts, window)
    if averages < _WANTED_AVERAGES:
        width = 2 * int(np.ceil(_WANTED_AVERAGES / averages / 2)) + 1
        continuum = median_filter(psd, 2 * width + 1, mode="nearest")
        lines = psd > continuum * gammainccinv(averages, _LINE_CHANCE) / averages
        smooth = np.convolve(
            np.pad(np.where(lines, continuum, psd), width // 2, "edge"), np.ones(width), "valid"
        )
        psd = np.where(lines, psd, smooth / width)
        averages *= _independent_bins(width, window)
    return psd * averages / (averages - 2)


def _independent_segments(starts: np.ndarray, window: np.ndarray) -> float:
    """Periodograms of overlapping data are correlated by the square of their windows' overlap."""
    lags = [lag for lag in np.diff(np.sort(starts)) if lag < len(window)]
    shared = sum((window[lag:] @ window[:-lag] / (window @ window)) ** 2 for lag in lags)
    return len(starts) ** 2 / (len(starts) + 2 * shared)


def _independent_bins(width: int, window: np.ndarray) -> float:
    """Bins k apart are correlated by the square of the k-th Fourier coefficient of the squared window."""
    correlation = np.abs(np.fft.rfft(window**2)[1:width] / (window @ window)) ** 2
    return width**2 / (width + 2 * np.arange(width - 1, 0, -1) @ correlation)
