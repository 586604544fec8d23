"""Settings and fixtures for the whole suite."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from hpcrun.runner.environment import ONE_THREAD

os.environ.update(ONE_THREAD)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """Real strain, noise curves and other tools' results, which are not part of the repository."""
    folder = os.environ.get("HPCRUN_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("HPCRUN_TEST_DATA names no folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference_folder(data_folder):
    """Campaign files with known results, beside the data."""
    return data_folder.parent / "reference"
