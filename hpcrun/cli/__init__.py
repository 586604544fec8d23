"""Arguments and printing: one module a command.

The command NAME is the function ``NAME`` of ``hpcrun.cli.NAME``. That module imports only typer and the
standard library at its top, and the rest inside the function, so that ``--help`` answers at once.
"""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

import hpcrun
from hpcrun.core.errors import InputError
from hpcrun.runner.environment import ONE_THREAD, is_lead

# In the order of --help.
COMMANDS: list[str] = [
    # one name a line
]

BAD_INPUT = 2


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hpcrun {hpcrun.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Injection and recovery campaigns for gravitational-wave tests of general relativity.

    Exit status: 0 all done, 1 some task failed, 2 bad input, 75 stopped and resumable.
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f"hpcrun.cli.{name}"), name))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and end with ``SystemExit``."""
    os.environ.update(ONE_THREAD)  # before NumPy loads
    try:
        build_app()(arguments, prog_name="hpcrun")
    except InputError as error:
        if is_lead():
            print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
