"""Strain from a frame (.gwf) file."""

from pathlib import Path
from typing import Any

import lal
import lalframe
import numpy as np

from hpcrun.core.errors import InputError

_LISTED = 8


def read_frames(path: str, detector: str, channel: str | None) -> tuple[float, float, np.ndarray]:
    """A channel's GPS start, its rate in Hz and its samples, with NaN between frames that do not touch.

    Without ``channel``, the file must have one strain channel of the detector.
    """
    try:
        channel = _choose(_channels(path), detector, channel, path)
        file = lalframe.FrFileOpenURL(str(Path(path).absolute()))
        parts = [_read(file, channel, index) for index in range(lalframe.FrFileQueryNFrame(file))]
    except RuntimeError as error:
        raise InputError(f"{path}: cannot be read as a frame file, and may be cut short: {error}") from error
    start, rate = min(part.epoch for part in parts), round(1 / parts[0].deltaT, 6)
    places = [round(float(part.epoch - start) * rate) for part in parts]
    values = np.full(max(places) + parts[int(np.argmax(places))].data.length, np.nan)
    for place, part in zip(places, parts, strict=True):
        values[place : place + part.data.length] = part.data.data
    return float(start), rate, values


def _read(file: Any, channel: str, index: int) -> Any:
    single = lalframe.FrFileQueryChanType(file, channel, index) == lal.S_TYPE_CODE
    read = lalframe.FrFileReadREAL4TimeSeries if single else lalframe.FrFileReadREAL8TimeSeries
    return read(file, channel, index)


def _channels(path: str) -> list[str]:
    file = lalframe.FrameUFrFileOpen(path, "r")
    contents = lalframe.FrameUFrTOCRead(file)
    if contents is None:
        raise RuntimeError("it has no table of contents")
    return [
        getattr(lalframe, f"FrameUFrTOCQuery{kind}Name")(contents, index)
        for kind in ("Proc", "Adc", "Sim")
        for index in range(getattr(lalframe, f"FrameUFrTOCQuery{kind}N")(contents))
    ]


def _choose(channels: list[str], detector: str, wanted: str | None, path: str) -> str:
    if wanted in channels:
        return wanted
    if wanted is None:
        found = [name for name in channels if name.startswith(f"{detector}:") and "STRAIN" in name.upper()]
        problem = f"has {len(found)} strain channels of {detector}; name one with `channel`"
    else:
        found = [name for name in channels if name.upper() == wanted.upper()]
        problem = f"has no channel {wanted}"
    if len(found) == 1:
        return found[0]
    listed = sorted(channels, key=lambda name: "STRAIN" not in name.upper())[:_LISTED]
    more = f" and {len(channels) - _LISTED} more" if len(channels) > _LISTED else ""
    raise InputError(f"{path} {problem}. Its channels are {', '.join(listed)}{more}")
