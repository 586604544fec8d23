"""The tables that span sources, ``population`` and ``pp``, from the little that each needs of a result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from hpcrun.core.result import Result
from hpcrun.core.specs import Task
from hpcrun.reduce.marginals import Marginals
from hpcrun.reduce.mixture import Mixture, fit_mixture
from hpcrun.reduce.population import POPULATION_COLUMNS, Population, stack
from hpcrun.reduce.pp import PP_COLUMNS, pp_columns, recovered_as_drawn
from hpcrun.reduce.rows import Rows
from hpcrun.store.collection import Item
from hpcrun.store.folder import Entry

_STACK = ("campaign", "model", "prior", "parameter", "sources")
_DRAWN_SET = ("campaign", "group", "model", "prior")


class Ensembles:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self._likelihoods: dict[tuple, list[Mixture]] = defaultdict(list)
        self._quantiles: dict[tuple, list[dict[str, float]]] = defaultdict(list)
        self._drawn_tasks: dict[tuple, Task] = {}

    def add(self, entry: Entry, result: Result, marginals: Marginals, bias: Mapping[str, np.ndarray]) -> None:
        task, injection = result.task, result.task.source.injection
        for name in (deviation.name for deviation in task.model.waveform.deviations):
            if name in marginals.names and not marginals.fixed[row := marginals.names.index(name)]:
                likelihood = fit_mixture(
                    marginals.ordered[row], marginals.effective, *task.prior.ranges[name]
                )
                sources = "injections" if injection else "events"
                self._likelihoods[entry.campaign, entry.model, entry.prior, name, sources].append(likelihood)
        if injection and injection.drawn_from:
            self._drawn_tasks[_drawn_set(entry)] = task
            quantiles = dict(zip(marginals.names, bias["truth_quantile"].tolist(), strict=True))
            self._quantiles[_drawn_set(entry)].append(quantiles)

    def population(self) -> tuple[pd.DataFrame, list[Population]]:
        """The table, and the posteriors behind its rows. Events are never stacked with injections."""
        rows, populations = Rows(*_STACK, *POPULATION_COLUMNS), []
        for labels, likelihoods in self._likelihoods.items():
            populations.append(stack(likelihoods))
            rows.add(dict(zip(_STACK, labels, strict=True)) | populations[-1].row())
        return rows.frame(), populations

    def pp(self, items: Iterable[Item]) -> pd.DataFrame:
        rows = Rows(*_DRAWN_SET, "parameter", *PP_COLUMNS)
        drawn = Counter(_drawn_set(item.entry) for item in items)
        for labels, quantiles in self._quantiles.items():
            task = self._drawn_tasks[labels]
            deviations = [deviation.name for deviation in task.model.waveform.deviations]
            about = {"drawn": drawn[labels], "same_model": recovered_as_drawn(task)}
            tests = pp_columns(pd.DataFrame(quantiles), deviations)
            rows.add(dict(zip(_DRAWN_SET, labels, strict=True)) | about | tests)
            name = f"the P-P test of {'/'.join(labels[1:])}"
            if len(quantiles) < drawn[labels]:
                self.notes.append(
                    f"{name} has {len(quantiles)} of {drawn[labels]} sources, which need not be a fair sample"
                )
            if not about["same_model"]:
                self.notes.append(
                    f"{name} need not pass: it takes draws from that very model and prior, in Gaussian noise"
                )
        return rows.frame()


def _drawn_set(entry: Entry) -> tuple[str, ...]:
    return entry.campaign, entry.group, entry.model, entry.prior
