"""The steps of a recovery: each has its own random numbers, and is remembered for checkpoints.

Work goes to the pool in chunks, which its own size decides, with seeds of their own, so no result depends on
the pool.
"""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from hpcrun.core.execution import Journal, Pool

Value = TypeVar("Value")
_CHUNK = 64  # rows, at most
_CHUNKS_PER_STEP = 32  # a run can stop, or checkpoint, only between steps


class Steps:
    def __init__(self, pool: Pool, journal: Journal, seed: Sequence[int]) -> None:
        self.rng = np.random.default_rng(seed)
        self._pool, self._journal, self._seed = pool, journal, seed
        self._count = 0
        self._shared: Any = None

    def step(self, name: str, compute: Callable[["Steps"], Value]) -> Value:
        """``compute`` with steps of its own, unless the journal has its value."""
        self._shared = None
        inner = Steps(self._pool, self._journal, [*self._seed, zlib.crc32(name.encode())])
        return self._journal.remember(name, lambda: compute(inner))

    def map(self, state: Any, function: Callable[[Any, Any], Value], items: Sequence[Any]) -> list[Value]:
        """``function(state, item)`` for each item, on the pool."""

        def compute() -> list[Value]:
            if state is not None and self._shared is not state:
                self._pool.share(state)
                self._shared = state
            return self._pool.map(function, items)

        self._count += 1
        return self._journal.remember(str(self._count), compute)

    def run(self, state: Any, works: Sequence[Callable[[Any], Value]]) -> list[Value]:
        """``work(state)`` for each work, on the pool."""
        return self.map(state, _apply, works)

    def calls(self, works: Sequence[Callable[[], Value]]) -> list[Value]:
        """``work()`` for each work, on the pool, which keeps the state that it has."""
        return self.map(None, _plainly, works)

    def batch(self, state: Any, method: str, *arrays: np.ndarray) -> list[np.ndarray]:
        """The arrays that ``state.method(rng, *arrays)`` returns, computed in an even number of chunks."""
        seed, count = self.rng.integers(2**62), len(arrays[0])
        chunks = zip(
            *(np.array_split(a, min(-(-count // (2 * _CHUNK)) * 2, count)) for a in arrays), strict=True
        )
        items = [((seed, index), chunk) for index, chunk in enumerate(chunks)]
        results: list[tuple[np.ndarray, ...]] = []
        for first in range(0, len(items), _CHUNKS_PER_STEP):
            results += self.map(state, partial(_call, method), items[first : first + _CHUNKS_PER_STEP])
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]


def _apply(state: Any, work: Callable[[Any], Value]) -> Value:
    return work(state)


def _plainly(_: Any, work: Callable[[], Value]) -> Value:
    return work()


def _call(method: str, state: Any, item: tuple[Any, Sequence[np.ndarray]]) -> tuple[np.ndarray, ...]:
    return getattr(state, method)(np.random.default_rng(item[0]), *item[1])
