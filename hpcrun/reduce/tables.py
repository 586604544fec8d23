"""From output folders to tables, holding the samples of one source at a time."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from hpcrun.core.result import Result
from hpcrun.reduce.bias import BIAS_COLUMNS, bias_columns
from hpcrun.reduce.correlations import correlate_pairs, usual_pairs
from hpcrun.reduce.ensembles import Ensembles
from hpcrun.reduce.forecasts import with_forecasts
from hpcrun.reduce.jsd import JSD_COLUMNS, jsd_columns
from hpcrun.reduce.marginals import NOT_PARAMETERS, Marginals, marginals_of
from hpcrun.reduce.population import Population
from hpcrun.reduce.rows import Rows
from hpcrun.reduce.verdicts import VERDICT_COLUMNS, verdict_columns
from hpcrun.store.collection import OK, TASK, Item, collect, key
from hpcrun.store.results import DamagedResult

_NUMBERS = ("ln_bf_noise", "ln_bf_noise_error", "effective_samples", "one_minus_ff", "audit_error")
_COLUMNS = {
    "recoveries": (*TASK, "status", *_NUMBERS, "cpu_seconds", "file", "snr"),
    "bias": (*TASK, "parameter", *BIAS_COLUMNS),
    "verdicts": (*TASK, "parameter", *VERDICT_COLUMNS),
    "jsd": ("campaign", "source", "model", "parameter", "prior_a", "prior_b", *JSD_COLUMNS),
    "jsd_models": ("campaign", "source", "prior", "parameter", "model_a", "model_b", *JSD_COLUMNS),
}


@dataclass(frozen=True)
class Summary:
    """All that is known of a campaign, short of its samples, which ``read`` fetches.

    ``tables`` has every table by name, empty ones too. ``items`` match the rows of ``recoveries``.
    ``grid_columns`` names the columns of grid values, which follow ``group``, the source's set.
    ``populations`` match the rows of ``population``. ``correlation_points`` has the values behind
    ``correlations``. ``notes`` are sentences on what is missing or was left out.
    """

    folder: Path
    tables: Mapping[str, pd.DataFrame]
    items: Sequence[Item]
    grid_columns: tuple[str, ...]
    populations: Sequence[Population]
    correlation_points: pd.DataFrame
    notes: tuple[str, ...]

    def read(self, row: Mapping[str, Any], parameters: Collection[str] | None = None) -> Result:
        """The result of a table's row, or of anything with a campaign, source, model and prior."""
        return self._by_key[tuple(row[name] for name in TASK)].read(parameters)

    @property
    def absent(self) -> pd.DataFrame:
        """The rows of ``recoveries`` that have no result, with those that merely wait last."""
        rows = self.tables["recoveries"][self.tables["recoveries"]["status"] != OK]
        return rows.sort_values(
            "status", key=lambda s: s.astype(str).str.startswith("missing"), kind="stable"
        )

    @cached_property
    def _by_key(self) -> dict[tuple, Item]:
        return {key(item.entry): item for item in self.items}


@dataclass(frozen=True)
class _Loaded:
    item: Item
    result: Result
    marginals: Marginals


def summarise(*folders: str | Path) -> Summary:
    """Make the tables of these output folders. Nothing is written."""
    items = {key(item.entry): item for item in collect(folders)}
    sources = defaultdict(list)
    for item in items.values():
        sources[item.entry.campaign, item.entry.source].append(item)
    rows = {name: Rows(*columns) for name, columns in _COLUMNS.items()}
    ensembles, numbers, notes = Ensembles(), {}, list[str]()
    for members in sources.values():
        loaded = []
        for item in members:
            try:
                if item.status == OK:
                    result = item.read()
                    loaded.append(_Loaded(item, result, marginals_of(result)))
            except DamagedResult:
                items[key(item.entry)] = replace(item, status="damaged: the file cannot be read")
        for one in loaded:
            _add_result(rows, ensembles, one, loaded)
            numbers[key(one.item.entry)] = _numbers(one.result)
            notes += _skipped(one)
        _add_pairs(rows, loaded)
    _add_recoveries(rows["recoveries"], items.values(), numbers, Path(folders[0]))

    grid = tuple(dict.fromkeys(_grid_column(name) for item in items.values() for name in item.entry.grid))
    tables = {name: rows.pop(name).frame(("group", *grid)) for name in _COLUMNS}
    notes += with_forecasts(tables, list(items.values()))
    tables["population"], populations = ensembles.population()
    tables["pp"] = ensembles.pp(items.values())
    found = correlate_pairs(tables["jsd"], usual_pairs(tables["verdicts"], tables["jsd"]["model"].unique()))
    tables |= {"correlations": found.correlations, "leave_one_out": found.leave_one_out}
    notes = [*_missing(items.values()), *notes, *ensembles.notes]
    return Summary(Path(folders[0]), tables, [*items.values()], grid, populations, found.points, tuple(notes))


