"""A campaign's tasks, from whatever state their folder is in to their results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from hpcrun.core.errors import InputError
from hpcrun.core.specs import Task
from hpcrun.runner.crew import Crew
from hpcrun.runner.display import duration, say
from hpcrun.runner.lock import locked
from hpcrun.runner.master import run_jobs
from hpcrun.runner.messages import Job, Work
from hpcrun.runner.resume import runnable, tidy
from hpcrun.runner.signals import STOPPED_STATUS
from hpcrun.store.folder import (
    RUN_STATE,
    forget_failure,
    read_failures,
    read_record,
    refuse_foreign_manifest,
    result_file,
    write_manifest,
    write_record,
)


@dataclass(frozen=True)
class Recipe:
    """What the runner needs to be told about tasks.

    ``work`` writes a task's result to ``store.folder.result_file``, and ``is_sound(path, task_id)`` tells a
    whole one. ``cost`` guesses CPU seconds. ``check`` sees the tasks that are about to run, and may refuse.
    """

    work: Work
    is_sound: Callable[[Path, str], bool]
    cost: Callable[[Task], float]
    check: Callable[[Sequence[Task]], None]


@dataclass(frozen=True)
class Options:
    pool: int | None = None
    only: str | None = None
    retry_failed: bool = False


@dataclass(frozen=True)
class Outcome:
    """The chosen tasks' names after a run. ``failed`` gives each one's reason."""

    done: tuple[str, ...]
    failed: dict[str, str]
    unfinished: tuple[str, ...]

    @property
    def exit_status(self) -> int:
        return STOPPED_STATUS if self.unfinished else 1 if self.failed else 0


def check_pool(pool: int | None, workers: int) -> None:
    if pool is not None and not 1 <= pool <= workers:
        raise InputError(f"--pool must be from 1 to the number of workers, {workers}, not {pool}")


def choose(tasks: Sequence[Task], only: str | None) -> list[Task]:
    chosen = [task for task in tasks if only is None or task.name == only or fnmatchcase(task.name, only)]
    if tasks and not chosen:
        raise InputError(
            f"--only {only} matches no task. It must match all of source/model/prior, as "
            f"{tasks[0].name} or '*/{tasks[0].model.name}/*' do"
        )
    return chosen


def _is_done(folder: Path, task: Task, recipe: Recipe) -> bool:
    path = folder / result_file(task)
    if not path.exists():
        return False
    if recipe.is_sound(path, task.id):
        return True
    say(f"{task.name}: its result is damaged, and will be made again")
    path.unlink()
    return False


def _job(task: Task, recipe: Recipe) -> Job:
    timers = task.sampler.checkpoint_seconds, task.sampler.stall_timeout
    stages = tuple(filter(None, (task.groundwork_id, task.stage_id)))
    return Job(task.id, task.name, task, stages, recipe.cost(task), *timers)


def _check_once(folder: Path, tasks: Sequence[Task], recipe: Recipe) -> None:
    """An id covers all of a task's input, so what has passed need not be checked at every restart."""
    path = folder / RUN_STATE / "checked.json"
    passed = set((read_record(path) or {}).get("ids", ()))
    if new := [task for task in tasks if task.id not in passed]:
        recipe.check(new)
        write_record(path, {"ids": [task.id for task in tasks]}, sync=False)


def conduct(crew: Crew, folder: Path, tasks: Sequence[Task], recipe: Recipe, options: Options) -> Outcome:
    workers = len(crew.ranks)
    check_pool(options.pool, workers)
    chosen = choose(tasks, options.only)
    chosen_ids = {task.id for task in chosen}
    refuse_foreign_manifest(folder)
    with locked(folder):
        unfinished = [_job(task, recipe) for task in tasks if not _is_done(folder, task, recipe)]
        jobs = runnable(
            crew, folder, [job for job in unfinished if job.id in chosen_ids], options.retry_failed
        )
        _check_once(folder, [job.payload for job in jobs], recipe)
        write_manifest(folder, tasks)
        tidy(folder, unfinished)
        done = chosen_ids - {job.id for job in unfinished}
        if jobs:
            say(
                f"Running {len(jobs)} of {len(chosen)} tasks ({len(done)} done before) on {workers} "
                f"worker{'s' * (workers > 1)}; about {duration(sum(job.cost for job in jobs))} of CPU time"
            )
            later = [stage for job in unfinished if job.id not in chosen_ids for stage in job.stages]
            done |= run_jobs(crew, folder, recipe.work, jobs, options.pool, later)
        failures = read_failures(folder)
        for task_id in done & failures.keys():
            forget_failure(folder, task_id)
    aside = {id: failure.message for id, failure in failures.items() if failure.set_aside and id not in done}
    return Outcome(
        done=tuple(task.name for task in chosen if task.id in done),
        failed={task.name: aside[task.id] for task in chosen if task.id in aside},
        unfinished=tuple(task.name for task in chosen if task.id not in done and task.id not in aside),
    )
