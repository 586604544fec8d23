"""Adaptive importance sampling, which turns the exploration into weighted samples and an evidence.

Each round draws from a mixture fitted to all rounds before it. A point is weighted by its own round's
proposal alone, so that fitting to it causes no bias, and rounds are combined by their inverse variance. The
same points serve every spin prior.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hpcrun.core.errors import RecoveryError
from hpcrun.inference.background import STRONG_LN_EVIDENCE
from hpcrun.inference.intrinsic import ALL_PRIORS
from hpcrun.inference.likelihood import Evaluation, Likelihood
from hpcrun.inference.proposal import Blend, Cloud, Proposal, fit_cloud
from hpcrun.inference.steps import Steps
from hpcrun.inference.weights import effective_size, ln_sum, normalised

_MOST_CALLS_PER_SAMPLE = 150
_STRAY_SHARE = 0.02
_LARGEST_WEIGHT = 100  # that counts in a round's variance, lest one stray point decide between rounds


@dataclass(frozen=True)
class Round:
    """``shares`` mix the pool's first parts. ``cube`` lacks the draws that fell outside the prior."""

    shares: np.ndarray
    drawn: int
    precise: bool
    cube: np.ndarray
    ln_priors: np.ndarray
    values: Evaluation


@dataclass(frozen=True)
class Draws:
    """All rounds, with ``densities`` (parts, points). Every round has the wide first ``guards`` parts."""

    parts: tuple[Proposal, ...]
    guards: int
    rounds: tuple[Round, ...] = ()
    densities: np.ndarray | None = None

    def joined(self, pick: Callable[[Round], np.ndarray]) -> np.ndarray:
        return np.concatenate([pick(each) for each in self.rounds])

    @property
    def calls(self) -> int:
        return sum(len(each.cube) for each in self.rounds)

    @property
    def cube(self) -> np.ndarray:
        return self.joined(lambda each: each.cube)

    def _ln_targets(self) -> np.ndarray:
        return self.joined(lambda each: each.ln_priors + each.values.ln_l[:, None])

    def _proposals(self) -> np.ndarray:
        assert self.densities is not None
        return np.array([each.shares @ self.densities[: len(each.shares)] for each in self.rounds]) + 1e-300

    def pooled(self) -> np.ndarray:
        """Log weights (points, spin priors) against all proposals at once: the least noisy, for fitting."""
        return (
            self._ln_targets()
            - np.log(np.array([each.drawn for each in self.rounds]) @ self._proposals())[:, None]
        )

    def ln_weights(self, prior: int) -> np.ndarray:
        """Log weights that add up to the evidence under one spin prior. Rough rounds have none."""
        ln_target, ln_proposals = self._ln_targets()[:, prior], np.log(self._proposals())
        pooled = self.pooled()[:, prior]
        ln_ratios = np.minimum(ln_target - ln_proposals - ln_sum(pooled), np.log(_LARGEST_WEIGHT))
        ln_variances = ln_sum((pooled + ln_ratios).T)
        drawn, precise = np.array([(each.drawn, each.precise) for each in self.rounds]).T
        own = np.repeat(np.arange(len(drawn)), [len(each.cube) for each in self.rounds])
        ln_own = ln_target - ln_proposals[own, np.arange(len(own))]
        with np.errstate(divide="ignore"):
            seen = np.bincount(own, np.exp(2 * (ln_own - ln_sum(pooled))), len(drawn)) / drawn
            ln_variances = np.maximum(
                ln_variances, np.log(seen) + ln_sum(pooled) - 1
            )  # for a far larger weight
            ln_factors = np.log(normalised(np.log(drawn * precise) - ln_variances) / drawn)
        return ln_own + ln_factors[own]

    @property
    def noisy(self) -> bool:
        """Whether the extrinsic samples miss much of a clear signal's posterior, so that ln L scatters."""
        share = self.posterior(ALL_PRIORS) @ (self.joined(lambda each: each.values.error) > 0.4)
        return bool(share > 0.15 and ln_sum(self.pooled()).min() > STRONG_LN_EVIDENCE)

    def demoted(self) -> "Draws":
        """The same draws, good for fitting only."""
        return replace(self, rounds=tuple(replace(each, precise=False) for each in self.rounds))

    def posterior(self, priors: Sequence[int]) -> np.ndarray:
        """Plain weights for a mixture of the posteriors under ``priors``, with more of the worse sampled."""
        weights = normalised(self.pooled()[:, priors])
        needs = (weights**2).sum(axis=0)
        needs = np.maximum(needs, 0.4 * needs.max()) + 1e-300
        return weights @ (needs / needs.sum())


