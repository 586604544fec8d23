"""The JSD estimator against quadrature: python benchmarks/jsd_accuracy.py [--samples N] [--seeds N]

A case passes if the mean over the first 20 seeds is within 0.002 bits or 3% of the exact value, and the
stated error covers the scatter: over all seeds, at least 90% of the estimates lie within two errors of the
exact value. Twenty seeds are too few to measure that share.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import rel_entr

from hpcrun.reduce.jsd import jsd_columns
from hpcrun.reduce.marginals import marginals


@dataclass(frozen=True)
class Case:
    """Two cumulative distributions between ``limits``."""

    a: object
    b: object
    limits: tuple[float, float]
    parameter: str = "x"

    def tabulate(self):
        low, high = self.limits
        grid = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, 20_000)) ** 2
        return grid, [(cdf := f(grid) - f(grid[:1])) / cdf[-1] for f in (self.a, self.b)]


def normal(*modes):
    return lambda x: sum(weight * stats.norm.cdf(x, mean, width) for weight, mean, width in modes)


def wrapped_normal(mean, width):
    return normal(*((1, mean + 2 * np.pi * turn, width) for turn in (-2, -1, 0, 1, 2)))


UNIT, LINE = normal((1, 0, 1)), (-30, 30)
CASES = {
    "equal Gaussians": Case(UNIT, UNIT, LINE),
    "Gaussians 0.17 apart": Case(UNIT, normal((1, 0.17, 1)), LINE),
    "Gaussians 1 apart": Case(UNIT, normal((1, 1, 1)), LINE),
    "Gaussians 4 apart": Case(UNIT, normal((1, 4, 1)), LINE),
    "Gaussians 12 apart": Case(UNIT, normal((1, 12, 1)), LINE),
    "Gaussians of widths 1 and 1.5": Case(UNIT, normal((1, 0, 1.5)), LINE),
    "Gaussians of widths 1 and 0.1": Case(UNIT, normal((1, 0, 0.1)), LINE),
    "betas at one edge": Case(stats.beta(0.5, 3).cdf, stats.beta(1, 3).cdf, (0, 1)),
    "betas at the other": Case(stats.beta(5, 1).cdf, stats.beta(8, 1.5).cdf, (0, 1)),
    "betas at opposite edges": Case(stats.beta(0.7, 2).cdf, stats.beta(2, 0.7).cdf, (0, 1)),
    "spin priors, magnitude": Case(lambda a: a, lambda a: a**3, (0, 1)),
    "spin priors, aligned": Case(lambda z: z * (1 - np.log(abs(z))), lambda z: 3 * z - z**3, (-1, 1)),
    "wrapped angle": Case(wrapped_normal(0.2, 0.5), wrapped_normal(-0.2, 0.6), (0, 2 * np.pi), "ra"),
    "bimodal, other weights": Case(normal((1, -3, 0.3), (1, 3, 1)), normal((1, -3, 0.3), (3, 3, 1)), LINE),
    "bimodal, one mode moved": Case(normal((1, -9, 0.1), (1, 9, 1)), normal((1, -8.9, 0.1), (1, 9, 1)), LINE),
}


def estimate(a, b, parameter="x"):
    columns = jsd_columns(marginals({parameter: a}), marginals({parameter: b}), [parameter])
    return columns["jsd_bits"][0], columns["jsd_error"][0]


def check(case, samples=10_000, seeds=400, estimator=estimate):
    grid, cdfs = case.tabulate()
    p, q = np.maximum(np.diff(cdfs), 0)
    exact = (rel_entr(p, (p + q) / 2 + 1e-300) + rel_entr(q, (p + q) / 2 + 1e-300)).sum() / (2 * np.log(2))
    draws = (np.random.default_rng(seed).random((2, samples)) for seed in range(seeds))
    bits, errors = np.transpose(
        [
            estimator(np.interp(u, cdfs[0], grid), np.interp(v, cdfs[1], grid), case.parameter)
            for u, v in draws
        ]
    )
    covered = np.mean(abs(bits - exact) <= 2 * errors)
    passed = abs(bits[:20].mean() - exact) <= max(0.002, 0.03 * exact) and covered >= 0.9
    return {
        "exact": exact,
        "mean of 20": bits[:20].mean(),
        "scatter": bits.std(ddof=1),
        "stated error": errors.mean(),
        "covered": covered,
        "passed": bool(passed),
    }


if __name__ == "__main__":
    from tabulate import tabulate

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=400)
    options = parser.parse_args()
    rows = [{"case": name} | check(case, options.samples, options.seeds) for name, case in CASES.items()]
    print(tabulate(rows, headers="keys", floatfmt=".4f"))
    sys.exit(not all(row["passed"] for row in rows))
