"""Posteriors as the figures take them, and the axis on which several of them show one parameter."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf, nan
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from hpcrun.core.errors import InputError
from hpcrun.core.priors import Limits
from hpcrun.core.result import Result
from hpcrun.core.specs import Deviation
from hpcrun.reduce.bias import origins_of
from hpcrun.reduce.figures.density import OPEN
from hpcrun.reduce.figures.labels import label, power_of_ten
from hpcrun.reduce.marginals import PERIODS, is_fixed, marginals, wrapped

_TAIL = 0.002  # the share of samples that may fall off either end of an axis


@dataclass(frozen=True)
class Posterior:
    """Equal-weight samples by name, from a result or from anywhere else."""

    samples: Mapping[str, np.ndarray]
    truth: Mapping[str, float] = field(default_factory=dict)
    best_fit: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, Limits] = field(default_factory=dict)
    deviations: tuple[Deviation, ...] = ()

    def varies(self, name: str) -> bool:
        values = self.samples.get(name)
        return values is not None and bool(np.isfinite(values).all()) and not is_fixed(np.asarray(values))


def as_posterior(given: Result | Posterior) -> Posterior:
    """A result's posterior, with ``cos_iota`` too. Unless one was injected, a deviation's truth is GR's 0."""
    if isinstance(given, Posterior):
        return given
    deviations = given.task.model.waveform.deviations
    samples, truth, best_fit = map(_with_cosine, (given.posterior, origins_of(given), given.best_fit))
    return Posterior(samples, truth, best_fit, {"cos_iota": (-1, 1), **given.prior_bounds}, deviations)


def _with_cosine(values: Any) -> dict[str, Any]:
    return {**values, "cos_iota": np.cos(values["iota"])} if "iota" in values else dict(values)


def require(names: Iterable[str], posteriors: Sequence[Posterior]) -> None:
    for name in names:
        if not any(posterior.varies(name) for posterior in posteriors):
            known = dict.fromkeys(it for one in posteriors for it in one.samples if one.varies(it))
            raise InputError(f"{name!r} varies in none of these posteriors, which have: {', '.join(known)}")


@dataclass(frozen=True)
class Scale:
    """Where a parameter's values stand on an axis: less ``offset``, in ``unit``, angles about ``centre``."""

    name: str
    label: str = ""
    limits: Limits = OPEN
    offset: float = 0.0
    unit: float = 1.0
    centre: float | None = None

    def place(self, values: np.ndarray | float) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        if self.centre is not None:
            values = self.centre + wrapped(values - self.centre, np.array(PERIODS[self.name]))
        return (values - self.offset) / self.unit

    def samples(self, posterior: Posterior) -> np.ndarray:
        return self.place(posterior.samples[self.name])

    def truth(self, posterior: Posterior) -> float:
        return float(self.place(posterior.truth.get(self.name, nan)))

    def bounds(self, posterior: Posterior) -> Limits:
        low, high = posterior.bounds.get(self.name, OPEN)
        if self.centre is not None:
            low, high = self.centre - PERIODS[self.name] / 2, self.centre + PERIODS[self.name] / 2
        return (low - self.offset) / self.unit, (high - self.offset) / self.unit


def scale_for(name: str, posteriors: Sequence[Posterior], *, best_fits: bool = False) -> Scale:
    """The axis that shows the bulk of each posterior and its truth, and ends where the priors do."""
    posteriors = [posterior for posterior in posteriors if posterior.varies(name)]
    pooled = np.concatenate([posterior.samples[name] for posterior in posteriors])
    scale = Scale(name, offset=round(float(np.median(pooled)), 2) if name == "geocent_time" else 0.0)
    if name in PERIODS:
        ends = marginals({name: pooled}).unwrapped[0, [0, -1]]
        scale = replace(
            scale, centre=ends.mean() if np.ptp(ends) < 0.9 * PERIODS[name] else PERIODS[name] / 2
        )
    shown = [[*np.quantile(scale.samples(one), (_TAIL, 1 - _TAIL)), scale.truth(one)] for one in posteriors]
    marks = [float(scale.place(one.best_fit.get(name, nan))) for one in posteriors if best_fits]
    low, high = np.nanquantile([*np.ravel(shown), *marks], (0, 1))
    bounds = np.array([scale.bounds(posterior) for posterior in posteriors])
    margin = 0.08 * (high - low) or inf
    low, high = max(low - margin, min(bounds.min(), low)), min(high + margin, max(bounds.max(), high))
    if not np.isfinite(high - low) or high <= low:
        low, high = scale.place(pooled).min(), scale.place(pooled).max()
    exponent = power_of_ten(max(abs(low), abs(high)))
    deviations = [deviation for posterior in posteriors for deviation in posterior.deviations]
    words = label(name, deviations, exponent=exponent) + (f"\n+ {scale.offset:.2f} s" if scale.offset else "")
    unit = 10.0**exponent
    return replace(scale, label=words, limits=(low / unit, high / unit), unit=unit)


def plain_ticks(axis: Axis, count: int = 4) -> None:
    """A few ticks with their full values, and no offset in a corner."""
    formatter = ScalarFormatter(useOffset=False)
    formatter.set_scientific(False)
    axis.set_major_locator(MaxNLocator(count, steps=(1, 2, 2.5, 5, 10), min_n_ticks=3))
    axis.set_major_formatter(formatter)
