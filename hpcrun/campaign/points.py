"""The points of an injection set: its table's rows or its draws, crossed with its grid."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hpcrun.campaign import words
from hpcrun.campaign.document import Key, LocatedError, Place
from hpcrun.campaign.parameters import check_name, injected_value
from hpcrun.campaign.schema import Axis, InjectionSection, under
from hpcrun.core.errors import InputError
from hpcrun.core.text_tables import Table, read_table

_LABEL_COLUMNS = ("source", "name")
_REMARK_COLUMNS = ("comment", "comments", "note", "notes", "remarks")
_SET_WIDE = ("detector", "curve", "duration", "approximant", "noise", "frequency", "_min", "_max", "_bound")


@dataclass(frozen=True)
class Rows:
    """An injection table: a label and a line for each row, and the values by parameter."""

    path: str
    labels: Sequence[str]
    lines: Sequence[int]
    columns: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Point:
    """One source of a set. ``values`` has its row's and its ``grid`` values."""

    name: str
    values: Mapping[str, float]
    grid: Mapping[str, float]
    row: Place | None


def read_rows(path: Path, known: Collection[str]) -> Rows:
    """The table of an injection set, whose columns must be among the parameters ``known``."""
    try:
        return _rows(read_table(path, words.number), known)
    except InputError as error:
        raise LocatedError(error.message) from None


def _rows(table: Table, known: Collection[str]) -> Rows:
    if not table.names:
        message = f"no header above this line names each of the {len(table.cells)} columns"
        raise Place(table.path, table.lines[0]).error(message)
    header, spelt = Place(table.path, table.header_line), {name.lower(): name for name in known}
    columns = {}
    for index, name in enumerate(table.names):
        if name in (*_LABEL_COLUMNS, *_REMARK_COLUMNS) or (index, name) == (0, ""):  # or pandas's index
            continue
        try:
            check_name(name, spelt)
        except ValueError as error:
            hint = ". Detectors, data and priors belong to a whole injection set, not to a row"
            raise header.error(str(error) + hint * any(word in name for word in _SET_WIDE)) from None
        columns[spelt[name]] = _column(table, name)
    return Rows(table.path, _labels(table), table.lines, columns)


def _column(table: Table, name: str) -> list[float]:
    values = table.column(name).tolist()
    for row, value in enumerate(values):
        try:
            values[row] = injected_value(name, value)
        except ValueError as error:
            raise Place(table.path, table.lines[row]).error(str(error)) from None
    return values


def _labels(table: Table) -> Sequence[str]:
    column = next((name for name in _LABEL_COLUMNS if name in table.names), None)
    if column is None:
        return [str(row + 1) for row in range(len(table.lines))]
    seen: dict[str, int] = {}
    for label, line in zip(table.text(column), table.lines, strict=True):
        try:
            if seen.setdefault(words.name(label), line) != line:
                raise ValueError(f"the name {label!r} is already on line {seen[label]}")
        except ValueError as error:
            raise Place(table.path, line).error(f"column {column}: {error}") from None
    return table.text(column)


def count_points(section: InjectionSection, rows: Rows | None) -> int:
    """The number of points, without building any."""
    listed = len(rows.labels) if rows else section.draw.count if section.draw else 1
    return listed * math.prod(axis.count or len(axis.values or ()) for axis in section.grid.values())


def expand(key: Key, section: InjectionSection, rows: Rows | None) -> Iterator[Point]:
    """The points of the set at ``key``, with the last axis of its grid changing fastest."""
    axes = []
    for name, axis in section.grid.items():
        if rows and name in rows.columns:
            raise InputError(f"{name} is both a grid axis and a column of the table", (*key, "grid", name))
        with under((*key, "grid", name)):
            axes.append(_steps(name, axis))
    single = count_points(section, rows) == 1
    for labels, row, place in _listed(section, rows):
        for steps in itertools.product(*axes):
            name = key[-1] if single else f"{key[-1]}.{','.join([*labels, *(step[0] for step in steps)])}"
            values = row | {axis: step[2] for axis, step in zip(section.grid, steps, strict=True)}
            yield Point(
                name, values, dict(zip(section.grid, (step[1] for step in steps), strict=True)), place
            )


def _listed(
    section: InjectionSection, rows: Rows | None
) -> Iterator[tuple[list[str], dict[str, float], Place | None]]:
    if rows:
        for index, (label, line) in enumerate(zip(rows.labels, rows.lines, strict=True)):
            yield (
                [label],
                {name: values[index] for name, values in rows.columns.items()},
                Place(rows.path, line),
            )
    elif section.draw:
        yield from (([str(index + 1)], {}, None) for index in range(section.draw.count))
    else:
        yield [], {}, None


def _steps(name: str, axis: Axis) -> list[tuple[str, float, float]]:
    """Each value's label, with the value as written and as injected.

    A label has four digits, or as many more as tell it from the others.
    """
    values = axis.values or [
        float(f"{value:.15g}") for value in np.linspace(axis.start or 0, axis.stop or 0, axis.count or 0)
    ]
    if len(set(values)) < len(values):
        raise ValueError(f"the value {Counter(values).most_common(1)[0][0]:g} is repeated")
    labels = [f"{value:.4g}" if abs(value) < 1e4 else f"{value:.14g}" for value in values]
    for digits in range(5, 18):
        uses = Counter(labels)
        labels = [
            f"{v:.{digits}g}" if uses[label] > 1 else label for label, v in zip(labels, values, strict=True)
        ]
    return [(f"{name}={label}", v, injected_value(name, v)) for label, v in zip(labels, values, strict=True)]
