"""The state of an output folder, read while its campaign runs or afterwards."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from hpcrun.runner.guard import with_deaths
from hpcrun.runner.lock import holder
from hpcrun.runner.progress import read_progress
from hpcrun.store.folder import MANIFEST, RESULTS, Failure, read_failures, read_manifest


@dataclass(frozen=True)
class Running:
    seconds: float
    ranks: int


@dataclass(frozen=True)
class Status:
    """Tasks by name. ``retrying`` holds the unfinished ones that have crashed or stalled once.

    ``host`` and ``pid`` are those of the live run's rank 0; like ``seconds_left``, they are None without one.
    """

    done: list[str]
    running: dict[str, Running]
    waiting: list[str]
    failed: dict[str, Failure]
    retrying: dict[str, Failure]
    host: str | None = None
    pid: int | None = None
    seconds_left: float | None = None


def status(out: str | Path) -> Status:
    """Look, and change nothing. A result counts as done if its file is there; ``run`` also reads it."""
    folder, now = Path(out), time.time()
    run = holder(folder)
    if run is None or run.is_dead(now):
        started, report = {}, Status([], {}, [], {}, {})
    else:
        progress = read_progress(folder)
        left = None if progress["end"] is None else max(progress["end"] - now, 0.0)
        started, report = progress["running"], Status([], {}, [], {}, {}, run.host, run.pid, left)
        if not (folder / MANIFEST).exists():
            return report  # still checking its sources
    entries = read_manifest(folder)
    files = (
        {f"{RESULTS}/{name}" for name in os.listdir(folder / RESULTS)} if (folder / RESULTS).is_dir() else ()
    )
    failures = with_deaths(read_failures(folder), folder)
    for entry in entries:
        failure = failures.get(entry.id)
        if entry.file in files:
            report.done.append(entry.name)
        elif failure and failure.set_aside:
            report.failed[entry.name] = failure
        else:
            if failure:
                report.retrying[entry.name] = failure
            if entry.id in started:
                since, ranks = started[entry.id]
                report.running[entry.name] = Running(max(now - since, 0.0), ranks)
            else:
                report.waiting.append(entry.name)
    return report
