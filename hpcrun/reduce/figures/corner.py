"""Corner plots: the marginals and pairs of one posterior, or of several on top of each other."""

from collections.abc import Iterable, Mapping, Sequence
from math import isfinite, nan

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hpcrun.core.errors import InputError
from hpcrun.core.result import Result
from hpcrun.reduce.figures.density import curve, surface
from hpcrun.reduce.figures.labels import Key, name_of, text
from hpcrun.reduce.figures.scales import Posterior, Scale, as_posterior, plain_ticks, require, scale_for
from hpcrun.reduce.figures.style import colour, styled

USUAL = ("chirp_mass", "mass_ratio", "chi_eff", "chi_p", "luminosity_distance")
SHARES = (0.9, 0.5)

_GAP = 0.06  # inches
_BEST_FIT = {"marker": "X", "ms": 6, "mec": "white", "mew": 0.5, "ls": ""}


@styled
def corner_plot(
    results: Result | Iterable[Result] | Mapping[str, Result | Posterior],
    parameters: Sequence[str] | None = None,
    *,
    by: Key = lambda result: result.task.name,
    title: str = "",
) -> Figure:
    """The 50% and 90% regions with the truth and the best fit.

    The legend has a mapping's keys, and otherwise each result's value of ``by``, as in ``overlay_plot``.
    ``parameters`` defaults to those of ``USUAL`` that vary, and the deviations.
    """
    if isinstance(results, Mapping):
        names, posteriors = list(results), [as_posterior(one) for one in results.values()]
    else:
        listed = [results] if isinstance(results, Result) else list(results)
        names, posteriors = [name_of(one, by) for one in listed], [as_posterior(one) for one in listed]
    if parameters is None:
        wanted = dict.fromkeys([*USUAL, *(it.name for one in posteriors for it in one.deviations)])
        parameters = [name for name in wanted if any(one.varies(name) for one in posteriors)]
    if not parameters:
        raise InputError("there is no parameter to draw: name some that vary")
    require(parameters, posteriors)
    scales = [scale_for(name, posteriors, best_fits=len(parameters) > 1) for name in parameters]

    count, margin = len(scales), 1.05 if any("\n" in scale.label for scale in scales) else 0.8
    panel = float(np.clip(5.6 / count, 1.1, 2.2))
    heading = text(title, int(12 * (count * panel + margin)))
    top = 0.35 + 0.24 * heading.count("\n") if title else 0.15
    width, height = margin + count * panel + (0.15 if count > 1 else 2), margin + count * panel + top
    figure = Figure(figsize=(width, height))
    for row, y in enumerate(scales):
        for column, x in enumerate(scales[: row + 1]):
            left, bottom = margin + column * panel, margin + (count - 1 - row) * panel
            axes = figure.add_axes(
                (left / width, bottom / height, (panel - _GAP) / width, (panel - _GAP) / height)
            )
            if row == column:
                draw_marginals(axes, x, dict(enumerate(posteriors)))
            else:
                _draw_pairs(axes, x, y, posteriors)
            _frame(axes, x, None if row == column else y, panel, left=column == 0, bottom=row == count - 1)
    if title:
        figure.suptitle(heading, y=1 - 0.12 / height)
    _legend(figure, names, posteriors, scales, (1 - 0.1 / width, 1 - top / height))
    return figure


def draw_marginals(axes: Axes, scale: Scale, posteriors: Mapping[int, Posterior]) -> None:
    """Each posterior's density in the colour of its key, and the truths."""
    shown = {index: one for index, one in posteriors.items() if one.varies(scale.name)}
    peak = 0.0
    for index, posterior in shown.items():
        points, density = curve(scale.samples(posterior), scale.bounds(posterior))
        axes.fill_between(points, density, color=colour(index), alpha=0.12, lw=0)
        axes.plot(points, density, color=colour(index))
        peak = max(peak, density.max())
    for value, look in _truths(scale, shown):
        axes.axvline(value, **look)
    axes.set(xlim=scale.limits, ylim=(0, 1.08 * peak or 1), yticks=())


