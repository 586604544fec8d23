"""Noise curves: lalsuite's by name, and users' ASD and PSD files, as a one-sided PSD in 1/Hz."""

import difflib
import functools

import lal
import lalsimulation
import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.specs import Band, DetectorSpec
from hpcrun.core.text_tables import Table, read_table
from hpcrun.gw.waveform import frequencies

_PREFIX = "SimNoisePSD"
_NOT_CURVES = {"", "FromFile", "MirrorTherm", "Quantum", "Seismic", "Shot", "SuspTherm"}
# Published curves stop a bin short of a round frequency, such as 1023.75 Hz for 1024.
_EDGE_TOLERANCE = 0.002
# Where a ground-based detector is best, its ASD lies between these two and its PSD between their squares.
_ASD_LIMITS = (1e-28, 1e-17)
_FILLER_ASD = 1e-10


def bin_numbers(band: Band) -> np.ndarray:
    """Where the band's bins lie in a spectrum that starts at 0 Hz."""
    return np.rint(frequencies(band) * band.duration).astype(int)


@functools.cache
def curve_names() -> dict[str, str]:
    """lalsuite's curves, by their names in lower case."""
    names = {name.removeprefix(_PREFIX) for name in vars(lalsimulation) if name.startswith(_PREFIX)}
    return {name.lower(): name for name in sorted(names - _NOT_CURVES) if not name.endswith("Ptr")}


def supplied_psd(detector: DetectorSpec, band: Band) -> np.ndarray | None:
    """The detector's PSD on the band's bins, infinite where it says nothing; None if it has no curve."""
    if detector.curve is not None:
        label, psd = detector.curve, _named(_spelling(detector.curve), band)
    elif file := detector.asd or detector.psd:
        label, psd = file.path, _from_file(read_table(file.path), "asd" if detector.asd else "psd", band)
    else:
        return None
    check_coverage(frequencies(band)[np.isfinite(psd)], band, f"the noise curve {label}")
    return psd


def check_coverage(covered: np.ndarray, band: Band, what: str) -> None:
    """Refuse a curve whose rising frequencies ``covered`` do not reach both ends of the band."""
    low, high = band.minimum_frequency, band.maximum_frequency
    misses = f"{what} misses the band of {low:g} to {high:g} Hz"
    if not len(covered):
        raise InputError(f"{misses}: it has no usable value there")
    step = 1 / band.duration
    if covered[0] > low * (1 + _EDGE_TOLERANCE) + step or covered[-1] < high * (1 - _EDGE_TOLERANCE) - step:
        raise InputError(
            f"{misses}: it covers only {covered[0]:g} to {covered[-1]:g} Hz; "
            "narrow minimum_frequency and maximum_frequency, or give another curve"
        )


def by_frequency(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """A table's rows (rows, columns) in the order of its frequencies, which come first, and their lines."""
    rows, lines = table.numbers(), np.array(table.lines)
    bad = ~(np.isfinite(rows[:, 0]) & (rows[:, 0] >= 0))
    if bad.any():
        raise InputError(f"{table.path}:{lines[bad][0]}: {rows[bad, 0][0]:g} is not a frequency")
    order = np.argsort(rows[:, 0], kind="stable")
    order = order[rows[order, 0] > 0]
    if len(order) < 2:
        raise InputError(f"{table.path}: a curve needs two rows or more, at frequencies above 0")
    return rows[order], lines[order]


def _spelling(name: str) -> str:
    known = curve_names()
    wanted = name.lower().removeprefix(_PREFIX.lower())
    if wanted not in known:
        nearest = difflib.get_close_matches(wanted, known, n=1, cutoff=0)[0]
        raise InputError(
            f"unknown noise curve {name!r}; the nearest is {known[nearest]}, "
            "and a file is given as {asd: FILE} or {psd: FILE}"
        )
    return known[wanted]


@functools.lru_cache(maxsize=8)
def _named(name: str, band: Band) -> np.ndarray:
    bins = bin_numbers(band)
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


def _from_file(table: Table, kind: str, band: Band) -> np.ndarray:
    """Interpolated between the logarithms. Bins next to a filler (0, NaN or a huge value) are left out."""
    table = table.narrowed(("freq", "f_", "f(", "f["), (kind,))
    if len(table.cells) != 2:
        raise InputError(
            f"{table.path}:{table.lines[0]}: a noise curve has two columns, frequency in Hz and "
            f"{kind.upper()}, but this row has {len(table.cells)}"
        )
    rows, lines = by_frequency(table)
    knots, values = rows.T
    if knots[-1] < _FILLER_ASD:
        raise InputError(f"{table.path}:{lines[0]}: the first column must be the frequency in Hz")
    in_band = (knots >= band.minimum_frequency) & (knots <= band.maximum_frequency)
    if (negative := in_band & (values < 0)).any():
        raise InputError(f"{table.path}:{lines[negative][0]}: the {kind.upper()} is negative")
    _check_magnitude(values, kind, table.path)
    usable = (values > 0) & (values < (_FILLER_ASD if kind == "asd" else _FILLER_ASD**2))
    log_psd = np.log(values[usable]) * (2 if kind == "asd" else 1)
    bins = frequencies(band)
    psd = np.exp(np.interp(np.log(bins), np.log(knots[usable]), log_psd))
    return np.where(np.interp(bins, knots, usable, left=0, right=0) == 1, psd, np.inf)


def _check_magnitude(values: np.ndarray, kind: str, path: str) -> None:
    best = values[values > 0].min(initial=np.inf)
    low, high = _ASD_LIMITS
    found = "asd" if low < best < high else "psd" if low**2 < best < high**2 else None
    if found == kind:
        return
    problem = f"{path} is given as {kind}, but its values go down to {best:.2g}"
    if found:
        article = "an" if found == "asd" else "a"
        raise InputError(f"{problem}, as in {article} {found.upper()}; give it as {{{found}: FILE}}")
    raise InputError(f"{problem}; a detector's ASD is near 1e-23 per root Hz, and its PSD near 1e-46 per Hz")
