"""Rows of the table ``bias`` along a grid axis, and on a spoke wheel."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from hpcrun.core.errors import InputError
from hpcrun.core.specs import Deviation
from hpcrun.reduce.figures.labels import label, power_of_ten, setting, symbol, text
from hpcrun.reduce.figures.scales import plain_ticks
from hpcrun.reduce.figures.style import SHADE, colour, finish, marker, styled

SPOKES = ("iota", "chirp_mass", "symmetric_mass_ratio", "spin_1z", "spin_2z", "luminosity_distance")
_RINGS = np.array([0.5, 1, 2, 5, 10, 20, 50, 100, 1000])


@styled
def bias_plot(
    bias: pd.DataFrame,
    axis: str,
    *,
    by: str | None = None,
    deviations: Mapping[str, Iterable[Deviation]] | None = None,
    title: str = "",
) -> Figure:
    """A column of panels for each model and parameter in ``bias``, and a colour for each value of ``by``.

    Above are the best fit and the 90% interval, less the truth; below is the normalised bias.
    ``deviations`` gives each model's, so that a ppE term's label has its order.
    """
    rows = _measured(bias, ["model", "parameter", axis, by], "systematic_error")
    series = _series(rows, by)
    cells = list(rows.groupby(["model", "parameter"], sort=False))
    figure = Figure(figsize=(max(2.5 * len(cells), 4.6), 4.2))
    panels = figure.subplots(2, len(cells), sharex=True, squeeze=False, height_ratios=(3, 2))
    for ((model, parameter), cell), (upper, lower) in zip(cells, panels.T, strict=True):
        cell = cell.sort_values(axis)
        offsets = cell[["q05", "q95"]].sub(cell["truth"].fillna(0), axis=0)
        exponent = power_of_ten(offsets.abs().to_numpy().max())
        for index, part in enumerate(series.values()):
            line = cell[cell.index.isin(part.index)]
            few = len(line) < 20
            look = {"color": colour(index), "marker": marker(index) * few}
            band = offsets.loc[line.index].to_numpy().T / 10.0**exponent
            upper.fill_between(line[axis], *band, color=colour(index), alpha=0.13, lw=0)
            upper.plot(line[axis], band.T, color=colour(index), lw=0.6, ls="--", marker="_" * few)
            upper.plot(line[axis], line["systematic_error"] / 10.0**exponent, **look)
            lower.plot(line[axis], line["normalised_bias"], **look)
        upper.axhline(0, color="black", lw=0.8)
        named = label(
            str(parameter), (deviations or {}).get(str(model), ()), exponent=exponent, offset="truth"
        )
        upper.set(title=text(model, 26), ylabel=named)
        lower.axhspan(-1, 1, color=SHADE, lw=0, zorder=0)
        reach = 1.15 * max(1.2, cell["normalised_bias"].abs().fillna(0).max())
        lower.set(xlabel=label(axis.removeprefix("grid_")), ylim=(-reach, reach))
        for ticked in (upper.yaxis, lower.yaxis, lower.xaxis):
            plain_ticks(ticked, 5)
    panels[1, 0].set_ylabel("normalised bias")
    handles = [Line2D([], [], color=colour(index), marker=marker(index)) for index in range(len(series))]
    keys = [Patch(fc="0.9", ec="0.3", ls="--", lw=0.6), Patch(color=SHADE, lw=0)]
    names = [name or "best fit" for name in series]
    return finish(figure, title, [*handles, *keys], [*names, "90% interval", "not significant"])


@styled
def spoke_wheel(
    bias: pd.DataFrame,
    by: str = "source",
    parameters: Sequence[str] | None = None,
    *,
    deviations: Iterable[Deviation] = (),
    title: str = "",
) -> Figure:
    """|Normalised bias| along a spoke for each parameter, with a marker for each value of ``by``.

    Markers are filled for a positive bias and open for a negative one. The radius is ln(1 + 2 |bias|).
    ``parameters`` defaults to ``SPOKES`` and the ``deviations``, as far as they have a bias.
    """
    deviations = tuple(deviations)
    wanted = parameters or [*SPOKES, *(deviation.name for deviation in deviations)]
    rows = _measured(bias[bias["parameter"].isin(wanted)], ["parameter", by], "normalised_bias")
    spokes = [name for name in wanted if name in set(rows["parameter"])]
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(spokes)) / len(spokes)

    figure = Figure(figsize=(4.8, 4.8))
    axes = figure.add_subplot(aspect="equal")
    _wheel(axes, angles, [symbol(name, deviations) for name in spokes], rows["normalised_bias"].abs().max())
    series = _series(rows, by)
    for index, part in enumerate(series.values()):
        values = part.set_index("parameter")["normalised_bias"].reindex(spokes).to_numpy(float)
        x, y = _radius(values) * np.cos(angles), _radius(values) * np.sin(angles)
        axes.plot(np.append(x, x[0]), np.append(y, y[0]), color=colour(index), lw=0.8, alpha=0.6)
        for chosen, face in ((values >= 0, colour(index)), (values < 0, "white")):
            axes.plot(
                x[chosen], y[chosen], marker(index), color=colour(index), mfc=face, ms=6, mew=1.1, zorder=3
            )
    handles = [
        Line2D([], [], color=colour(index), marker=marker(index), lw=0.8) for index in range(len(series))
    ]
    signs = [Line2D([], [], color="0.3", marker="o", mfc=face, ls="") for face in ("0.3", "white")]
    keys = [*handles, *signs, Patch(color=SHADE, lw=0)]
    return finish(figure, title, keys, [*series, "positive", "negative", "not significant"])


def _radius(values: np.ndarray) -> np.ndarray:
    return np.log1p(2 * np.abs(values))


def _wheel(axes: Axes, angles: np.ndarray, names: Sequence[str], largest: float) -> None:
    rings = _RINGS[: _RINGS.searchsorted(max(largest, 2)) + 1]
    rim = 1.04 * float(_radius(np.array(max(rings[-1], largest))))
    between = np.pi / 2 - np.pi / len(angles)
    for ring, radius in zip(rings, _radius(rings), strict=True):
        look = {"fc": SHADE, "ls": "-", "zorder": 0} if ring == 1 else {"fill": False, "ls": ":"}
        axes.add_patch(Circle((0, 0), radius, ec="0.5", lw=0.7, **look))
        place = radius * np.cos(between), radius * np.sin(between)
        axes.annotate(f"{ring:g}", place, (1, 2), textcoords="offset points", color="0.35", fontsize=9)
    for angle, name in zip(angles, names, strict=True):
        x, y = rim * np.cos(angle), rim * np.sin(angle)
        axes.plot([0, x], [0, y], color="0.6", lw=0.6, zorder=1)
        axes.text(1.15 * x, 1.11 * y, name, ha="center", va="center", fontsize=13)
    axes.set(xlim=(-1.28 * rim, 1.28 * rim), ylim=(-1.18 * rim, 1.18 * rim))
    axes.set_axis_off()


def _measured(bias: pd.DataFrame, keys: Sequence[str | None], value: str) -> pd.DataFrame:
    """The rows that have ``value``, of which ``keys`` must pick one each."""
    columns = list(dict.fromkeys(filter(None, keys)))
    for name in columns:
        if name not in bias:
            raise InputError(f"the table has no column {name!r}; it has: {', '.join(bias.columns)}")
    rows = bias.dropna(subset=[value, *columns]).reset_index(drop=True)
    if rows.empty:
        raise InputError(f"no row has a {value} and all of {', '.join(columns)}")
    if rows.duplicated(columns).any():
        raise InputError(
            f"several rows agree in {', '.join(columns)}: select one prior and one slice of the grid"
        )
    return rows


def _series(rows: pd.DataFrame, by: str | None) -> dict[str, pd.DataFrame]:
    if by is None:
        return {"": rows}
    return {setting(by.removeprefix("grid_"), value): part for value, part in rows.groupby(by, sort=False)}
