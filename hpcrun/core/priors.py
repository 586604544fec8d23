"""What a prior means: its densities, its limits, whether it holds a truth, and plain draws from it.

A range cuts the prior, and a fixed value conditions it. For aligned spins, ``a_i`` is ``|spin_iz|``.
"""

import itertools
import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hpcrun.core import conversions
from hpcrun.core.cosmology import source_frame_density
from hpcrun.core.errors import InputError
from hpcrun.core.specs import DistanceShape, Prior, SpinPrior, Task

Limits = tuple[float, float]
Samples = dict[str, np.ndarray]

MASSES = ("chirp_mass", "mass_ratio", "mass_1", "mass_2", "total_mass")
SPINS = ("spin_1z", "spin_2z", "a_1", "a_2", "chi_eff", "chi_p")
ANGLES: Mapping[str, Limits] = {
    "iota": (0, math.pi),
    "phase": (0, 2 * math.pi),
    "ra": (0, 2 * math.pi),
    "dec": (-math.pi / 2, math.pi / 2),
    "psi": (0, math.pi),
}
PERIODIC = ("phase", "ra", "psi")
#: What ``Prior.ranges`` may hold. Any other name there is a deviation's.
PARAMETERS = ("component_mass", *MASSES, *SPINS, *ANGLES, "geocent_time", "luminosity_distance")

_LIGHTEST, _HEAVIEST = 1e-6, 1e12  # stand-ins for no limit
_ROUNDING = 1e-9
_MOST_TRIALS = 2_000_000


class OutsidePrior(InputError):
    """An injection that a prior excludes. ``limit`` is the prior's key that does so."""

    limit = ""


def distance_density(shape: DistanceShape, distance: ArrayLike) -> np.ndarray:
    """The unnormalised density of the luminosity distance, in Mpc."""
    return np.asarray(distance, dtype=float) ** 2 if shape == "volume" else source_frame_density(distance)


def aligned_spin_density(kind: SpinPrior, chi: ArrayLike, maximum_spin: float) -> np.ndarray:
    """The normalised density of the z component of an isotropic spin.

    Lange et al. 2018, arXiv:1805.10457, appendix A. The pole of ``uniform_magnitude`` at 0 is kept finite.
    """
    x = np.clip(np.abs(chi) / maximum_spin, np.finfo(float).tiny, 1)
    return (-np.log(x) / 2 if kind == "uniform_magnitude" else 0.75 * (1 - x**2)) / maximum_spin


def mass_limits(prior: Prior) -> dict[str, Limits]:
    """The tightest limits of each of ``MASSES`` that the ranges imply; InputError if they leave nothing."""
    given = [name for name in ("component_mass", *MASSES) if name in prior.ranges]
    return dict(_mass_limits(tuple((name, tuple(prior.ranges[name])) for name in given)))


@lru_cache(maxsize=1024)
def _mass_limits(given: tuple[tuple[str, Limits], ...]) -> Mapping[str, Limits]:
    """Each mass parameter is monotonic where another is constant, so its extremes lie at the corners.

    An unbounded side comes out as about 1e-6 or 1e12.
    """
    edges = dict(given)
    edges.setdefault("mass_ratio", (_LIGHTEST / _HEAVIEST, 1))
    lightest, heaviest = edges.pop("component_mass", (_LIGHTEST, _HEAVIEST))
    for name in ("mass_1", "mass_2"):
        low, high = edges.get(name, (lightest, heaviest))
        edges[name] = (max(low, lightest), min(high, heaviest))
    with np.errstate(all="ignore"):  # edges that never meet give NaN
        crossings = [
            conversions.with_derived({a: np.repeat(edges[a], 2) * 1.0, b: np.tile(edges[b], 2) * 1.0})
            for a, b in itertools.combinations(edges, 2)
        ]
    corners = {name: np.concatenate([crossing[name] for crossing in crossings]) for name in MASSES}
    slack = {name: (low * (1 - _ROUNDING), high * (1 + _ROUNDING)) for name, (low, high) in edges.items()}
    inside = _within(corners, slack)
    if not inside.any():
        ranges = ", ".join(f"{name} {show_limits(limits)}" for name, limits in given)
        raise InputError(f"the prior is empty: no binary has {ranges}", ("prior", given[0][0]))
    limits = {}
    for name in MASSES:
        values = np.clip(corners[name][inside], *edges.get(name, (0, np.inf)))
        low, high = float(values.min()), float(values.max())
        limits[name] = (low, low if high - low < _ROUNDING * low else high)
    return limits


def time_limits(prior: Prior, trigger_time: float) -> Limits:
    """The limits of ``geocent_time``, in GPS seconds."""
    low, high = prior.ranges.get("geocent_time", (-math.inf, math.inf))
    return max(low, trigger_time - prior.time_window), min(high, trigger_time + prior.time_window)


