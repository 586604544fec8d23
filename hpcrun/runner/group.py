"""A schwimmbad pool on one group's communicator."""

import math
import pickle
import time
from collections.abc import Callable, Sequence
from typing import Any

import schwimmbad.mpi
from mpi4py import MPI

from hpcrun.core.parcels import Parcel, as_received
from hpcrun.runner.claims import Claims
from hpcrun.runner.mailbox import wait_for_message
from hpcrun.runner.messages import Raised, Returned, describe

_held: dict[str, Any] = {}  # on a member: its pool, and the shared state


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


def _receive_state(sizes: tuple[bytes, list[int]]) -> Returned:
    _held.pop("state", None)
    parcel = _held["parcel"] = Parcel(sizes[0], [bytearray(size) for size in sizes[1]])
    _held["pool"].broadcast(parcel)
    return Returned()


def _take_share(work: tuple[bytes, int, int]) -> Returned | Raised:
    """An exception in a schwimmbad worker would abort every rank, so it goes back as a value."""
    pickled, count, ranks = work
    with _held["pool"].claims.turns(count, ranks) as turns:
        try:
            if "state" not in _held:
                _held["state"] = _held.pop("parcel").unpack()
            function, items = pickle.loads(pickled)
            return Returned({index: function(_held["state"], items[index]) for index in turns})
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
        self.claims = Claims(comm)

    def serve(self) -> None:
        """On a member: work until the leader closes the pool."""
        _held["pool"] = self
        self.wait()
        _held.clear()
        self._free()

    def disband(self) -> None:
        self.close()
        self._free()

    def send_state(self, parcel: Parcel) -> None:
        sizes = parcel.header, [memoryview(buffer).nbytes for buffer in parcel.buffers]
        for member in self.workers:
            self.comm.send((_receive_state, sizes), member, 0)
        self.broadcast(parcel)
        self._answers(self.workers)

    def broadcast(self, parcel: Parcel) -> None:
        for buffer in parcel.buffers:
            self._group.Bcast(pickle.PickleBuffer(buffer).raw())

    def spread(self, function: Callable[[Any, Any], Any], state: Any, items: Sequence[Any]) -> list[Any]:
        """Share the items out, with one message to each member and one back."""
        ranks, pickled = min(self._group.size, len(items)), pickle.dumps((function, items), 5)
        members = range(1, ranks)
        for member in members:
            self.comm.send((_take_share, (pickled, len(items), ranks)), member, 0)
        try:
            with self.claims.turns(len(items), ranks) as turns:
                values = {index: as_received(function(state, items[index])) for index in turns}
        finally:
            answers = self._answers(members)  # even after an error, or they would answer the next call
        for answer in answers:
            values |= answer.unwrap()
        return [values[index] for index in range(len(items))]

    def _free(self) -> None:
        self.claims.close()
        self._group.Free()

    def _answers(self, members: range) -> list[Returned | Raised]:
        received = [self.comm.recv(member) for member in members]
        self.members_cpu_seconds += sum(seconds for _, seconds in received)
        return [answer for answer, _ in received]
