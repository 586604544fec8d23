"""Correlating two parameters' prior sensitivities over sources."""

from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from hpcrun.core.errors import InputError
from hpcrun.core.text_tables import read_table
from hpcrun.reduce.correlations import CONTEXT, FEWEST_SOURCES, Correlations, correlate_pairs
from hpcrun.reduce.formats import from_csv, write_table

_NAMES = ("source", "model", "parameter")


def correlate(
    jsd: str | Path | pd.DataFrame, x: str, y: str, *, out: str | Path | None = None, value: str = "jsd_bits"
) -> Correlations:
    """Correlate the column ``value`` of a ``jsd`` table between ``x`` and ``y``, each ``MODEL:PARAMETER``.

    With ``out``, the tables ``correlations`` and ``leave_one_out`` are written in that folder.
    """
    table = jsd if isinstance(jsd, pd.DataFrame) else _read(Path(jsd), value)
    axes = (table["model"] + ":" + table["parameter"]).unique().tolist()
    x, y = _axis(x, axes), _axis(y, axes)
    found = correlate_pairs(table, [(x, y)], value)
    if found.correlations.empty:
        raise InputError(f"fewer than {FEWEST_SOURCES} sources have both {x} and {y} for one pair of priors")
    if out is not None:
        write_table(found.correlations, out, "correlations")
        write_table(found.leave_one_out, out, "leave_one_out")
    return found


def _read(path: Path, value: str) -> pd.DataFrame:
    text = read_table(path)
    names = [*(name for name in CONTEXT if name in text.names), *_NAMES]
    table = pd.DataFrame({name: [from_csv(cell) for cell in text.text(name)] for name in names}, text.lines)
    for name in _NAMES:
        if (table[name] == "").any():
            raise InputError(f"{path}:{(table[name] == '').idxmax()}: column {name} is empty")
    if table.duplicated().any():
        line = table.duplicated().idxmax()
        raise InputError(f"{path}:{line}: a second row for {'/'.join(table.loc[line, list(_NAMES)])}")
    return table.assign(**{value: text.column(value)})


def _axis(wanted: str, axes: list[str]) -> str:
    alike = [axis for axis in axes if axis.lower() == wanted.lower()]
    if wanted in axes or len(alike) == 1:
        return wanted if wanted in axes else alike[0]
    nearest = ", ".join(get_close_matches(wanted, axes, cutoff=0))
    raise InputError(f"the table has no MODEL:PARAMETER {wanted}; the nearest are {nearest}")
