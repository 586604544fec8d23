"""A task's rough cost, for ``check`` and for scheduling. It imports no physics."""

from hpcrun.core.specs import Task

#: CPU seconds for 2,000 effective samples of a source of SNR 25.
_SECONDS = {
    "IMRPhenomD": 3.2,
    "IMRPhenomXAS": 2.6,
    "IMRPhenomPv2": 12.0,
    "IMRPhenomXP": 12.0,
    "IMRPhenomXHM": 10.0,
    "IMRPhenomHM": 35.0,
    "IMRPhenomXPHM": 25.0,
}
_SECONDS_PER_BIN = 0.01  # of any other approximant, which is evaluated on the full grid


def estimate_seconds(task: Task) -> float:
    """CPU seconds, to a factor of about three, without the saving of a shared stage."""
    band, waveform = task.source.band, task.model.waveform
    bins = (band.maximum_frequency - band.minimum_frequency) * band.duration
    base = _SECONDS.get(waveform.approximant, 10 + _SECONDS_PER_BIN * bins)
    return base * (1 + 0.3 * len(waveform.deviations)) * (0.6 + task.sampler.effective_samples / 5000)
