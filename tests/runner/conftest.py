import subprocess
from pathlib import Path

import pytest

from tests.runner.cluster import HAS_SLURM, queue
from tests.runner.harness import MPIEXEC, StandIn

LOCAL_SLURM = str(Path(__file__).with_name("local-slurm"))


@pytest.fixture(scope="session")
def slurm():
    state = subprocess.run(
        [LOCAL_SLURM, "start"], stdout=subprocess.PIPE, text=True, check=True
    ).stdout.strip()
    yield [LOCAL_SLURM, "exec", state]
    subprocess.run([LOCAL_SLURM, "stop", state], check=True)


@pytest.fixture(scope="session")
def outlasting(slurm, tmp_path_factory):
    """A job that needs 160 s, under a limit of 60."""
    campaign = StandIn(tmp_path_factory.mktemp("long") / "<b>&_$(x)=1 '%j\"", "ab", steps=200, sleep=0.1)
    return campaign, queue(slurm, campaign, time="1:00", checkpoint_margin=25)


@pytest.fixture(scope="session", autouse=True)
def _queue_early(request):
    """Let that job's minute pass while the other tests run."""
    if HAS_SLURM and MPIEXEC and any("outlasting" in test.fixturenames for test in request.session.items):
        request.getfixturevalue("outlasting")
