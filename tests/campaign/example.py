"""A small valid campaign, and ways to vary it."""

import pytest

from hpcrun.campaign import load
from hpcrun.core.errors import InputError

CAMPAIGN = """\
name: example
detectors:
  H1: aLIGOAPlusDesignSensitivityT1800042
  L1: aLIGOAPlusDesignSensitivityT1800042
data: {duration: 4, maximum_frequency: 512}
injections:
  one:
    approximant: IMRPhenomPv2
    parameters: &base
      mass_1: 36
      mass_2: 29
      spin_1x: 0.5
      iota: pi/3
      phase: 1
      ra: 2
      dec: -0.5
      psi: 0.7
      geocent_time: 1126259642.4
      network_snr: 20
models:
  gr: {approximant: IMRPhenomD}
  ppe:
    approximant: IMRPhenomD
    deviations: {beta: {ppe_index: -3, range: [-1, 1]}}
prior:
  component_mass: [10, 80]
"""
EVENT = """
events:
  GW1:
    trigger_time: 1126259462.4
    detectors:
      H1: {strain: gwosc}
"""


def write(folder, *edits, name="campaign.yaml"):
    """The campaign, after each edit: a pair (old, new), or text to append."""
    text = CAMPAIGN
    for edit in edits:
        assert isinstance(edit, str) or edit[0] in text
        text = text + edit if isinstance(edit, str) else text.replace(*edit, 1)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def in_set(text):
    """The edit that adds a line to the injection set."""
    return "models:\n  gr", f"    {text}\nmodels:\n  gr"


def another_set(text):
    return "models:\n  gr", f"  {text}\nmodels:\n  gr"


def tasks_of(folder, *edits, **options):
    return {task.name: task for task in load(write(folder, *edits), **options).tasks}


def assert_refused(action, path, marker, *causes):
    """``action(path)`` must fail at the last line that holds ``marker``, and name each of the ``causes``."""
    line = max(n for n, text in enumerate(path.read_text(encoding="utf-8").split("\n"), 1) if marker in text)
    with pytest.raises(InputError) as caught:
        action(path)
    assert str(caught.value).startswith(f"{path}:{line}: ")
    for cause in causes:
        assert cause in str(caught.value)
