import math

import pytest

from hpcrun.core.regime import critical_snr, ff_threshold, regime


@pytest.mark.parametrize(
    ("bias", "bayes_factor", "one_minus_ff", "expected"),
    [
        (1.0, 1e6, 0.5, "definite_no_deviation"),
        (-0.3, math.nan, math.nan, "definite_no_deviation"),
        (-1.5, 9.9, 0.011, "strong_no_deviation"),
        (1.5, 9.9, 0.009, "weak_no_deviation_i"),
        (1.5, 10.1, 0.011, "weak_no_deviation_ii"),
        (-1.5, 10.1, 0.009, "incorrect_deviation"),
        (1.5, math.nan, 0.009, None),
        (math.nan, 10.1, 0.009, None),
    ],
)
def test_regime(bias, bayes_factor, one_minus_ff, expected):
    assert regime(bias, math.log(bayes_factor), one_minus_ff, 0.01) == expected


def test_thresholds():
    assert ff_threshold(12, 30) == pytest.approx(1 / 150)
    assert critical_snr(30, -1.5) == 20
    assert critical_snr(30, 0) == math.inf
