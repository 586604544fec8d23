"""The harmonics of many binaries at a few frequencies: the waveform call of the fast likelihood."""

from dataclasses import replace

import lal
import numpy as np

from hpcrun.core.conversions import SPIN_COMPONENTS
from hpcrun.core.points import Points, row
from hpcrun.core.specs import Band, WaveformSpec
from hpcrun.gw.approximants import traits
from hpcrun.gw.deviations import has_ppe, ppe_factor
from hpcrun.gw.library import WaveformError, dictionary, frequencies, inserter, on_nodes, quietly
from hpcrun.gw.waveform import at_phase, grid_harmonics, layout


def harmonics(spec: WaveformSpec, band: Band, points: Points, nodes: np.ndarray) -> np.ndarray:
    """The terms (points, harmonics, polarisations, nodes) at 1 Mpc and at each point's ``phase``, or 0.

    ``nodes`` are frequencies of the band's grid. A face-on layout has one polarisation and ignores ``iota``.
    A point that the library refuses is NaN.
    """
    count = len(points["mass_1"])
    points = {"phase": np.zeros(count), **points}
    shape = layout(spec, band)
    if shape.face_on:
        points = {**points, "iota": np.zeros(count)}
    result = np.empty((count, len(shape.orders), 1 if shape.face_on else 2, len(nodes)), complex)
    fill = _fill_from_nodes if traits(spec.approximant).fast else _fill_from_grid
    with quietly():
        fill(result, spec, band, points, nodes)
    return result


def _fill_from_nodes(
    result: np.ndarray, spec: WaveformSpec, band: Band, points: Points, nodes: np.ndarray
) -> None:
    known, orders = traits(spec.approximant), layout(spec, band).orders
    modes = spec.arguments.get("mode_array", known.modes)
    options = [
        dictionary(
            replace(spec, arguments={**spec.arguments, "mode_array": [x for x in modes if abs(x[1]) == m]}),
            {},
        )
        for m in orders
    ]
    deviations = [
        (inserter(d.name, True), points[d.name].tolist()) for d in spec.deviations if d.kind == "lal"
    ]
    call = on_nodes(spec.approximant, band.reference_frequency, nodes)
    unturned = at_phase(points, 0.0)
    masses = [points[name] * lal.MSUN_SI for name in ("mass_1", "mass_2")]
    binaries = np.column_stack(
        masses + [unturned.get(name, np.zeros(len(result))) for name in SPIN_COMPONENTS]
    ).tolist()
    both = result.shape[2] == 2
    for index, (binary, iota) in enumerate(zip(binaries, points["iota"].tolist(), strict=True)):
        try:
            for harmonic, option in enumerate(options):
                for insert, values in deviations:
                    insert(option, values[index])
                plus, cross = call(binary, iota, option)
                result[index, harmonic, 0] = plus
                if both:
                    result[index, harmonic, 1] = cross
        except RuntimeError:
            result[index] = np.nan
    if points["phase"].any():
        result *= np.exp(1j * np.outer(points["phase"], orders))[:, :, None, None]
    if has_ppe(spec.deviations):
        for harmonic, order in enumerate(orders):
            result[:, harmonic] *= ppe_factor(spec.deviations, points, order, nodes)[:, None]


def _fill_from_grid(
    result: np.ndarray, spec: WaveformSpec, band: Band, points: Points, nodes: np.ndarray
) -> None:
    bins = np.rint((nodes - frequencies(band)[0]) * band.duration).astype(int)
    for index in range(len(result)):
        try:
            terms = grid_harmonics(spec, {**row(points, index), "luminosity_distance": 1.0}, band)
            result[index] = terms[:, : result.shape[2], bins]
        except WaveformError:
            result[index] = np.nan
