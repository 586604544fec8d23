"""Hold finished runs against a table of known results, and print the largest miss of each kind.

    python benchmarks/reference.py KNOWN.csv DIR...

KNOWN.csv has the columns source, model, prior, parameter, q05, median, q95, ln_bf_noise and one_minus_ff. A
miss is in units of its tolerance, so 1 is the limit. A lower 1 - FF is a better optimum, and no miss.
"""

import sys

import pandas as pd

import hpcrun

KEYS = ["source", "model", "prior"]


def misses(known: pd.DataFrame, folder: str) -> pd.DataFrame:
    """One row for each known row that the folder has."""
    tables = hpcrun.summarise(folder).tables
    ours = tables["bias"].merge(tables["recoveries"][[*KEYS, "ln_bf_noise", "one_minus_ff"]], on=KEYS)
    both = known.merge(ours, on=[*KEYS, "parameter"], suffixes=("", "_ours")).set_index([*KEYS, "parameter"])
    off = {name: both[f"{name}_ours"] - both[name] for name in known.columns.difference([*KEYS, "parameter"])}
    half_width, evidence = (both["q95"] - both["q05"]) / 2, off["ln_bf_noise"]
    of_gr = evidence.xs(("gr", "uniform"), level=["model", "prior"]).groupby("source").first()
    return pd.DataFrame(
        {
            "median": off["median"].abs() / (0.1 * half_width),
            "q05": off["q05"].abs() / (0.25 * half_width),
            "q95": off["q95"].abs() / (0.25 * half_width),
            "ln_bf_noise": evidence.abs() / 0.2,
            "ln_bf_vs_gr": evidence.sub(of_gr, level="source").abs() / 0.2,
            "one_minus_ff": off["one_minus_ff"].clip(lower=0) / (0.03 * both["one_minus_ff"] + 1e-4),
        }
    )


def main(path: str, *folders: str) -> None:
    known, failed = pd.read_csv(path), False
    for folder in folders:
        found = misses(known, folder)
        print(f"{folder}: {len(found)} of {len(known)} rows", found.max().round(2).to_dict())
        failed |= len(found) < len(known) or found.max().max() > 1
    sys.exit(int(failed))


if __name__ == "__main__":
    main(*sys.argv[1:])
