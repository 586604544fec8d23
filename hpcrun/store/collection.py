"""The tasks of one or more output folders, each with its result's path or the reason why it has none."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from hpcrun.core.result import Result
from hpcrun.store.folder import Entry, Failure, read_failures, read_manifest
from hpcrun.store.results import is_sound, read_result

OK = "ok"
#: The columns that name a task.
TASK = ("campaign", "source", "model", "prior")


@dataclass(frozen=True)
class Item:
    """A task of ``folder``. ``status`` is ``ok``, or starts with missing, failed, damaged or stale."""

    entry: Entry
    folder: Path
    status: str

    @property
    def path(self) -> Path:
        return self.folder / self.entry.file

    def read(self, parameters: Collection[str] | None = None) -> Result:
        return read_result(self.path, parameters)


def collect(folders: Iterable[str | Path]) -> list[Item]:
    """Every task once, in the campaigns' order. Results that no manifest lists are never looked at.

    Folders with the same campaign name are parts of one campaign. If they disagree about what a task is,
    as under two seeds, the later folder counts as a campaign of its own, named ``CAMPAIGN (FOLDER)``.
    """
    items: dict[tuple[str, ...], Item] = {}
    for folder in map(Path, folders):
        entries, failures = read_manifest(folder), read_failures(folder)
        if any(key(entry) in items and items[key(entry)].entry.id != entry.id for entry in entries):
            entries = [replace(entry, campaign=f"{entry.campaign} ({folder})") for entry in entries]
        for entry in entries:
            known = items.get(key(entry))
            if known is None or known.status != OK:
                item = Item(entry, folder, _status(folder / entry.file, entry.id, failures.get(entry.id)))
                items[key(entry)] = known if known and item.status.startswith("missing") else item
    return list(items.values())


def key(entry: Entry) -> tuple[str, str, str, str]:
    return entry.campaign, entry.source, entry.model, entry.prior


def _status(path: Path, task_id: str, failure: Failure | None) -> str:
    if is_sound(path, task_id):
        return OK
    if failure:
        return f"failed: {' '.join(failure.message.split())}"
    if not path.exists():
        return "missing: not finished yet"
    return "stale: the file belongs to another task" if is_sound(path) else "damaged: the file cannot be read"
