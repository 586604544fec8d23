"""The refinement on a likelihood with a known evidence."""

from types import SimpleNamespace

import numpy as np
import pytest

from hpcrun.core.execution import NoJournal, SerialPool
from hpcrun.inference import refinement
from hpcrun.inference.likelihood import Evaluation
from hpcrun.inference.proposal import Box, Cube, fit_cloud
from hpcrun.inference.steps import Steps
from hpcrun.inference.weights import ln_sum, normalised

SIZE, WIDTH = 4, 0.02
MAIN, MINOR = np.full(SIZE, 0.3), np.full(SIZE, 0.7)


class TwoModes:
    """Gaussians that hold 0.8 and 0.2 of an evidence of 1."""

    problem = SimpleNamespace(
        weak=False,
        intrinsic=SimpleNamespace(
            cube=Cube(SIZE), face_on=True, ln_densities=lambda c: np.zeros((len(c), 2))
        ),
    )
    parts = (SimpleNamespace(box=Box.whole(SIZE)),)

    def owners(self, cube):
        return np.zeros(len(cube), int)

    def precise(self, _, cube, __):
        modes = [
            np.log(share) - ((cube - at) ** 2).sum(axis=1) / (2 * WIDTH**2)
            for share, at in ((0.8, MAIN), (0.2, MINOR))
        ]
        ln_l = np.logaddexp(*modes) - SIZE * np.log(WIDTH * np.sqrt(2 * np.pi))
        return Evaluation(ln_l, *[np.zeros(len(cube))] * 4)


class OneLuckyDraw(Box):
    """The whole cube, whose first draw falls on the minor mode."""

    def draw(self, rng, count):
        cube = super().draw(rng, count)
        if not getattr(OneLuckyDraw, "spent", False):
            cube[0], OneLuckyDraw.spent = MINOR, True
        return cube


def refined(guard):
    """The evidence and the minor mode's share, from a proposal that knows only the main mode."""
    steps = Steps(SerialPool(), NoJournal(), [0])
    cloud = fit_cloud(Cube(SIZE), steps.rng.normal(MAIN, WIDTH, (500, SIZE)), np.ones(500), 1, 9, steps.rng)
    draws = refinement.refine(steps, TwoModes(), refinement.Draws((guard.whole(SIZE), cloud), 1), [0], 3000)
    ln_weights = draws.ln_weights(0)
    return np.exp(ln_sum(ln_weights)), normalised(ln_weights) @ (draws.cube[:, 0] > 0.5), draws.calls


def test_one_draw_on_an_unknown_mode_is_enough_to_sample_it():
    evidence, share, calls = refined(OneLuckyDraw)
    assert evidence == pytest.approx(1, abs=0.06)
    assert share == pytest.approx(0.2, abs=0.04)
    assert calls < 20000


def test_control_without_that_draw_the_mode_is_missed():
    assert refined(Box)[0] == pytest.approx(0.8, abs=0.05)
