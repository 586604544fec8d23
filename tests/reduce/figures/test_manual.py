import re
from pathlib import Path

from hpcrun.reduce.figures.selection import LIMITS
from tests.factory import make_folder, make_result, make_task

MANUAL = (Path(__file__).parents[3] / "docs" / "figures.md").read_text(encoding="utf-8")


def test_the_stated_limits_are_those_in_force():
    assert {kind: int(count) for kind, count in re.findall(r"\| `(\w+)` \| (\d+) \|", MANUAL)} == LIMITS


def test_the_example_runs(tmp_path, monkeypatch):
    tasks = [make_task(f"scan.{spin}", "ppe_1pn", grid={"spin_1x": spin}) for spin in (0, 0.9)]
    make_folder(tmp_path / "out", [make_result(task, samples=200) for task in tasks])
    monkeypatch.chdir(tmp_path)
    exec(re.search("```python(.*?)```", MANUAL, re.DOTALL)[1], {})
    assert sorted(path.stem for path in tmp_path.glob("*.pdf")) == ["chi_eff", "chirp_mass", "corner"]
