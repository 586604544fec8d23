"""Plain draws from a prior, by rejection sampling, which shares no coordinates with the sampler."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from hpcrun.core import conversions
from hpcrun.core.errors import InputError
from hpcrun.core.points import Points, selected
from hpcrun.core.priors import ANGLES, PARAMETERS, Limits, distance_density, mass_limits, time_limits, within
from hpcrun.core.specs import Prior

_MOST_TRIALS = 2_000_000


def draw(prior: Prior, precessing: bool, trigger_time: float, rng: np.random.Generator, count: int) -> Points:
    """Independent samples of the masses, six spin components, extrinsic parameters and deviations.

    Without ``precessing``, spins are projected on the orbital angular momentum.
    """
    limits = mass_limits(prior)

    def intrinsic(size: int) -> Points:
        found = _accepted(lambda n: _masses(limits, rng, n), size)
        found |= _accepted(lambda n: _spin(prior, "1", precessing, rng, n), size)
        found |= _accepted(lambda n: _spin(prior, "2", precessing, rng, n), size)
        cuts = {name: prior.ranges[name] for name in ("chi_eff", "chi_p") if name in prior.ranges}
        return selected(found, within(conversions.with_derived(found), cuts)) if cuts else found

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


def _masses(limits: Mapping[str, Limits], rng: np.random.Generator, size: int) -> Points:
    """A uniform density in the component masses is Mc (1 + q)^(2/5) q^(-6/5) in chirp mass and ratio."""
    if all(low == high for low, high in limits.values()):
        return {name: np.full(size, limits[name][0]) for name in ("mass_1", "mass_2")}
    chirp = _power_law(1, limits["chirp_mass"], rng, size)
    ratio = _power_law(-1.2, limits["mass_ratio"], rng, size)
    mass_1, mass_2 = conversions.component_masses(chirp, ratio)
    found = {"mass_1": mass_1, "mass_2": mass_2}
    cuts = {name: limits[name] for name in ("mass_1", "mass_2", "total_mass")}
    inside = within(found | {"total_mass": mass_1 + mass_2}, cuts)
    return selected(found, inside & (rng.random(size) < ((1 + ratio) / 2) ** 0.4))


def _spin(prior: Prior, body: str, precessing: bool, rng: np.random.Generator, size: int) -> Points:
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
    inside = within({"a": magnitude, "z": z}, {"a": (a_low, min(a_high, largest)), "z": z_limits})
    return selected({f"spin_{body}{axis}": v for axis, v in zip("xyz", components, strict=True)}, inside)


def _distances(prior: Prior, rng: np.random.Generator, size: int) -> Points:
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


def _accepted(propose: Callable[[int], Points], count: int) -> Points:
    """``count`` samples from ``propose(size)``, which returns those of ``size`` trials that it accepts."""
    batches: list[Points] = []
    found = trials = 0
    while found < count or not batches:
        if trials > _MOST_TRIALS * (found + 1):
            message = "the prior is empty, or nearly: under a millionth of all binaries meet its ranges"
            raise InputError(message, ("prior",))
        size = min(max(count, trials, 16), 200_000)
        batches.append(propose(size))
        found, trials = found + len(next(iter(batches[-1].values()))), trials + size
    return {name: np.concatenate([batch[name] for batch in batches])[:count] for name in batches[0]}
