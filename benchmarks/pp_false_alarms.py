"""How often the combined P-P test rejects calibrated posteriors: python benchmarks/pp_false_alarms.py

Each campaign has 12 parameters, of which four are correlated at 0.95 and two more at -0.9.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from hpcrun.reduce.pp import pp_columns

NAMES = [f"x{index}" for index in range(12)]


def p_values(sources, seed, too_narrow=1.0):
    """The combined p-value and Fisher's, for posteriors that are ``too_narrow`` times too narrow."""
    correlation = np.eye(len(NAMES))
    correlation[:4, :4] += 0.95 * (1 - np.eye(4))
    correlation[4, 5] = correlation[5, 4] = -0.9
    errors = np.random.default_rng(seed).multivariate_normal(np.zeros(len(NAMES)), correlation, sources)
    columns = pp_columns(pd.DataFrame(ndtr(too_narrow * errors), columns=NAMES), NAMES)
    return columns["p_value"][-1], columns["p_value_if_independent"][-1]


if __name__ == "__main__":
    for sources in (30, 200):
        found = np.array([p_values(sources, seed) for seed in range(1, 501)])
        for level in (0.05, 0.01):
            ours, fisher = (found < level).mean(axis=0)
            print(f"{sources} sources, p < {level}: {ours:.1%} of 500 campaigns (Fisher's: {fisher:.1%})")
