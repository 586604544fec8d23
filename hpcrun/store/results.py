"""The result file: one HDF5 file that stands alone.

The root's attributes hold ``format``, ``format_version``, ``task_id`` and the single numbers of a
``Result``. ``/posterior/NAME`` holds the samples. ``/task``, ``/truth``, ``/best_fit``, ``/prior_bounds``,
``/diagnostics``, ``/shared_cpu_seconds`` and ``/versions`` each hold one JSON object.
"""

import io
import json
import os
import platform
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import h5py
import numpy as np

from hpcrun import __version__
from hpcrun.core.errors import InputError
from hpcrun.core.result import Result
from hpcrun.core.specs import Task
from hpcrun.store.atomic import write_bytes

FORMAT = "hpcrun-result"
FORMAT_VERSION = 1

_NUMBERS = (
    "ln_bf_noise",
    "ln_bf_noise_error",
    "effective_samples",
    "one_minus_ff",
    "audit_error",
    "network_snr",
    "parameter_count",
    "own_cpu_seconds",
)
_OBJECTS = ("task", "truth", "best_fit", "prior_bounds", "diagnostics", "shared_cpu_seconds")
_LIBRARIES = ("lalsuite", "pycbc", "dynesty", "numpy", "scipy", "numba", "h5py")


class DamagedResult(InputError):
    """A file that is missing, cut short, or no result of ours."""


def write_result(result: Result, path: str | Path) -> None:
    """Write the file whole or not at all. It is built in memory, where HDF5 cannot meet a full disk."""
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, task_id=result.task.id)
        file.attrs.update({name: getattr(result, name) for name in _NUMBERS})
        objects = {name: getattr(result, name) for name in _OBJECTS} | {"versions": library_versions()}
        for name, value in objects.items():
            file[name] = to_json(value)
        group = file.create_group("posterior", track_order=True)
        for name, samples in result.posterior.items():
            group[dataset_name(name)] = np.asarray(samples, dtype=float)
    write_bytes(Path(path), image.getvalue())


def read_result(path: str | Path, parameters: Collection[str] | None = None) -> Result:
    """The result in a file, with all of its samples or only those of ``parameters``."""
    with _opened(path) as file:
        objects = {name: json.loads(file[name][()]) for name in _OBJECTS}
        objects["task"] = _task_adapter().validate_python(objects["task"])
        objects["prior_bounds"] = {name: tuple(pair) for name, pair in objects["prior_bounds"].items()}
        attributes, group = file.attrs, file["posterior"]
        posterior = {
            unquote(name): _samples(group, name)
            for name in group
            if parameters is None or unquote(name) in parameters
        }
        return Result(posterior=posterior, **objects, **{name: attributes[name].item() for name in _NUMBERS})


def is_sound(path: str | Path, task_id: str | None = None) -> bool:
    """Whether the file is a whole result, of the task ``task_id`` if that is given. Reads no samples.

    A file in a newer format raises InputError, so that nobody takes it for damaged and overwrites it.
    """
    try:
        with _opened(path) as file:
            return "posterior" in file and task_id in (None, file.attrs["task_id"])
    except DamagedResult:
        return False


def dataset_name(name: str) -> str:
    """HDF5 would take a slash for a group."""
    return name.replace("%", "%25").replace("/", "%2F")


def to_json(value: Any) -> str:
    """A task, or any of a result's mappings, as JSON."""
    return json.dumps(value, default=_plain)


@cache
def library_versions() -> dict[str, str]:
    from importlib import metadata

    versions = {"hpcrun": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        versions[name] = next((found.version for found in metadata.distributions(name=name)), "unknown")
    return versions


@contextmanager
def _opened(path: str | Path) -> Iterator[h5py.File]:
    """Open a result without HDF5's lock, which fails on network file systems. HDF5 notices truncation."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs.get("format") != FORMAT:
                raise DamagedResult(f"{path} is not an hpcrun result")
            version = file.attrs["format_version"]
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has result format {version}, and hpcrun {__version__} reads formats up to "
                    f"{FORMAT_VERSION}: upgrade hpcrun"
                )
            yield file
    except PermissionError as error:
        raise InputError(f"cannot read {path}: permission denied") from error
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise DamagedResult(f"cannot read the result {path}: {cause}") from error


def _samples(group: h5py.Group, name: str) -> np.ndarray:
    """``group[name][()]`` without h5py's wrapper objects, which cost more than the reading."""
    dataset = h5py.h5d.open(group.id, name.encode())
    samples = np.empty(dataset.shape)
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, samples)
    return samples


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return dict(value) if isinstance(value, Mapping) else value.tolist()


@cache
def _task_adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Task)
