"""One recovery, from a task to its result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from hpcrun.core import conversions, priors
from hpcrun.core.errors import InputError, RecoveryError
from hpcrun.core.execution import Journal, Pool
from hpcrun.core.result import Result
from hpcrun.core.specs import Task
from hpcrun.gw.approximants import traits
from hpcrun.gw.data import Data
from hpcrun.gw.harmonics import as_points
from hpcrun.gw.sources import load_data
from hpcrun.gw.waveform import check_ppe
from hpcrun.inference import audit, calibration, marginal
from hpcrun.inference.draws import Draws
from hpcrun.inference.groundwork import Groundwork
from hpcrun.inference.intrinsic import SPIN_PRIORS, Points, intrinsic_space
from hpcrun.inference.refinement import refine
from hpcrun.inference.samples import complete, equal_weights
from hpcrun.inference.stage import Stage, first_stage, in_gr, own_groundwork
from hpcrun.inference.steps import Steps
from hpcrun.inference.truth import true_values
from hpcrun.inference.tuning import retuned
from hpcrun.inference.weights import effective_size, ln_sum, normalised

_TRIES = 3
_MOST_FAILURES = 0.005


def check_task(task: Task, data: Data) -> None:
    """Raise InputError for a truth outside the prior, or a model or prior that cannot be sampled."""
    spec = task.model.waveform
    priors.check_truth(task, data.truth)
    if (2, 2) not in {(degree, abs(order)) for degree, order in spec.arguments.get("mode_array", [(2, 2)])}:
        raise InputError("a recovery model needs the mode [2, 2]", ("waveform_arguments", "mode_array"))
    check_ppe(spec, data.band)
    precessing, ranges = traits(spec.approximant).precessing, task.prior.ranges
    for body in "12":
        flat = ranges.get(f"spin_{body}z") == (0, 0) and ranges.get(f"a_{body}") != (0, 0)
        if flat and precessing and task.prior.spin == "uniform_magnitude":
            message = (
                f"with spin_{body}z fixed at 0, uniform_magnitude leaves no spin at all: write a_{body}: 0"
            )
            raise InputError(message, ("prior", f"spin_{body}z"))
    if ranges.get("chi_p", (0, 1))[0] > 0 and not precessing:
        raise InputError(f"chi_p is 0 in {spec.approximant}, which the prior leaves out", ("prior", "chi_p"))
    if intrinsic_space(spec, task.prior, data).cube.main == 0:
        raise InputError("the prior fixes every mass, spin and deviation: leave one free", ("prior",))


def gr_groundwork(task: Task, pool: Pool, journal: Journal) -> Groundwork:
    """What all tasks of this ``groundwork_id`` share."""
    steps = Steps(pool, journal, [int(task.groundwork_id, 16)])
    return own_groundwork(steps, in_gr(task), load_data(task.source))


def prepare(
    task: Task, pool: Pool, journal: Journal, shared: Callable[[], Groundwork] | None = None
) -> Stage:
    """The stage that all tasks of this ``stage_id`` share. ``shared`` may stand in for ``gr_groundwork``."""
    steps = Steps(pool, journal, [int(task.stage_id, 16)])
    shared = shared or partial(journal.remember, "groundwork", partial(gr_groundwork, task, pool, journal))
    return first_stage(steps, task, load_data(task.source), shared if task.groundwork_id else None)


def finish(task: Task, stage: Stage, pool: Pool, journal: Journal) -> Result:
    """Sample under the task's own spin prior with ever tighter settings, until the audit passes."""
    steps, data = Steps(pool, journal, [int(task.id, 16)]), load_data(task.source)
    prior, wanted = SPIN_PRIORS.index(task.prior.spin), task.sampler.effective_samples
    for attempt in range(1, _TRIES + 1):
        stage = replace(stage, draws=refine(steps, stage.likelihood, stage.draws, [prior], wanted))
        _check_failures(stage.draws, task, stage.likelihood.problem.weak)
        result = _result(steps, task, stage, data, attempt)
        if result.audit_error <= audit.LIMIT:
            return result
        if attempt < _TRIES:
            tighter = retuned(
                steps, stage.likelihood, stage.draws, data, stage.likelihood.accuracy.tightened()
            )
            stage = replace(stage, likelihood=tighter, draws=stage.draws.demoted())
    raise RecoveryError(
        f"the audit failed {_TRIES} times: ln L is off by {result.diagnostics['audit_grid']:.2f} "
        f"against the full grid, and by {result.diagnostics['audit_integral']:.2f} "
        f"against a fresh integral (limit {audit.LIMIT})"
    )


