"""What a second core brings, in wall time with start-up counted. It needs two otherwise idle cores.

    python benchmarks/runner_speedup.py [many|pool|pool_gr_test]

`many` is 40 IMRPhenomD tasks (target 1.9), for three seeds. The others are one IMRPhenomXPHM task (target
1.6), for five: `pool` is the cheapest kind, in GR without noise, and `pool_gr_test` has noise and a free
`dchi_3`. Exits with 1 if a target is missed.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import timed_run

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
    "many": (
        1.9,
        3,
        "    grid: {ra: {start: 0, stop: 6, count: 40}}\nmodels: {gr: {approximant: IMRPhenomD}}",
    ),
    "pool": (1.6, 5, "models: {gr: {approximant: IMRPhenomXPHM}}"),
    "pool_gr_test": (
        1.6,
        5,
        "    noise: gaussian\n"
        "models: {dchi_3: {approximant: IMRPhenomXPHM, deviations: {dchi_3: {range: [-5, 5]}}}}",
    ),
}


def main(cases: list[str], scratch: Path) -> int:
    missed = False
    for case in cases:
        target, seeds, text = CASES[case]
        campaign = scratch / f"{case}.yaml"
        campaign.write_text(COMMON + text)
        timed_run(campaign, 0, only=hpcrun.load(campaign).tasks[0].name)  # compiles the kernels
        pairs = [
            (timed_run(campaign, 0, seed=n), timed_run(campaign, None, seed=n, workers=2))
            for n in range(seeds)
        ]
        seconds = np.array([[run.wall for run in pair] for pair in pairs])
        one, two = seconds.mean(axis=0)
        each = np.round(seconds[:, 0] / seconds[:, 1], 2)
        print(f"{case}: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.3f} times (target {target})")
        print(f"  each seed: {each}", flush=True)
        missed |= one / two < target
    return int(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(sys.argv[1:] or list(CASES), Path(name)))
