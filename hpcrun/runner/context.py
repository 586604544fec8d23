"""What a work function is handed: a pool, its shared stage, and a journal."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from hpcrun.runner.messages import Lead
from hpcrun.runner.pool import GrowingPool
from hpcrun.runner.signals import Stopped
from hpcrun.store.folder import CHECKPOINTS
from hpcrun.store.journal import FileJournal

if TYPE_CHECKING:
    from hpcrun.runner.group import GroupPool

Value = TypeVar("Value")


class Link(Protocol):
    """A leader's line to the other ranks."""

    def must_stop(self) -> bool: ...

    def offers(self) -> list[int]: ...

    def convene(self, helpers: list[int]) -> "GroupPool": ...

    def stage_ready(self) -> None: ...


def job_checkpoint(folder: Path, job_id: str) -> Path:
    return folder / CHECKPOINTS / f"{job_id}.task"


def stage_checkpoint(folder: Path, stage: str) -> Path:
    return folder / CHECKPOINTS / f"{stage}.stage"


class Context:
    """One job's surroundings. Each step of its journals counts as progress, and may checkpoint or stop."""

    def __init__(self, order: Lead, link: Link, beat: Callable[[], None]) -> None:
        self._order = order
        self._link = link
        self._beat = beat
        self._journals: list[FileJournal] = []
        self._saved_at = time.monotonic()
        self.folder = order.blame.folder
        self.pool = GrowingPool(link.offers, link.convene)

    def stage(self, compute: Callable[[FileJournal], Value]) -> tuple[Value, float]:
        """The value of the job's shared stage and its whole CPU time, computed unless a checkpoint has it."""
        journal = self._open(stage_checkpoint(self.folder, self._order.job.stage))
        value_and_cost = journal.remember("stage", lambda: (compute(journal), journal.cpu_seconds))
        if self._order.keep_stage:
            journal.save()
            self._link.stage_ready()
        return value_and_cost

    def journal(self) -> FileJournal:
        """The job's own journal, whose CPU time counts from this call."""
        return self._open(job_checkpoint(self.folder, self._order.job.id))

    def _open(self, path: Path) -> FileJournal:
        journal = FileJournal(path, self._after_step, self.pool.cpu_seconds)
        if journal.damaged:
            name = self._order.job.name
            print(f"{name}: {path.name} is damaged or of another version; redoing it", file=sys.stderr)
        self._journals.append(journal)
        return journal

    def _after_step(self) -> None:
        self._beat()
        stop = self._link.must_stop()
        if stop or time.monotonic() - self._saved_at >= self._order.job.checkpoint_seconds:
            for journal in self._journals:
                journal.save()
            self._saved_at = time.monotonic()
            self._beat()
        if stop:
            raise Stopped