def truth_entry(posteriors: Sequence[Posterior], names: Sequence[str]) -> tuple[list[Line2D], list[str]]:
    """The legend's entry for the truth, if any is drawn. An event has only GR's value of a deviation."""
    if not any(name in one.truth for one in posteriors for name in names):
        return [], []
    only_gr = all(set(one.truth) <= {it.name for it in one.deviations} for one in posteriors)
    only_gr &= any(one.deviations for one in posteriors)
    return [Line2D([], [], color="black", lw=0.8)], ["GR" if only_gr else "truth"]


def _truths(scale: Scale, posteriors: Mapping[int, Posterior]) -> list[tuple[float, dict]]:
    """One black line if the truths agree, and otherwise a dashed one in each posterior's colour."""
    values = {index: value for index, one in posteriors.items() if isfinite(value := scale.truth(one))}
    if values and np.ptp(list(values.values())) < 1e-6 * (scale.limits[1] - scale.limits[0]):
        return [(values.popitem()[1], {"color": "black", "lw": 0.8})]
    return [(value, {"color": colour(index), "lw": 0.8, "ls": "--"}) for index, value in values.items()]


def _draw_pairs(axes: Axes, x: Scale, y: Scale, posteriors: Sequence[Posterior]) -> None:
    shown = {index: one for index, one in enumerate(posteriors) if one.varies(x.name) and one.varies(y.name)}
    for index, one in shown.items():
        joint = surface(x.samples(one), y.samples(one), x.bounds(one), y.bounds(one), SHARES)
        levels = np.unique(joint.levels)
        fills = [to_rgba(colour(index), alpha) for alpha in (0.1, 0.25)]
        axes.contourf(joint.x, joint.y, joint.density, [*levels, 2 * joint.density.max()], colors=fills)
        axes.contour(joint.x, joint.y, joint.density, levels, colors=[colour(index)], linewidths=0.9)
        best = [scale.place(one.best_fit.get(scale.name, nan)) for scale in (x, y)]
        axes.plot(*best, color=colour(index), zorder=4, **_BEST_FIT)  # type: ignore[arg-type]
    for scale, line in ((x, axes.axvline), (y, axes.axhline)):
        for value, look in _truths(scale, shown):
            line(value, **look)
    axes.set(xlim=x.limits, ylim=y.limits)


def _frame(axes: Axes, x: Scale, y: Scale | None, panel: float, *, left: bool, bottom: bool) -> None:
    """Ticks and labels. The labels stand at fixed places, which aligns them and saves measuring the ticks."""
    slanted = panel < 1.8
    below, beside = -(0.45 if slanted else 0.25) / (panel - _GAP), -0.48 / (panel - _GAP)
    for axis, scale, outer, place in (
        (axes.xaxis, x, bottom, (0.5, below)),
        (axes.yaxis, y, left, (beside, 0.5)),
    ):
        axis.set_label_coords(*place)
        if scale:
            plain_ticks(axis, 5)
            low, high = scale.limits
            inset = 0.04 * (high - low)  # a label at the very end would run into its neighbour's
            axis.set_ticks([tick for tick in axis.get_majorticklocs() if low + inset < tick < high - inset])
            axis.set_tick_params(
                label1On=outer, length=2.5, labelrotation=45 * (axis is axes.xaxis and slanted)
            )
            axis.set_label_text(scale.label if outer else "")
    axes.set_title("", y=1)


def _legend(
    figure: Figure,
    names: Sequence[str],
    posteriors: Sequence[Posterior],
    scales: Sequence[Scale],
    corner: tuple[float, float],
) -> None:
    handles, labels = truth_entry(posteriors, [scale.name for scale in scales])
    handles[:0] = [Line2D([], [], color=colour(index), lw=2) for index in range(len(names))]
    labels[:0] = [text(name, 40 if len(scales) > 3 else 22) for name in names]
    if len(scales) > 1 and any(one.best_fit for one in posteriors):
        handles.append(Line2D([], [], color="0.3", **_BEST_FIT))  # type: ignore[arg-type]
        labels.append("best fit")
    about = "50% and 90% regions" if len(scales) > 1 else None
    figure.legend(
        handles, labels, loc="upper right", bbox_to_anchor=corner, fontsize=10, title=about, alignment="left"
    )
