"""Whether a bias matters: Bayes factors, and the effective cycles at which a verdict changes."""

import math

import numpy as np

from hpcrun.core.regime import BAYES_FACTOR_THRESHOLD
from hpcrun.forecast.linear import Expansion

SIGMAS_IN_90 = 1.6448536269514722  # half the width of a Gaussian's central 90%


def laplace_ln_bf(model: Expansion, baseline: Expansion, prior_volume: float) -> float:
    """ln BF of a model against the baseline nested in it, from the two Gaussian integrals (Eq. 31).

    The added parameters have a uniform prior over ``prior_volume``, which must hold their whole likelihood.
    """
    ln_volumes = [np.linalg.slogdet(2 * np.pi * each.covariance)[1] / 2 for each in (model, baseline)]
    gain = (baseline.residual - model.residual) / 2
    return float(gain + ln_volumes[0] - ln_volumes[1] - math.log(prior_volume))


def savage_dickey_ln_bf(bias: float, sigma: float, prior_volume: float) -> float:
    """ln BF against GR: prior over posterior density at 0, for a Gaussian posterior at ``bias`` (Eq. 44a)."""
    return math.log(math.sqrt(2 * math.pi) * sigma / prior_volume) + (bias / sigma) ** 2 / 2


def accurate_cycles(parameter_count: int, snr: float) -> float:
    """The effective cycles below which no parameter is expected to be biased by one sigma (Eq. 26)."""
    return math.sqrt(parameter_count) / (2 * math.pi * snr)


def residual_cycles(cycles: float, one_minus_ff: float, threshold: float) -> float:
    """The effective cycles at which 1 - FF reaches ``threshold``, as the missing effect grows (Eq. 49)."""
    return cycles * math.sqrt(threshold / one_minus_ff) if one_minus_ff > 0 else math.inf


def preferred_cycles(cycles: float, bias: float, sigma: float, prior_volume: float) -> float:
    """The effective cycles at which the Bayes factor would reach its threshold of 10 (Eq. 47 and 50)."""
    needed = math.log(BAYES_FACTOR_THRESHOLD) - savage_dickey_ln_bf(0.0, sigma, prior_volume)
    return cycles * math.sqrt(2 * max(needed, 0)) * sigma / abs(bias) if bias else math.inf
