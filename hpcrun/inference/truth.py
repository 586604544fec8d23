"""An injection's parameters, as a recovery model sees them."""

from hpcrun.core import conversions
from hpcrun.core.specs import Deviation, Injection, WaveformSpec
from hpcrun.gw.data import Data

_BINARY = ("mass_1", "mass_2", *conversions.SPIN_COMPONENTS)
_EXTRINSIC = ("iota", "phase", "ra", "dec", "psi", "geocent_time", "luminosity_distance")


def _term(deviation: Deviation) -> tuple[str, float | str]:
    return deviation.kind, deviation.name if deviation.kind == "lal" else deviation.index


def _in_model(injection: Injection, spec: WaveformSpec, data: Data) -> dict[str, float]:
    injected = {_term(deviation): data.truth[deviation.name] for deviation in injection.waveform.deviations}
    values = {name: data.truth.get(name, 0.0) for name in (*_BINARY, *_EXTRINSIC)}
    return values | {deviation.name: injected.get(_term(deviation), 0.0) for deviation in spec.deviations}


def true_values(injection: Injection, spec: WaveformSpec, data: Data) -> dict[str, float]:
    """All that has a truth. Approximants differ in what they call the phase and the time of a merger."""
    values = conversions.with_derived(_in_model(injection, spec, data), data.band.reference_frequency)
    same = injection.waveform.approximant == spec.approximant and injection.modulation is None
    return {
        name: float(value) for name, value in values.items() if same or name not in ("phase", "geocent_time")
    }


def point_in_model(injection: Injection, spec: WaveformSpec, data: Data) -> dict[str, float] | None:
    """The point, with time from the trigger, at which the model is the injected signal, if there is one."""
    injected, terms = injection.waveform, {_term(deviation) for deviation in spec.deviations}
    known = {
        *_BINARY,
        *_EXTRINSIC,
        "network_snr",
        *(d.name for d in injected.deviations if _term(d) in terms),
    }
    if (injected.approximant, injected.arguments) != (
        spec.approximant,
        spec.arguments,
    ) or injection.modulation:
        return None
    if any(value for name, value in data.truth.items() if name not in known):
        return None
    return _in_model(injection, spec, data) | {"geocent_time": data.truth["geocent_time"] - data.trigger_time}
