"""Sharing out one call's items among ranks of unequal speed.

A leader that computes cannot answer requests for more work. So every rank has all items, and tells the others
which one it begins. After its own share it takes theirs from the end. Two may begin the same item, which
costs only its time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from mpi4py import MPI

from hpcrun.runner.mailbox import wait_for_message

_LAST = -1


class Claims:
    """Made, and closed, by all ranks of ``comm``."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        self._comm = comm.Dup()
        self._working: set[int] = set()  # the ranks whose last word has not been read
        self._sending: list[MPI.Request] = []

    @contextmanager
    def turns(self, count: int, ranks: int) -> Iterator[Iterator[int]]:
        """The indices below ``count`` that fall to this rank, when the first ``ranks`` share them."""
        self._settle()
        others = set(range(ranks)) - {self._comm.rank}
        self._working = set(others)
        try:
            yield self._claimed(count, ranks, others)
        finally:
            self._tell(others, _LAST)

    def close(self) -> None:
        self._settle()
        self._comm.Free()

    def _claimed(self, count: int, ranks: int, others: set[int]) -> Iterator[int]:
        own, *rest = (range((self._comm.rank + step) % ranks, count, ranks) for step in range(ranks))
        taken = set()
        for index in chain(own, *map(reversed, rest)):
            for rank in others:
                while rank in self._working and wait_for_message(self._comm, rank, 0, timeout=0):
                    taken.add(self._read(rank))
            if index not in taken:
                self._tell(others, index)
                yield index

    def _tell(self, others: set[int], index: int) -> None:
        self._sending += [self._comm.isend(index, rank) for rank in others]

    def _read(self, rank: int) -> int:
        if (index := self._comm.recv(source=rank)) == _LAST:
            self._working.remove(rank)
        return index

    def _settle(self) -> None:
        """Read what is left of the last call. All of it has been sent by the time of the next."""
        while self._working:
            self._read(min(self._working))
        MPI.Request.waitall(self._sending)
        self._sending = []
