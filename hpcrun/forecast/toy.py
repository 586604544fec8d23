"""The toy model of a ppE test with a missing effect (Sec. IV), on the general forecast code.

The signal is f^(-7/6) exp(i Psi), with Psi = 3/128 u^-5 + kappa_1 u^k + kappa_2 u^(k+2) and
u = (pi Mc f)^(1/3), in one detector. The GR model lacks the kappa terms and has one parameter, ln Mc. The ppE
model adds beta u^b.
"""

from dataclasses import dataclass

import lal
import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.regime import critical_snr, ff_threshold, regime
from hpcrun.core.specs import Band, DetectorSpec
from hpcrun.forecast import significance
from hpcrun.forecast.linear import Expansion, expand
from hpcrun.gw.curves import supplied_psd
from hpcrun.gw.overlap import effective_cycles, match, squared_norm, whitening
from hpcrun.gw.waveform import frequencies

_DURATION = 64.0
_ROUNDING = 1e-24  # a 1 - FF below this is a perfect fit


@dataclass(frozen=True)
class Toy:
    """The signal; ``kappa_index`` is k. The defaults are the example of Sec. IV.3: 10 + 10 solar masses."""

    chirp_mass: float = 10 * 2**-0.2
    kappa_1: float = 7.10e-4
    kappa_2: float = 0.0
    kappa_index: float = -3
    minimum_frequency: float = 20.0
    maximum_frequency: float = 200.0
    curve: str = "aLIGODesignSensitivityT1800044"


def _waveform(toy: Toy, snr: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The whitened GR model at the truth, u, and the phase that the model lacks."""
    if not (toy.chirp_mass > 0 and snr > 0 and 0 < toy.minimum_frequency < toy.maximum_frequency - 1):
        raise InputError("the toy model needs a positive chirp mass and SNR, and a band over 1 Hz wide")
    band = Band(_DURATION, toy.minimum_frequency, toy.maximum_frequency, toy.minimum_frequency)
    bins, psd = frequencies(band), supplied_psd(DetectorSpec("H1", toy.curve), band)
    assert psd is not None
    u = np.cbrt(np.pi * toy.chirp_mass * lal.MTSUN_SI * bins)
    model = bins ** (-7 / 6) * np.exp(3j / 128 * u**-5) * whitening(psd, 1 / _DURATION)
    missing = (toy.kappa_1 + toy.kappa_2 * u**2) * u**toy.kappa_index
    return model * snr / np.sqrt(squared_norm(model)), u, missing


def recovery(toy: Toy, snr: float, ppe_index: float | None = None) -> Expansion:
    """The posterior of ln Mc, and of beta with a ``ppe_index``, to first order in the kappas (Eq. 17)."""
    if ppe_index == -5:
        raise InputError("in the toy model, a ppE term of index -5 cannot be told from the chirp mass")
    model, u, missing = _waveform(toy, snr)
    phases = [-5 / 128 * u**-5] + ([] if ppe_index is None else [u**ppe_index])
    return expand(1j * model * np.array(phases), 1j * model * missing)


def forecast_toy(toy: Toy, snr: float, ppe_index: float, bound: float) -> dict[str, float | str | None]:
    """One column of Table 2, for a prior on beta from -``bound`` to ``bound``."""
    model, _, missing = _waveform(toy, snr)
    pair = (model * np.exp(1j * missing))[None], model[None]
    gr, ppe = recovery(toy, snr), recovery(toy, snr, ppe_index)
    cycles, bias, sigma = effective_cycles(*pair), float(ppe.shift[1]), float(ppe.errors[1])
    normalised_bias = bias / (significance.SIGMAS_IN_90 * sigma)
    one_minus_ff = float(ppe.residual) / (2 * snr**2)
    one_minus_ff *= one_minus_ff > _ROUNDING
    ln_bf, threshold = significance.laplace_ln_bf(ppe, gr, 2 * bound), ff_threshold(len(ppe.shift), snr)
    return {
        "snr": snr,
        "ppe_index": ppe_index,
        "match": match(*pair),
        "effective_cycles": cycles,
        "systematic_error": bias,
        "sigma_beta": sigma,
        "normalised_bias": normalised_bias,
        "ln_chirp_mass_error": float(ppe.shift[0]),
        "sigma_ln_chirp_mass": float(ppe.errors[0]),
        "ln_chirp_mass_error_gr": float(gr.shift[0]),
        "critical_snr": critical_snr(snr, normalised_bias),
        "one_minus_ff": one_minus_ff,
        "one_minus_ff_gr": float(gr.residual) / (2 * snr**2),
        "ff_threshold": threshold,
        "ln_bf_vs_gr": ln_bf,
        "ln_bf_savage_dickey": significance.savage_dickey_ln_bf(bias, sigma, 2 * bound),
        "cycles_preferred": significance.preferred_cycles(cycles, bias, sigma, 2 * bound),
        "cycles_residual": significance.residual_cycles(cycles, one_minus_ff, threshold),
        "regime": regime(normalised_bias, ln_bf, one_minus_ff, threshold),
    }
