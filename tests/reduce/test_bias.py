from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from hpcrun.reduce.bias import bias_columns
from hpcrun.reduce.marginals import marginals_of
from tests.factory import make_result, make_task

RNG = np.random.default_rng(1)
COUNT = 20_000
TURN = 2 * np.pi


def row(name, samples, truth=None, best=0.0, bounds=None, task=None):
    result = replace(
        make_result(task, samples=10),
        posterior={name: samples},
        truth={} if truth is None else {name: truth},
        best_fit={name: best},
        prior_bounds={name: bounds} if bounds else {},
        effective_samples=len(samples),
    )
    return {key: values[0] for key, values in bias_columns(result, marginals_of(result)).items()}


def test_two_sided():
    samples = RNG.normal(5, 2, COUNT)
    found = row("x", samples, truth=3, best=5.5)
    assert [found[name] for name in ("q05", "median", "q95")] == pytest.approx(
        np.percentile(samples, [5, 50, 95])
    )
    assert (found["systematic_error"], found["interval"]) == (2.5, "two_sided")
    assert found["normalised_bias"] == pytest.approx(2.5 / (2 * 1.645), rel=0.02)
    assert found["truth_quantile"] == np.mean(samples < 3)


@pytest.mark.parametrize("shape", [stats.expon(), stats.halfnorm()])
@pytest.mark.parametrize("sign", [1, -1])
def test_one_sided_runs_from_the_bound(shape, sign):
    samples = shape.rvs(COUNT, random_state=2)
    found = row("x", sign * samples, truth=sign, bounds=sorted((0, sign * 50)))
    assert found["interval"] == ("from_lower_bound" if sign > 0 else "to_upper_bound")
    assert found["statistical_error"] == pytest.approx(np.quantile(samples, 0.9), rel=1e-9)


def test_the_mode_chooses_the_branch_and_not_the_best_fit():
    samples = stats.truncnorm(-1.5, 9, loc=1.5).rvs(2000, random_state=3)
    assert row("x", samples, best=0, bounds=(0, 20))["interval"] == "two_sided"


def test_a_bound_that_the_samples_do_not_reach_is_not_used():
    found = row("x", RNG.exponential(size=COUNT), bounds=(-100, 100))
    assert found["statistical_error"] == pytest.approx(np.log(10), rel=0.03)


@pytest.mark.parametrize(("name", "period"), [("ra", TURN), ("psi", np.pi), ("phi_12", TURN)])
def test_angle_across_its_seam(name, period):
    found = row(name, RNG.normal(0.05, 0.1, COUNT) % period, period - 0.05, 0.05, (0, period))
    assert found["systematic_error"] == pytest.approx(0.1)
    assert (found["median"], found["q05"]) == pytest.approx((0.05, 0.05 - 0.1645), abs=0.005)
    assert found["statistical_error"] == pytest.approx(0.1645, rel=0.02)
    assert found["truth_quantile"] == pytest.approx(0.159, abs=0.01)


@pytest.mark.parametrize(
    ("name", "copies", "period"), [("psi", 2, np.pi), ("phase", 4, TURN), ("phase", 2, TURN)]
)
def test_a_best_fit_in_a_degenerate_copy_is_no_bias(name, copies, period):
    samples = RNG.normal(1, 0.05, COUNT) + RNG.integers(copies, size=COUNT) * period / copies
    found = row(name, samples % period, 1, 1.02 + period / copies, (0, period))
    assert (found["interval"], found["systematic_error"]) == ("folded", pytest.approx(0.02))
    assert found["statistical_error"] == pytest.approx(0.05 * 1.645, rel=0.03)


def test_unequal_modes_are_not_folded():
    samples = RNG.normal(1, 0.05, 2000) + (RNG.random(2000) < 0.3) * np.pi / 2
    assert row("psi", samples, 1, 1, (0, np.pi))["interval"] == "two_sided"


@pytest.mark.parametrize("name", ["dec", "psi"])
def test_fixed(name):
    found = row(name, np.full(100, 0.3), truth=0.2, best=0.3, bounds=(0.3, 0.3))
    assert (found["interval"], found["statistical_error"], found["median"]) == ("fixed", 0, 0.3)
    assert np.isnan([found["normalised_bias"], found["truth_quantile"]]).all()


def test_an_event_measures_only_deviations_and_from_zero():
    task, samples = make_task(model="ppe", event=True), RNG.normal(1, 1, COUNT)
    deviation, other = (row(name, samples, best=1, task=task) for name in ("beta", "chirp_mass"))
    assert np.isnan([deviation["truth"], other["systematic_error"], other["truth_quantile"]]).all()
    assert deviation["normalised_bias"] == pytest.approx(1 / 1.645, rel=0.02)
