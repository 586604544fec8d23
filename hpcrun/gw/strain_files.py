"""Recorded strain from GWOSC's HDF5 and text files, and from frames."""

import gzip
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.text_tables import read_table

_LARGEST_TABLE_BYTES = 30_000_000  # a longer text file is read as GWOSC writes it, which takes less memory
_FILE_NAME = re.compile(r"-(\d{9,10})-(\d+)\.")


@dataclass(frozen=True)
class Strain:
    """Samples at ``rate`` Hz from the GPS time ``start``, with NaN in gaps."""

    start: float
    rate: float
    values: np.ndarray

    @property
    def end(self) -> float:
        return self.start + len(self.values) / self.rate


def read_strain(path: str, detector: str, channel: str | None, time: float, reach: float) -> Strain:
    """What the file holds within ``reach`` seconds of the GPS ``time``, which must lie in it."""
    try:
        with open(path, "rb") as file:
            magic = file.read(4)
        if magic == b"IGWD":
            from hpcrun.gw.frames import read_frames

            start, rate, values = read_frames(path, detector, channel)
            return _near(start, rate, values, path, time, reach)
        if channel is not None:
            raise InputError(f"{path} is not a frame file, so it has no channel {channel}; remove `channel`")
        if magic == b"\x89HDF":
            return _read_hdf5(path, detector, time, reach)
        whole = _read_text(path, detector, zipped=magic.startswith(b"\x1f\x8b"))
        return _near(whole.start, whole.rate, whole.values, path, time, reach)
    except (OSError, EOFError) as error:
        raise InputError(f"{path}: cannot be read, and may be damaged or cut short: {error}") from error


def _near(start: float, rate: float, values: np.ndarray, path: str, time: float, reach: float) -> Strain:
    end = start + len(values) / rate
    if not start <= time <= end:
        raise InputError(
            f"the trigger time {time:.3f} lies outside {path}, which covers GPS {start:.0f} to {end:.0f}"
        )
    first = max(math.floor(time - start - reach), 0)
    part = values[round(first * rate) : round(math.ceil(time - start + reach) * rate)]
    return Strain(start + round(first * rate) / rate, rate, np.array(part, dtype=float))


def _check_detector(found: str, detector: str, path: str) -> None:
    if found.upper() != detector:
        raise InputError(f"{path} holds the strain of {found}, but is given for {detector}")


def _read_hdf5(path: str, detector: str, time: float, reach: float) -> Strain:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        values = file.get("strain/Strain")
        if values is None or not {"Xstart", "Xspacing"} <= set(values.attrs):
            raise InputError(f"{path} is not in GWOSC's layout: strain/Strain, with Xstart and Xspacing")
        if "meta/Detector" in file:
            _check_detector(np.ravel(file["meta/Detector"][()]).astype(str)[0], detector, path)
        rate = round(1 / float(values.attrs["Xspacing"]), 6)
        return _near(float(values.attrs["Xstart"]), rate, values, path, time, reach)


def _read_text(path: str, detector: str, zipped: bool) -> Strain:
    if zipped or Path(path).stat().st_size > _LARGEST_TABLE_BYTES:
        opener = gzip.open if zipped else open
        try:
            with opener(path, "rt", encoding="utf-8-sig") as file:
                header = "".join(islice(file, 10))
                file.seek(0)
                rows = np.loadtxt(file, ndmin=2)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from error
        lines: Sequence[int] = ()
    else:
        table = read_table(path).narrowed(("time", "gps"), ("strain",))
        header, rows, lines = "\n".join(table.preamble), table.numbers(), table.lines
    if found := re.search(r"strain for \S+ for ([A-Z]\d)\b", header, re.IGNORECASE):
        _check_detector(found[1], detector, path)
    if rows.shape[1] == 1:
        return _timed_by_header(rows[:, 0], header, path)
    if rows.shape[1] == 2 and len(rows) > 1:
        return _timed_by_column(rows[:, 0], rows[:, 1], path, lines)
    raise InputError(f"{path}: text strain has one column, or two: GPS time and strain")


def _timed_by_header(values: np.ndarray, header: str, path: str) -> Strain:
    span = re.search(r"starting\s+GPS\s+(\d+)\s+duration\s+(\d+)", header, re.IGNORECASE)
    span = span or _FILE_NAME.search(Path(path).name)
    if not span or not int(span[2]):
        raise InputError(
            f"{path} does not say when it starts: it needs GWOSC's line '# starting GPS T duration D', "
            "a name like H-H1_TAG-T-D.txt, or a first column of GPS times"
        )
    start, duration = int(span[1]), int(span[2])
    stated = re.search(r"(\d+)\s+samples\s+per\s+second", header, re.IGNORECASE)
    rate = int(stated[1]) if stated else _power_of_two(len(values) / duration)
    if len(values) != rate * duration:
        raise InputError(
            f"{path} has {len(values)} samples, but {duration} s at {rate:g} Hz are {rate * duration:.0f}; "
            "rows are missing or were added"
        )
    return Strain(start, rate, values)


def _timed_by_column(times: np.ndarray, values: np.ndarray, path: str, lines: Sequence[int]) -> Strain:
    def refuse(steps: np.ndarray) -> None:
        if steps.any():
            place = f"{path}:{lines[int(steps.argmax()) + 1]}" if lines else path
            raise InputError(
                f"{place}: the GPS times in the first column must rise in even steps, at a rate that is a "
                "power of two; write them with 6 decimals or more"
            )

    steps = np.diff(times)
    refuse(~(steps > 0) | (steps > 4096))
    rate = _power_of_two(1 / np.median(steps))
    places = (times - times[0]) * rate
    refuse(np.abs(places - np.rint(places))[1:] > 0.1)
    filled = np.full(round(places[-1]) + 1, np.nan)
    filled[np.rint(places).astype(int)] = values
    return Strain(float(times[0]), rate, filled)


def _power_of_two(rate: float) -> float:
    return 2 ** round(math.log2(rate))
