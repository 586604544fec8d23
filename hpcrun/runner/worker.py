"""Carrying out one order, with or without MPI."""

import errno
from importlib import import_module

from hpcrun.runner.context import Context, Link, job_checkpoint
from hpcrun.runner.environment import release_memory
from hpcrun.runner.guard import guarded
from hpcrun.runner.messages import Call, Lead, Raised, Returned, describe
from hpcrun.runner.signals import Stopped
from hpcrun.store.atomic import StorageError


def _lead(order: Lead, link: Link) -> None:
    with guarded(order.blame) as beat:
        for module in order.work.imports:
            import_module(module)
        release_memory()
        beat()
        context = Context(order, link, beat)
        try:
            order.work.function(order.job.payload, context)
        finally:
            context.pool.close()
    job_checkpoint(order.blame.folder, order.job.id).unlink(missing_ok=True)


def carry_out(order: Call | Lead, link: Link) -> Returned | Raised:
    try:
        if link.must_stop():
            raise Stopped
        if isinstance(order, Lead):
            _lead(order, link)
            return Returned()
        with guarded(order.blame) as beat:
            beat()
            return Returned(order.function(order.item))
    except (Exception, SystemExit, Stopped) as error:
        if type(error).__module__ == "mpi4py.MPI":
            raise  # a neighbour has died, which is no fault of this job
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return describe(
                StorageError(f"the disk is full ({error}). Free some space and repeat the command")
            )
        return describe(error)
