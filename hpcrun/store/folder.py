"""The output folder: which tasks belong to the campaign, where their results are, and which failed.

    manifest.json   every task of the campaign as it was last run
    results/        one HDF5 file a task; files that the manifest does not list are stale, and never read
    failures/       one JSON file a failed task
    checkpoints/    journals of unfinished tasks and of shared stages
    .run/           the lock, progress and crash traces of the current run

Reading it takes the standard library alone.
"""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from hpcrun.core.errors import InputError
from hpcrun.core.specs import Task
from hpcrun.store.atomic import write_text, writing

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
RESULTS = "results"
FAILURES = "failures"
CHECKPOINTS = "checkpoints"
RUN_STATE = ".run"

TRIES = 2


@dataclass(frozen=True)
class Entry:
    """A task in the manifest. ``file`` is its result's path within the folder, whether it exists or not."""

    campaign: str
    source: str
    model: str
    prior: str
    group: str
    grid: Mapping[str, float]
    id: str
    file: str
    baseline: str | None = None

    @property
    def name(self) -> str:
        return f"{self.source}/{self.model}/{self.prior}"


@dataclass(frozen=True)
class Failure:
    """Why the task ``id`` has no result. ``runs`` names the runs in which it crashed or stalled."""

    id: str
    kind: Literal["error", "crash", "stall"]
    message: str
    traceback: str = ""
    runs: tuple[str, ...] = ()

    @property
    def set_aside(self) -> bool:
        """Whether the task waits for ``--retry-failed``, and not just for its second try."""
        return self.kind == "error" or len(self.runs) >= TRIES


def harmless(name: str) -> str:
    """A user's name as part of a file name, in characters that mean nothing to a shell or a file system."""
    return re.sub(r"[^A-Za-z0-9.=+-]+", "_", name).lstrip(".=+-")[:60]


def result_file(task: Task) -> str:
    """The path of a task's result within the folder: its name in harmless characters, and its id."""
    parts = (task.source.name, task.model.name, task.prior.name)
    return f"{RESULTS}/{'__'.join(map(harmless, parts))}__{task.id[:16]}.h5"


def entry_of(task: Task) -> Entry:
    source = task.source
    names = (task.campaign, source.name, task.model.name, task.prior.name, source.group)
    return Entry(*names, dict(source.grid), task.id, result_file(task), task.model.baseline)


def write_record(path: Path, record: Mapping[str, Any], *, sync: bool = True) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **record}) + "\n", sync=sync)


def read_record(path: Path) -> dict[str, Any] | None:
    """What ``write_record`` wrote, or None if the file is missing or damaged."""
    try:
        record = json.loads(path.read_bytes())
        version = record.pop("format_version")
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, and this hpcrun reads {FORMAT_VERSION}")
    return record


def refuse_foreign_manifest(folder: Path) -> None:
    """Raise InputError if ``write_manifest`` would replace another program's file, or a newer hpcrun's."""
    path, ours = folder / MANIFEST, f'{{"format_version": {FORMAT_VERSION}, "tasks"'.encode()
    with suppress(OSError), path.open("rb") as file:
        if not ours.startswith(file.read(len(ours))):
            raise InputError(f"{path} was not written by this hpcrun. Remove it, or choose another --out")


def write_manifest(folder: str | Path, tasks: Iterable[Task]) -> None:
    write_record(Path(folder, MANIFEST), {"tasks": [vars(entry_of(task)) for task in tasks]})


def read_manifest(folder: str | Path) -> list[Entry]:
    """Every task of the folder's campaign, in the campaign's order."""
    path = Path(folder, MANIFEST)
    record = read_record(path)
    if record is not None:
        return [Entry(**entry) for entry in record["tasks"]]
    if path.exists():
        raise InputError(f"{path} is damaged or unreadable; repeat `hpcrun run`, which writes it anew")
    cause = f"it has no {MANIFEST}" if Path(folder).is_dir() else "there is no such folder"
    raise InputError(f"{folder} is not the output folder of `hpcrun run`: {cause}")


def write_failure(folder: str | Path, failure: Failure) -> None:
    write_record(Path(folder, FAILURES, f"{failure.id}.json"), vars(failure))


def read_failures(folder: str | Path) -> dict[str, Failure]:
    """The recorded failures by task id. A task that has a sound result is done, whatever stands here."""
    records = filter(None, map(read_record, Path(folder, FAILURES).glob("[!.]*.json")))
    failures = (Failure(**record) for record in records)
    return {failure.id: replace(failure, runs=tuple(failure.runs)) for failure in failures}


def forget_failure(folder: str | Path, task_id: str) -> None:
    path = Path(folder, FAILURES, f"{task_id}.json")
    with writing(path):
        path.unlink(missing_ok=True)
