import json
import os
import shlex
import threading
import time

import pytest

import hpcrun
from hpcrun.runner import lock
from tests.runner.harness import (
    StandIn,
    alive,
    execute,
    family,
    finish,
    needs_mpi,
    needs_namespaces,
    started,
    wait_for,
)


def leave_lock(folder, host, age):
    path = folder / ".run" / "lock.1"
    path.parent.mkdir()
    path.write_text(json.dumps({"host": host, "pid": os.getpid()}))
    os.utime(path, (time.time() - age,) * 2)


@needs_mpi
def test_status_sees_a_live_run_and_a_second_is_refused(tmp_path):
    sources = {"bad": {"fault": "raise", "cost": 9}, "quick": {"cost": 8}, "long": {"steps": 999}, "last": {}}
    campaign = StandIn(tmp_path, sources, sleep=0.01)
    with campaign.start(ranks=2) as process:
        wait_for(lambda: campaign.steps() and "long/m/p" in hpcrun.status(campaign.out).running)
        state = hpcrun.status(campaign.out)
        assert (state.done, state.waiting, list(state.failed)) == (["quick/m/p"], ["last/m/p"], ["bad/m/p"])
        assert state.seconds_left is not None
        assert f"another run is at work in {campaign.out} (process {state.pid}" in campaign.run(
            ranks=2, status=2
        )
        process.terminate()
        finish(process, 75)
    state = hpcrun.status(campaign.out)
    assert (state.host, state.running, len(state.waiting)) == (None, {}, 2)


@needs_mpi
@needs_namespaces
def test_a_run_on_another_host_is_respected_until_it_is_dead(tmp_path):
    campaign = StandIn(tmp_path, "a", steps=999, sleep=0.01)
    elsewhere = f"hostname node17 && exec {shlex.join(campaign.command(ranks=1))}"
    with started(["unshare", "-ru", "sh", "-c", elsewhere], HYDRA_IFACE="lo") as process:
        wait_for(campaign.steps)
        assert "on node17" in campaign.run("--workers", 1, status=2)
        members = family(process)
    wait_for(lambda: not any(map(alive, members)))
    assert hpcrun.status(campaign.out).host == "node17"
    (path,) = campaign.out.glob(".run/lock.*")
    os.utime(path, (time.time() - lock.LEASE_SECONDS + 1,) * 2)  # most of the wait has passed
    campaign.edit("a")
    assert "1 done" in execute(campaign.command(ranks=2))


def test_of_several_runs_that_find_a_dead_one_only_one_holds_at_a_time(tmp_path):
    leave_lock(tmp_path, "elsewhere", age=1000)
    holding, most, start = [], [], threading.Barrier(6)

    def contend():
        start.wait()
        with lock.locked(tmp_path):
            holding.append(1)
            time.sleep(0.05)
            most.append(len(holding))
            holding.pop()

    threads = [threading.Thread(target=contend) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert most == [1] * 6
    assert lock.holder(tmp_path) is None


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").touch()
    with (
        pytest.raises(hpcrun.InputError, match="a file stands where a folder"),
        lock.locked(tmp_path / "out"),
    ):
        pass
