"""Where ``hpcrun fetch`` keeps open strain, so that a campaign finds it without the network."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """``$HPCRUN_CACHE``, or else ``hpcrun`` in the user's cache folder."""
    if chosen := os.environ.get("HPCRUN_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hpcrun"


def strain_path(detector: str, trigger_time: float) -> Path:
    """The file behind ``strain: gwosc``, whether or not it has been fetched."""
    return cache_folder() / "gwosc" / f"{detector}-{int(trigger_time)}.hdf5"
