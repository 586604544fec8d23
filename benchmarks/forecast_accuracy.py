"""Compare a campaign's forecasts with its sampled results.

    hpcrun run jobs/waveform-systematics.yaml --out DIR
    hpcrun forecast jobs/waveform-systematics.yaml --out DIR
    python benchmarks/forecast_accuracy.py DIR

It fails if a row that claims `linear_holds` misses a tolerance, if under a third of the rows claim it, or if
a row costs half a CPU second on average. A sigma is the sampled statistical error over 1.645.
"""

import argparse
from pathlib import Path

import pandas as pd

import hpcrun
from hpcrun.forecast.errors import BIAS_TOLERANCE, WIDTH_TOLERANCE
from hpcrun.forecast.significance import SIGMAS_IN_90

TASK = ["source", "model", "prior"]
SHOWN = ["source", "model", "width_error", "bias_error", "ln_bf_error", "ff_excess"]


def compared(folder: Path, forecasts: pd.DataFrame) -> pd.DataFrame:
    """The forecasts of the finished tasks, each with its differences from the sampled values."""
    summary = hpcrun.summarise(folder)
    tables, keys = summary.tables, [*TASK, "parameter"]
    current = forecasts[forecasts.task_id.isin([item.entry.id for item in summary.items])]
    rows = current.merge(tables["bias"], on=keys, suffixes=("", "_sampled"))
    rows = rows.merge(tables["recoveries"][[*TASK, "one_minus_ff"]], on=TASK, suffixes=("", "_sampled"))
    verdicts = tables["verdicts"][[*keys, "ln_bf_vs_gr", "regime"]]
    rows = rows.merge(verdicts, on=keys, how="left", suffixes=("", "_sampled"))
    sigma = rows.statistical_error_sampled / SIGMAS_IN_90
    return rows.assign(
        width_error=rows.statistical_error / rows.statistical_error_sampled - 1,
        bias_error=(rows.systematic_error - rows.systematic_error_sampled) / sigma,
        ln_bf_error=rows.ln_bf_vs_gr - rows.ln_bf_vs_gr_sampled,
        ff_excess=rows.one_minus_ff - rows.one_minus_ff_sampled,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--forecasts", type=Path, help="the folder of `hpcrun forecast`, if it is another")
    options = parser.parse_args()
    forecasts = pd.read_csv((options.forecasts or options.folder) / "tables" / "forecast.csv")
    rows = compared(options.folder, forecasts)
    if rows.empty:
        raise SystemExit("no finished task has an up-to-date forecast")
    rows["within"] = (rows.width_error.abs() <= WIDTH_TOLERANCE) & (rows.bias_error.abs() <= BIAS_TOLERANCE)
    held, cost = rows[rows.linear_holds], forecasts.cpu_seconds
    judged = held.dropna(subset=["regime", "regime_sampled"])
    print(f"{len(rows)} of {len(forecasts)} forecasts have a sampled result")
    print(f"linear_holds in {len(held)} ({len(held) / len(rows):.0%}), in tolerance in {held.within.sum()}")
    print(f"the regime agrees in {(judged.regime == judged.regime_sampled).sum()} of {len(judged)} of those")
    print(f"CPU seconds a row: mean {cost.mean():.2f}, and {cost.max():.2f} for the costliest source\n")
    print(rows.groupby(rows.doubt.fillna("(holds)")).within.agg(rows="size", in_tolerance="sum"), end="\n\n")
    print(held[SHOWN[2:]].abs().quantile([0.5, 0.9, 1]).to_string(float_format="%.2g"))
    for column in ("width_error", "bias_error"):
        worst = held.sort_values(column, key=abs, ascending=False).head(5)[SHOWN]
        print(f"\nlargest {column}\n{worst.to_string(index=False, float_format='%.2g')}")
    raise SystemExit(int(not (held.within.all() and 3 * len(held) >= len(rows) and cost.mean() < 0.5)))


if __name__ == "__main__":
    main()
