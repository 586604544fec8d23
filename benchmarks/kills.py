"""Twenty SIGKILLs of the launcher or of a rank, each followed by the same command, change no sample.

    python benchmarks/kills.py [CAMPAIGN]

The moments are random within the time that the undisturbed run took to reach its first result. Whenever the
campaign gets done between kills, it is compared and begun again. Exits with 1 if any sample differs.
"""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import hpcrun
from hpcrun.runner.launch import find_mpiexec
from hpcrun.store.folder import read_manifest

KILLS = 20


def command(campaign: Path, out: Path) -> list[str]:
    return [sys.executable, "-m", "hpcrun", "run", str(campaign), "--out", str(out)]


def identical(out: Path, undisturbed: Path) -> bool:
    for entry in read_manifest(undisturbed):
        ours, theirs = (hpcrun.read_result(folder / entry.file).posterior for folder in (out, undisturbed))
        if not all(np.array_equal(ours[name], theirs[name]) for name in theirs):
            return False
    return True


def main(campaign: Path, scratch: Path) -> int:
    undisturbed, rng, begun = scratch / "undisturbed", random.Random(1), time.time()
    subprocess.run([*command(campaign, undisturbed), "--workers", "1"], check=True)
    window = min(path.stat().st_mtime for path in undisturbed.glob("results/*")) - begun
    kills, verdicts = 0, []
    while kills < KILLS:
        out = scratch / f"round-{len(verdicts)}"
        while True:
            words = [find_mpiexec(), "-n", "3", *command(campaign, out)]
            with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as launcher:
                moment, start = rng.uniform(0, window), time.monotonic()
                with suppress(subprocess.TimeoutExpired):
                    launcher.wait(moment if kills < KILLS else None)
                    break
                with suppress(psutil.NoSuchProcess):
                    top = psutil.Process(launcher.pid)
                    victim = rng.choice([top, *top.children(recursive=True)])
                    name, stored = victim.name(), len(list(out.glob("checkpoints/*")))
                    victim.kill()
                    kills += 1
                    print(
                        f"kill {kills}: {name} after {time.monotonic() - start:.1f} s, {stored} checkpoints"
                    )
        verdicts.append(launcher.returncode == 0 and identical(out, undisturbed))
        print(f"done with status {launcher.returncode}; identical: {verdicts[-1]}", flush=True)
    return int(not all(verdicts))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(
            main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("small.yaml"), Path(name))
        )
