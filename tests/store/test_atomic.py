import errno

import pytest

from hpcrun.store.atomic import StorageError, replacing, write_text


@pytest.mark.parametrize(
    ("error", "seen", "message"),
    [(OSError(errno.EDQUOT, "Disk quota exceeded"), StorageError, "quota"), (KeyError("x"), KeyError, "x")],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, error, seen, message):
    path = tmp_path / "new folder" / "table.csv"
    write_text(path, "old")
    with pytest.raises(seen, match=message), replacing(path) as partial:
        partial.write_text("half")
        raise error
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("table.csv", "old")]
