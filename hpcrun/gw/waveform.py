"""Exact waveforms on the full frequency grid, whole or split into harmonics.

A waveform is a sum of harmonics, h(phase) = sum over m of h_m exp(i m phase), if the in-plane spins are held
fixed relative to the line of nodes (Roulet et al. 2024, arXiv:2404.02435). LAL's spins are then those at
phase 0, turned by -phase.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hpcrun.core.approximants import FAST
from hpcrun.core.errors import InputError
from hpcrun.core.points import as_points
from hpcrun.core.specs import Band, WaveformSpec
from hpcrun.gw.approximants import example_binary, traits
from hpcrun.gw.deviations import has_ppe, ppe_factor
from hpcrun.gw.library import WaveformError, frequencies, on_grid

__all__ = ["Layout", "WaveformError", "at_phase", "frequencies", "grid_harmonics", "layout", "polarisations"]

_PROBE_PHASES = 12
_NEGLIGIBLE = 1e-5


@dataclass(frozen=True)
class Layout:
    """How a waveform depends on the phase and the inclination.

    ``orders`` are its harmonics m. If it is not ``regular``, it is no sum of harmonics that we can use, and
    counts as one harmonic whose phase has to be sampled. A ``face_on`` waveform is one function of frequency,
    times (1 + cos^2 iota)/2 in plus and -i cos iota in cross.
    """

    orders: tuple[int, ...]
    face_on: bool
    regular: bool = True


def at_phase(points: Mapping[str, Any], phase: Any) -> dict[str, Any]:
    """The same binaries at ``phase``, with LAL's spin components for it."""
    turn = points.get("phase", 0) - phase
    result = {**points, "phase": phase}
    for x, y in (("spin_1x", "spin_1y"), ("spin_2x", "spin_2y")):
        if x in points or y in points:
            turned = (points.get(x, 0) + 1j * points.get(y, 0)) * np.exp(1j * turn)
            result[x], result[y] = turned.real, turned.imag
    return result


_layouts: dict[str, Layout] = {}


def layout(spec: WaveformSpec, band: Band) -> Layout:
    """The layout of a fast approximant is known; that of any other is measured."""
    if spec.approximant in FAST:
        known = FAST[spec.approximant]
        orders = {abs(m) for _, m in spec.arguments.get("mode_array", known.modes)}
        return Layout(tuple(sorted(orders)), known.face_on)
    key = json.dumps([spec.approximant, dict(spec.arguments), vars(band)], sort_keys=True)
    if key not in _layouts:
        _layouts[key] = _measure_layout(spec, band)
    return _layouts[key]


def _measure_layout(spec: WaveformSpec, band: Band) -> Layout:
    binary = example_binary(traits(spec.approximant).precessing)
    phases = 2 * np.pi * np.arange(_PROBE_PHASES) / _PROBE_PHASES
    try:
        turned = [on_grid(spec, at_phase(binary, phase), band) for phase in phases]
        face_on = on_grid(spec, {**binary, "iota": 0.0}, band)[0]
    except WaveformError:
        return Layout((2,), face_on=False, regular=False)
    size = np.linalg.norm(np.fft.fft(turned, axis=0).reshape(_PROBE_PHASES, -1), axis=1)
    orders = tuple(int(m) for m in np.flatnonzero(size > _NEGLIGIBLE * size.max()))
    if 2 not in orders or not set(orders) <= {1, 2, 3, 4, 5}:
        return Layout((2,), face_on=False, regular=False)
    predicted = inclination_factors(np.cos(binary["iota"]))[:, None] * face_on
    simple = np.linalg.norm(predicted - turned[0]) < _NEGLIGIBLE * np.linalg.norm(predicted)
    return Layout(orders, face_on=bool(simple) and orders == (2,))


def inclination_factors(cos_iota: Any) -> np.ndarray:
    """What plus and cross (last axis) of a ``face_on`` waveform are multiplied by."""
    return np.stack([(1 + cos_iota**2) / 2, -1j * cos_iota], axis=-1)


def grid_harmonics(spec: WaveformSpec, parameters: Mapping[str, float], band: Band) -> np.ndarray:
    """The terms (harmonics, 2, bins) that add up to the waveform, with all deviations.

    They are solved for from whole waveforms at as many phases, which works for any approximant.
    """
    orders = np.array(layout(spec, band).orders)
    steps = 2 * np.pi * np.arange(len(orders)) / (np.ptp(orders) + 1)
    turned = [on_grid(spec, at_phase(parameters, parameters["phase"] + step), band) for step in steps]
    terms = np.tensordot(np.linalg.inv(np.exp(1j * np.outer(steps, orders))), turned, axes=1)
    if has_ppe(spec.deviations):
        for term, order in zip(terms, orders, strict=True):
            term *= ppe_factor(spec.deviations, as_points(parameters), order, frequencies(band))
    return terms


def check_ppe(spec: WaveformSpec, band: Band) -> None:
    if has_ppe(spec.deviations) and not layout(spec, band).regular:
        message = f"{spec.approximant} cannot be split into harmonics, so a ppE term is not defined for it"
        raise InputError(message, ("deviations",))


def polarisations(spec: WaveformSpec, parameters: Mapping[str, float], band: Band) -> np.ndarray:
    """Plus and cross (2, bins) with all deviations, at ``luminosity_distance`` or else at 1 Mpc."""
    check_ppe(spec, band)
    if has_ppe(spec.deviations):
        return grid_harmonics(spec, parameters, band).sum(axis=0)
    return on_grid(spec, parameters, band)