def _labels(item: Item) -> dict[str, Any]:
    entry = item.entry
    grid = {_grid_column(name): value for name, value in entry.grid.items()}
    return dict(zip(TASK, key(entry), strict=True)) | {"group": entry.group} | grid


def _grid_column(name: str) -> str:
    taken = name == "group" or any(name in columns for columns in _COLUMNS.values())
    return f"grid_{name}" if taken else name


def _add_result(rows: Mapping[str, Rows], ensembles: Ensembles, one: _Loaded, kin: Sequence[_Loaded]) -> None:
    entry, labels = one.item.entry, _labels(one.item)
    bias = bias_columns(one.result, one.marginals)
    rows["bias"].add(labels | bias)
    wanted = (entry.baseline, entry.prior)
    baseline = next((b.result for b in kin if (b.item.entry.model, b.item.entry.prior) == wanted), None)
    rows["verdicts"].add(labels | verdict_columns(one.result, bias, baseline, entry.baseline))
    ensembles.add(entry, one.result, one.marginals, bias)


def _add_pairs(rows: Mapping[str, Rows], loaded: Sequence[_Loaded]) -> None:
    for a, b in combinations(loaded, 2):
        first, second = a.item.entry, b.item.entry
        if first.model == second.model:
            table, pair = "jsd", {"prior_a": first.prior, "prior_b": second.prior}
        elif first.prior == second.prior:
            table, pair = "jsd_models", {"model_a": first.model, "model_b": second.model}
        else:
            continue
        # `beta` at one order is not `beta` at another.
        unlike = set(a.result.task.model.waveform.deviations) ^ set(b.result.task.model.waveform.deviations)
        shared = set(b.marginals.names) - {deviation.name for deviation in unlike}
        names = [name for name in a.marginals.names if name in shared]
        rows[table].add(_labels(a.item) | pair | jsd_columns(a.marginals, b.marginals, names))


def _numbers(result: Result) -> dict[str, Any]:
    numbers = {name: float(getattr(result, name)) for name in (*_NUMBERS, "own_cpu_seconds")}
    return numbers | {"snr": result.network_snr, "shared_cpu_seconds": result.shared_cpu_seconds}


def _add_recoveries(rows: Rows, items: Collection[Item], numbers: Mapping, first_folder: Path) -> None:
    """A shared stage's cost is split among its finished tasks, so that the column sums to what was spent."""
    done = ((item.folder, numbers[key(item.entry)]) for item in items if item.status == OK)
    sharers = Counter((folder, stage) for folder, own in done for stage in own["shared_cpu_seconds"])
    for item in items:
        row: dict[str, Any] = _labels(item) | {"status": item.status, "file": None}
        if item.status == OK:
            row |= numbers[key(item.entry)]
            shared = sum(
                cost / sharers[item.folder, stage] for stage, cost in row.pop("shared_cpu_seconds").items()
            )
            row |= {
                "cpu_seconds": row["own_cpu_seconds"] + shared,
                "file": os.path.relpath(item.path, first_folder),
            }
        rows.add(row)


def _skipped(one: _Loaded) -> list[str]:
    names = [name for name in one.result.posterior if name not in (*one.marginals.names, *NOT_PARAMETERS)]
    return (
        [f"{one.item.entry.name}: left out {', '.join(names)}, with samples that are not finite"]
        if names
        else []
    )


def _missing(items: Collection[Item]) -> Iterable[str]:
    kinds = Counter(item.status.partition(":")[0] for item in items if item.status != OK)
    if kinds:
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        yield f"{kinds.total()} of {len(items)} tasks have no result ({counts}); see `status` in recoveries"
