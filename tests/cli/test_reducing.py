import pandas as pd
import pytest

from hpcrun.cli import main
from tests.factory import grid_results, make_folder, make_task


@pytest.fixture
def command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        return leaving.value.code, "".join(capsys.readouterr())

    return run


def test_the_four_commands(command, tmp_path):
    folder = make_folder(tmp_path, grid_results(inclinations=[1.5], samples=300), waiting=[make_task("[b]x")])
    status, printed = command("aggregate", folder, "--no-figures")
    assert status == 0
    assert all(text in printed for text in ("weak_no_deviation_ii", "1 of 13 tasks have no result", "[b]x"))

    jsd = pd.read_csv(folder / "tables/jsd.csv")
    a, b = (folder / file for file in pd.read_csv(folder / "tables/recoveries.csv")["file"][:2])
    assert command("compare", a, b, "--csv", tmp_path / "pair.csv")[0] == 0
    pair = pd.read_csv(tmp_path / "pair.csv")
    pd.testing.assert_frame_equal(pair, jsd.loc[: len(pair) - 1, :"q95_b"])

    axes = ("--x", "ppe:chi_eff", "--y", "ppe:beta")
    assert command("correlate", folder / "tables/jsd.csv", *axes, "--out", tmp_path / "out")[0] == 0
    assert len(pd.read_csv(tmp_path / "out/leave_one_out.csv")) == 3
    assert command("export", a, tmp_path / "a.json")[0] == 0
    assert "chirp_mass" in command("compare", tmp_path / "a.json", b)[1]

    status, printed = command("compare", a, b, "--csv", a)
    assert (status, "one of the two posteriors" in printed) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ("aggregate", "absent"),
        ("compare", "absent", "absent"),
        ("export", "absent", "a.json"),
        ("correlate", "absent", "--x", "a:b", "--y", "a:c", "--out", "out"),
    ],
)
def test_a_missing_file_is_named(command, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, printed = command(*arguments)
    assert (status, "absent" in printed, list(tmp_path.iterdir())) == (2, True, [])
