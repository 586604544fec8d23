"""The mathematics on arrays, against brute force."""

import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.optimize import minimize

from hpcrun.forecast import significance
from hpcrun.forecast.climb import bounded_step
from hpcrun.forecast.linear import expand
from hpcrun.gw.overlap import alignment, effective_cycles, match

BINS = np.arange(80, 2000) / 4
MODEL = np.array([[1], [0.5j]]) * BINS ** (-7 / 6) * np.exp(-4e3j * BINS ** (-5 / 3))
WIGGLE = np.sin(BINS / 9)


def shifted(waveform, delay, phase):
    return waveform * np.exp(1j * phase - 2j * np.pi * BINS * delay)


def test_match_and_cycles_ignore_time_and_phase():
    signal = 3 * shifted(MODEL, -0.01234, 3.1)
    assert alignment(signal, MODEL, BINS)[0] == pytest.approx(-0.01234, abs=1e-7)
    assert match(signal, MODEL, BINS) == pytest.approx(1, abs=1e-9)
    assert effective_cycles(signal, MODEL, BINS) == pytest.approx(0, abs=1e-9)
    assert match(signal, MODEL) < 0.5 < effective_cycles(signal, MODEL)


def test_match_is_the_best_of_a_fine_scan():
    signal = shifted(MODEL * np.exp(0.9j * WIGGLE), 0.0031, 1)
    scan = max(abs(np.vdot(shifted(MODEL, t, 0), signal)) for t in np.linspace(-0.01, 0.02, 1500))
    assert match(signal, MODEL, BINS) == pytest.approx(scan / np.vdot(MODEL, MODEL).real, abs=2e-6)


def test_cycles_give_a_small_mismatch_and_count_whole_turns():
    signal = shifted(MODEL * np.exp(0.05j * WIGGLE), 0.002, -2)
    cycles = effective_cycles(signal, MODEL, BINS)
    assert 2 * np.pi**2 * cycles**2 == pytest.approx(1 - match(signal, MODEL, BINS), rel=1e-3)
    assert effective_cycles(MODEL * np.exp(20j * WIGGLE), MODEL, BINS) == pytest.approx(400 * cycles)


def test_a_gaussian_prior_is_more_data():
    rng = np.random.default_rng(1)
    derivatives, difference = rng.normal(size=(3, 40)) * [[1e6], [1], [1e-3]], rng.normal(size=40)
    precision, mean = np.array([0, 25, 1e-4]), np.array([0, 0.3, -20])
    stacked = np.hstack([derivatives, np.diag(np.sqrt(precision))]).T
    solution = np.linalg.lstsq(stacked, np.append(difference, np.sqrt(precision) * mean))[0]
    found = expand(derivatives, difference, precision, mean)
    np.testing.assert_allclose(found.shift, solution, rtol=1e-5)
    np.testing.assert_allclose(found.errors, np.linalg.norm(np.linalg.pinv(stacked), axis=1), rtol=1e-5)
    assert found.residual == pytest.approx(np.sum((difference - solution @ derivatives) ** 2))


def test_the_laplace_bayes_factor_is_the_ratio_of_the_integrals():
    rng = np.random.default_rng(2)
    derivatives, difference, axis = rng.normal(size=(2, 12)), rng.normal(size=12), np.linspace(-5, 5, 301)
    models = axis[:, None, None] * derivatives[0] + axis[None, :, None] * derivatives[1]
    marginal = trapezoid(np.exp(-np.sum((difference - models) ** 2, axis=2) / 2), axis, axis=0)
    exact = np.log(trapezoid(marginal, axis) / 10 / marginal[150])
    both, first = expand(derivatives, difference), expand(derivatives[:1], difference)
    assert significance.laplace_ln_bf(both, first, 10) == pytest.approx(exact, abs=1e-6)
    assert significance.savage_dickey_ln_bf(both.shift[1], both.errors[1], 10) == pytest.approx(
        exact, abs=1e-6
    )


def test_a_step_slides_along_the_edge_of_the_cube():
    derivatives, start = np.array([[10.0, 1], [10, -1]]), np.array([0.5, 0.5])
    residual = (np.array([1.6, -0.3]) - start) @ derivatives
    best = minimize(lambda x: np.sum((residual - (x - start) @ derivatives) ** 2), start, bounds=[(0, 1)] * 2)
    step = bounded_step(derivatives[None], residual[None], start[None], np.zeros((1, 1)))[0]
    np.testing.assert_allclose(step, best.x, atol=1e-5)
    assert step[1] > 0.2  # where clipping would have given 0
