"""Handing a result to other tools."""

from pathlib import Path

from hpcrun.core.errors import InputError
from hpcrun.store.export import write_bilby
from hpcrun.store.results import is_sound, read_result


def export(result: str | Path, file: str | Path) -> None:
    """Write the result file ``result`` to ``file``.

    ``.json``, ``.h5`` and ``.hdf5`` give bilby's format, which PESummary loads too; ``.csv`` the samples.
    """
    found, file = read_result(result), Path(file)
    if is_sound(file):
        raise InputError(f"{file} is an hpcrun result, which the export would replace; choose another name")
    if file.suffix.lower() == ".csv":
        import pandas as pd

        from hpcrun.reduce.formats import write_csv

        write_csv(pd.DataFrame(found.posterior), file)
    else:
        write_bilby(found, file)
