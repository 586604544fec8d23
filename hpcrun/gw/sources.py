"""From a source to what its detectors hold."""

from collections import deque
from copy import deepcopy
from dataclasses import replace

import numpy as np

from hpcrun.core.errors import InputError
from hpcrun.core.specs import DetectorSpec, Source
from hpcrun.gw.curves import supplied_psd
from hpcrun.gw.data import Calibration, Data
from hpcrun.gw.detectors import Network
from hpcrun.gw.envelopes import read_envelope
from hpcrun.gw.events import condition
from hpcrun.gw.injections import gaussian_noise, simulate

_recent: deque[tuple[Source, Data]] = deque(maxlen=2)


def load_data(source: Source) -> Data:
    """The strain and noise spectra of an injection or an event, in read-only arrays.

    The same source always gives the same data. Bad input raises an InputError with its key.
    """
    data = next((data for known, data in _recent if known == source), None)
    if data is None:
        data = _load(source)
        for array in (data.strain, data.psd, data.signal):
            if array is not None:
                array.flags.writeable = False
        _recent.append((deepcopy(source), data))
    return replace(data, truth=dict(data.truth))


def _load(source: Source) -> Data:
    band, injection = source.band, source.injection
    network = Network.at([detector.name for detector in source.detectors], source.trigger_time)
    recorded, spectra, calibration = zip(*(_detector(spec, source) for spec in source.detectors), strict=True)
    psd = np.array(spectra)
    if injection is None:
        return Data(band, network, source.trigger_time, np.array(recorded), psd, None, {}, calibration)
    signal, truth = simulate(source, injection, network, psd)
    strain = signal
    if injection.noise == "gaussian":
        strain = signal + gaussian_noise(psd, network.names, band, source.seed)
    return Data(band, network, source.trigger_time, strain, psd, signal, truth, calibration)


def _detector(spec: DetectorSpec, source: Source) -> tuple[np.ndarray | None, np.ndarray, Calibration | None]:
    """What one detector's files hold: an event's strain, the PSD and the calibration envelope."""
    try:
        strain, psd = None, supplied_psd(spec, source.band)
        envelope = read_envelope(spec.calibration.path, spec.name, source.band) if spec.calibration else None
        if source.injection is None:
            strain, psd = condition(spec, psd, source.band, source.trigger_time)
        elif spec.strain is not None:
            raise InputError("an injection goes into zero or Gaussian noise, so `strain` would be ignored")
        elif psd is None:
            raise InputError("an injection needs a noise curve: a lalsuite name, {asd: FILE} or {psd: FILE}")
    except InputError as error:
        raise InputError(f"{spec.name}: {error}", error.key or ("detectors", spec.name)) from error
    return strain, psd, envelope
