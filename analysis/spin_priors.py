"""Tables 1 to 3 and Figs. 1 to 5 of the study of spin priors in tests of GR, from a run of
jobs/spin-priors-events.yaml or jobs/spin-priors-injections.yaml.
"""

import sys
from functools import partial
from typing import Any

import pandas as pd
from paper import Items, main, results

import hpcrun

GR = "gr"
TEST = DEVIATION = "dchi_3"  # the model is named after its deviation
SPINS = ["chi_eff", "chi_p"]


def prior_table(jsd: pd.DataFrame, model: str) -> pd.DataFrame:
    """Each source's medians, the offsets of their 90% intervals, the JSD and the shift of the median."""
    rows = jsd[(jsd["model"] == model) & jsd["parameter"].isin([*SPINS, DEVIATION])]
    if rows.empty:
        raise hpcrun.InputError(f"no source has results of the model {model} under two priors")
    table = rows[["source", "parameter"]].copy()
    for side in "ab":
        prior, median = rows[f"prior_{side}"].iloc[0], rows[f"median_{side}"]
        offsets = {
            f"{prior}_minus": median - rows[f"q05_{side}"],
            f"{prior}_plus": rows[f"q95_{side}"] - median,
        }
        table = table.assign(**{prior: median}, **offsets)
    table = table.join(rows.filter(["jsd_bits", "jsd_error", "jsd_noise_floor", "median_shift"]))
    order = {source: rank for rank, source in enumerate(ranking(jsd))}
    return table.sort_values(
        ["source", "parameter"], key=lambda it: it.map(order) if it.name == "source" else it
    )


def ranking(jsd: pd.DataFrame) -> list[str]:
    """The sources by the JSD of chi_p in the test of GR, smallest first."""
    chi_p = jsd[(jsd["model"] == TEST) & (jsd["parameter"] == "chi_p")].sort_values("jsd_bits", kind="stable")
    return list(dict.fromkeys([*chi_p["source"], *jsd["source"]]))


def table_2(jsd: pd.DataFrame) -> pd.DataFrame:
    """The sources without which the JSDs of chi_eff and of the deviation correlate most and least."""
    omitted = hpcrun.correlate(jsd, f"{TEST}:chi_eff", f"{TEST}:{DEVIATION}").leave_one_out
    extremes = omitted.sort_values("pearson_r", ascending=False).iloc[[0, -1]]
    return extremes[["removed", "pearson_r", "pearson_p"]].assign(correlation=["largest", "smallest"])


def table_3(jsd: pd.DataFrame) -> pd.DataFrame:
    """The spins in GR, and how far their JSDs lie from those of Table 1."""
    keys = ["source", "parameter"]
    table = prior_table(jsd, GR)
    with_deviation = table[keys].merge(prior_table(jsd, TEST), how="left")["jsd_bits"].to_numpy()
    return table.assign(jsd_difference=(table["jsd_bits"] - with_deviation).abs())


def correlations(jsd: pd.DataFrame, spin_model: str) -> Any:
    found = [hpcrun.correlate(jsd, f"{spin_model}:{spin}", f"{TEST}:{DEVIATION}") for spin in SPINS]
    return hpcrun.correlation_plot(
        pd.concat(it.correlations for it in found), pd.concat(it.points for it in found)
    )


def items(summary: Any) -> Items:
    jsd, recoveries = summary.tables["jsd"], summary.tables["recoveries"]

    def violins(model: str, parameters: list[str]) -> Any:
        rows = recoveries[(recoveries["model"] == model) & (recoveries["status"] == "ok")]
        ordered = pd.DataFrame({"source": ranking(jsd)}, dtype=str).merge(rows)
        return hpcrun.violin_plot(results(summary, ordered), parameters)

    yield "table_1", partial(prior_table, jsd, TEST)
    yield "table_2", partial(table_2, jsd)
    yield "table_3", partial(table_3, jsd)
    yield "figure_1", partial(violins, GR, SPINS)
    yield "figure_2", partial(violins, TEST, [DEVIATION])
    yield "figure_3", partial(correlations, jsd, GR)
    yield "figure_4", partial(correlations, jsd, TEST)
    yield "figure_5", partial(violins, TEST, SPINS)


if __name__ == "__main__":
    sys.exit(main(__doc__, items))
