"""The toy model of a false deviation: its table, and the posteriors of its figure."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hpcrun.forecast.toy import Toy, forecast_toy, recovery

__all__ = ["Toy", "toy_posteriors", "toy_table"]

_EXAMPLE = Toy()
_BOUNDS: Mapping[float, float] = {-7: 1.553e-4, -3: 0.1542, -1: 1.015}


def toy_table(
    toy: Toy = _EXAMPLE, snrs: Sequence[float] = (30, 150), bounds: Mapping[float, float] = _BOUNDS
) -> pd.DataFrame:
    """A row for each SNR and ppE index. ``bounds`` maps an index to the limit of its prior on |beta|.

    The defaults give Table 2 of the waveform-systematics paper.
    """
    return pd.DataFrame(
        [forecast_toy(toy, snr, index, bound) for snr in snrs for index, bound in bounds.items()]
    )


def toy_posteriors(
    toy: Toy = _EXAMPLE, snr: float = 150, ppe_index: float = -3, count: int = 20_000, seed: int = 0
) -> dict[str, dict[str, np.ndarray]]:
    """Samples of the models ``gr`` (``chirp_mass``) and ``ppe`` (``chirp_mass`` and ``beta``).

    The truth is ``toy.chirp_mass`` and a beta of 0. The defaults give Fig. 4 of that paper.
    """
    rng = np.random.default_rng(seed)
    posteriors = {}
    for name, fit in (("gr", recovery(toy, snr)), ("ppe", recovery(toy, snr, ppe_index))):
        ln_mass, *beta = rng.multivariate_normal(fit.shift, fit.covariance, count, method="cholesky").T
        posteriors[name] = {"chirp_mass": toy.chirp_mass * np.exp(ln_mass)}
        if beta:
            posteriors[name]["beta"] = beta[0]
    return posteriors
