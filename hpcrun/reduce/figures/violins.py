"""Split violins: each source's posterior under one prior above its line, and under another below."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hpcrun.core.errors import InputError
from hpcrun.core.result import Result
from hpcrun.reduce.figures.corner import truth_entry
from hpcrun.reduce.figures.density import curve
from hpcrun.reduce.figures.labels import text
from hpcrun.reduce.figures.scales import Posterior, as_posterior, plain_ticks, require, scale_for
from hpcrun.reduce.figures.style import colour, finish, styled

Sources = Mapping[str, Mapping[int, Posterior]]  # by name, then by the index of the prior

_SPREAD = 6  # sources whose posteriors differ more in reach get panels of their own
_MEDIAN = {"marker": "o", "ms": 3.5, "mfc": "white", "mec": "black", "mew": 0.7, "ls": ""}


@styled
def violin_plot(results: Iterable[Result], parameters: Sequence[str], title: str = "") -> Figure:
    """A panel for each parameter and a row for each source, from one model's results under two priors.

    A lone parameter whose scale differs widely among the sources is split over up to three panels.
    """
    sources: dict[str, dict[int, Posterior]] = {}
    priors: dict[str, int] = {}
    for result in results:
        pair = sources.setdefault(result.task.source.name, {})
        side = priors.setdefault(result.task.prior.name, len(priors))
        if side > 1 or side in pair:
            raise InputError(f"violins take one model under at most two priors; {result.task.name} is extra")
        pair[side] = as_posterior(result)
    posteriors = [one for pair in sources.values() for one in pair.values()]
    require(parameters, posteriors)

    groups = _by_reach(sources, parameters[0]) if len(parameters) == 1 else [sources]
    names = {source: text(source, 40) for source in sources}
    indent = 0.065 * max(len(line) for name in names.values() for line in name.split("\n"))
    pitch = max(0.36, 0.2 * max(name.count("\n") + 1.3 for name in names.values()))
    size = (indent + max(2.5 * len(parameters), 4.2), pitch * len(sources) + 0.4 * len(groups) + 0.8)
    figure = Figure(figsize=size)
    heights = [len(group) + 0.2 for group in groups]
    panels = figure.subplots(len(groups), len(parameters), squeeze=False, height_ratios=heights)
    for group, row in zip(groups, panels, strict=True):
        for parameter, axes in zip(parameters, row, strict=True):
            _draw(axes, parameter, group)
        row[0].set_yticks(range(len(group)), [names[source] for source in group])
    handles, labels = truth_entry(posteriors, parameters)
    fills = [Patch(color=colour(side), alpha=0.6, lw=0) for side in priors.values()]
    median = Line2D([], [], **_MEDIAN)  # type: ignore[arg-type]
    return finish(figure, title, [*fills, median, *handles], [*map(text, priors), "median", *labels])


def _by_reach(sources: Sources, name: str) -> list[Sources]:
    """The sources in up to three groups, cut at the largest steps in their reach from 0."""
    reach = {
        source: max(reaches)
        for source, pair in sources.items()
        if (
            reaches := [
                np.quantile(np.abs(one.samples[name]), 0.99) for one in pair.values() if one.varies(name)
            ]
        )
    }
    groups = [sorted(reach, key=reach.__getitem__, reverse=True)]
    while len(groups) < 3:
        widest = max(groups, key=lambda group: reach[group[0]] / reach[group[-1]])
        if reach[widest[0]] <= _SPREAD * reach[widest[-1]]:
            break
        cut, at = np.diff(np.log([reach[source] for source in widest])).argmin() + 1, groups.index(widest)
        groups[at : at + 1] = [widest[:cut], widest[cut:]]
    return [{source: pair for source, pair in sources.items() if source in group} for group in groups]


def _draw(axes: Axes, name: str, sources: Sources) -> None:
    scale = scale_for(name, [one for pair in sources.values() for one in pair.values()])
    for level, pair in enumerate(sources.values()):
        shown = {side: one for side, one in pair.items() if one.varies(name)}
        curves = {side: curve(scale.samples(one), scale.bounds(one)) for side, one in shown.items()}
        for side, (points, density) in curves.items():
            sign, peak = 2 * side - 1, max(other.max() for _, other in curves.values())
            outline = level + 0.46 * sign * density / peak
            axes.fill_between(points, level, outline, color=colour(side), alpha=0.6, lw=0)
            median = np.median(scale.samples(shown[side]))
            axes.plot(median, level + 0.13 * sign, zorder=3, **_MEDIAN)  # type: ignore[arg-type]
            axes.plot([scale.truth(shown[side])] * 2, [level, level + 0.5 * sign], color="black", lw=0.8)
    axes.set(xlim=scale.limits, xlabel=scale.label, ylim=(len(sources) - 0.4, -0.6), yticks=())
    axes.tick_params(axis="y", length=0)
    plain_ticks(axes.xaxis, 5)
