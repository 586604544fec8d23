"""Learning where the extrinsic posterior lies, from its prior, by raising the likelihood to a growing power."""

import numpy as np

from hpcrun.inference.distance import DistanceTable
from hpcrun.inference.extrinsic import ExtrinsicSet, ExtrinsicSpace
from hpcrun.inference.marginal import BLOCK, Setting, ln_terms
from hpcrun.inference.overlaps import Overlaps
from hpcrun.inference.proposal import Blend, Box, Proposal, fit_cloud
from hpcrun.inference.weights import effective_size

_MOST_ROUNDS = 40


def _pooled(ln_l: np.ndarray, ln_weights: np.ndarray, power: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights (templates, samples), each row adding up to 1, and each template's share.

    The shares follow the templates' evidences weakly: no poor template takes many samples, and no good one all.
    """
    exponent = np.float32(power) * ln_l + ln_weights
    tops = exponent.max(axis=1, keepdims=True)
    weights = np.exp(np.maximum(exponent - tops, -60))
    totals = weights.sum(axis=1, keepdims=True)
    ln_evidences = (tops + np.log(totals))[:, 0]
    shares = np.exp(np.minimum(ln_evidences - np.quantile(ln_evidences, 0.75) + 3, 0) / 2)
    return weights / totals, shares / shares.sum()


def learn_extrinsic_set(
    overlaps: Overlaps, setting: Setting, space: ExtrinsicSpace, table: DistanceTable,
    effort: int, tolerance: float, rng: np.random.Generator,
) -> ExtrinsicSet:  # fmt: skip
    """A set for all the templates of ``overlaps``, large enough to give each ln L to ``tolerance``."""
    prior = Box.whole(len(space.names))
    ladder: list[tuple[float, Proposal]] = [(0.0, prior)]
    proposal: Proposal = prior
    size, power, polished = 4096 * effort, 0.0, 0
    for _ in range(_MOST_ROUNDS):
        samples = space.draw(proposal, rng, size)
        ln_l = ln_terms(overlaps, setting, samples, table)
        ln_l = np.maximum(ln_l - max(ln_l.max(), -1e30), -1e12).astype(np.float32)
        ln_weights = samples.ln_weights.astype(np.float32)
        enough = min(size / 12, 400 * effort)
        for trial in 0.5 ** np.arange(0, 30, 0.5) if power == 0 else np.minimum(power * np.array([5, 3, 2, 1.4, 1]), 1):
            each, shares = _pooled(ln_l, ln_weights, trial)
            weights = (shares @ each).astype(float)
            if effective_size(weights) > enough:
                break
        else:
            size = min(2 * size, 32768 * effort)
            trial = min(1.3 * power, 1) if size == 32768 * effort and power else trial
        polished += power == 1
        power = trial
        cloud = fit_cloud(space.cube, samples.cube, weights, 24 * effort if power == 1 else 12 * effort, 6, rng)
        ladder.append((power, cloud))
        proposal = Blend([(0.85, cloud), (0.15, ladder[-2][1])])
        if polished == effort:
            break
    wide, wider = (next(part for p, part in reversed(ladder) if p <= limit) for limit in (0.7, 0.15))
    final = Blend([(0.8, ladder[-1][1]), (0.15, wide), (0.04, wider), (0.01, prior)])
    cost = size * shares @ (each.astype(float) ** 2).sum(axis=1)  # samples for each effective one
    count = np.clip(cost / tolerance**2, 16384 * effort, 262144 * effort)
    return space.draw(final, rng, BLOCK * int(count / BLOCK))
