"""What a second core brings, in wall time with start-up counted. It needs two otherwise idle cores.

    python benchmarks/runner_speedup.py [many|pool]

`many` is 40 IMRPhenomD tasks (target 1.9), and `pool` one IMRPhenomXPHM task (target 1.6). Beside the
speed-up stands its ceiling, which a busy machine hardly changes: one worker's CPU time over that of the
busiest process in the run with two. Exits with 1 if a target is missed.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import hpcrun

COMMON = """
detectors: {H1: aLIGOEarlyHighSensitivityP1200087, L1: aLIGOEarlyHighSensitivityP1200087}
data: {duration: 4, minimum_frequency: 20, maximum_frequency: 1024, reference_frequency: 20}
prior: {chirp_mass: [20, 40], mass_ratio: [0.125, 1], luminosity_distance: [10, 15000]}
injections:
  source:
    approximant: IMRPhenomXPHM
    parameters: {mass_1: 39, mass_2: 32, spin_1x: 0.3, spin_2y: 0.2, iota: 2.7, phase: 1.3, ra: 1.95,
                 dec: -1.27, psi: 0.8, geocent_time: 1126259462.41, network_snr: 24}
"""
CASES = {
    "many": (1.9, "    grid: {ra: {start: 0, stop: 6, count: 40}}\nmodels: {gr: {approximant: IMRPhenomD}}"),
    "pool": (1.6, "models: {gr: {approximant: IMRPhenomXPHM}}"),
}


def timed(campaign: Path, out: Path, *options: str) -> tuple[float, float]:
    """The wall time of a run, and the CPU time of its busiest process."""
    command = [sys.executable, "-m", "hpcrun", "run", str(campaign), "--out", str(out), *options]
    start, busiest = time.perf_counter(), 0.0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                busiest = max([busiest, *(sum(rank.cpu_times()[:2]) for rank in process.children(True))])
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
    if process.returncode:
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}")
    return time.perf_counter() - start, busiest


def main(cases: list[str], scratch: Path) -> int:
    missed = False
    for case in cases:
        target, text = CASES[case]
        campaign = scratch / f"{case}.yaml"
        campaign.write_text(COMMON + text)
        first = hpcrun.load(campaign).tasks[0].name
        timed(campaign, scratch / f"{case}-warm-up", "--workers=1", f"--only={first}")  # compiles the kernels
        one, two = (timed(campaign, scratch / f"{case}-{count}", f"--workers={count}") for count in (1, 2))
        print(
            f"{case}: {one[0]:.1f} s on one core, {two[0]:.1f} s on two: {one[0] / two[0]:.2f} times "
            f"(target {target}); ceiling {one[1]:.1f} s / {two[1]:.1f} s = {one[1] / two[1]:.2f}",
            flush=True,
        )
        missed |= one[0] / two[0] < target
    return int(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(sys.argv[1:] or list(CASES), Path(name)))
