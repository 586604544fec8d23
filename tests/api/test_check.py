import pickle
from pathlib import Path

import pytest

from hpcrun.api.check import check
from hpcrun.api.init import init
from hpcrun.api.trial import check_source
from hpcrun.campaign import load
from hpcrun.cli import main
from tests.campaign.example import another_set, assert_refused, in_set, write

ROOT = Path(__file__).parents[2]
CURVE = "H1: aLIGOAPlusDesignSensitivityT1800042"


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as leaving:
        main([str(argument) for argument in arguments])
    return leaving.value.code, *capsys.readouterr()


@pytest.mark.parametrize(
    ("edit", "marker", "cause"),
    [
        (("IMRPhenomPv2", "IMRPhenomPV2"), "IMRPhenomPV2", "'IMRPhenomPv2'"),
        (("gr: {approximant: IMRPhenomD", "gr: {approximant: PhenomD"), "gr: {", "model gr: unknown approx"),
        (("network_snr: 20", "network_snr: 1"), "network_snr", "luminosity_distance: [10, 10000]"),
        (("{duration: 4,", "{duration: 4, minimum_frequency: 5,"), "duration", "segment"),
        (in_set("data: {duration: 2.1}"), "duration: 2.1", "segment"),
        ((CURVE, "h1: aLIGOAPlus"), "h1", "aLIGOAPlus"),
        ((CURVE, CURVE.replace("H1", "Q7")), "Q7", "unknown detector"),
        ((CURVE, "H1: {psd: asd.txt}"), "asd.txt", "ASD"),
        ((CURVE, "H1: {asd: narrow.txt}"), "narrow.txt", "100"),
        (("beta: {ppe_index: -3,", "dc_1: {"), "dc_1", "ignores"),
        (("  ppe:", "  ppe:\n    waveform_arguments: {spin_ordr: 3}"), "spin_ordr", "nearest"),
        (in_set("modulation: {keep: phase, reference: PhenomD}"), "modulation", "'IMRPhenomD'"),
    ],
)
def test_what_only_the_data_show_is_refused_with_its_line(tmp_path, edit, marker, cause):
    (tmp_path / "asd.txt").write_text("10 1e-23\n100 4e-24\n2000 1e-23\n")
    (tmp_path / "narrow.txt").write_text("100 1e-23\n150 4e-24\n200 1e-23\n")
    assert_refused(check, write(tmp_path, edit), marker, cause)


def test_a_fault_travels_between_ranks(tmp_path):
    campaign = load(write(tmp_path, in_set("grid: {network_snr: [20, 1]}")))
    sent = pickle.loads(pickle.dumps((check_source, campaign.by_source())))
    good, bad = pickle.loads(pickle.dumps(list(map(*sent))))
    assert good is None
    assert "campaign.yaml:20: source one.network_snr=1: " in str(campaign.locate(bad.error, bad.about))


def test_a_large_campaign_is_sampled_with_its_longest_signal(tmp_path):
    grid = "grid: {mass_2: [29, 28, 27, %s, 25, 24], iota: {start: 0, stop: 1, count: 18}}"
    wide = ("[10, 80]", "[1, 80]")
    report = check(write(tmp_path, wide, in_set(grid % 26)))
    assert (report.sources, len(report.cpu_seconds)) == (108, 216)
    assert 1 < report.built_sources <= 7
    assert_refused(check, write(tmp_path, wide, in_set(grid % 2)), "duration", "mass_2=2,")


def test_slow_models_and_other_surprises_are_noted(tmp_path):
    assert not check(write(tmp_path)).notes
    slow = ("  gr:", "  slow: {approximant: IMRPhenomC}\n  gr:")
    draw = another_set("pp: {draw: {count: 1, model: gr}, models: [ppe]}")
    report = check(write(tmp_path, draw, slow))
    assert report.slow_models == ["slow"]
    assert report.cpu_seconds[0] > report.cpu_seconds[1] > 0
    for note, words in zip(report.notes, ("slow path", "leaves out gr", "no P-P test"), strict=True):
        assert words in note


def test_init_writes_a_valid_campaign_and_overwrites_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert command(capsys, "init")[0] == 0
    status, output, _ = command(capsys, "check", "campaign.yaml")
    assert status == 0
    assert "edge_on/ppe_1pn/default" in output and "2 tasks on 1 source" in output
    Path("campaign.yaml").write_text("mine: 1")
    status, _, message = command(capsys, "init")
    assert (status, Path("campaign.yaml").read_text()) == (2, "mine: 1")
    assert "already exists" in message
    status, _, message = command(capsys, "check", "campaign.yaml")
    assert status == 2 and "campaign.yaml:1: " in message


def test_the_suggestions_in_the_first_campaign_work(tmp_path):
    path = init(tmp_path / "new folder/first.yaml")
    text = path.read_text()
    for start in ("grid:", "prior_variants:", "  uniform:", "  ball:"):
        text = text.replace(f"# {start}", start)
    path.write_text(text)
    assert len(check(path).campaign.tasks) == 24


@pytest.mark.parametrize(
    "part",
    [*sorted(ROOT.glob("configs/networks/*")), *sorted(ROOT.glob("configs/priors/*"))],
    ids=lambda p: p.stem,
)
def test_every_shared_part_can_be_included(tmp_path, part):
    parts = [ROOT / "configs/networks/o5.yaml", ROOT / "configs/priors/stellar-mass.yaml", part]
    (tmp_path / "c.yaml").write_text(
        f"include: {[str(path) for path in parts]}\nmodels: {{gr: {{approximant: IMRPhenomD}}}}\n"
        "injections: {a: {approximant: IMRPhenomD, parameters: {mass_1: 50, mass_2: 40, iota: 1, phase: 0,"
        " ra: 1, dec: 0, psi: 0, geocent_time: 1e9, luminosity_distance: 2000}}}"
    )
    assert check(tmp_path / "c.yaml").built_sources == 1


def test_the_quickstart_is_valid():
    assert len(check(ROOT / "jobs/quickstart.yaml").campaign.tasks) == 4


def test_an_approximant_that_crashes_the_library_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("LAL_DATA_PATH", raising=False)
    path = write(tmp_path, ("gr: {approximant: IMRPhenomD", "gr: {approximant: SEOBNRv4_ROM_NRTidalv2"))
    status, _, message = command(capsys, "check", path)
    assert status == 2
    assert "SEOBNRv4_ROM_NRTidalv2" in message
