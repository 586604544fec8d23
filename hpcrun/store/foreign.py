"""Posterior samples from the files of bilby, PESummary and pycbc_inference, and from plain tables."""

import gzip
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.points import Points, selected
from hpcrun.core.text_tables import read_table, read_text
from hpcrun.core.weights import effective_size, resample
from hpcrun.store.names import completed, known_name, translated

FEWEST_SAMPLES = 20


def read_samples(path: str | Path, label: str | None = None) -> Points:
    """Equal-weight samples under our names, with derived parameters.

    ``label`` picks one analysis of a file that holds several. The file's kind is read off its contents if
    it is HDF5, and else off its suffix. No code in a file is ever run, so pickles are refused.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(
            f"{path} is a folder; name a file in it" if path.is_dir() else f"{path}: no such file"
        )
    try:
        columns = _columns(path, label)
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, zlib.error) as error:
        raise InputError(f"{path} is damaged, or of a kind that hpcrun does not read: {error}") from error
    samples = translated({name: column for name, column in columns.items() if column.dtype.kind in "fiu"})
    shapes = {column.shape for column in samples.values()}
    if len(shapes) != 1 or len(shapes.pop()) != 1:
        raise InputError(f"{path}: found no columns of numbers that are all of one length")
    samples = _equally_weighted({name: column.astype(float) for name, column in samples.items()}, path)
    count = min(map(len, samples.values()), default=0)
    if count < FEWEST_SAMPLES:
        raise InputError(
            f"{path} holds {count} equal-weight samples, and at least {FEWEST_SAMPLES} are needed"
        )
    return completed(samples)


def _columns(path: Path, label: str | None) -> Points:
    name = path.name.lower()
    if h5py.is_hdf5(path):
        with h5py.File(path, "r", locking=False) as file:
            return _pycbc(file, path) if "filetype" in file.attrs else _analysis(file, path, label)
    if name.endswith(".json"):
        return _analysis(json.loads(read_text(path)), path, label)
    if name.endswith(".json.gz"):
        return _analysis(json.loads(gzip.decompress(path.read_bytes())), path, label)
    if name.endswith((".pkl", ".pickle")):
        raise InputError(f"{path}: loading a pickle could run any code; save the result as JSON or HDF5")
    if name.endswith((".h5", ".hdf", ".hdf5")):
        raise InputError(f"{path} is not an HDF5 file, whatever its name says")
    table = read_table(path)
    # Columns of text are passed over, but one that bears a parameter's name must hold numbers.
    return table.named_numbers() | {name: table.column(name) for name in table.names if known_name(name)}


def _analysis(root: Any, path: Path, label: str | None) -> Points:
    """bilby's one posterior, or one of PESummary's, from a tree of JSON or HDF5."""
    if "posterior" in root:
        return _table(root["posterior"])
    analyses = {}
    for name in root:
        node = root[name]
        if isinstance(node, Mapping) and "posterior_samples" in node:
            analyses[name] = [node["posterior_samples"]]
        elif isinstance(node, Mapping) and "mcmc_chains" in node:
            analyses[name] = list(node["mcmc_chains"].values())
        elif isinstance(node, h5py.Dataset) and node.dtype.names:
            analyses[name] = [node]
    if not analyses:
        raise InputError(f"{path} holds no posterior of hpcrun, bilby, PESummary or pycbc_inference")
    if label not in analyses and (label or len(analyses) > 1):
        raise InputError(
            f"{path}: choose one of its analyses with --label-a or --label-b: {', '.join(analyses)}"
        )
    chains = [_table(chain) for chain in analyses[label or next(iter(analyses))]]
    return {name: np.concatenate([chain[name] for chain in chains]) for name in chains[0]}


def _table(node: Any) -> Points:
    if isinstance(node, h5py.Dataset):
        records = node[()]
        return {name: records[name].ravel() for name in records.dtype.names or ()}
    if "parameter_names" in node:
        names = np.asarray(node["parameter_names"]).astype(str).tolist()
        return dict(zip(names, np.asarray(node["samples"], dtype=float).T, strict=True))
    return {name: np.asarray(column) for name, column in node.get("content", node).items()}


def _pycbc(file: h5py.File, path: Path) -> Points:
    """A column that was renamed on extraction keeps its first meaning: 2-OGC's mass1 is srcmass1."""
    columns = _table(file["samples"])
    if file.attrs["filetype"] != "posterior_file" and "logwt" not in columns:
        raise InputError(
            f"{path} holds a sampler's raw output, which is no posterior; "
            "pass it through pycbc_inference_extract_samples first"
        )
    origins = {new: old for old, new in np.asarray(file.attrs.get("remapped_params", [])).astype(str)}
    return {known_name(origins.get(name, name)) or name: column for name, column in columns.items()}


def _equally_weighted(samples: Points, path: Path) -> Points:
    """Systematic resampling to the weights' effective number, if there is a column of weights."""
    weights, logarithms = samples.pop("weight", None), samples.pop("log_weight", None)
    if weights is None and logarithms is not None:
        weights = np.exp(logarithms - logarithms.max())
    if weights is None:
        return samples
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError(f"{path}: the weights must be finite and not negative, and not all zero")
    weights = weights / weights.sum()
    return selected(samples, resample(weights, round(effective_size(weights)), np.random.default_rng(0)))
