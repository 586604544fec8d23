"""``hpcrun fetch``."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer


def fetch(
    campaign: Annotated[Path, typer.Argument(help="The campaign file.")],
    host: Annotated[str | None, typer.Option(help="A mirror to use instead of https://gwosc.org.")] = None,
) -> None:
    """Download the events' open strain into the cache, which $HPCRUN_CACHE moves."""
    from hpcrun.api import fetch as api

    try:
        paths = api.fetch(campaign, host=host, report=partial(print, flush=True))
    except api.DownloadError as error:
        print(f"error: {error}\nWhat was fetched is kept; repeat the command to go on.", file=sys.stderr)
        raise typer.Exit(1) from None
    print(
        "All open strain is in the cache." if paths else "Nothing to fetch: no detector has `strain: gwosc`."
    )
