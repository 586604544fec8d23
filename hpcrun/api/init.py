"""A first campaign to start from."""

from importlib import resources
from pathlib import Path

from hpcrun.core.errors import InputError
from hpcrun.store.atomic import write_bytes


def init(path: str | Path = "campaign.yaml") -> Path:
    """Write a commented campaign that runs as it is, and return its path. It never overwrites a file."""
    path = Path(path)
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists; name another file, as in `hpcrun init other.yaml`")
    write_bytes(path, resources.files("hpcrun.api").joinpath("example.yaml").read_bytes())
    return path
