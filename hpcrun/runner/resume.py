"""Taking up a locked folder where earlier runs left it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hpcrun.runner.context import job_checkpoint, stage_checkpoint
from hpcrun.runner.crew import Crew
from hpcrun.runner.display import say
from hpcrun.runner.guard import record_deaths
from hpcrun.runner.messages import Job
from hpcrun.runner.progress import forget_progress
from hpcrun.store.atomic import remove_partial_files, writing
from hpcrun.store.folder import CHECKPOINTS, FAILURES, RESULTS, RUN_STATE, forget_failure, read_failures


def runnable(crew: Crew, folder: Path, jobs: Sequence[Job], retry_failed: bool = False) -> list[Job]:
    """Those of ``jobs`` that are not set aside, once the last run's crashes and stalls are counted."""
    names = {job.id: job.name for job in jobs}
    if retry_failed and not crew.setting.restarts:
        forget_set_aside(folder, names)  # first, or repeating the command would never get past a crash
    for failure in record_deaths(folder):
        if failure.id in names:
            fate = "it is set aside" if failure.set_aside else "it gets another try"
            say(f"{names[failure.id]}: {failure.message}; {fate}")
    aside = {failure.id for failure in read_failures(folder).values() if failure.set_aside}
    return [job for job in jobs if job.id not in aside]


def forget_set_aside(folder: Path, ids: Collection[str]) -> None:
    for failure in read_failures(folder).values():
        if failure.set_aside and failure.id in ids:
            forget_failure(folder, failure.id)


def tidy(folder: Path, unfinished: Sequence[Job]) -> None:
    """Remove half-written files, and the checkpoints that none of the campaign's unfinished jobs can use."""
    forget_progress(folder)
    with writing(folder):
        for name in (".", RESULTS, FAILURES, CHECKPOINTS, RUN_STATE):
            remove_partial_files(folder / name)
        stored = {*(folder / CHECKPOINTS).glob("*.task"), *(folder / CHECKPOINTS).glob("*.stage")}
        for job in unfinished if stored else ():
            stored -= {
                job_checkpoint(folder, job.id),
                *(stage_checkpoint(folder, each) for each in job.stages),
            }
        for path in stored:
            path.unlink()
