import itertools

import lal
import lalsimulation
import numpy as np
import pytest

from hpcrun.core import conversions
from hpcrun.core.conversions import MASS_PARAMETERS, SPIN_COMPONENTS, masses_from, with_derived


@pytest.fixture
def samples():
    rng = np.random.default_rng(1)
    mass_1 = rng.uniform(5, 80, 50)
    found = {name: rng.uniform(-0.55, 0.55, 50) for name in SPIN_COMPONENTS}
    found |= {"iota": rng.uniform(0, np.pi, 50), "phase": rng.uniform(0, 2 * np.pi, 50)}
    return found | {"mass_1": mass_1, "mass_2": mass_1 * rng.uniform(0.03, 1, 50)}


def test_spin_angles_are_lals(samples):
    derived = with_derived(samples, 20.0)
    assert pytest.approx(lal.MTSUN_SI, rel=1e-12) == conversions.SOLAR_MASS_SECONDS
    for row in range(50):
        inputs = [samples[name][row] for name in ("iota", *SPIN_COMPONENTS, "mass_1", "mass_2")]
        expected = lalsimulation.SimInspiralTransformPrecessingWvf2PE(*inputs, 20.0, samples["phase"][row])
        names = ("theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2")
        np.testing.assert_allclose([derived[name][row] for name in names], expected, atol=1e-9)


def test_effective_spins_of_a_known_binary():
    spins = dict(zip(SPIN_COMPONENTS, (0.1, 0, 0.4, 0, 0.8, -0.2), strict=True))
    derived = with_derived({"mass_1": 20, "mass_2": 10, **spins})
    assert derived["chi_eff"] == pytest.approx((20 * 0.4 - 10 * 0.2) / 30)
    assert derived["chi_p"] == pytest.approx((2 + 3) * 0.8 * 10**2 / ((2 + 0.75) * 20**2))


@pytest.mark.parametrize("pair", list(itertools.combinations(MASS_PARAMETERS, 2)))
def test_any_two_mass_parameters_give_the_masses(samples, pair):
    derived = with_derived(samples)
    masses = masses_from({name: derived[name] for name in pair})
    if pair == ("mass_ratio", "symmetric_mass_ratio"):
        assert masses is None
    else:
        np.testing.assert_allclose(masses, (samples["mass_1"], samples["mass_2"]), rtol=1e-10)


def test_magnitudes_and_tilts_give_the_same_effective_spins(samples):
    derived = with_derived(samples)
    again = with_derived({k: derived[k] for k in ("mass_ratio", "a_1", "a_2", "tilt_1", "tilt_2", "iota")})
    np.testing.assert_allclose([again["chi_eff"], again["chi_p"]], [derived["chi_eff"], derived["chi_p"]])
    assert "theta_jn" not in again


def test_aligned_spins_and_source_frame():
    derived = with_derived(
        {"mass_1": 30, "mass_2": 30, "spin_1z": -0.3, "spin_2z": 0, "iota": 1, "luminosity_distance": 475.34},
        20,
    )
    assert (derived["a_1"], derived["theta_jn"]) == (0.3, 1)
    assert derived["total_mass_source"] == pytest.approx(60 / 1.1, rel=1e-4)
    assert "chi_p" not in derived
