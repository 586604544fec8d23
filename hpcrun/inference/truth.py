"""An injection's parameters, as a recovery model sees them."""

from dataclasses import replace

from hpcrun.core import conversions
from hpcrun.core.containment import check_truth
from hpcrun.core.errors import InputError
from hpcrun.core.specs import Deviation, Injection, Task, WaveformSpec
from hpcrun.gw.data import Data

_BINARY = ("mass_1", "mass_2", *conversions.SPIN_COMPONENTS)
_EXTRINSIC = ("iota", "phase", "ra", "dec", "psi", "geocent_time", "luminosity_distance")


def _term(deviation: Deviation) -> tuple[str, float | str]:
    return deviation.kind, deviation.name if deviation.kind == "lal" else deviation.index


def values_in_model(injection: Injection, spec: WaveformSpec, data: Data) -> dict[str, float]:
    """The injection's parameters, with the model's deviations at their injected values or else 0."""
    injected = {_term(deviation): data.truth[deviation.name] for deviation in injection.waveform.deviations}
    values = {name: data.truth.get(name, 0.0) for name in (*_BINARY, *_EXTRINSIC)}
    return values | {deviation.name: injected.get(_term(deviation), 0.0) for deviation in spec.deviations}


def true_values(injection: Injection, spec: WaveformSpec, data: Data) -> dict[str, float]:
    """All that has a truth. Approximants differ in what they call the phase and the time of a merger."""
    values = conversions.with_derived(values_in_model(injection, spec, data), data.band.reference_frequency)
    same = injection.waveform.approximant == spec.approximant and injection.modulation is None
    return {
        name: float(value) for name, value in values.items() if same or name not in ("phase", "geocent_time")
    }


def point_in_model(task: Task, data: Data) -> dict[str, float] | None:
    """The point of the prior at which the model is the injection, if any, with time from the trigger."""
    injection, spec = task.source.injection, task.model.waveform
    if injection is None or injection.modulation or any(data.calibration):
        return None
    injected, terms = injection.waveform, {_term(deviation) for deviation in spec.deviations}
    known = {
        *_BINARY,
        *_EXTRINSIC,
        "network_snr",
        *(d.name for d in injected.deviations if _term(d) in terms),
    }
    if (injected.approximant, injected.arguments) != (spec.approximant, spec.arguments):
        return None
    if any(value for name, value in data.truth.items() if name not in known):
        return None
    point = values_in_model(injection, spec, data)
    as_listed = replace(
        injection, waveform=spec, drawn_from=None
    )  # a drawn source may lie outside this prior
    try:
        check_truth(replace(task, source=replace(task.source, injection=as_listed)), point)
    except InputError:
        return None
    return point | {"geocent_time": point["geocent_time"] - data.trigger_time}
