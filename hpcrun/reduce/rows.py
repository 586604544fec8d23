"""Gathering a table in blocks of rows. One DataFrame a block would cost more than computing it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


class Rows:
    """A block maps columns to arrays of one length, or to single values that hold for all of its rows."""

    def __init__(self, *columns: str) -> None:
        self._columns = columns
        self._blocks: list[Mapping[str, Any]] = []
        self._sizes: list[int] = []

    def add(self, block: Mapping[str, Any]) -> None:
        size = next((len(value) for value in block.values() if isinstance(value, np.ndarray)), 1)
        if size:
            self._blocks.append(block)
            self._sizes.append(size)

    def frame(self, more_columns: Sequence[str] = ()) -> pd.DataFrame:
        """The table, with NaN where a block lacks a column."""
        return pd.DataFrame({name: self._column(name) for name in (*self._columns, *more_columns)})

    def _column(self, name: str) -> pd.Series:
        values = [block.get(name, np.nan) for block in self._blocks]
        if values and isinstance(values[0], np.ndarray):
            return pd.Series(np.concatenate(values))
        return pd.Series(values).repeat(self._sizes).reset_index(drop=True)
