"""The general code against the paper's Table 2, and against its closed forms, integrated separately here."""

import math

import lal
import lalsimulation
import numpy as np
import pytest

import hpcrun
from hpcrun.forecast.toy import Toy, forecast_toy, recovery

PRINTED = {  # at b = -7, -3 and -1
    "systematic_error": [-5.93e-7, 7.10e-4, 9.81e-3] * 2,
    "ln_chirp_mass_error": [-1.09e-3, 0, -2.92e-4] * 2,
    "critical_snr": [62.4, 58.9, 60.4] * 2,
    "one_minus_ff": [4.22e-5, 0, 1.90e-5] * 2,
    "sigma_beta": [7.50e-7, 8.48e-4, 1.20e-2, 1.50e-7, 1.70e-4, 2.40e-3],
    "sigma_ln_chirp_mass": [7.77e-4, 5.98e-4, 2.81e-4, 1.55e-4, 1.20e-4, 5.62e-5],
    "bayes_factor": [8.27e-3, 9.79e-3, 2.07e-2, 2.99, 8.80, 12.3],
    "cycles_preferred": [0.0827, 0.0774, 0.0751, 0.0182, 0.0171, 0.0167],
    "cycles_residual_for_four": [0.123, math.inf, 0.1836, 0.0246, math.inf, 0.0367],
    "effective_cycles": [0.0169] * 6,
    "mismatch": [5.70e-3] * 6,
    "ln_chirp_mass_error_gr": [-4.83e-4] * 6,
}


def as_printed(table):
    return table.assign(
        bayes_factor=np.exp(table.ln_bf_vs_gr),
        mismatch=1 - table["match"],
        cycles_residual_for_four=table.cycles_residual * math.sqrt(4 / 2),  # printed for N = 4, not 2
    )


@pytest.fixture(scope="module")
def table():
    return as_printed(hpcrun.toy_table())


@pytest.mark.parametrize("column", PRINTED)
def test_table_2_within_two_percent(table, column):
    np.testing.assert_allclose(table[column], PRINTED[column], rtol=0.02, atol=1e-13)


def test_table_2_fails_for_another_band():
    other = as_printed(hpcrun.toy_table(Toy(maximum_frequency=150)))
    assert not np.allclose(other.critical_snr, PRINTED["critical_snr"], rtol=0.02)


def test_regimes_follow_the_rules(table):
    loud = ["weak_no_deviation_i", "weak_no_deviation_i", "incorrect_deviation"]
    assert list(table.regime) == ["definite_no_deviation"] * 3 + loud


class Moments:
    """I(p) of Eq. 35, by Simpson's rule on a grid of its own, and the shorthands built on it."""

    def __init__(self, toy, b):
        series = lal.CreateREAL8FrequencySeries("", 0, 0, 1 / 50, lal.DimensionlessUnit, 20_000)
        getattr(lalsimulation, f"SimNoisePSD{toy.curve}")(series, 10)
        bins = np.arange(round(toy.minimum_frequency * 50), round(toy.maximum_frequency * 50) + 1)
        self.x, self.psd = bins / bins[0], series.data.data[bins] * 1e46
        self.u = (math.pi * toy.chirp_mass * lal.MTSUN_SI * toy.minimum_frequency) ** (1 / 3)
        k = toy.kappa_index
        self.beta = self(17) * self(7 - b - k) - self(12 - b) * self(12 - k)
        self.mass = self(12 - b) * self(7 - b - k) - self(7 - 2 * b) * self(12 - k)
        self.both = self.beta * self(7 - b - k) - self.mass * self(12 - k)

    def __call__(self, p):
        from scipy.integrate import simpson

        return 4 * simpson(self.x ** (-p / 3) / self.psd, x=self.x)

    def det(self, b):
        return self(17) * self(7 - 2 * b) - self(12 - b) ** 2


@pytest.mark.parametrize(("b", "k"), [(-7, -3), (-3, -3), (-1, -3), (-3, -2), (2, -6)])
def test_bias_with_two_missing_terms(b, k):
    """Eq. 34, and with b = k, Eq. 36."""
    toy = Toy(kappa_1=3e-4, kappa_2=0.02, kappa_index=k)
    i = Moments(toy, b)
    first, second = toy.kappa_1, toy.kappa_2 * i.u**2
    # Eq. 34a prints the second bracket with the opposite sign, against Eq. 36a and the linearity in kappa.
    mass = -first * i.mass + second * (i(7 - 2 * b) * i(10 - k) - i(12 - b) * i(5 - b - k))
    beta = first * i.beta + second * (i(17) * i(5 - b - k) - i(12 - b) * i(10 - k))
    expected = np.array([-128 / 5 * i.u ** (5 + k) * mass, i.u ** (k - b) * beta]) / i.det(b)
    np.testing.assert_allclose(recovery(toy, 30, b).shift, expected, rtol=3e-3)


