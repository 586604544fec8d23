"""What stays the same through a recovery: the model, the prior, their coordinates, and the signal found."""

from dataclasses import dataclass

import numpy as np

from hpcrun.core.specs import Prior, WaveformSpec
from hpcrun.gw.approximants import traits
from hpcrun.gw.data import Data
from hpcrun.gw.detectors import EARTH_RADIUS
from hpcrun.gw.waveform import layout
from hpcrun.inference.basis import Basis, make_carrier
from hpcrun.inference.distance import DistanceTable, distance_table
from hpcrun.inference.extrinsic import ExtrinsicSpace, extrinsic_space
from hpcrun.inference.guess import Signal
from hpcrun.inference.intrinsic import IntrinsicSpace
from hpcrun.inference.overlaps import Overlaps, on_principal_axes, reach
from hpcrun.inference.screen import glimpse_basis
from hpcrun.inference.terms import Setting


@dataclass(frozen=True)
class Problem:
    """A ``weak`` signal may not outweigh the noise's peaks, so its likelihood spans the whole time prior.

    With a basis for a ``glimpse`` of the waveforms, the refinement screens its candidates.
    """

    spec: WaveformSpec
    prior: Prior
    intrinsic: IntrinsicSpace
    extrinsic: ExtrinsicSpace
    setting: Setting
    signal: Signal
    glimpse: Basis | None
    weak: bool = False

    @property
    def scattered(self) -> bool:
        return self.weak and self.setting.latest > self.setting.earliest

    def turned(self, overlaps: Overlaps) -> tuple[Overlaps, np.ndarray]:
        """The overlaps as an extrinsic set takes them, and for each what to add to the set's psi."""
        if self.setting.folded and not self.intrinsic.face_on:
            return on_principal_axes(overlaps)
        return overlaps, np.zeros(len(overlaps.starts))

    @property
    def table(self) -> DistanceTable:
        closed_form = len(self.setting.orders) == 1 and not self.setting.fixed_phase
        near, far = self.prior.ranges["luminosity_distance"]
        return distance_table(self.prior.distance_shape, near, far, closed_form, self.signal.snr)


def make_problem(
    spec: WaveformSpec, prior: Prior, intrinsic: IntrinsicSpace, data: Data, signal: Signal
) -> Problem:
    carrier = make_carrier(spec, data, signal.fit)
    extrinsic = extrinsic_space(intrinsic, prior, data, signal.snrs, reach(carrier, data))
    orders = layout(spec, data.band).orders
    setting = Setting(
        orders, (0,) if intrinsic.face_on else (0, 1), orders.index(2), signal.loudest,
        data.network.travel_times(signal.loudest), extrinsic.limits["offset"][1], *extrinsic.times,
        intrinsic.samples_phase, extrinsic.folded,
    )  # fmt: skip
    screened = intrinsic.precessing and traits(spec.approximant).fast and not intrinsic.samples_phase
    glimpse = glimpse_basis(spec, data, carrier) if screened else None
    return Problem(spec, prior, intrinsic, extrinsic, setting, signal, glimpse)


def arrival_times(problem: Problem, arrival: float) -> tuple[float, float]:
    """The times integrated over, in any detector, for a signal's ``arrival`` in the loudest."""
    travel = problem.setting.travel.max()
    if problem.weak:
        return (
            problem.setting.earliest - EARTH_RADIUS - travel,
            problem.setting.latest + EARTH_RADIUS + travel,
        )
    margin = problem.setting.reach + travel
    return arrival - margin, arrival + margin
