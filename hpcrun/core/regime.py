"""What a biased test of GR would make one conclude.

The rule is Table 1 of "Systematic biases in parametrized tests of general relativity due to waveform
mismodeling: the impact of neglecting spin precession and higher modes".
"""

import math
from typing import Literal

Regime = Literal[
    "definite_no_deviation",
    "strong_no_deviation",
    "weak_no_deviation_i",
    "weak_no_deviation_ii",
    "incorrect_deviation",
]

BAYES_FACTOR_THRESHOLD = 10.0


def ff_threshold(parameter_count: int, snr: float) -> float:
    """The 1 - FF above which a residual is detectable: N / (2 SNR^2), with N all free parameters (Eq. 32)."""
    return parameter_count / (2 * snr**2) if snr else math.inf


def critical_snr(snr: float, normalised_bias: float) -> float:
    """The SNR at which the bias would equal the 90% statistical error, if that falls as 1 / SNR."""
    return snr / abs(normalised_bias) if normalised_bias else math.inf


def regime(
    normalised_bias: float, ln_bf_vs_gr: float, one_minus_ff: float, threshold: float
) -> Regime | None:
    """The regime of a signal that obeys GR, or None if a value that decides it is NaN.

    ``normalised_bias`` is in units of the 90% statistical error, and is significant beyond 1. Then two
    tests decide: whether the Bayes factor favours the deviation, and whether the best fit leaves no
    detectable residual, which is ``one_minus_ff <= threshold``.
    """
    if abs(normalised_bias) <= 1:
        return "definite_no_deviation"
    if any(math.isnan(value) for value in (normalised_bias, ln_bf_vs_gr, one_minus_ff, threshold)):
        return None
    fits = one_minus_ff <= threshold
    if ln_bf_vs_gr > math.log(BAYES_FACTOR_THRESHOLD):
        return "incorrect_deviation" if fits else "weak_no_deviation_ii"
    return "weak_no_deviation_i" if fits else "strong_no_deviation"
