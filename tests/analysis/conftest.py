import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(monkeypatch):
    """Imports a script of analysis/, which is no package."""
    monkeypatch.syspath_prepend(ROOT / "analysis")
    return importlib.import_module


@pytest.fixture
def job_tasks():
    import hpcrun

    return lambda name: hpcrun.load(ROOT / "jobs" / name).tasks