def show_limits(limits: Limits) -> str:
    """A range or a fixed value as a campaign file has it."""
    return f"{limits[0]:.14g}" if limits[0] == limits[1] else f"[{limits[0]:.14g}, {limits[1]:.14g}]"


def check_truth(task: Task, truth: Mapping[str, float]) -> None:
    """Raise InputError, keyed ``("parameters", name)``, if an injection lies outside the task's prior.

    ``truth`` has the injection's parameters, with ``luminosity_distance`` once that is known. Of a drawn
    source only the given values count: the rest lies in the prior that it came from, and any other prior
    differs on purpose.
    """
    injection, prior = task.source.injection, task.prior
    if injection is None:
        return
    if injection.drawn_from is None:
        values = dict.fromkeys((d.name for d in task.model.waveform.deviations), 0.0) | _true_values(truth)
    else:
        given = {*injection.parameters, *["luminosity_distance"] * ("network_snr" in injection.parameters)}
        values = {name: truth[name] for name in given if name in truth}
    injected = {deviation.name: deviation for deviation in injection.waveform.deviations}
    for deviation in task.model.waveform.deviations:
        if injected.get(deviation.name, deviation) != deviation:
            values.pop(deviation.name, None)  # another term under the same name
    spins = (0.0, prior.maximum_spin)
    checks = [(name, name, limits) for name, limits in prior.ranges.items()]
    checks += [("a_1", "maximum_spin", spins), ("a_2", "maximum_spin", spins)]
    if "component_mass" in prior.ranges:
        checks += [(name, "component_mass", prior.ranges["component_mass"]) for name in ("mass_1", "mass_2")]
    for name, key, (low, high) in checks:
        value = values.get(name)
        if value is None or low <= value <= high:
            continue
        slack = 1e-6 if name == "geocent_time" else _ROUNDING * max(abs(low), abs(high))
        if name in PERIODIC:
            value = low - slack + (value - low + slack) % ANGLES[name][1]
        if not low - slack <= value <= high + slack:
            shown = f"{high:g}" if key == "maximum_spin" else show_limits((low, high))
            error = OutsidePrior(
                f"the injection's {name}, {values[name]:.12g}, lies outside the prior {prior.name!r} of "
                f"model {task.model.name!r}, which has {key}: {shown}",
                ("parameters", name),
            )
            error.limit = key
            raise error


def _true_values(truth: Mapping[str, float]) -> dict[str, float]:
    """The few derived values that a prior can cut, without the cost of NumPy on single numbers."""
    mass_1, mass_2 = truth["mass_1"], truth["mass_2"]
    x1, y1, z1, x2, y2, z2 = (truth.get(name, 0.0) for name in conversions.SPIN_COMPONENTS)
    ratio = mass_2 / mass_1
    return {
        **truth,
        "chirp_mass": conversions.chirp_mass(mass_1, mass_2),
        "mass_ratio": ratio,
        "total_mass": mass_1 + mass_2,
        "a_1": math.hypot(x1, y1, z1),
        "a_2": math.hypot(x2, y2, z2),
        "chi_eff": conversions.effective_spin(ratio, z1, z2),
        "chi_p": conversions.precessing_spin(ratio, math.hypot(x1, y1), math.hypot(x2, y2)),
    }


def draw(
    prior: Prior, precessing: bool, trigger_time: float, rng: np.random.Generator, count: int
) -> Samples:
    """Independent samples of the masses, six spin components, extrinsic parameters and deviations.

    This is rejection sampling, and shares no coordinates with the sampler. Without ``precessing``, spins are
    projected on the orbital angular momentum.
    """
    limits = mass_limits(prior)

    def intrinsic(size: int) -> Samples:
        found = _accepted(lambda n: _masses(limits, rng, n), size)
        found |= _accepted(lambda n: _spin(prior, "1", precessing, rng, n), size)
        found |= _accepted(lambda n: _spin(prior, "2", precessing, rng, n), size)
        cuts = {name: prior.ranges[name] for name in ("chi_eff", "chi_p") if name in prior.ranges}
        return _select(found, _within(conversions.with_derived(found), cuts)) if cuts else found

    samples = _accepted(intrinsic, count)
    for name, whole in ANGLES.items():
        low, high = prior.ranges.get(name, whole)
        if name == "iota":
            values = np.arccos(rng.uniform(math.cos(high), math.cos(low), count))
        elif name == "dec":
            values = np.arcsin(rng.uniform(math.sin(low), math.sin(high), count))
        else:
            values = rng.uniform(low, high, count)
        samples[name] = np.clip(values, low, high)
    samples["geocent_time"] = rng.uniform(*time_limits(prior, trigger_time), count)
    samples |= _accepted(lambda n: _distances(prior, rng, n), count)
    for name in sorted(set(prior.ranges) - set(PARAMETERS)):
        samples[name] = rng.uniform(*prior.ranges[name], count)
    return samples


