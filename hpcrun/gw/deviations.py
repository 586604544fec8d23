"""The parametrised post-Einsteinian (ppE) terms.

They follow Yunes and Pretorius 2009, Phys. Rev. D 80, 122003, in the variable u = (pi Mc f)^(1/3). LAL's own
deviations, such as ``dchi_3``, are not here: they go into the library's call.
"""

from collections.abc import Mapping, Sequence

import lal
import numpy as np

from hpcrun.core.conversions import chirp_mass
from hpcrun.core.specs import Deviation

INSPIRAL_END = 0.018  # total mass times frequency, in geometric units


def has_ppe(deviations: Sequence[Deviation]) -> bool:
    return any(deviation.kind != "lal" for deviation in deviations)


def ppe_factor(
    deviations: Sequence[Deviation], points: Mapping[str, np.ndarray], order: int, frequencies: np.ndarray
) -> np.ndarray:
    """The factor (points, frequencies) that the ppE terms put on the harmonic m = ``order``.

    With LAL's h = A exp(-i Psi), the quadrupole's Psi gains beta u^b and its A the factor 1 + alpha u^a.
    After the inspiral the phase continues along its tangent and the amplitude factor stays constant.
    Harmonic m takes both at the frequency 2f/m, and the phase times m/2.
    """
    mass_1, mass_2 = points["mass_1"][:, None], points["mass_2"][:, None]
    end = INSPIRAL_END / ((mass_1 + mass_2) * lal.MTSUN_SI)
    u_cubed_per_hz = np.pi * lal.MTSUN_SI * chirp_mass(mass_1, mass_2)
    quadrupole = 2 * frequencies / order
    beyond = quadrupole / end - 1
    phase, amplitude = np.zeros_like(beyond), np.ones_like(beyond)
    for deviation in deviations:
        if deviation.kind == "lal":
            continue
        power = deviation.index / 3
        scale = points[deviation.name][:, None] * u_cubed_per_hz**power
        term = scale * np.where(beyond < 0, quadrupole**power, end**power)
        if deviation.kind == "ppe_phase":
            phase += term * (1 + power * np.maximum(beyond, 0))
        else:
            amplitude += term
    return amplitude * np.exp(-0.5j * order * phase)
