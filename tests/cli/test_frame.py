"""What all commands share: the exit status, a quick start, and the public names."""

import pkgutil
import re
import subprocess
import sys

import pytest

import hpcrun
from hpcrun import cli
from hpcrun.store.folder import Failure, write_failure, write_manifest
from tests.runner.harness import StandIn
from tests.runner.stand_in import tasks_of

HEAVY = {"numpy", "scipy", "pandas", "h5py", "mpi4py", "lal", "pycbc", "numba", "matplotlib"}


def command(*words):
    words = [sys.executable, "-X", "importtime", "-m", "hpcrun", *words]
    answer = subprocess.run(words, capture_output=True, text=True, check=True)
    return answer.stdout, set(re.findall(r"\| +(\w+)$", answer.stderr, re.MULTILINE))


def test_help_lists_every_command_and_loads_nothing_heavy():
    text, modules = command("--help")
    assert all(f"\n  {name} " in text for name in cli.COMMANDS)
    assert "typer" in modules
    assert not modules & HEAVY


def test_status_gives_reasons_and_loads_nothing_heavy(tmp_path):
    tasks = tasks_of(StandIn(tmp_path, ["[b]<b>&_$(x)=1", "other"]).script)
    write_manifest(tmp_path, tasks)
    write_failure(tmp_path, Failure(tasks[0].id, "error", "ValueError: no", "line 7"))
    text, modules = command("status", tmp_path, "--all")
    assert text.startswith("0 done, 0 running, 1 waiting, 1 failed\nNo run is at work")
    assert "[b]<b>&_$(x)=1/m/p: ValueError: no\n    line 7" in text
    assert not modules & HEAVY


def test_bad_input_ends_with_status_2(tmp_path, capsys):
    with pytest.raises(SystemExit) as leaving:
        cli.main(["status", str(tmp_path / "missing")])
    assert leaving.value.code == 2
    assert "no such folder" in capsys.readouterr().err


def test_every_public_name_loads_and_no_subpackage_can_replace_it():
    assert not {module.name for module in pkgutil.iter_modules(hpcrun.__path__)} & set(hpcrun.__all__)
    assert all(callable(getattr(hpcrun, name)) for name in hpcrun.__all__)
