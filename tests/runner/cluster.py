"""Stand-in campaigns as Slurm jobs. ``slurm`` is the words that go before a Slurm command."""

import os
import shlex
import shutil
import sys

import pytest

from hpcrun.runner.site import Site
from hpcrun.runner.slurm import LOG, batch_script
from tests.runner.harness import ROOT, execute, wait_for

# HPCRUN_TEST_SLURM turns the skip into a failure.
HAS_SLURM = bool(
    os.environ.get("HPCRUN_TEST_SLURM")
    or (os.geteuid() == 0 and all(shutil.which(name, path="/usr/sbin") for name in ("slurmctld", "munged")))
)
needs_slurm = pytest.mark.skipif(not HAS_SLURM, reason="needs root and Debian's slurm-wlm")

# In place of the interpreter: `-m hpcrun run SCRIPT OUT` runs stand-ins, which are slow until a requeue.
PYTHON = f"""#!/bin/bash
[ "$3" = aggregate ] && exec touch "$4/aggregated"
[ "${{SLURM_RESTART_COUNT:-0}}" -gt 0 ] && export STAND_IN_HURRIES=1
cd {shlex.quote(str(ROOT))} && exec {shlex.quote(sys.executable)} -m tests.runner.stand_in "${{@:4}}"
"""
QUEUE = "import sys, hpcrun.runner.slurm as s; print(s.queue(sys.argv[1], s.Path(sys.argv[2])))"


def queue(slurm, campaign, **site):
    python = campaign.script.with_name("python")
    python.write_text(PYTHON)
    python.chmod(0o755)
    profile = Site.model_validate({"ranks": 3, "time": "10", "python": str(python), **site})
    script = batch_script(profile, "a name", campaign.out, [str(campaign.script), str(campaign.out)])
    return execute([*slurm, sys.executable, "-c", QUEUE, script, str(campaign.out)]).strip()


def ending(slurm, campaign, job, seconds=120):
    """The job's exit status and its log."""
    wait_for(lambda: not execute([*slurm, "sh", "-c", f"sleep 0.3; squeue -h -j {job}"]), seconds)
    status = execute([*slurm, "scontrol", "show", "job", job]).partition("ExitCode=")[2].partition(":")[0]
    return int(status), (campaign.out / LOG).read_text()
