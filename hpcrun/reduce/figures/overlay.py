"""One parameter's posteriors on top of each other, in panels across a grid."""

from collections import defaultdict
from collections.abc import Iterable

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hpcrun.core.errors import InputError
from hpcrun.core.result import Result
from hpcrun.reduce.figures.corner import draw_marginals, truth_entry
from hpcrun.reduce.figures.labels import Key, name_of
from hpcrun.reduce.figures.scales import Posterior, as_posterior, plain_ticks, require, scale_for
from hpcrun.reduce.figures.style import colour, finish, styled


@styled
def overlay_plot(
    results: Iterable[Result],
    parameter: str,
    by: Key,
    *,
    rows: Key | None = None,
    columns: Key | None = None,
    title: str = "",
) -> Figure:
    """The marginals of ``parameter``: a colour for each value of ``by``, a panel for each of the others.

    A key is ``source``, ``model``, ``prior``, a grid axis, an injected parameter, or a function that names
    a result. The panels of a column share their axis.
    """
    cells: dict[tuple[str, str], dict[int, Posterior]] = defaultdict(dict)
    colours: dict[str, int] = {}
    for result in results:
        cell = cells[name_of(result, rows), name_of(result, columns)]
        index = colours.setdefault(name_of(result, by), len(colours))
        if index in cell:
            raise InputError(
                f"{result.task.name} would share its colour and panel with another result: "
                "give fewer results, or tell them apart with `rows` or `columns`"
            )
        cell[index] = as_posterior(result)
    posteriors = [one for cell in cells.values() for one in cell.values()]
    require([parameter], posteriors)
    cells = {at: cell for at, cell in cells.items() if any(one.varies(parameter) for one in cell.values())}
    row_names, column_names = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))

    height = 1.5 * len(row_names) + (1.4 if len(row_names) == 1 else 0.8)
    figure = Figure(figsize=(max(2.3 * len(column_names), 4.6), height))
    panels = figure.subplots(len(row_names), len(column_names), squeeze=False)
    for column, stack in zip(column_names, panels.T, strict=True):
        scale = scale_for(parameter, [one for at in cells if at[1] == column for one in cells[at].values()])
        for row, axes in zip(row_names, stack, strict=True):
            draw_marginals(axes, scale, cells.get((row, column), {}))
            plain_ticks(axes.xaxis)
            axes.tick_params(labelbottom=axes is stack[-1])
        stack[0].set_title(column)
        stack[-1].set_xlabel(scale.label)
    for row, axes in zip(row_names, panels[:, 0], strict=True):
        axes.set_ylabel(row or "posterior density")
    handles, labels = truth_entry(posteriors, [parameter])
    curves = [Line2D([], [], color=colour(index), lw=2) for index in colours.values()]
    return finish(figure, title, [*curves, *handles], [*colours, *labels])
