"""A worker's resident memory over 1,000 small recoveries, each of another source in noise.

    python benchmarks/memory.py [TASKS]

Prints the median and the largest of each tenth of the tasks. Exits with 1 if the last tenth's median is over
10% above the second's.
"""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

CAMPAIGN = """
detectors: {{H1: aLIGOAPlusDesignSensitivityT1800042, L1: aLIGOAPlusDesignSensitivityT1800042}}
data: {{duration: 4, minimum_frequency: 25, maximum_frequency: 256, reference_frequency: 25}}
injections:
  source:
    approximant: IMRPhenomXAS
    noise: gaussian
    parameters: {{mass_2: 24, iota: 0.5, phase: 1, ra: 1, dec: 0.3, psi: 0.2, geocent_time: 1126259642,
                 network_snr: 20}}
    grid: {{mass_1: {{start: 25, stop: 45, count: {count}}}}}
models: {{gr: {{approximant: IMRPhenomXAS}}}}
prior: {{component_mass: [10, 60], luminosity_distance: [100, 10000]}}
sampler: {{effective_samples: 100}}
"""


def main(count: int, scratch: Path) -> int:
    campaign, out, rows = scratch / "campaign.yaml", scratch / "out", []
    campaign.write_text(CAMPAIGN.format(count=count))
    command = [sys.executable, "-m", "hpcrun", "run", str(campaign), "--out", str(out), "--workers=1"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, IndexError):
                done = len(list(out.glob("results/*.h5")))
                rows.append((10 * done // count, process.children()[0].memory_info().rss / 2**20))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.5)
    table = pd.DataFrame(rows, columns=["tenth", "MB"]).groupby("tenth")["MB"].agg(["median", "max"])
    print(table.loc[:9].round().to_string())
    return int(process.returncode or table["median"][9] > 1.1 * table["median"][1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000, Path(name)))
