"""Waveforms, deviations, detectors, noise, strain and injections."""

import os
import sysconfig
from pathlib import Path

# lalsuite's wheel cannot find its own noise curves if it is installed under a path with a space.
_LAL_DATA = Path(sysconfig.get_path("platlib"), "_lalsuite", "data")
if " " in str(_LAL_DATA):
    os.environ["LAL_DATA_PATH"] = ":".join(filter(None, (os.environ.get("LAL_DATA_PATH"), str(_LAL_DATA))))
