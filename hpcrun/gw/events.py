"""A detector's recorded strain, conditioned for the likelihood.

The strain is high-passed, cut to the segment, given a Tukey window and transformed at its own rate. The
window is 1 wherever the signal is, so neither the strain nor the PSD carries a factor for its power: the
PSD is that of the noise without a window.
"""

import lal
import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.specs import POST_TRIGGER_SECONDS, Band, DetectorSpec
from hpcrun.gw.curves import bin_numbers
from hpcrun.gw.strain_files import Strain, read_strain
from hpcrun.gw.waveform import frequencies

ROLL_OFF_SECONDS = 0.4

_HIGH_PASS = 0.6  # of the minimum frequency, where the filter then takes 2e-5 of the amplitude
_SETTLING_SECONDS = 1.0
_USABLE_NYQUIST = 0.8  # above it, the anti-aliasing filter of GWOSC's 4 kHz files eats noise and signal
_GAP_SECONDS = 1 / 64  # of equal samples
_FEWEST_SEGMENTS = 7
_OFF_SOURCE_DURATIONS = 32  # on either side of the trigger,
_OFF_SOURCE_SECONDS = 512  # but no more than this, or than 4 durations
_LARGEST_EXCESS = 100
_SMOOTHED_BINS = 64  # above the band, which the estimate within it still depends on


def condition(
    detector: DetectorSpec, psd: np.ndarray | None, band: Band, trigger_time: float
) -> tuple[np.ndarray, np.ndarray]:
    """The strain on the band's bins, with time counted from the trigger, and its PSD: given, or estimated."""
    if detector.strain is None:
        raise InputError(f"{detector.name} has no `strain`, which an event needs")
    path, reach = detector.strain.path, band.duration + 4 * _SETTLING_SECONDS
    if psd is None:
        reach = max(min(_OFF_SOURCE_DURATIONS * band.duration, _OFF_SOURCE_SECONDS), 4 * band.duration)
    strain = read_strain(path, detector.name, detector.channel, trigger_time, reach)
    segment = _segment(strain, band, trigger_time, path)
    stretches = _sound_stretches(strain)
    if not any(first <= segment.start and segment.stop <= stop for first, stop in stretches):
        raise InputError(_describe_gap(strain, stretches, segment, path))
    values = _high_passed(strain, stretches, segment.stop - segment.start, band)
    window = tukey(segment.stop - segment.start, strain.rate)
    offset = (strain.start - trigger_time) + segment.start / strain.rate
    spectrum = np.fft.rfft(values[segment] * window)[bin_numbers(band)] / strain.rate
    spectrum *= np.exp(-2j * np.pi * frequencies(band) * offset)
    if psd is None:
        starts = _off_source_starts(stretches, segment, strain.rate, path)
        psd = _estimate(values, starts, window, strain.rate, bin_numbers(band))
    psd = np.where(frequencies(band) <= _USABLE_NYQUIST * strain.rate / 2, psd, np.inf)
    excess = np.median(2 * np.abs(spectrum) ** 2 / (band.duration * psd))
    if not excess < _LARGEST_EXCESS:
        raise InputError(
            f"the strain in {path} has {excess:.2g} times the power of its noise curve; "
            "it must be calibrated strain, neither whitened nor rescaled"
        )
    return spectrum, psd


def tukey(size: int, rate: float) -> np.ndarray:
    """A window that rises, and falls, as half a cosine within the roll-off."""
    from_edge = np.minimum(np.arange(size), np.arange(size)[::-1]) / rate
    return np.sin(np.pi / 2 * np.minimum(from_edge / ROLL_OFF_SECONDS, 1)) ** 2


def _segment(strain: Strain, band: Band, trigger_time: float, path: str) -> slice:
    if band.maximum_frequency > strain.rate / 2:
        raise InputError(
            f"{path} is sampled at {strain.rate:g} Hz, so maximum_frequency can be {strain.rate / 2:g} Hz at "
            f"most, not {band.maximum_frequency:g}",
            ("data", "maximum_frequency"),
        )
    size = round(band.duration * strain.rate)
    if abs(size - band.duration * strain.rate) > 1e-6:
        message = f"a duration of {band.duration:g} s is no whole number of samples at {strain.rate:g} Hz"
        raise InputError(message, ("data", "duration"))
    stop = round((trigger_time - strain.start + POST_TRIGGER_SECONDS) * strain.rate)
    if stop < size or stop > len(strain.values):
        end = trigger_time + POST_TRIGGER_SECONDS
        edge = f"starts at {strain.start:.1f}" if stop < size else f"ends at {strain.end:.1f}"
        raise InputError(
            f"the trigger's segment, GPS {end - band.duration:.1f} to {end:.1f}, reaches outside {path}, "
            f"which {edge}"
        )
    return slice(stop - size, stop)


