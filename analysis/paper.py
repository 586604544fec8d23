"""The command line that the papers' scripts share."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import hpcrun

Items = Iterable[tuple[str, Callable[[], Any]]]  # a file's name, and what makes its DataFrame or Figure


def results(summary: Any, rows: pd.DataFrame) -> list:
    return [summary.read(row) for row in rows.to_dict("records")]


def main(
    description: str | None, items: Callable[[Any], Items], arguments: Sequence[str] | None = None
) -> int:
    """Write every item that the results allow. The status is 1 if any is left out or a task has no result."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="the output folder of `hpcrun run`")
    parser.add_argument("--out", type=Path, help="where to write (default: FOLDER/paper)")
    options = parser.parse_args(arguments)
    out = options.out or options.folder / "paper"
    try:
        summary = hpcrun.summarise(options.folder)
    except hpcrun.InputError as error:
        parser.error(str(error))
    for note in summary.notes:
        print(f"note: {note}", file=sys.stderr)
    complete = (summary.tables["recoveries"]["status"] == "ok").all()
    for name, make in items(summary):
        try:
            item = make()
            if isinstance(item, pd.DataFrame):
                hpcrun.write_table(item, out, name)
            else:
                hpcrun.save_figure(item, out / name)
            print(out / name)
        except hpcrun.InputError as error:
            print(f"left out {name}: {error}", file=sys.stderr)
            complete = False
    return 0 if complete else 1
