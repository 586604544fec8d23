"""The time and memory that `hpcrun check` takes for 100,000 tasks, against limits of 10 s and 1 GB.

    python benchmarks/check_scale.py

Each campaign is checked by a process of its own, imports included. Exits with 1 if one misses a limit.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SECONDS, BYTES = 10, 1e9

COMMON = """
detectors: {H1: aLIGOAPlusDesignSensitivityT1800042, L1: aLIGOAPlusDesignSensitivityT1800042}
data: {duration: 32, maximum_frequency: 2048}
prior: {component_mass: [2, 40]}
injections:
  scan:
    approximant: IMRPhenomPv2
    parameters: {mass_1: 12, mass_2: 8, iota: 1, phase: 0, ra: 1, dec: 0, psi: 0, geocent_time: 1126259642,
                 network_snr: 30}
"""
GRID = """    grid:
      mass_1: {{start: 10, stop: 30, count: 100}}
      spin_1x: {{start: 0, stop: 0.9, count: 50}}
      iota: {{start: 0, stop: pi, count: {count}}}
"""
ONE_MODEL = "models: {gr: {approximant: IMRPhenomD}}"
FOUR_ANALYSES = """
models: {gr: {approximant: IMRPhenomD}, ppe: {approximant: IMRPhenomD, deviations: {beta: {ppe_index: -3}}}}
prior_variants: {uniform: {spin: uniform_magnitude}, ball: {spin: uniform_volume}}
"""
CAMPAIGNS = {
    "grid of 25,000 sources, 4 tasks each": GRID.format(count=5) + FOUR_ANALYSES,
    "grid of 100,000 sources": GRID.format(count=20) + ONE_MODEL,
    "table of 100,000 sources": "    table: sources.csv\n" + ONE_MODEL,
}


def main() -> int:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        rows = np.random.default_rng(1).uniform([10, 5, 0, 0, 0, -1], [30, 10, 0.9, 3, 6, 1], (100_000, 6))
        header = "mass_1,mass_2,spin_1x,iota,ra,dec"
        np.savetxt(Path(folder, "sources.csv"), rows, "%.6f", ",", header=header, comments="")
        for label, text in CAMPAIGNS.items():
            path = Path(folder, "campaign.yaml")
            path.write_text(COMMON + text)
            start = time.perf_counter()
            command = [sys.executable, "-m", "hpcrun", "check", str(path)]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                output = process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
            if status or "100,000 tasks" not in output:
                sys.exit(f"{label}: check failed\n{output}")
            cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
            memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            print(f"{label:38} {cpu:5.1f} s of CPU, {wall:5.1f} s of wall time, {memory / 1e6:4.0f} MB")
            missed |= cpu > SECONDS or memory > BYTES
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