def _runs(mask: np.ndarray) -> np.ndarray:
    """The start and stop (runs, 2) of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _sound_stretches(strain: Strain) -> np.ndarray:
    """The runs of samples between gaps, which files fill with NaN or with a constant."""
    sound = np.isfinite(strain.values)
    flat = _runs(strain.values[1:] == strain.values[:-1])
    for first, stop in flat[flat[:, 1] - flat[:, 0] >= _GAP_SECONDS * strain.rate]:
        sound[first : stop + 1] = False
    return _runs(sound)


def _describe_gap(strain: Strain, stretches: np.ndarray, segment: slice, path: str) -> str:
    first = next((stop for start, stop in stretches if start <= segment.start < stop), segment.start)
    stop = min([segment.stop, *(start for start, _ in stretches if start > first)])
    value = strain.values[first]
    filler = "NaN" if np.isnan(value) else f"constant {value:g}"
    return (
        f"{path} has a gap ({filler}) in the analysed segment, from GPS "
        f"{strain.start + first / strain.rate:.4f} to {strain.start + stop / strain.rate:.4f}; "
        "shorten the duration, or leave this detector out"
    )


def high_pass(values: np.ndarray, rate: float, frequency: float) -> np.ndarray:
    """The Butterworth filter behind pycbc's ``highpass``, without the second that its import takes."""
    series = lal.CreateREAL8TimeSeries("", 0, 0, 1 / rate, lal.DimensionlessUnit, len(values))
    series.data.data = values
    lal.HighPassREAL8TimeSeries(series, frequency, 0.9, 8)
    return series.data.data.copy()


def _high_passed(strain: Strain, stretches: np.ndarray, size: int, band: Band) -> np.ndarray:
    """Without the seismic wall, which the window would leak into the band. The filter shifts no phase."""
    values = strain.values.copy()
    pad = round(_SETTLING_SECONDS * strain.rate)
    for first, stop in stretches[stretches[:, 1] - stretches[:, 0] >= size]:
        # Continued smoothly past both ends, so that the filter does not ring there.
        padded = np.pad(values[first:stop] - values[first:stop].mean(), pad, "reflect", reflect_type="odd")
        values[first:stop] = high_pass(padded, strain.rate, _HIGH_PASS * band.minimum_frequency)[pad:-pad]
    return values


def _off_source_starts(stretches: np.ndarray, segment: slice, rate: float, path: str) -> np.ndarray:
    """Where segments like the analysed one start, half overlapping, in the sound data outside it."""
    size = segment.stop - segment.start
    starts: list[int] = []
    for first, stop in stretches:
        starts += range(min(stop, segment.start) - size, first - 1, -(size // 2))
        starts += range(max(first, segment.stop), stop - size + 1, size // 2)
    if len(starts) < _FEWEST_SEGMENTS:
        duration = size / rate
        raise InputError(
            f"too little data in {path} to estimate a PSD: outside the analysed segment and gaps, it has "
            f"{len(starts)} half-overlapping segments of {duration:g} s, and {_FEWEST_SEGMENTS} are needed; "
            f"give a `psd` or an `asd`, or a file of {(_FEWEST_SEGMENTS + 5) // 2 * duration:g} s or more"
        )
    return np.array(starts)


def _estimate(
    values: np.ndarray, starts: np.ndarray, window: np.ndarray, rate: float, bins: np.ndarray
) -> np.ndarray:
    """The analysed segment's own window is used, so that the PSD holds the same leakage from lines."""
    from hpcrun.gw.welch import estimate_psd

    spectra = [
        np.fft.rfft(values[at : at + len(window)] * window)[: bins[-1] + _SMOOTHED_BINS] for at in starts
    ]
    return estimate_psd(np.abs(spectra) ** 2 * 2 / (rate * window @ window), starts, window)[bins]