@pytest.mark.parametrize(
    ("b", "k", "kappa"), [(-7, -3, 1e-4), (-1, -3, -2e-4), (-3, -2, 1e-3), (2, -6, 1e-7)]
)
def test_closed_forms(b, k, kappa):
    toy, snr, volume = Toy(chirp_mass=6, kappa_1=kappa, kappa_index=k), 400, 50.0
    i, row = Moments(toy, b), forecast_toy(toy, snr, b, volume / 2)
    det, size = i.det(b), abs(kappa) * i.u**k
    sigma = i.u**-b / snr * math.sqrt(i(7) * i(17) / det)
    ratio_squared = (snr * size * i.beta) ** 2 / (i(7) * i(17) * det)
    to_cycles = math.sqrt(i(17) * i(7 - 2 * k) * det) / (2 * math.pi * snr * abs(i.beta))
    distinguishable = math.sqrt(2 * i.beta**2 / (i(17) * (det * i(7 - 2 * k) - i.both)))  # Eq. 46
    preferred = math.sqrt(2 * math.log(10 / math.sqrt(2 * math.pi) * volume / sigma))  # Eq. 47
    ln_bf = math.log(math.sqrt(2 * math.pi) * sigma / volume) + ratio_squared / 2
    expected = {
        "ln_chirp_mass_error": 128 / 5 * kappa * i.u ** (k + 5) * i.mass / det,  # Eq. 37a
        "systematic_error": kappa * i.u ** (k - b) * i.beta / det,  # Eq. 37b
        "effective_cycles": size / (2 * math.pi) * math.sqrt(i(7 - 2 * k) / i(7)),  # Eq. 38
        "sigma_ln_chirp_mass": 128 / (5 * snr) * i.u**5 * math.sqrt(i(7) * i(7 - 2 * b) / det),  # Eq. 40a
        "sigma_beta": sigma,  # Eq. 40b
        "critical_snr": 1.645 / size * math.sqrt(i(7) * i(17) * det) / abs(i.beta),  # Eq. 41
        "ln_chirp_mass_error_gr": -128 / 5 * i.u ** (5 + k) * kappa * i(12 - k) / i(17),  # Eq. 42
        "one_minus_ff": size**2 / 2 * (i(7 - 2 * k) - i.both / det) / i(7),  # Eq. 43a
        "one_minus_ff_gr": size**2 / 2 * i.det(k) / (i(17) * i(7)),  # Eq. 43b
        "cycles_residual": distinguishable * to_cycles,  # Eq. 48
        "cycles_preferred": preferred * to_cycles,  # Eq. 48, 50 and 52
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=3e-3, abs=0)
    assert 1 - row["match"] == pytest.approx(size**2 * i(7 - 2 * k) / (2 * i(7)), rel=3e-3)  # Eq. 39
    assert row["ln_bf_vs_gr"] == pytest.approx(ln_bf, abs=0.01)  # Eq. 44
    assert row["ln_bf_savage_dickey"] == pytest.approx(ln_bf, abs=0.01)
    scale = abs(1 - i.both / (i(7 - 2 * k) * det)) ** -0.5  # Eq. 51
    assert row["cycles_residual"] == pytest.approx(math.sqrt(2) / (2 * math.pi * snr) * scale, rel=3e-3)
    covariance = 128 / (5 * snr**2) * i.u ** (5 - b) * i(7) * i(12 - b) / det  # Eq. 40c, squared
    assert recovery(toy, snr, b).covariance[0, 1] == pytest.approx(covariance, rel=3e-3, abs=0)


def test_the_bayes_factor_at_the_critical_snr():
    """Eq. 45."""
    row = forecast_toy(Toy(), forecast_toy(Toy(), 30, -1, 1)["critical_snr"], -1, 1)
    assert math.exp(row["ln_bf_vs_gr"]) == pytest.approx(9.698 * row["sigma_beta"] / 2, rel=1e-3)


def test_the_posteriors_of_figure_4(table):
    samples, row = hpcrun.toy_posteriors(), table.iloc[4]
    shifts = {name: np.log(each["chirp_mass"] / Toy().chirp_mass).mean() for name, each in samples.items()}
    assert shifts == pytest.approx({"gr": -4.83e-4, "ppe": 0}, abs=4e-6)
    assert samples["ppe"]["beta"].mean() == pytest.approx(7.1e-4, rel=0.01)
    assert samples["ppe"]["beta"].std() == pytest.approx(row.sigma_beta, rel=0.02)


def test_senseless_settings_are_refused():
    with pytest.raises(hpcrun.InputError, match="chirp mass"):
        hpcrun.toy_table(bounds={-5: 1})
    with pytest.raises(hpcrun.InputError, match="positive"):
        hpcrun.toy_table(snrs=[0])
