"""Time hpcrun and cogwheel on the same strain, side by side. It needs two idle cores.

    python -m venv runs/cogwheel && runs/cogwheel/bin/pip install cogwheel-pe nautilus-sampler
    python benchmarks/peer.py runs/cogwheel/bin/python w1.yaml w2.yaml
    python benchmarks/peer.py runs/cogwheel/bin/python w1.yaml --campaign jobs/waveform-systematics.yaml

A workload's file must be named as in cogwheel_side.py. A time is the CPU time of a whole command, with its
imports, set-up and child processes, for 2,000 effective samples and an evidence. While cogwheel runs once,
hpcrun is repeated with ever new seeds. With --campaign, cogwheel is repeated while that campaign runs, and is
held against its mean recovery. Exits with 1 if a ratio is under its target.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from timing import Usage, beside, timed, timed_run

import hpcrun
from hpcrun.gw.sources import load_data
from hpcrun.gw.waveform import frequencies

TARGETS = {"w1": 50, "w2": 5}
LEVELS = (0.05, 0.5, 0.95)


def cogwheel(python: Path, path: Path, folder: Path) -> Callable[[], Usage]:
    """What runs it on the workload's strain, and leaves cogwheel.json in ``folder``."""
    data, strain = load_data(hpcrun.load(path).tasks[0].source), folder / "strain.npz"
    setting = {
        "duration": data.band.duration,
        "detectors": data.network.names,
        "trigger_time": data.trigger_time,
    }
    np.savez(strain, frequencies=frequencies(data.band), strain=data.strain, psd=data.psd, **setting)
    script = Path(__file__).with_name("cogwheel_side.py")
    return partial(timed, python, script, path.stem, strain, folder / "cogwheel.json", lane=0)


def mean_seconds(name: str, runs: list[Usage], tasks: int = 1) -> float:
    seconds, memory = np.array([run.cpu for run in runs]) / tasks, max(run.memory for run in runs)
    spread = f"{seconds.min():.1f} to {seconds.max():.1f} s in {len(runs)} runs"
    print(f"  {name:8} {seconds.mean():6.2f} s a recovery ({spread}), {memory:.0f} MB")
    return seconds.mean()


def compare_posteriors(folder: Path) -> None:
    ours = hpcrun.read_result(next((folder / "out").rglob("*.h5")))
    theirs = json.loads((folder / "cogwheel.json").read_text())
    print(f"  effective samples: {ours.effective_samples:.0f} and {theirs['effective_samples']:.0f}")
    for name, values in theirs["quantiles"].items():
        both = np.round([np.quantile(ours.posterior[name], LEVELS), values], 4)
        print(f"  quantiles of {name}: {both.tolist()}")


def ratio(python: Path, path: Path, campaign: Path | None, out: Path | None, folder: Path) -> float:
    peer = cogwheel(python, path, folder)
    timed_run(path, 1, folder / "out")  # compiles the kernels
    if campaign:
        whole, repeats = beside(partial(timed_run, campaign, 1, out), lambda _: peer())
        return mean_seconds("cogwheel", repeats) / mean_seconds(
            "hpcrun", [whole], len(hpcrun.load(campaign).tasks)
        )
    once, repeats = beside(peer, lambda index: timed_run(path, 1, seed=index))
    compare_posteriors(folder)
    return mean_seconds("cogwheel", [once]) / mean_seconds("hpcrun", repeats)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", type=Path, help="that of an environment with cogwheel")
    parser.add_argument("workloads", nargs="+", type=Path)
    parser.add_argument("--campaign", type=Path)
    parser.add_argument("--out", type=Path, help="a new folder that keeps the campaign's results")
    given, missed = parser.parse_args(), False
    if given.out and given.out.exists():
        parser.error(f"{given.out} exists, and its finished tasks would not be timed")
    for path in given.workloads:
        print(path.stem, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            found = ratio(given.python, path, given.campaign, given.out, Path(folder))
        print(f"  ratio {found:.1f} (target {TARGETS[path.stem]})", flush=True)
        missed |= found < TARGETS[path.stem]
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
