"""What the waveform libraries say of an approximant, and whether it heeds what it is given."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

import lalsimulation
import numpy as np

from hpcrun.core.approximants import FAST, Traits
from hpcrun.core.errors import InputError
from hpcrun.core.specs import Band, WaveformSpec
from hpcrun.gw.library import WaveformError, in_lal_frequency_domain, lal_approximants, on_grid


@cache
def traits(name: str) -> Traits:
    if name in FAST:
        return FAST[name]
    if in_lal_frequency_domain(name):
        return Traits(_precesses(name))
    from pycbc.waveform import fd_approximants, td_approximants

    if name in fd_approximants() or name in td_approximants():
        # pycbc transforms a few time-domain models with another reference frequency, at which spins differ.
        precessing = _precesses(name.removesuffix("_INTERP"))
        transformed = precessing and name in lal_approximants()
        return Traits(precessing, frequency_domain=name in fd_approximants() and not transformed)
    known = {other.lower(): other for other in (*fd_approximants(), *td_approximants())}
    near = difflib.get_close_matches(name.lower(), known, 1)
    hint = f"; the nearest is {known[near[0]]!r}" if near else ""
    raise InputError(f"unknown approximant {name!r}{hint}", ("approximant",))


def _precesses(name: str) -> bool:
    if name not in lal_approximants():
        return False
    support = lalsimulation.SimInspiralGetSpinSupportFromApproximant(lal_approximants()[name])
    return support in (lalsimulation.SIM_INSPIRAL_PRECESSINGSPIN, lalsimulation.SIM_INSPIRAL_SINGLESPIN)


def example_binary(precessing: bool) -> dict[str, float]:
    """A binary without any symmetry, in which every part of a waveform model shows."""
    binary = {"mass_1": 17.0, "mass_2": 8.0, "spin_1z": 0.3, "spin_2z": -0.2, "iota": 1.1, "phase": 0.0}
    return binary | ({"spin_1x": 0.5, "spin_1y": 0.2, "spin_2x": -0.3, "spin_2y": 0.4} if precessing else {})


def check_waveform(spec: WaveformSpec, parameters: Mapping[str, float], band: Band) -> None:
    """Refuse a waveform that fails near ``parameters``, or that ignores a deviation or an argument."""
    known = traits(spec.approximant)
    if not known.frequency_domain:
        message = (
            f"{spec.approximant} is a time-domain approximant: it can be injected, but not recovered with"
        )
        raise InputError(message, ("approximant",))
    _check_modes(spec, known)
    binary = {**example_binary(known.precessing), **parameters}
    binary |= {deviation.name: 0.0 for deviation in spec.deviations}
    coarse = replace(band, duration=min(band.duration, 4))

    def differs(other: WaveformSpec, changes: Mapping[str, float]) -> bool:
        change = on_grid(other, {**binary, **changes}, coarse) - base
        return bool(np.linalg.norm(change) > 1e-10 * np.linalg.norm(base))

    try:
        base = on_grid(spec, binary, coarse)
        for deviation in spec.deviations:
            if deviation.kind == "lal" and not differs(spec, {deviation.name: 0.1}):
                message = f"{spec.approximant} ignores the deviation {deviation.name!r} in this band"
                raise InputError(message, ("deviations", deviation.name))
        if "mode_array" in spec.arguments and not known.fast:
            one_more = [*spec.arguments["mode_array"], (2, 1), (3, 3), (2, 2)]
            variants = [
                replace(spec, arguments={**spec.arguments, "mode_array": m}) for m in ([(2, 2)], one_more)
            ]
            if not any(differs(variant, {}) for variant in variants):
                raise InputError(
                    f"{spec.approximant} ignores mode_array", ("waveform_arguments", "mode_array")
                )
    except WaveformError as error:
        masses = f"{binary['mass_1']:.3g} and {binary['mass_2']:.3g} solar masses"
        raise InputError(f"{error} (at {masses})", ("approximant",)) from error
    for name, value in spec.arguments.items():
        without = {other: kept for other, kept in spec.arguments.items() if other != name}
        trials = [without, *({**without, name: other} for other in (0, 1, 102))]
        with suppress(WaveformError, InputError):  # to refuse a value, the library must have read it
            if isinstance(value, int | float) and not any(
                differs(replace(spec, arguments=t), {}) for t in trials
            ):
                break
    else:
        return
    raise InputError(f"{spec.approximant} ignores {name}", ("waveform_arguments", name))


def _check_modes(spec: WaveformSpec, known: Traits) -> None:
    if "mode_array" not in spec.arguments or not known.fast:
        return
    key = ("waveform_arguments", "mode_array")
    for degree, order in spec.arguments["mode_array"]:
        if (degree, abs(order)) not in known.modes:
            have = ", ".join(str(list(mode)) for mode in known.modes)
            raise InputError(f"{spec.approximant} has no mode [{degree}, {order}]; it has {have}", key)
