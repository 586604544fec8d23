from hypothesis import given
from hypothesis import strategies as st

from hpcrun.runner.messages import Job
from hpcrun.runner.schedule import LARGEST_POOL, Schedule


def job(name, cost, stages=None):
    return Job(name, name, None, tuple(stages or [name]), cost)


def teams(schedule):
    list(schedule.assign())
    return {team.job.name: len(team.ranks) for team in schedule.teams.values()}


def test_costly_jobs_go_first_on_one_rank_each():
    jobs = [job("cheap", 10), job("dear", 900), job("middling", 100)]
    assert teams(Schedule(jobs, [1, 2], None)) == {"dear": 1, "middling": 1}


def test_spare_ranks_go_where_the_work_is():
    jobs = [job("dear", 300), job("middling", 110), job("trifle", 1)]
    assert teams(Schedule(jobs, range(7), None)) == {"dear": 4, "middling": 2, "trifle": 1}
    assert teams(Schedule(jobs[::2], range(100), None)) == {"dear": LARGEST_POOL, "trifle": 1}


def test_a_rank_that_runs_out_of_jobs_joins_the_last_one():
    schedule = Schedule([job("long", 100), job("short", 20)], [1, 2], None)
    assert teams(schedule) == {"long": 1, "short": 1}
    schedule.finish(2)
    assert teams(schedule) == {"long": 2}


def test_a_fixed_pool_is_kept():
    assert teams(Schedule([job(name, 100) for name in "abc"], range(5), 2)) == {"a": 2, "b": 2}


def test_jobs_of_one_stage_wait_until_it_is_stored():
    schedule = Schedule([job(name, 1, "s") for name in "abc"], range(3), None)
    assert teams(schedule) == {"a": 1}
    schedule.finish(0)  # it failed
    assert teams(schedule) == {"b": 1}
    schedule.stage_ready(0, "s")
    assert teams(schedule) == {"b": 1, "c": 1}


def test_a_stage_that_others_build_on_is_done_once_and_its_users_go_first():
    jobs = [job("a", 9, "gx"), job("b", 9, "gx"), job("other", 8), job("c", 1, "gy"), job("d", 1, "gy")]
    schedule = Schedule(jobs, range(3), 1)
    assert set(teams(schedule)) == {"a", "other"}
    schedule.stage_ready(0, "g")
    assert set(teams(schedule)) == {"a", "other", "c"}
    alone, order = Schedule(jobs, range(1), 1), []
    while teams(alone):
        order.append(alone.finish(0).id)
    assert order == ["a", "b", "c", "d", "other"]


def test_a_stage_that_its_first_user_did_without_falls_to_the_next():
    schedule = Schedule(
        [job("a", 9, "gx"), job("b", 9, "gx"), job("c", 1, "gy"), job("d", 1, "gz")], range(4), 1
    )
    assert set(teams(schedule)) == {"a"}
    schedule.stage_ready(0, "x")
    assert set(teams(schedule)) == {"a", "b", "c"}


STAGES = st.sampled_from(["x", "y", "gu", "gv", "hw"])


@given(st.lists(st.tuples(st.floats(0, 100), STAGES)), st.integers(2, 6), st.data())
def test_every_job_runs_once_and_no_rank_has_two(specs, ranks, data):
    jobs = [job(str(index), *spec) for index, spec in enumerate(specs)]
    schedule, ended = Schedule(jobs, range(ranks), data.draw(st.sampled_from([None, 1, 2]))), []
    while teams(schedule):
        busy = [rank for team in schedule.teams.values() for rank in team.ranks]
        assert len(busy) == len(set(busy))
        leader = data.draw(st.sampled_from(sorted(schedule.teams)))
        for stage in schedule.teams[leader].job.stages:
            if data.draw(st.booleans()):
                schedule.stage_ready(leader, stage)
        ended.append(schedule.finish(leader).id)
    assert sorted(ended) == sorted(job.id for job in jobs)
