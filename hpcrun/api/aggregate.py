"""Reducing output folders to tables, figures and a report."""

from dataclasses import replace
from pathlib import Path

from hpcrun.core.errors import InputError
from hpcrun.reduce.formats import write_table
from hpcrun.reduce.tables import Summary, summarise


def aggregate(*folders: str | Path, figures: bool = True) -> Summary:
    """Write ``tables/`` in the first folder and, with ``figures``, also ``figures/`` and ``report.html``.

    The campaign may be unfinished. The returned ``tables`` are DataFrames, and ``notes`` say what is missing.
    """
    if not folders:
        raise InputError("name at least one output folder")
    summary = summarise(*folders)
    for name, table in summary.tables.items():
        write_table(table, summary.folder / "tables", name)
    if figures:
        from hpcrun.reduce.figures.gallery import write_figures
        from hpcrun.reduce.report.page import write_report

        pictures, notes = write_figures(summary)
        summary = replace(summary, notes=(*summary.notes, *notes))
        write_report(summary, pictures)
    return summary
