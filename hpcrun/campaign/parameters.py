"""An injection's parameters: which there are, which values they can take, and their standard form."""

import math
from collections.abc import Collection, Mapping

from hpcrun.campaign import words
from hpcrun.campaign.schema import LATEST_GPS_TIME
from hpcrun.core.conversions import MASS_PARAMETERS, SPIN_COMPONENTS, WAVEFORM_EXTRAS, masses_from
from hpcrun.core.errors import InputError
from hpcrun.core.priors import ANGLES, PERIODIC, Limits, show_limits

LOUDNESS = ("luminosity_distance", "network_snr")
_REQUIRED = (*ANGLES, "geocent_time")
INJECTED = (*MASS_PARAMETERS, *SPIN_COMPONENTS, *_REQUIRED, *LOUDNESS, *WAVEFORM_EXTRAS)

#: The values that make sense at all, in an injection or a prior.
DOMAINS: Mapping[str, Limits] = {
    **dict.fromkeys(("component_mass", "mass_1", "mass_2", "chirp_mass", "total_mass"), (0.01, 1e5)),
    "mass_ratio": (1e-4, 1),
    "symmetric_mass_ratio": (1e-4, 0.25),
    **dict.fromkeys((*SPIN_COMPONENTS, "chi_eff"), (-1, 1)),
    **dict.fromkeys(("a_1", "a_2", "chi_p"), (0, 1)),
    **ANGLES,
    "geocent_time": (0, LATEST_GPS_TIME),
    "luminosity_distance": (1e-3, 1e7),
    "network_snr": (1e-3, 1e4),
    "eccentricity": (0, 0.99),
    "mean_per_ano": (-2 * math.pi, 2 * math.pi),
    **dict.fromkeys(("lambda_1", "lambda_2"), (0, 1e5)),
}
_ANGLE_ROUNDING = 0.005  # 3.1416 and 1.571 mean pi and pi/2
_OTHER_SPINS = ("a_1", "a_2", "tilt_1", "tilt_2", "phi_12", "phi_jl", "theta_jn", "chi_eff", "chi_p")


def in_domain(name: str, value: float) -> float:
    """``value``, or the limit that it is a rounded angle for; ValueError if no binary can have it."""
    low, high = DOMAINS.get(name, (-math.inf, math.inf))
    if low <= value <= high:
        return value
    if name in ANGLES and low - _ANGLE_ROUNDING < value < high + _ANGLE_ROUNDING:
        return float(min(max(value, low), high))
    hints = {"mass_ratio": " (it is mass_2 / mass_1)"} | dict.fromkeys(ANGLES, " (angles are in radians)")
    shown = show_limits((round(low, 4), round(high, 4)))
    raise ValueError(f"{name} must lie in {shown}{hints.get(name, '')}, and {value:.12g} does not")


def injected_value(name: str, value: float) -> float:
    """As ``in_domain``, but a periodic angle may be up to one turn either way."""
    if name in PERIODIC and abs(value) < 2 * math.pi + _ANGLE_ROUNDING:
        return value % ANGLES[name][1]
    return in_domain(name, value)


def check_name(name: str, known: Collection[str]) -> None:
    """ValueError unless ``name`` is among the parameters ``known``."""
    if name in known:
        return
    if name in _OTHER_SPINS:
        raise ValueError(f"{name} cannot be set here; give the spins as spin_1x to spin_2z, with iota")
    raise ValueError(words.unknown("parameter", name, known))


def check_complete(names: Collection[str], deviations: Collection[str]) -> None:
    """Refuse parameters that leave the source open, or that say one thing twice."""
    masses = [name for name in MASS_PARAMETERS if name in names]
    remedy = "; `null` removes an inherited value"
    if len(masses) != 2 or masses == ["mass_ratio", "symmetric_mass_ratio"]:
        message = f"the masses take exactly two of {', '.join(MASS_PARAMETERS[:5])}, and this has "
        message += (", ".join(masses) or "none") + remedy * (len(masses) > 2)
        raise InputError(message, ("parameters",))
    loudness = [name for name in LOUDNESS if name in names]
    if len(loudness) != 1:
        message = "give either luminosity_distance or network_snr" + f", not both{remedy}" * bool(loudness)
        raise InputError(message, ("parameters",))
    if missing := [name for name in _REQUIRED if name not in names]:
        raise InputError(f"the injection has no value for {', '.join(missing)}", ("parameters",))
    for name in deviations:
        if name not in names:
            raise InputError(f"the deviation {name} needs a `value`", ("deviations", name))


def standard_form(values: Mapping[str, float]) -> dict[str, float]:
    """Complete ``values`` with component masses and all six spin components, as ``Injection`` has them."""
    masses = masses_from(values)
    assert masses is not None
    mass_1, mass_2 = float(masses[0]), float(masses[1])
    if not 0 < mass_2 <= mass_1 * (1 + 1e-12):
        given = [name for name in MASS_PARAMETERS if name in values]
        shown = " and ".join(f"{name} {values[name]:g}" for name in given)
        cause = "mass_2 must not exceed mass_1" if mass_2 > mass_1 > 0 else "no binary has such masses"
        raise InputError(f"{cause}, with {shown}", ("parameters", given[-1]))
    form = {"mass_1": mass_1, "mass_2": min(mass_2, mass_1), **dict.fromkeys(SPIN_COMPONENTS, 0.0)}
    form |= {name: values[name] for name in sorted(values) if name not in MASS_PARAMETERS}
    for name, components in (("a_1", SPIN_COMPONENTS[:3]), ("a_2", SPIN_COMPONENTS[3:])):
        magnitude = math.hypot(*map(form.__getitem__, components))
        if magnitude > 1:
            message = f"the spin ({', '.join(components)}) has a magnitude of {magnitude:.6g}, above 1"
            raise InputError(message, ("parameters", name))
    return form
