import itertools

import numpy as np
import pytest

from hpcrun.core.execution import NoJournal
from hpcrun.store import journal as module
from hpcrun.store.journal import FileJournal


class Interruption(Exception):
    pass


def computation(journal, calls):
    def leaf(name):
        calls.append(name)
        return name * 2

    def branch(name):
        return [journal.remember(part, lambda part=part: leaf(name + part)) for part in "xy"]

    return [journal.remember(name, lambda name=name: branch(name)) for name in "ab"]


def opened(path, clock=lambda: 0.0):
    return FileJournal(path, lambda: None, clock)


@pytest.mark.parametrize("steps", range(1, 7))
def test_a_computation_stopped_after_any_step_repeats_none(tmp_path, steps):
    count, calls = itertools.count(1), []

    def stop():
        if next(count) == steps:
            journal.save()
            raise Interruption

    journal = FileJournal(tmp_path / "j", stop, lambda: 0.0)
    with pytest.raises(Interruption):
        computation(journal, calls)
    assert computation(opened(tmp_path / "j"), calls) == computation(NoJournal(), [])
    assert calls == ["ax", "ay", "bx", "by"]


def test_a_finished_step_replaces_those_inside_it(tmp_path):
    journal = opened(tmp_path / "j")
    journal.remember("outer", lambda: len(journal.remember("inner", lambda: bytes(10**6))))
    journal.save()
    assert journal.path.stat().st_size < 1000


def test_a_fresh_value_is_as_a_restored_one(tmp_path):
    journal = opened(tmp_path / "j")
    fresh = journal.remember("view", lambda: np.arange(12.0).reshape(3, 4)[:, ::2])
    journal.save()
    assert fresh.strides == opened(journal.path).remember("view", None).strides


def test_cpu_time_survives_a_resume(tmp_path):
    times = iter([100.0, 103.0, 7.0, 9.0])
    journal = opened(tmp_path / "j", times.__next__)
    journal.remember("step", int)
    journal.save()
    assert opened(journal.path, times.__next__).cpu_seconds == 5.0


@pytest.mark.parametrize("harm", ["empty", "cut", "flipped", "version"])
def test_a_damaged_file_is_ignored(tmp_path, harm):
    journal = opened(tmp_path / "j")
    journal.remember("step", lambda: "old")
    journal.save()
    assert not opened(journal.path).damaged
    whole = journal.path.read_bytes()
    versions = (f"format_version {module.FORMAT_VERSION + step}".encode() for step in (0, 1))
    harmed = {"empty": b"", "cut": whole[:-1], "flipped": whole.replace(b"old", b"odd")}
    journal.path.write_bytes((harmed | {"version": whole.replace(*versions)})[harm])
    again = opened(journal.path)
    assert again.damaged
    assert again.remember("step", lambda: "new") == "new"


def test_a_name_used_twice_is_an_error(tmp_path):
    journal = opened(tmp_path / "j")
    journal.remember("step", int)
    with pytest.raises(ValueError, match="named twice"):
        journal.remember("step", float)
