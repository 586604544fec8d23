"""Time hpcrun and cogwheel on the same strain, one after the other, on an otherwise idle machine.

    python -m venv runs/cogwheel && runs/cogwheel/bin/pip install cogwheel-pe nautilus-sampler
    python benchmarks/peer.py --cogwheel runs/cogwheel/bin/python w1.yaml w2.yaml

Each file's name must be that of a workload in cogwheel_side.py. A time is the CPU time of a whole command,
with its imports, set-up and child processes, for 2,000 effective samples and an evidence. hpcrun's is the
median over three seeds, after a run that fills numba's cache. Without --cogwheel only hpcrun is timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import hpcrun
from hpcrun.gw.sources import load_data
from hpcrun.gw.waveform import frequencies
from hpcrun.runner.environment import ONE_THREAD

LEVELS = (0.05, 0.5, 0.95)


def timed(*command: object) -> tuple[float, float]:
    """CPU seconds, and the largest process's peak memory in MB."""
    process = subprocess.Popen(
        list(map(str, command)), env=os.environ | ONE_THREAD, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def time_hpcrun(path: Path, folder: Path) -> tuple[float, dict]:
    runs = [
        timed(
            sys.executable,
            "-m",
            "hpcrun",
            "run",
            path,
            "--out",
            folder / str(seed),
            "--workers",
            1,
            "--seed",
            seed,
        )
        for seed in range(4)
    ]
    seconds, memory = np.array(runs[1:]).T
    result = hpcrun.read_result(next((folder / "1").rglob("*.h5")))
    samples = result.effective_samples
    print(f"  hpcrun   {np.median(seconds):6.1f} s, {memory.max():5.0f} MB, {samples:.0f} samples")
    print(f"           each seed: {np.round(seconds, 1)}")
    return float(np.median(seconds)), dict(result.posterior)


def time_cogwheel(python: Path, path: Path, folder: Path) -> tuple[float, dict]:
    data = load_data(hpcrun.load(path).tasks[0].source)
    setting = {
        "duration": data.band.duration,
        "detectors": data.network.names,
        "trigger_time": data.trigger_time,
    }
    np.savez(
        folder / "strain.npz", frequencies=frequencies(data.band), strain=data.strain, psd=data.psd, **setting
    )
    script = Path(__file__).with_name("cogwheel_side.py")
    seconds, memory = timed(python, script, path.stem, folder / "strain.npz", folder / "cogwheel.json")
    summary = json.loads((folder / "cogwheel.json").read_text())
    print(f"  cogwheel {seconds:6.1f} s, {memory:5.0f} MB, {summary['effective_samples']:.0f} samples")
    return seconds, summary["quantiles"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="+", type=Path)
    parser.add_argument("--cogwheel", type=Path, help="the Python of an environment that has cogwheel")
    arguments = parser.parse_args()
    for path in arguments.workloads:
        print(path.stem, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            ours, posterior = time_hpcrun(path, Path(folder))
            if arguments.cogwheel:
                theirs, quantiles = time_cogwheel(arguments.cogwheel, path, Path(folder))
                print(f"  ratio    {theirs / ours:6.1f}\n  Quantiles of hpcrun and of cogwheel:")
                for name, values in quantiles.items():
                    print(
                        f"    {name}: {np.round([np.quantile(posterior[name], LEVELS), values], 4).tolist()}"
                    )


if __name__ == "__main__":
    main()
