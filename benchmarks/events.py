"""The CPU time of each real event's analyses together, against that of one recovery. It needs two idle cores.

    python benchmarks/events.py w2.yaml events.yaml [--seeds 1 2 3 4 5]

Times are those of whole commands. While an event runs with each seed in turn, the single recovery is repeated
beside it with ever new seeds. Exits with 1 if a ratio of the means is over 2.5.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from timing import beside, timed_run

import hpcrun

TARGET = 2.5


def ratio(single: Path, events: Path, name: str, seeds: list[int]) -> float:
    own, others = beside(
        lambda: [timed_run(events, 0, seed=seed, only=f"{name}/*") for seed in seeds],
        lambda index: timed_run(single, 1, seed=seeds[0] + index),
    )
    seconds, unit = np.array([run.cpu for run in own]), np.mean([run.cpu for run in others])
    print(f"{name}: {seconds.mean():.1f} s against {unit:.1f} s in {len(others)} runs: ", end="")
    print(f"{seconds.mean() / unit:.2f} times; each seed {seconds.round(1)}", flush=True)
    return seconds.mean() / unit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("single", type=Path)
    parser.add_argument("events", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    given = parser.parse_args()
    sources = hpcrun.load(given.events).by_source()
    timed_run(given.events, 0, only=sources[0][-1].name)  # compiles the kernels
    ratios = [ratio(given.single, given.events, tasks[0].source.name, given.seeds) for tasks in sources]
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
