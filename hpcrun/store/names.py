"""Other tools' parameter names and conventions, turned into ours, which are bilby's."""

import re
from collections.abc import Mapping

import numpy as np

from hpcrun.core.conversions import IN_PLANE_SPINS, REDSHIFTED, with_derived
from hpcrun.core.cosmology import redshift

# Ours, and theirs in lower case without underscores. A # stands for the body, 1 or 2.
_ALIASES = {
    "mass_#": "m# m#detectorframemsun m#det",
    "mass_#_source": "m#source srcmass# m#src",
    "chirp_mass": "mchirp mc",
    "chirp_mass_source": "srcmchirp mchirpsource mcsource",
    "total_mass": "mtotal mtot",
    "total_mass_source": "mtotalsource",
    "mass_ratio": "q",
    "symmetric_mass_ratio": "eta",
    "a_#": "spin#a spin#magnitude spin#",
    "tilt_#": "spin#polar",
    "cos_tilt_#": "",
    "phi_#": "spin#azimuthal",
    "spin_#x": "s#x a#x",
    "spin_#y": "s#y a#y",
    "spin_#z": "s#z a#z chi# chi#z",
    "chi_eff": "",
    "chi_p": "",
    "phi_12": "",
    "phi_jl": "",
    "luminosity_distance": "distance dist distmpc dluminosity dl luminositydistancempc",
    "redshift": "z",
    "iota": "inclination",
    "cos_iota": "",
    "theta_jn": "",
    "cos_theta_jn": "",
    "ra": "rightascension",
    "dec": "declination",
    "psi": "polarization polarisation",
    "phase": "coaphase phiorb",
    "geocent_time": "tc time geocentertime",
    "log_likelihood": "logl lnlikelihood lnl loglr",
    "log_prior": "lnprior",
    "log_posterior": "lnposterior logpost",
    "weight": "weights",
    "log_weight": "logwt logweights lnweight",
}
_OURS = {
    theirs.replace("#", body): ours.replace("#", body)
    for ours, aliases in _ALIASES.items()
    for theirs in (ours.replace("_", ""), *aliases.split())
    for body in "12"
}
_DROPPED = ("reference_frequency", "minimum_frequency", "maximum_frequency", "time_jitter", "logjacobian")
_OF_A_BODY = ("mass_#", "mass_#_source", "a_#", "tilt_#", "phi_#", "spin_#x", "spin_#y", "spin_#z")


def known_name(name: str) -> str | None:
    return _OURS.get(re.sub(r"[\s_-]", "", name.lower()))


def our_name(name: str) -> str:
    """A name that we do not know is kept, in lower case."""
    return known_name(name) or re.sub(r"^(dchi|dalpha|dbeta|dsigma)(?=\d)", r"\1_", name.lower())


def translated(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The columns under our names. Where two mean the same, the one that already has our name wins."""
    samples: dict[str, np.ndarray] = {}
    for name, values in columns.items():
        ours = our_name(name)
        if ours not in _DROPPED and (ours not in samples or ours == name.lower()):
            samples[ours] = values
    return samples


def completed(samples: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Translated samples with the heavier body first, and with all that can be derived from them."""
    known = dict(samples)
    with np.errstate(all="ignore"):
        for angle in ("iota", "theta_jn", "tilt_1", "tilt_2"):
            if f"cos_{angle}" in known:
                known.setdefault(angle, np.arccos(known.pop(f"cos_{angle}")))
        for body in "12":
            if all(f"{name}_{body}" in known for name in ("a", "tilt", "phi")):
                in_plane = known[f"a_{body}"] * np.sin(known[f"tilt_{body}"])
                known.setdefault(f"spin_{body}x", in_plane * np.cos(known[f"phi_{body}"]))
                known.setdefault(f"spin_{body}y", in_plane * np.sin(known[f"phi_{body}"]))
        if "mass_ratio" in known and (known["mass_ratio"] >= 1).all():
            known["mass_ratio"] = 1 / known["mass_ratio"]
        return with_derived(_heavier_first(_in_detector_frame(known)))


def _in_detector_frame(known: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    lacking = [name for name in REDSHIFTED if f"{name}_source" in known and name not in known]
    if lacking and ("redshift" in known or "luminosity_distance" in known):
        z = known["redshift"] if "redshift" in known else redshift(known["luminosity_distance"])
        return known | {name: known[f"{name}_source"] * (1 + z) for name in lacking}
    return known


def _heavier_first(known: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Exchanging the bodies turns LAL's x axis, and with it the phase, by half a turn."""
    ratio = known.get("mass_ratio")
    for frame in ("_source", ""):
        if f"mass_1{frame}" in known and f"mass_2{frame}" in known:
            ratio = known[f"mass_2{frame}"] / known[f"mass_1{frame}"]
    if ratio is None:
        return known
    swap = ratio > 1
    ratio = known.get("mass_ratio", ratio)
    known["mass_ratio"] = np.minimum(ratio, 1 / ratio)
    for pattern in _OF_A_BODY:
        one, two = pattern.replace("#", "1"), pattern.replace("#", "2")
        if one in known and two in known:
            known[one], known[two] = np.where(swap, [known[two], known[one]], [known[one], known[two]])
    for name in known.keys() & {*IN_PLANE_SPINS, "phi_12"}:
        known[name] = np.where(swap, -known[name], known[name])
    for name in known.keys() & {"phase", "phi_1", "phi_2"}:
        known[name] = known[name] + np.pi * swap
    return known
