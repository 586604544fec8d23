"""Trying one source's data and models, as every worker does before a run samples anything."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hpcrun.core.conversions import component_masses
from hpcrun.core.errors import InputError
from hpcrun.core.priors import mass_limits
from hpcrun.core.specs import Source, Task


@dataclass(frozen=True)
class Fault:
    """Bad input, and the source or task that it was found in. ``Campaign.locate`` finds its line."""

    error: InputError
    about: Source | Task


def check_source(tasks: Sequence[Task]) -> Fault | None:
    """Build one source's data, and try each of its ``tasks`` on them. Arguments and result can be pickled."""
    from hpcrun.gw.approximants import check_waveform
    from hpcrun.gw.sources import load_data
    from hpcrun.inference.checks import check_task

    source = tasks[0].source
    about: Source | Task = source
    try:
        data = load_data(source)
        for about in {task.model.name: task for task in tasks}.values():
            check_waveform(about.model.waveform, _typical_masses(about, data.truth), source.band)
        for about in {task.stage_id: task for task in tasks}.values():
            check_task(about, data)
    except InputError as error:
        return Fault(error, about)
    return None


def _typical_masses(task: Task, truth: Mapping[str, float]) -> dict[str, float]:
    """Where to try a model: at the truth, or for an event in the midst of the prior."""
    if truth:
        return {"mass_1": truth["mass_1"], "mass_2": truth["mass_2"]}
    limits = mass_limits(task.prior)
    masses = component_masses(*(math.sqrt(math.prod(limits[name])) for name in ("chirp_mass", "mass_ratio")))
    return {"mass_1": masses[0], "mass_2": masses[1]}
