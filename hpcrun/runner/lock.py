"""One run a folder.

File locks fail on NFS and Lustre, so the holder of a folder keeps touching a file. A run that has stopped
doing so is dead, on whatever host. Lock files are numbered and made exclusively, and the highest holds, so of
two runs that find the same dead one only one takes over.
"""

import json
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from hpcrun.core.errors import InputError
from hpcrun.runner.signals import STOPPED_STATUS
from hpcrun.store.atomic import writing
from hpcrun.store.folder import FORMAT_VERSION, RUN_STATE

BEAT_SECONDS = 1.0
LEASE_SECONDS = 30.0
_DYING_SECONDS = 2.0  # ranks outlive a killed launcher by less than this


@dataclass(frozen=True)
class Holder:
    number: int
    touched: float
    host: str = "an unknown host"
    pid: int = 0

    def is_dead(self, now: float) -> bool:
        if now - self.touched > LEASE_SECONDS:
            return True
        try:
            here = self.host == socket.gethostname()
            return here and psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True
        except psutil.AccessDenied:
            return False


def _path(folder: Path, number: int) -> Path:
    return folder / RUN_STATE / f"lock.{number}"


def _numbers(folder: Path) -> list[int]:
    return [int(path.suffix[1:]) for path in (folder / RUN_STATE).glob("lock.*") if path.suffix[1:].isdigit()]


def holder(folder: Path) -> Holder | None:
    """The run that last locked ``folder`` and has not let go of it."""
    try:
        number = max(_numbers(folder))
        with _path(folder, number).open("rb") as file:  # opening makes NFS look again
            touched, content = os.fstat(file.fileno()).st_mtime, file.read()
    except (ValueError, FileNotFoundError):
        return None
    try:
        record = json.loads(content)
        return Holder(number, touched, record["host"], record["pid"])
    except (ValueError, KeyError):
        return Holder(number, touched)


def _file_system_time(folder: Path) -> float:
    """Now, by the clock that stamps the lock file, which need not agree with this host's."""
    probe = folder / RUN_STATE / "clock"
    probe.touch()
    return probe.stat().st_mtime


def _wait_until_free(folder: Path) -> int:
    """The number of the last lock, once its holder is known to be dead."""
    start, seen, said = time.monotonic(), None, False
    while (current := holder(folder)) and not current.is_dead(_file_system_time(folder)):
        waited = time.monotonic() - start
        if waited < _DYING_SECONDS or seen is None:
            seen = current
        elif current != seen:
            raise InputError(
                f"another run is at work in {folder} (process {current.pid} on {current.host}). "
                "Wait for it, stop it, or choose another --out"
            )
        elif waited > LEASE_SECONDS:
            break
        elif waited > _DYING_SECONDS + 2 * BEAT_SECONDS and not said:
            print(f"The run on {current.host} is silent; taking over within {LEASE_SECONDS:g} s", flush=True)
            said = True
        time.sleep(0.1)
    return current.number if current else 0


def _keep(folder: Path, number: int, released: threading.Event) -> None:
    while not released.wait(BEAT_SECONDS):
        try:
            os.utime(_path(folder, number))
        except FileNotFoundError:
            print(f"error: {folder} was removed, or taken over by another run", file=sys.stderr, flush=True)
            os._exit(STOPPED_STATUS)
        except OSError:
            continue  # a file server's hiccup


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold ``folder``, making it if need be. Raises ``InputError`` if a live run has it."""
    record = {"format_version": FORMAT_VERSION, "host": socket.gethostname(), "pid": os.getpid()}
    with writing(folder):
        (folder / RUN_STATE).mkdir(parents=True, exist_ok=True)
        while True:
            number = _wait_until_free(folder) + 1
            with suppress(FileExistsError):
                _path(folder, number).touch(exist_ok=False)
                break
    released = threading.Event()
    keeper = threading.Thread(target=_keep, args=(folder, number, released), daemon=True)
    keeper.start()
    try:
        with writing(folder):
            _path(folder, number).write_text(json.dumps(record))
            for older in _numbers(folder):
                if older < number:
                    _path(folder, older).unlink(missing_ok=True)
        yield
    finally:
        released.set()
        keeper.join()
        with suppress(OSError):
            _path(folder, number).unlink()
