"""What the environment says about launchers and cores, read without loading MPI."""

import ctypes
import gc
import os

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
ONE_THREAD = dict.fromkeys(_THREAD_VARIABLES, "1")

# SLURM_NTASKS is no guide: a batch script has it too, though it is one process.
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_RANK_VARIABLES = ("PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK")
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def keep_memory() -> None:
    """For a process of our own: collect garbage rarely, and keep freed arrays' pages for the next ones."""
    gc.set_threshold(50_000, 5, 5)
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # glibc's
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def release_memory() -> None:
    """Free the last job's cycles, which hold large arrays and are too few to set off a collection."""
    if gc.get_freeze_count():
        gc.collect()
    else:
        gc.freeze()  # the libraries, which would make every later collection slow


def launched_ranks() -> int:
    """How many processes the launcher says that it started; 1 without one."""
    return max(int(os.environ.get(name) or 1) for name in _SIZE_VARIABLES)


def under_launcher() -> bool:
    return launched_ranks() > 1 or any(name in os.environ for name in _RANK_VARIABLES)


def may_have_peers() -> bool:
    """Whether a launcher has started this process, and does not say that it is the only one."""
    if any(os.environ.get(name) for name in _SIZE_VARIABLES):
        return launched_ranks() > 1
    return under_launcher()


def without_launcher() -> dict[str, str]:
    """The environment, less what would tie a new process to this one's launcher."""
    ties = ("PMI_", "PMIX_", "OMPI_COMM_WORLD_", "SLURM_STEP_NUM_TASKS")
    return {name: value for name, value in os.environ.items() if not name.startswith(ties)}


def is_lead() -> bool:
    """Whether this process speaks for the run: rank 0 under a launcher, and any process without one."""
    if not under_launcher():
        return True
    ranks = (os.environ[name] for name in (*_RANK_VARIABLES, "SLURM_PROCID") if name in os.environ)
    return next(ranks, "0") == "0"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
