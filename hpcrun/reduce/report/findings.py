"""What a reader should learn first about a campaign, picked from its tables."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hpcrun.reduce.pp import COMBINED
from hpcrun.reduce.tables import Summary

LISTED = 10

# From the worst outcome to the best; the last is for a biased test that has no regime.
REGIME_NAMES = {
    "incorrect_deviation": "Incorrect inference of a deviation",
    "weak_no_deviation_ii": "Weak inference of no deviation II",
    "weak_no_deviation_i": "Weak inference of no deviation I",
    "strong_no_deviation": "Strong inference of no deviation",
    "definite_no_deviation": "Definite inference of no deviation",
    "none": "No regime",
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Count:
    """``flagged`` of ``total`` rows stand out, and ``rows`` are the first ``LISTED`` of those."""

    total: int
    flagged: int
    rows: list[Row]


@dataclass(frozen=True)
class Findings:
    """``tests`` are of injections, and ``regimes`` counts them by regime and model."""

    tasks: Count
    absences: dict[str, int]
    tests: Count
    regimes: dict[str, dict[str, int]]
    noisy: bool
    events: Count
    masses: Count
    priors: Count
    calibration: list[Row]
    stacks: Count
    correlations: Count


def findings(summary: Summary, diagnostics: pd.DataFrame) -> Findings:
    tables = summary.tables
    absent, jsd, stacks = summary.absent, tables["jsd"], tables["population"]
    verdicts = _by_bias(tables["verdicts"]).astype({"regime": object}).fillna({"regime": "none"})
    tests, events = verdicts[verdicts["ff_threshold"].notna()], verdicts[verdicts["ff_threshold"].isna()]
    tests = tests.sort_values("regime", key=lambda regimes: regimes.map([*REGIME_NAMES].index), kind="stable")
    models = tables["verdicts"]["model"][tables["verdicts"]["ff_threshold"].notna()].unique()
    regimes = {
        regime: rows["model"].value_counts().reindex(models, fill_value=0).to_dict()
        for regime, rows in tests.groupby("regime", sort=False)
    }
    masses = _by_bias(tables["bias"][tables["bias"]["parameter"] == "chirp_mass"])

    jsd = jsd.sort_values("jsd_bits", ascending=False)
    deviations = jsd[jsd["parameter"].isin(verdicts["parameter"])]
    jsd = deviations if len(deviations) else jsd
    stacks = stacks[stacks["n"] > 1]
    correlations = tables["correlations"].dropna(subset="pearson_p").sort_values("pearson_p")
    return Findings(
        tasks=Count(len(summary.items), len(absent), absent.head(LISTED).to_dict("records")),
        absences=Counter(sorted(status.partition(":")[0] for status in absent["status"])),
        tests=_count(tests, tests["size"] > 1),
        regimes=regimes,
        noisy="noise" in diagnostics and bool((diagnostics["noise"] == "gaussian").any()),
        events=_count(events, events["size"] > 1),
        masses=_count(masses, masses["size"] > 1),
        priors=_count(jsd, jsd["jsd_bits"] > jsd["jsd_noise_floor"]),
        calibration=tables["pp"][tables["pp"]["parameter"] == COMBINED].head(LISTED).to_dict("records"),
        stacks=_count(stacks, (stacks["q05_common"] > 0) | (stacks["q95_common"] < 0)),
        correlations=_count(correlations, correlations["pearson_p"] < 0.01),
    )


def _by_bias(table: pd.DataFrame) -> pd.DataFrame:
    sized = table.assign(size=table["normalised_bias"].astype(float).abs()).dropna(subset="size")
    return sized.sort_values("size", ascending=False, kind="stable")


def _count(table: pd.DataFrame, flagged: pd.Series) -> Count:
    return Count(len(table), int(flagged.sum()), table[flagged].head(LISTED).to_dict("records"))
