"""Noise curves: lalsuite's by name, and users' ASD and PSD files, as a one-sided PSD in 1/Hz."""

import difflib
import functools

import lal
import lalsimulation
import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.specs import Band, DetectorSpec
from hpcrun.gw.waveform import frequencies

_PREFIX = "SimNoisePSD"
_NOT_CURVES = {"", "FromFile", "MirrorTherm", "Quantum", "Seismic", "Shot", "SuspTherm"}
# Published curves stop a bin short of a round frequency, such as 1023.75 Hz for 1024.
_EDGE_TOLERANCE = 0.002


@functools.cache
def curve_names() -> dict[str, str]:
    """lalsuite's curves, by their names in lower case."""
    names = {name.removeprefix(_PREFIX) for name in vars(lalsimulation) if name.startswith(_PREFIX)}
    return {name.lower(): name for name in sorted(names - _NOT_CURVES) if not name.endswith("Ptr")}


def supplied_psd(detector: DetectorSpec, band: Band) -> np.ndarray | None:
    """The detector's PSD on the band's bins, infinite where it says nothing; None if it has no curve."""
    key = ("detectors", detector.name)
    if detector.curve is None:
        return None
    label, psd = detector.curve, _named(_spelling(detector.curve, key), band)
    _check_coverage(psd, band, label, key)
    return psd


def _spelling(name: str, key: tuple[str, ...]) -> str:
    known = curve_names()
    wanted = name.lower().removeprefix(_PREFIX.lower())
    if wanted not in known:
        nearest = difflib.get_close_matches(wanted, known, n=1, cutoff=0)[0]
        raise InputError(
            f"unknown noise curve {name!r}; the nearest is {known[nearest]}, "
            "and a file is given as {asd: FILE} or {psd: FILE}",
            key,
        )
    return known[wanted]


@functools.lru_cache(maxsize=8)
def _named(name: str, band: Band) -> np.ndarray:
    bins = np.rint(frequencies(band) * band.duration).astype(int)
    # LAL leaves a series' last bin empty, so ask for one more.
    series = lal.CreateREAL8FrequencySeries(
        "", 0, 0, 1 / band.duration, lal.DimensionlessUnit, int(bins[-1]) + 2
    )
    # A lower limit of 0 starts a tabulated curve at its first row. With any other, LAL extrapolates
    # below the table, to an ASD of 1e-46 at 5 Hz for some curves.
    if formula := getattr(lalsimulation, f"{_PREFIX}{name}Ptr", None):
        lalsimulation.SimNoisePSD(series, 0, formula)
    else:
        getattr(lalsimulation, _PREFIX + name)(series, 0)
    psd = series.data.data[bins]
    psd = np.where(psd > 0, psd, np.inf)
    psd.flags.writeable = False
    return psd


def _check_coverage(psd: np.ndarray, band: Band, label: str, key: tuple[str, ...]) -> None:
    covered = frequencies(band)[np.isfinite(psd)]
    low, high = band.minimum_frequency, band.maximum_frequency
    misses = f"the noise curve {label} misses the band of {low:g} to {high:g} Hz"
    if not len(covered):
        raise InputError(f"{misses}: it has no usable value there", key)
    step = 1 / band.duration
    if covered[0] > low * (1 + _EDGE_TOLERANCE) + step or covered[-1] < high * (1 - _EDGE_TOLERANCE) - step:
        raise InputError(
            f"{misses}: it covers only {covered[0]:g} to {covered[-1]:g} Hz of it; "
            "narrow minimum_frequency and maximum_frequency, or give another curve",
            key,
        )
