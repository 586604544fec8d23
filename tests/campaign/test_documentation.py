import re
from pathlib import Path

from hpcrun.campaign import load, schema
from hpcrun.core.priors import PARAMETERS

PAGE = (Path(__file__).parents[2] / "docs/campaign-file.md").read_text()


def test_the_first_example_gives_the_tasks_that_the_page_says(tmp_path):
    (tmp_path / "c.yaml").write_text(re.search("```yaml\n(.*?)```", PAGE, re.DOTALL)[1])
    names = [task.name for task in load(tmp_path / "c.yaml").tasks]
    count, name = re.search(r"(\d+) tasks, such as `(.*?)`", PAGE).groups()
    assert len(names) == int(count) and name in names


def test_every_key_is_on_the_page():
    sections = [kind for kind in vars(schema).values() if isinstance(kind, type(schema.Section))]
    keys = {key for section in sections for key in section.model_fields} | set(PARAMETERS)
    assert "stall_timeout" in keys
    assert not [key for key in keys - {"values"} if not re.search(rf"`{key}`|\b{key}:", PAGE)]