def add_round(
    steps: Steps, likelihood: Likelihood, draws: Draws, priors: Sequence[int], count: int, precise: bool
) -> Draws:
    """Fit a new part to the draws so far, weighted for ``priors``, and draw ``count`` more."""
    space, parts = likelihood.problem.intrinsic, draws.parts
    if draws.rounds:
        parts += (_fitted(steps, likelihood, draws.cube, draws.posterior(priors)),)
    shares = np.zeros(len(parts))
    shares[: draws.guards] = 0.08 * 3.0 ** np.arange(draws.guards) / (3.0 ** np.arange(draws.guards)).sum()
    fitted = 3.0 ** np.arange(len(parts) - draws.guards)[-3:]
    shares[-len(fitted) :] = 0.92 * fitted / fitted.sum()
    cube = Blend([(share, part) for share, part in zip(shares, parts, strict=True) if share]).draw(
        steps.rng, count
    )
    ln_priors = space.ln_densities(cube)
    inside = ln_priors[:, 0] > -np.inf
    cube, ln_priors = cube[inside], ln_priors[inside]

    def densities_at(proposals: Sequence[Proposal], points: np.ndarray) -> np.ndarray:
        return np.hstack(
            steps.map(likelihood, _densities, [(proposals, half) for half in np.array_split(points, 2)])
        )

    densities = densities_at(parts, cube)
    typical = np.full(len(cube), -1e300)
    if draws.densities is not None:
        typical = np.log(shares @ densities) + (ln_sum(draws.pooled()) - ln_priors).min(axis=1)
        densities = np.hstack([np.vstack([draws.densities, densities_at(parts[-1:], draws.cube)]), densities])
    values = Evaluation(*steps.batch(likelihood, "precise" if precise else "rough", cube, typical))
    return Draws(
        parts,
        draws.guards,
        (*draws.rounds, Round(shares, count, precise, cube, ln_priors, values)),
        densities,
    )


def _fitted(steps: Steps, likelihood: Likelihood, cube: np.ndarray, weights: np.ndarray) -> Proposal:
    """Clouds for each part of the likelihood. Noise has peaks everywhere, so weak ones keep their boxes."""
    problem, geometry, owners = likelihood.problem, likelihood.problem.intrinsic.cube, likelihood.owners(cube)
    fits = [(geometry, 8)] if problem.intrinsic.face_on else [(geometry, 20)] * 4  # averaged
    if problem.weak:  # a ridge for the signal, and many small clouds for the noise
        fits = [(geometry, 16), (replace(geometry, tight=()), 64)]
    pieces: list[tuple[float, Proposal]] = []
    for index, part in enumerate(likelihood.parts):
        own = (owners == index) & (weights > 0)
        share = weights[own].sum() + 0.02
        if own.sum() > 4 * geometry.main:
            points, flatter = cube[own], tempered(weights[own], 25 * geometry.main)
            items = [(g, points, flatter, most, 11, steps.rng.spawn(1)[0]) for g, most in fits]
            clouds = steps.map(likelihood, _fit, items)
            pieces += [(share / len(fits), cloud) for cloud in clouds]
            # A lone heavy point may be all that was seen of a mode, and is too little for a fit to follow.
            if len(strays := cube[own & (weights > _STRAY_SHARE)]):
                pieces.append((share / 8, clouds[0].around(strays)))
        if problem.weak or not pieces:
            pieces.append((share / 5, part.box))
    total = sum(share for share, _ in pieces)
    return Blend([(share / total, piece) for share, piece in pieces])


def _fit(_: Likelihood, arguments: tuple) -> Cloud:
    return fit_cloud(*arguments)


def _densities(_: Likelihood, item: tuple[Sequence[Proposal], np.ndarray]) -> np.ndarray:
    return np.array([part.density(item[1]) for part in item[0]])


def tempered(weights: np.ndarray, least: float) -> np.ndarray:
    """The weights to a power below 1, which guards the tails, and low enough to leave ``least`` of them."""
    for power in 0.8 ** np.arange(1, 30):
        if effective_size(weights**power) >= least:
            break
    return weights**power


def pilot(
    steps: Steps, likelihood: Likelihood, draws: Draws, priors: Sequence[int], size: int, wanted: float
) -> Draws:
    """Rough rounds of ``size`` draws until ``wanted`` are effective, or they prove weak or noisy."""
    for _ in range(30):
        draws = add_round(steps, likelihood, draws, priors, size, precise=False)
        if not np.isfinite(draws.pooled()).any():
            raise RecoveryError(
                "the likelihood is zero wherever the signal was found: is it inside the prior?"
            )
        weak = ln_sum(draws.pooled()).max() < STRONG_LN_EVIDENCE - 3
        if effective_size(draws.posterior(priors)) >= (min(wanted, 50) if weak else wanted):
            break
        if len(draws.rounds) % 3 == 0 and draws.noisy:
            break
    return draws


def refine(steps: Steps, likelihood: Likelihood, draws: Draws, priors: Sequence[int], wanted: float) -> Draws:
    """Precise rounds until the posteriors under ``priors`` have ``wanted`` effective samples on average."""
    least, first = 256 * likelihood.problem.intrinsic.cube.main, draws.calls
    while True:
        spent = sum(each.drawn for each in draws.rounds if each.precise)
        have = (
            np.mean([effective_size(normalised(draws.ln_weights(prior))) for prior in priors])
            if spent
            else 0.0
        )
        if have >= wanted:
            return draws
        if draws.calls - first > _MOST_CALLS_PER_SAMPLE * max(wanted, 2000):
            raise RecoveryError(f"{draws.calls} likelihood calls gave only {have:.0f} effective samples")
        needed = (wanted - have) * spent / have + 64 if spent else 0
        count = int(np.clip(needed, least / 4, max(least, spent / 2))) if spent else least
        draws = add_round(steps, likelihood, draws, priors, count, precise=True)
