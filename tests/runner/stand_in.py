"""A campaign of stand-in tasks on the real runner: ``python -m tests.runner.stand_in SCRIPT OUT [options]``.

SCRIPT is a JSON file. ``sources`` maps a source's name to how its tasks behave; the other keys are defaults.
Each computed step leaves a line in the file SCRIPT.log, so that tests can see who did what, and how often.
"""

import ctypes
import hashlib
import json
import os
import random
import sys
import time
from functools import partial
from pathlib import Path

import typer

from hpcrun import cli
from hpcrun.cli.run import report
from hpcrun.core.specs import Band, Model, Prior, Sampler, Source, Task, WaveformSpec
from hpcrun.runner.conduct import Options, Recipe, conduct
from hpcrun.runner.launch import launch
from hpcrun.runner.messages import Work
from hpcrun.store.atomic import write_text
from hpcrun.store.folder import result_file

DEFAULTS = {
    "steps": 2,
    "items": 4,
    "sleep": 0.0,
    "member_sleep": 0.0,
    "burn": 0.0,
    "cost": 1.0,
    "fault": "",
    "padding": 0,
    "ground": "",
}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def tasks_of(path):
    script = json.loads(Path(path).read_text())
    sampler = Sampler(**script.get("sampler", {}))
    tasks = []
    for name, own in script["sources"].items():
        how = DEFAULTS | {key: script[key] for key in DEFAULTS if key in script} | own | {"script": str(path)}
        source, model = Source(name, Band(4, 20, 512, 20), (), 0.0), Model("m", WaveformSpec("none", how))
        for prior in script.get("priors", ["p"]):
            ids = digest(f"{name}/{prior}"), digest(name), how["ground"] and digest(how["ground"])
            tasks.append(Task("stand-in", source, model, Prior(prior, {}), sampler, *ids))
    return tasks


def misbehave(fault):
    if fault == "raise":
        raise ZeroDivisionError("on purpose")
    if fault == "segfault":
        ctypes.string_at(0)
    if fault == "exit":
        ctypes.CDLL(None).exit(3)
    if fault == "stall":
        ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock


def draw(state, item):
    how, leader, seed = state
    time.sleep(0 if "STAND_IN_HURRIES" in os.environ else how["sleep"])
    time.sleep(how["member_sleep"] * (os.getpid() != leader))
    end = time.process_time() + how["burn"]
    while time.process_time() < end:
        pass
    if os.getpid() != leader:
        misbehave(how["fault"].removeprefix("member:"))
    return random.Random(f"{seed}{item}").random(), os.getpid()


def chain(name, seed, how, pool, journal):
    """Nested steps, each of which depends on all before it."""

    def step(index, before):
        drawn = pool.map(draw, [(before, item) for item in range(how["items"])])
        with open(how["script"] + ".log", "a") as log:
            log.write(json.dumps([name, index, [pid for _, pid in drawn]]) + "\n")
        return digest(repr([value for value, _ in drawn])), bytes(how["padding"])

    pool.share((how, os.getpid(), seed))
    value = ""
    for index in range(how["steps"]):
        inner = partial(journal.remember, "inner", partial(step, index, value))
        value, _ = journal.remember(f"step {index}", inner)
    return value


def work(task, context):
    how = task.model.waveform.arguments

    def first_stage(journal):
        seed = task.stage_id
        if name := task.groundwork_id:
            seed += context.stage(name, partial(chain, how["ground"], name, how, context.pool))[0]
        return chain(task.source.name, seed, how, context.pool, journal)

    stage, costs = context.stage(task.stage_id, first_stage)
    misbehave(how["fault"])
    journal = context.journal()
    samples = chain(task.name, stage + task.id, how, context.pool, journal)
    result = {"name": task.name, "samples": samples, "own": journal.cpu_seconds}
    result |= {"shared": costs[task.stage_id], "ground": costs.get(task.groundwork_id)}
    write_text(context.folder / result_file(task), json.dumps(result) + "\n")


def is_sound(path, task_id):
    return path.read_text().endswith("}\n")


def driver(script, out, options, crew):
    recipe = Recipe(Work(work), is_sound, lambda task: task.model.waveform.arguments["cost"], lambda _: None)
    return conduct(crew, out, tasks_of(script), recipe, options)


def command(
    script: Path,
    out: Path,
    workers: int | None = None,
    pool: int | None = None,
    only: str | None = None,
    retry_failed: bool = False,
):
    from tests.runner import stand_in  # ranks cannot import __main__

    report(launch(partial(stand_in.driver, script, out, Options(pool, only, retry_failed)), workers, out))


if __name__ == "__main__":
    app = typer.Typer(pretty_exceptions_enable=False)
    app.command()(command)
    cli.serve(app, sys.argv[1:])
