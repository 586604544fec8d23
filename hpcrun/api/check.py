"""Checking a campaign without sampling: its file, then the data and the waveforms of its sources."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hpcrun.api.trial import Fault, check_source
from hpcrun.campaign import Campaign, load
from hpcrun.core.approximants import FAST
from hpcrun.core.conversions import chirp_mass
from hpcrun.core.errors import InputError
from hpcrun.core.specs import Source, Task
from hpcrun.runner.crew import Crew
from hpcrun.runner.launch import Crashed, launch

_SMALL_SOURCES, _SMALL_TASKS = 100, 1000  # up to here, every source is built
_SAMPLED_SETS, _SAMPLED_OTHERS = 20, 6


@dataclass(frozen=True)
class CheckReport:
    """A valid campaign, with the estimated ``cpu_seconds`` of each of its tasks.

    The data and waveforms were built for ``built_sources`` of its ``sources``. ``slow_models`` recover
    without the fast likelihood. ``notes`` say that, and what else may not be meant.
    """

    campaign: Campaign
    cpu_seconds: Sequence[float]
    sources: int
    built_sources: int
    slow_models: Sequence[str]
    notes: Sequence[str]


def check(campaign: str | Path, *, seed: int | None = None) -> CheckReport:
    """Validate a campaign file and estimate its cost. Bad input raises InputError, with file and line.

    Of a large campaign, only a sample of the sources is built; ``run`` builds them all before it samples.
    """
    loaded = load(campaign, seed)
    sources = loaded.by_source()
    small = len(sources) <= _SMALL_SOURCES and len(loaded.tasks) <= _SMALL_TASKS
    built = sources if small else _sample(sources)
    if fault := _first_fault(built):
        raise loaded.locate(fault.error, fault.about)

    from hpcrun.inference.cost import estimate_seconds

    slow = _slow_models(loaded)
    seconds = [estimate_seconds(task) for task in loaded.tasks]
    notes = list(dict.fromkeys(_notes(sources, slow)))
    return CheckReport(loaded, seconds, len(sources), len(built), list(slow), notes)


def _first_fault(sources: Sequence[list[Task]]) -> Fault | None:
    """Some of LAL's rarer approximants crash on input that they dislike, so those are tried in a child."""
    specs = [task.model.waveform for tasks in sources for task in tasks]
    specs += [tasks[0].source.injection.waveform for tasks in sources if tasks[0].source.injection]
    if not (rare := sorted({spec.approximant for spec in specs} - FAST.keys())):
        return _try_sources(sources)
    try:
        return launch(partial(_try_sources, sources), workers=1)
    except Crashed:
        raise InputError(
            f"the waveform library crashes in {' or '.join(rare)}: does it support these masses and spins, "
            "and are its data files on LAL_DATA_PATH?"
        ) from None


def _try_sources(sources: Sequence[list[Task]], _: Crew | None = None) -> Fault | None:
    return next(filter(None, map(check_source, sources)), None)


def _slow_models(campaign: Campaign) -> dict[str, str]:
    """The approximant of each slow model. Any misspelt approximant is refused, in the sample or not."""
    from hpcrun.gw.approximants import traits

    about: Source | Task
    slow = {}
    try:
        for about in {task.source.group: task.source for task in campaign.tasks}.values():
            if about.injection:
                traits(about.injection.waveform.approximant)
        for about in {task.model.name: task for task in campaign.tasks}.values():
            if not traits(about.model.waveform.approximant).fast:
                slow[about.model.name] = about.model.waveform.approximant
    except InputError as error:
        raise campaign.locate(error, about) from None
    return slow


def _sample(sources: Sequence[list[Task]]) -> list[list[Task]]:
    """The lightest source of each set, whose signal is the longest, and a few that are evenly spread.

    The former come with each model and each prior once, the latter with one task.
    """

    def weight(tasks: list[Task]) -> float:
        injection = tasks[0].source.injection
        if injection is None or injection.drawn_from:
            return 0
        return chirp_mass(injection.parameters["mass_1"], injection.parameters["mass_2"])

    def spread(items: Sequence[list[Task]], count: int) -> list[list[Task]]:
        return [items[step * (len(items) - 1) // (count - 1)] for step in range(count)]

    lightest = {tasks[0].source.group: tasks for tasks in sorted(sources, key=weight, reverse=True)}
    picks = {tasks[0].source.name: tasks[-1:] for tasks in spread(sources, _SAMPLED_OTHERS)}
    for tasks in spread(list(lightest.values()), _SAMPLED_SETS):
        model, prior = tasks[0].model, tasks[0].prior.name
        picks[tasks[0].source.name] = [t for t in tasks if t.model == model or t.prior.name == prior]
    return list(picks.values())


def _notes(sources: Sequence[list[Task]], slow: Mapping[str, str]) -> Iterator[str]:
    for name, approximant in slow.items():
        yield f"model {name} takes the slow path: {approximant} has to be evaluated at every frequency"
    for tasks in {tasks[0].source.group: tasks for tasks in sources}.values():
        source, models = tasks[0].source, {task.model.name: task.model for task in tasks}
        for name, model in models.items():
            if model.waveform.deviations and model.baseline is None:
                yield f"model {name} has no baseline in GR, so its verdicts will lack a Bayes factor"
            elif model.waveform.deviations and model.baseline not in models:
                yield f"{source.group} leaves out {model.baseline}, so {name} gets no Bayes factor there"
        drawn = source.injection and source.injection.drawn_from
        if drawn and not any(replace(task.prior, name=drawn.name) == drawn for task in tasks):
            yield f"{source.group} is recovered under no prior that it is drawn from, so it is no P-P test"
