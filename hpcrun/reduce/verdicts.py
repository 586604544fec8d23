"""What a test of GR would conclude from a result, for each of its deviations."""

from collections.abc import Mapping
from math import hypot, nan
from typing import Any

import numpy as np

from hpcrun.core.regime import critical_snr, ff_threshold, regime
from hpcrun.core.result import Result
from hpcrun.reduce.bias import obeys_gr

VERDICT_COLUMNS = (
    "ln_bf_vs_gr",
    "ln_bf_vs_gr_error",
    "normalised_bias",
    "one_minus_ff",
    "ff_threshold",
    "critical_snr",
    "regime",
    "systematic_error",
    "statistical_error",
    "snr",
    "baseline",
)


def verdict_columns(
    result: Result, bias: Mapping[str, np.ndarray], baseline: Result | None, baseline_name: str | None
) -> dict[str, Any]:
    """``parameter`` and the ``VERDICT_COLUMNS``. Without the baseline's result there is no Bayes factor."""
    deviations = {deviation.name for deviation in result.task.model.waveform.deviations}
    rows = [row for row, name in enumerate(bias["parameter"]) if name in deviations]
    kept = ("parameter", "normalised_bias", "systematic_error", "statistical_error")
    columns = {name: bias[name][rows] for name in kept}
    ln_bf = result.ln_bf_noise - baseline.ln_bf_noise if baseline else nan
    ln_bf_error = hypot(result.ln_bf_noise_error, baseline.ln_bf_noise_error) if baseline else nan
    snr, biases = result.network_snr, columns["normalised_bias"]
    threshold = ff_threshold(result.parameter_count, snr) if result.task.source.injection else nan
    regimes = [
        regime(one, ln_bf, result.one_minus_ff, threshold) if obeys_gr(result) else None for one in biases
    ]
    return columns | {
        "ln_bf_vs_gr": ln_bf,
        "ln_bf_vs_gr_error": ln_bf_error,
        "one_minus_ff": result.one_minus_ff,
        "ff_threshold": threshold,
        "critical_snr": np.array([critical_snr(snr, one) for one in biases]),
        "regime": np.array(regimes, dtype=object),
        "snr": snr,
        "baseline": baseline_name,
    }
