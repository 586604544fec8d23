"""Recover random sources with default settings, and report those that fail or are slow.

    python benchmarks/corners.py --count 40 --seed 1 --out runs/corners

The sources have total masses of 8 to 100, mass ratios down to 1/8, SNRs of 8 to 100, one to four detectors
and Gaussian noise. Half are recovered with a ppE term.
"""

import argparse
from pathlib import Path

import numpy as np
import yaml

CURVES = {
    "H1": "aLIGODesignSensitivityT1800044",
    "L1": "aLIGOaLIGO175MpcT1800545",
    "V1": "AdVDesignSensitivityP1200087",
    "K1": "KAGRA128MpcT1800545",
}
MODELS = {
    "d": {"approximant": "IMRPhenomD"},
    "xas": {"approximant": "IMRPhenomXAS"},
    "d_1pn": {"approximant": "IMRPhenomD", "deviations": {"beta": {"ppe_index": -3, "range": [-1, 1]}}},
    "xas_dipole": {
        "approximant": "IMRPhenomXAS",
        "deviations": {"beta": {"ppe_index": -7, "range": [-2e-4, 2e-4]}},
    },
}


def source(rng: np.random.Generator) -> dict:
    total, ratio, snr = (float(np.exp(rng.uniform(*np.log(r)))) for r in ((8, 100), (1 / 8, 1), (8, 100)))
    approximant = str(rng.choice(["IMRPhenomD", "IMRPhenomXAS", "IMRPhenomXHM", "IMRPhenomXPHM"]))
    spins = ["spin_1z", "spin_2z"] + ["spin_1x", "spin_2y"] * (approximant == "IMRPhenomXPHM")
    parameters = {name: rng.uniform(-0.6, 0.6) for name in spins} | {
        "total_mass": total,
        "mass_ratio": ratio,
        "network_snr": snr,
        "iota": np.arccos(rng.uniform(-1, 1)),
        "dec": np.arcsin(rng.uniform(-1, 1)),
        "ra": rng.uniform(0, 2 * np.pi),
        "phase": rng.uniform(0, 2 * np.pi),
        "psi": rng.uniform(0, np.pi),
        "geocent_time": 1.3e9,
    }
    return {
        "approximant": approximant,
        "noise": "gaussian",
        "parameters": {name: float(value) for name, value in parameters.items()},
        "detectors": {
            str(name): CURVES[name] for name in rng.choice(list(CURVES), rng.integers(1, 5), replace=False)
        },
        "data": {"duration": 128 if total < 12 else 64 if total < 20 else 32 if total < 40 else 8},
        "models": [str(rng.choice(list(MODELS)))],
    }


def campaign(count: int, seed: int) -> dict:
    rng = np.random.default_rng(seed)
    return {
        "name": "corners",
        "seed": seed,
        "data": {"minimum_frequency": 20, "maximum_frequency": 1024, "reference_frequency": 20},
        "injections": {f"s{index}": source(rng) for index in range(count)},
        "models": MODELS,
        "prior": {"component_mass": [0.8, 150], "mass_ratio": [0.05, 1], "luminosity_distance": [1, 10000]},
    }


def main() -> None:
    import hpcrun

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("runs/corners"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    path = arguments.out / "corners.yaml"
    path.write_text(yaml.safe_dump(campaign(arguments.count, arguments.seed), sort_keys=False))
    hpcrun.run(path, out=arguments.out)


if __name__ == "__main__":
    main()
