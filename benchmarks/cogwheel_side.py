"""One cogwheel recovery of strain that benchmarks/peer.py saved. It runs in cogwheel's own environment.

    python cogwheel_side.py w1|w2 STRAIN.npz OUT.json

The settings are the fastest found for each workload; with its defaults cogwheel takes 15 GB on W1. For W1 it
is given a chirp-mass range narrowed around the truth, which hpcrun is not.
"""

import json
import logging
import sys

import lal
import numpy as np
from cogwheel import data, gw_utils, likelihood, posterior, sampling

WORKLOADS = {
    "w1": {
        "model": (8.5, "IMRPhenomD", "IntrinsicAlignedSpinLVCPrior"),
        "finder": {"mchirp_range": (8.3, 8.7), "f_ref": 50.0},
        "q_min": 0.05,
        "sky_rate": 4096,
        "score": {"log2n_qmc": 12, "lookup_table": {"d_luminosity_max": 1200.0}},
    },
    "w2": {
        "model": (30.7, "IMRPhenomXPHM", "IntrinsicLVCPrior"),
        "finder": {"mchirp_range": (25.0, 35.0), "f_ref": 20.0},
        "q_min": 0.125,
        "sky_rate": 8192,
        "score": {"log2n_qmc": 11},
    },
}


def adapt_cogwheel(sky_rate: int) -> None:
    """It knows no KAGRA, and would measure the noise level from data that have no noise."""
    gw_utils.DETECTORS["K"] = lal.CachedDetectors[lal.KAGRA_DETECTOR]
    arms = [[getattr(lal, f"KAGRA_ARM_{arm}_DIRECTION_{axis}") for axis in "XYZ"] for arm in "XY"]
    gw_utils.DETECTOR_ARMS["K"] = tuple(np.array(arms))
    likelihood.CBCLikelihood.compute_asd_drift = lambda self, *_, **__: np.ones(
        len(self.event_data.detector_names)
    )
    likelihood.marginalization.SkyDictionary.DEFAULT_F_SAMPLING = sky_rate


def event(path: str) -> data.EventData:
    """The strain from 0 to 1024 Hz, in a segment that ends two seconds after the trigger."""
    saved = np.load(path)
    duration = float(saved["duration"])
    grid = np.arange(int(1024 * duration) + 1) / duration
    kept = saved["frequencies"] <= grid[-1]
    bins = np.rint(saved["frequencies"][kept] * duration).astype(int)
    strain, whitening = (
        np.zeros((len(saved["psd"]), len(grid)), complex),
        np.zeros((len(saved["psd"]), len(grid))),
    )
    strain[:, bins] = saved["strain"][:, kept] * np.exp(-2j * np.pi * grid[bins] * (duration - 2))
    whitening[:, bins] = saved["psd"][:, kept] ** -0.5
    letters = [name[0] for name in saved["detectors"]]
    return data.EventData(
        "peer", grid, strain, whitening, letters, float(saved["trigger_time"]), duration - 2
    )


def main(name: str, strain: str, out: str) -> None:
    workload = WORKLOADS[name]
    adapt_cogwheel(workload["sky_rate"])
    logging.disable(logging.WARNING)
    score = {"min_n_effective": 20, "n_qmc_sequences": 32, **workload["score"]}
    target = posterior.Posterior.from_event(
        event(strain),
        *workload["model"],
        prior_kwargs={"q_min": workload["q_min"]},
        ref_wf_finder_kwargs={"time_range": (-0.2, 0.2), **workload["finder"]},
        likelihood_kwargs={"t_range": (-0.035, 0.035), "coherent_score": score},
    )
    sampler = sampling.Nautilus(target, run_kwargs={"n_live": 500, "n_eff": 2000, "n_networks": 2, "seed": 1})
    sampler._run()  # the public run() adds a profiler and checkpoints
    table = sampler.load_samples()
    columns = {
        "chirp_mass": table["mchirp"],
        "mass_ratio": table["m2"] / table["m1"],
        "chi_eff": (table["m1"] * table["s1z"] + table["m2"] * table["s2z"]) / (table["m1"] + table["m2"]),
        "luminosity_distance": table["d_luminosity"],
    }
    weights = table["weights"].to_numpy()
    quantiles = {}
    for parameter, column in columns.items():
        order = np.argsort(column.to_numpy())
        cumulative = np.cumsum(weights[order]) / weights.sum()
        quantiles[parameter] = np.interp([0.05, 0.5, 0.95], cumulative, column.to_numpy()[order]).tolist()
    with open(out, "w") as file:
        json.dump(
            {"effective_samples": weights.sum() ** 2 / (weights**2).sum(), "quantiles": quantiles}, file
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
