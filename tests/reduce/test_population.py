import numpy as np
import pytest
from scipy import stats

from hpcrun.reduce.mixture import Mixture, fit_mixture
from hpcrun.reduce.population import events_to_exclude_gr, stack

Z = stats.norm.ppf(0.95)
LEVELS = (0.05, 0.5, 0.95)


def gaussian(mean, width, limit=1e3):
    return Mixture(np.ones(1), np.array([mean]), np.array([width]), -limit, limit)


def fitted(samples, low=-100, high=100):
    return fit_mixture(np.sort(samples), len(samples), low, high)


def quantiles(posterior):
    return [posterior.quantile(level) for level in LEVELS]


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_common_value_is_the_weighted_mean(unit):
    means, widths = unit * np.array([[0.5, -3, 8, 1], [1, 0.5, 1, 2]])
    width = np.sum(widths**-2) ** -0.5
    expected = stats.norm(width**2 * np.sum(means / widths**2), width).ppf(LEVELS)
    found = stack([gaussian(*pair) for pair in zip(means, widths, strict=True)])
    assert quantiles(found.common) == pytest.approx(expected, abs=0.005 * width)


def test_common_value_from_samples_that_do_not_overlap():
    rng = np.random.default_rng(0)
    found = stack([fitted(rng.normal(mean, 1, 20_000)) for mean in (-5, 7)])
    assert quantiles(found.common) == pytest.approx(1 + np.array([-Z, 0, Z]) / np.sqrt(2), abs=0.1)


@pytest.mark.parametrize("count", [8, 100])
def test_sharp_measurements_give_students_t_and_chi_square(count):
    values = np.random.default_rng(1).normal(2, 3, count)
    found = stack([gaussian(value, 1e-3) for value in values])
    squares, freedom = count * values.var(), count - 2
    mean = stats.t(freedom, values.mean(), np.sqrt(squares / count / freedom))
    assert quantiles(found.mean) == pytest.approx(mean.ppf(LEVELS), abs=0.06 * mean.std())
    assert quantiles(found.width) == pytest.approx(
        np.sqrt(squares / stats.chi2(freedom).isf(LEVELS)), rel=0.01
    )


def test_measurement_errors_are_not_taken_for_a_width():
    values = np.random.default_rng(2).normal(0.3, 1, 60)
    found = stack([gaussian(value, 1) for value in values])
    width = np.linspace(0, 3, 30_001)
    variance = 1 + width**2
    cdf = np.cumsum(variance ** (-59 / 2) * np.exp(-60 * values.var() / (2 * variance)))
    assert quantiles(found.width) == pytest.approx(np.interp(LEVELS, cdf / cdf[-1], width), abs=0.01)


def test_skewed_posteriors_multiply_as_their_densities():
    rng = np.random.default_rng(3)
    likelihoods = [fitted(rng.gamma(4, size=4000), 0, 100) for _ in range(5)]
    exact = stats.gamma(16, scale=1 / 5)
    assert quantiles(stack(likelihoods).common) == pytest.approx(exact.ppf(LEVELS), abs=0.2 * exact.std())
    control = stack([gaussian(4, 2)] * 5)
    assert abs(control.common.quantile(0.5) - exact.median()) > 0.5 * exact.std()


def test_posteriors_piled_at_a_bound():
    rng = np.random.default_rng(4)
    found = stack([fitted(abs(rng.normal(size=4000)), 0, 20) for _ in range(4)])
    assert quantiles(found.common) == pytest.approx(stats.halfnorm(scale=0.5).ppf(LEVELS), abs=0.04)


def test_uninformative_sources_change_nothing():
    rng = np.random.default_rng(5)
    sharp = [gaussian(value, 0.5, 5) for value in (1, 2, 3, 4)]
    alone, padded = stack(sharp), stack(sharp + [fitted(rng.uniform(-5, 5, 4000), -5, 5) for _ in range(4)])
    for kind in ("common", "mean", "width"):
        assert quantiles(getattr(padded, kind)) == pytest.approx(quantiles(getattr(alone, kind)), abs=0.15)


def test_ranges_that_share_no_value():
    one = np.ones(1)
    row = stack([Mixture(one, 0.5 * one, 0.1 * one, 0, 1), Mixture(one, 2.5 * one, 0.1 * one, 2, 3)]).row()
    assert np.isnan([row["median_common"], row["events_to_exclude_gr"]]).all()
    assert 0 < row["median_mean"] < 3


@pytest.mark.parametrize("count", [1, 5, 50])
def test_events_to_exclude_gr(count):
    """A bias of 0.3 standard deviations is significant from (1.645 / 0.3)^2 = 30.06 events on."""
    assert stack([gaussian(-0.3, 1)] * count).row()["events_to_exclude_gr"] == 31
    assert stack([gaussian(-0.3, 1)] * 31).common.quantile(0.95) < 0
    assert stack([gaussian(-0.3, 1)] * 29).common.quantile(0.95) > 0
    assert events_to_exclude_gr(count, 0, -1, 1) == np.inf
