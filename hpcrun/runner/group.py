"""A schwimmbad pool on one group's communicator."""

import math
import pickle
import time
from collections.abc import Callable, Sequence
from typing import Any

import schwimmbad.mpi
from mpi4py import MPI

from hpcrun.runner.mailbox import wait_for_message
from hpcrun.runner.messages import Raised, Returned, describe
from hpcrun.runner.share import evaluate

_held: dict[str, Any] = {}  # on a member: its group's communicator, and the shared state


class _Patient:
    """The communicator as schwimmbad's worker loop sees it: it waits asleep, and tells its CPU time."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        self._comm = comm
        self._sending = MPI.REQUEST_NULL
        self._clock = time.process_time()
        self.send = comm.send

    def recv(self, source: int, tag: int = MPI.ANY_TAG, status: MPI.Status | None = None) -> Any:
        wait_for_message(self._comm, source, tag, math.inf)
        self._sending.Wait()  # long since received: the leader speaks only when it has every answer
        return self._comm.recv(source=source, tag=tag, status=status)

    def ssend(self, answer: Any, rank: int, tag: int) -> None:
        before, self._clock = self._clock, time.process_time()
        self._sending = self._comm.isend((answer, self._clock - before), rank, tag)


def _receive_state(size: int) -> Returned:
    _held.pop("state", None)
    _held.pop("pickled", None)
    _held["pickled"] = bytearray(size)
    _held["comm"].Bcast(_held["pickled"])
    return Returned()


def _take_share(pickled: bytes) -> Returned | Raised:
    """An exception in a schwimmbad worker would abort every rank, so it goes back as a value."""
    try:
        if "state" not in _held:
            _held["state"] = pickle.loads(_held["pickled"])
        function, items = pickle.loads(pickled)
        return Returned(evaluate(function, _held["state"], items))
    except (Exception, SystemExit) as error:
        return describe(error)


class GroupPool(schwimmbad.mpi.MPIPool):
    """Unlike its base, it does not block when made, its members keep state, and its leader works too."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        schwimmbad.mpi._import_mpi()  # its loop reads a module global
        self._group = comm
        self.comm = _Patient(comm)
        self.master, self.rank = 0, comm.rank
        self.workers = range(1, comm.size)
        self.members_cpu_seconds = 0.0

    def serve(self) -> None:
        """On a member: work until the leader closes the pool."""
        _held["comm"] = self._group
        self.wait()
        _held.clear()
        self._group.Free()

    def disband(self) -> None:
        self.close()
        self._group.Free()

    def send_state(self, pickled: bytes) -> None:
        for member in self.workers:
            self.comm.send((_receive_state, len(pickled)), member, 0)
        self._group.Bcast(pickled)
        self._answers(self.workers)

    def spread(self, function: Callable[[Any, Any], Any], state: Any, items: Sequence[Any]) -> list[Any]:
        """Deal the items out in turn, with one message to each member and one back.

        A leader that computes cannot answer requests for more, so shares are fixed beforehand.
        """
        size = min(self._group.size, len(items))
        members = range(1, size)
        shares = [pickle.dumps((function, items[member::size])) for member in members]
        for member, share in zip(members, shares, strict=True):
            self.comm.send((_take_share, share), member, 0)
        values: list[Any] = [None] * len(items)
        try:
            values[::size] = evaluate(function, state, items[::size])
        finally:
            answers = self._answers(members)  # even after an error, or they would answer the next call
        for member, answer in zip(members, answers, strict=True):
            values[member::size] = answer.unwrap()
        return values

    def _answers(self, members: range) -> list[Returned | Raised]:
        received = [self.comm.recv(member) for member in members]
        self.members_cpu_seconds += sum(seconds for _, seconds in received)
        return [answer for answer, _ in received]
