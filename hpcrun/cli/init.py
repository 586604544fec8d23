"""``hpcrun init``."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("campaign.yaml")) -> None:
    """Write a commented campaign that runs as it is."""
    from hpcrun.api import init as api

    name = shlex.quote(str(api.init(file)))
    print(
        f"Wrote {name}. Next:\n  hpcrun check {name}\n  hpcrun run {name} --out out\n  hpcrun aggregate out"
    )
