"""CPU seconds to turn each source of a campaign into data: python benchmarks/load_data.py CAMPAIGN

The first load also pays for lazy imports and numba's start. The second, under another name, does not.
"""

import sys
import time
from dataclasses import replace

from hpcrun.campaign import load
from hpcrun.gw.sources import load_data

if __name__ == "__main__":
    for task, *_ in load(sys.argv[1]).by_source():
        seconds = []
        for source in (task.source, replace(task.source, name="again")):
            start = time.process_time()
            load_data(source)
            seconds.append(time.process_time() - start)
        print(f"{task.source.name}: first {seconds[0]:.3f} s, second {seconds[1]:.3f} s")