def _check_failures(draws: Draws, task: Task, weak: bool) -> None:
    """A failed waveform has no weight, so its share is judged among the draws that follow the posterior."""
    central = (draws.densities[-1] > draws.densities[0]) | weak
    counts = central / draws.joined(lambda each: each.chances)
    share = counts @ draws.values.failed / max(counts.sum(), 1)
    if share > _MOST_FAILURES:
        raise RecoveryError(
            f"{task.model.waveform.approximant} fails in {share:.1%} of the posterior's region: "
            "does the prior reach beyond the model's range, or to masses that merge below the band?"
        )


def _result(steps: Steps, task: Task, stage: Stage, data: Data, attempt: int) -> Result:
    rng = steps.rng
    likelihood, draws, problem = stage.likelihood, stage.draws, stage.likelihood.problem
    ln_weights = draws.ln_weights(SPIN_PRIORS.index(task.prior.spin))
    weights = normalised(ln_weights)
    chosen = equal_weights(weights, task.sampler.effective_samples, rng)
    repeat = (np.arange(len(chosen)) - np.searchsorted(chosen, chosen)) % marginal.DRAWS
    order = rng.permutation(len(chosen))
    chosen, repeat = chosen[order], repeat[order]
    cube, ln_l = draws.cube[chosen], draws.ln_l[chosen]
    samples = complete(problem, cube, draws.values.draws[chosen, repeat], rng)
    checked = audit.audit(steps, likelihood, data, cube, ln_l, samples)
    posterior, optimum, injection = _published(samples, data), stage.optimum, task.source.injection
    best = _published(as_points(optimum.point), data)
    truth = true_values(injection, problem.spec, data) if injection else {}
    missed = stage.unsearched * np.exp(
        -max(float(ln_sum(ln_weights)), 0)
    )  # the share of the evidence to expect there
    bounds = _prior_bounds(task, data)
    fixed = sum(low == high for low, high in (bounds["luminosity_distance"], bounds["geocent_time"]))
    return Result(
        task=task,
        posterior=posterior,
        truth={name: value for name, value in truth.items() if name in posterior},
        best_fit={k: float(v[0]) for k, v in best.items() if k in posterior}
        | {"log_likelihood": optimum.ln_l},
        prior_bounds={name: limits for name, limits in bounds.items() if name in posterior},
        ln_bf_noise=float(ln_sum(ln_weights)),
        ln_bf_noise_error=float(np.sqrt(1 / effective_size(weights) + checked.error**2 + missed**2)),
        effective_samples=effective_size(np.bincount(chosen)),
        one_minus_ff=optimum.one_minus_ff,
        audit_error=checked.error,
        network_snr=data.truth["network_snr"] if injection else float(np.sqrt(2 * max(optimum.ln_l, 0))),
        parameter_count=problem.intrinsic.cube.main
        + len(problem.extrinsic.names)
        + 2
        - fixed
        - problem.setting.fixed_phase,
        diagnostics={
            "audit_grid": checked.grid,
            "audit_integral": checked.integral,
            "audit_tries": attempt,
            "exploration_calls": stage.exploration_calls,
            "refinement_calls": draws.calls,
            "weighted_effective_samples": effective_size(weights),
            "frequency_nodes": len(likelihood.parts[0].filter.basis.nodes),
            "extrinsic_samples_per_call": float(weights @ draws.values.used),
            "error_per_call": float(weights @ draws.values.error),
            "waveform_failures": int(draws.values.failed.sum()),
            "started_from_gr": int(stage.borrowed),
            "weak_signal": int(problem.weak),
            "expected_missed_share": float(missed),
        },
    )


def _published(points: Points, data: Data) -> Points:
    """With GPS times, physical calibration errors and the derived parameters."""
    points = (
        points
        | calibration.physical(data, points)
        | {"geocent_time": points["geocent_time"] + data.trigger_time}
    )
    return conversions.with_derived(points, data.band.reference_frequency)


def _prior_bounds(task: Task, data: Data) -> dict[str, tuple[float, float]]:
    prior, spin = task.prior, task.prior.maximum_spin
    bounds = {"chi_eff": (-spin, spin), "chi_p": (0.0, spin)}
    for body in "12":
        largest = min(spin, prior.ranges.get(f"a_{body}", (0, 1))[1])
        bounds |= {f"spin_{body}{axis}": (-largest, largest) for axis in "xyz"} | {
            f"a_{body}": (0.0, largest)
        }
    bounds |= dict.fromkeys(("tilt_1", "tilt_2", "theta_jn"), (0.0, np.pi))
    bounds |= dict.fromkeys(("phi_12", "phi_jl"), (0.0, 2 * np.pi))
    for name, (low, high) in {**priors.ANGLES, **prior.ranges, **priors.mass_limits(prior)}.items():
        whole = bounds.get(name, (low, high))
        bounds[name] = (max(low, whole[0]), min(high, whole[1]))
    low, high = (ratio / (1 + ratio) ** 2 for ratio in bounds["mass_ratio"])
    return bounds | {
        "symmetric_mass_ratio": (low, high),
        "geocent_time": priors.time_limits(prior, data.trigger_time),
    }
