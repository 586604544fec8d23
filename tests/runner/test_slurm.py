"""Real sbatch and srun, against a throw-away Slurm of one node."""

import hpcrun
from tests.runner.cluster import ending, needs_slurm, queue
from tests.runner.harness import StandIn, execute, needs_mpi, wait_for

pytestmark = [needs_mpi, needs_slurm]


def test_srun_with_the_wrong_plugin_is_refused_with_the_remedy(slurm, tmp_path):
    campaign = StandIn(tmp_path, "a")
    status, log = ending(slurm, campaign, queue(slurm, campaign, mpi="none"))
    assert status == 2
    assert log.count("does not match the MPI library") == 1
    assert "--mpi=pmi2" in log
    assert not campaign.steps()


def test_the_job_gets_past_a_crash_and_aggregates(slurm, tmp_path):
    campaign = StandIn(tmp_path, {"bad": {"fault": "segfault"}, "good": {}})
    status, log = ending(slurm, campaign, queue(slurm, campaign))
    assert status == 1, log
    state = hpcrun.status(campaign.out)
    assert (state.done, list(state.failed)) == (["good/m/p"], ["bad/m/p"])
    assert (campaign.out / "aggregated").exists()


def test_a_cancelled_job_checkpoints_and_stays_cancelled(slurm, tmp_path):
    campaign = StandIn(tmp_path, "a", steps=999, sleep=0.02)
    job = queue(slurm, campaign)
    wait_for(campaign.steps)
    execute([*slurm, "scancel", job])
    assert "Requeueing" not in ending(slurm, campaign, job)[1]
    assert campaign.checkpoints()


def test_ranks_that_cannot_start_end_the_job(slurm, tmp_path):
    campaign = StandIn(tmp_path / "back\\slash %j", "a")
    status, log = ending(slurm, campaign, queue(slurm, campaign, python="false"))
    assert status == 75
    assert "the ranks keep dying" in log


def test_a_campaign_that_outlasts_its_time_limit_requeues_and_finishes(slurm, outlasting, tmp_path):
    campaign, job = outlasting
    status, log = ending(slurm, campaign, job, seconds=240)
    assert status == 0, log
    assert "Requeueing" in log
    assert (campaign.out / "aggregated").exists()
    assert len(campaign.steps()) == 4 * 200  # none was done twice
    serial = StandIn(tmp_path, "ab", steps=200)
    serial.run("--workers", 1)
    assert campaign.samples() == serial.samples()
