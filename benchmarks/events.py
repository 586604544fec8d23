"""The CPU time of each real event's analyses together, against that of one recovery, on an idle machine.

    python benchmarks/events.py w2.yaml events.yaml

Times are those of whole commands, averaged over the seeds. Exits with 1 if a ratio is over 2.5.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from peer import timed

import hpcrun

SEEDS = range(1, 6)
TARGET = 2.5


def seconds(path: Path, source: str, seed: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        options = "--out", out, "--workers", 1, "--seed", seed, "--only", f"{source}/*"
        return timed(sys.executable, "-m", "hpcrun", "run", path, *options)[0]


def main(single: Path, events: Path) -> int:
    cases = [
        (path, tasks[0].source.name) for path in (single, events) for tasks in hpcrun.load(path).by_source()
    ]
    seconds(*cases[-1], 0)  # compiles the kernels
    table = np.array([[seconds(*case, seed) for case in cases] for seed in SEEDS]).T
    ratios = table.mean(axis=1) / table[0].mean()
    for (_, name), times, ratio in zip(cases, table, ratios, strict=True):
        print(f"{name}: {times.mean():.1f} s, {ratio:.2f} times; each seed {times.round(1)}")
    return int(ratios.max() > TARGET)


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