def _masses(limits: Mapping[str, Limits], rng: np.random.Generator, size: int) -> Samples:
    """A uniform density in the component masses is Mc (1 + q)^(2/5) q^(-6/5) in chirp mass and ratio."""
    if all(low == high for low, high in limits.values()):
        return {name: np.full(size, limits[name][0]) for name in ("mass_1", "mass_2")}
    chirp = _power_law(1, limits["chirp_mass"], rng, size)
    ratio = _power_law(-1.2, limits["mass_ratio"], rng, size)
    mass_1, mass_2 = conversions.component_masses(chirp, ratio)
    found = {"mass_1": mass_1, "mass_2": mass_2}
    cuts = {name: limits[name] for name in ("mass_1", "mass_2", "total_mass")}
    inside = _within(found | {"total_mass": mass_1 + mass_2}, cuts)
    return _select(found, inside & (rng.random(size) < ((1 + ratio) / 2) ** 0.4))


def _spin(prior: Prior, body: str, precessing: bool, rng: np.random.Generator, size: int) -> Samples:
    largest = prior.maximum_spin
    z_low, z_high = z_limits = prior.ranges.get(f"spin_{body}z", (-largest, largest))
    a_low, a_high = prior.ranges.get(f"a_{body}", (0, largest))
    if a_high == 0:
        z = magnitude = np.zeros(size)
    elif z_low == z_high:  # given z, the magnitude has the density p(a) / a above |z|
        z, least = np.full(size, z_low), max(abs(z_low), a_low)
        if prior.spin == "uniform_volume":
            magnitude = _power_law(1, (least, largest), rng, size)
        else:
            magnitude = largest * (least / largest) ** rng.random(size)
    else:
        magnitude = _power_law(2 if prior.spin == "uniform_volume" else 0, (0, largest), rng, size)
        z = magnitude * rng.uniform(-1, 1, size)
    magnitude = np.maximum(magnitude, np.abs(z)) if precessing else np.abs(z)
    across, azimuth = np.sqrt(magnitude**2 - z**2), rng.uniform(0, 2 * np.pi, size)
    components = (across * np.cos(azimuth) + 0.0, across * np.sin(azimuth) + 0.0, z)
    inside = _within({"a": magnitude, "z": z}, {"a": (a_low, min(a_high, largest)), "z": z_limits})
    return _select({f"spin_{body}{axis}": v for axis, v in zip("xyz", components, strict=True)}, inside)


def _distances(prior: Prior, rng: np.random.Generator, size: int) -> Samples:
    """Drawn uniformly in the logarithm, and thinned."""
    low, high = prior.ranges["luminosity_distance"]
    grid = np.geomspace(max(low, 1e-4 * high), high, 200)
    ceiling = 1.01 * np.max(grid * distance_density(prior.distance_shape, grid))
    distance = high * (grid[0] / high) ** rng.random(size)
    kept = rng.random(size) * ceiling < distance * distance_density(prior.distance_shape, distance)
    return {"luminosity_distance": distance[kept]}


def _power_law(index: float, limits: Limits, rng: np.random.Generator, size: int) -> np.ndarray:
    low, high = (limit ** (index + 1) for limit in limits)
    return np.clip((low + (high - low) * rng.random(size)) ** (1 / (index + 1)), *limits)


def _accepted(propose: Callable[[int], Samples], count: int) -> Samples:
    """``count`` samples from ``propose(size)``, which returns those of ``size`` trials that it accepts."""
    batches: list[Samples] = []
    found = trials = 0
    while found < count or not batches:
        if trials > _MOST_TRIALS * (found + 1):
            message = "the prior is empty, or nearly: under a millionth of all binaries meet its ranges"
            raise InputError(message, ("prior",))
        size = min(max(count, trials, 16), 200_000)
        batches.append(propose(size))
        found, trials = found + len(next(iter(batches[-1].values()))), trials + size
    return {name: np.concatenate([batch[name] for batch in batches])[:count] for name in batches[0]}


def _within(samples: Mapping[str, Any], ranges: Mapping[str, Limits]) -> np.ndarray:
    return np.all([(low <= samples[k]) & (samples[k] <= high) for k, (low, high) in ranges.items()], axis=0)


def _select(samples: Samples, mask: np.ndarray) -> Samples:
    return {name: values[mask] for name, values in samples.items()}
