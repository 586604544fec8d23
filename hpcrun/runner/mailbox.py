"""MPI messages without spinning: a blocking receive takes a whole core in MPICH and Open MPI."""

import math
import time
from typing import Any

from mpi4py import MPI

ORDERS, NEWS, REPORTS, GROUPS = range(4)


def wait_for_message(
    comm: MPI.Comm, source: int, tag: int, timeout: float = math.inf, shortest_nap: float = 5e-5
) -> MPI.Status | None:
    """Sleep until a message is there. Naps grow with the wait, so they add a fiftieth to it at most."""
    status, start = MPI.Status(), time.monotonic()
    # MPICH may take a message in during one probe, and show it only to the next.
    while not (comm.Iprobe(source, tag, status) or comm.Iprobe(source, tag, status)):
        waited = time.monotonic() - start
        if waited >= timeout:
            return None
        time.sleep(min(max(waited / 50, shortest_nap), 0.01))
    return status


class Mailbox:
    """One rank's end of the world's communicator."""

    def __init__(self, world: MPI.Intracomm) -> None:
        self.world = world

    def send(self, rank: int, tag: int, message: Any) -> None:
        self.world.send(message, rank, tag)

    def receive(self, tag: int, timeout: float = math.inf) -> tuple[int, Any] | None:
        """The next message with ``tag`` and its sender, or None after ``timeout`` seconds."""
        status = wait_for_message(self.world, MPI.ANY_SOURCE, tag, timeout, shortest_nap=5e-4)
        return None if status is None else (status.source, self.world.recv(source=status.source, tag=tag))

    def group(self, ranks: tuple[int, ...]) -> MPI.Intracomm:
        """A communicator for ``ranks``, in that order. They all call this, and no other rank does."""
        everyone = self.world.Get_group()
        members = everyone.Incl(ranks)
        comm = self.world.Create_group(members, GROUPS)
        members.Free()
        everyone.Free()
        return comm
