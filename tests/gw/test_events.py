import gzip
from dataclasses import replace

import h5py
import lal
import lalframe
import numpy as np
import pytest
from pycbc.filter import highpass, matched_filter
from pycbc.psd import from_txt, welch
from pycbc.types import TimeSeries
from pycbc.waveform import get_fd_waveform
from scipy.signal import windows

from hpcrun.campaign import load
from hpcrun.core.errors import InputError
from hpcrun.core.specs import Band, DetectorSpec, Source, WaveformSpec
from hpcrun.gw import events
from hpcrun.gw.curves import bin_numbers, supplied_psd
from hpcrun.gw.sources import load_data
from hpcrun.gw.strain_files import Strain, read_strain
from hpcrun.gw.waveform import frequencies, polarisations
from tests.gw.builders import BAND, BINARY, CURVE, TRIGGER, file, injected, inner, write_hdf5

RATE, START = 2048, int(TRIGGER) - 16


def noise(seed, seconds=32, rate=RATE):
    psd = supplied_psd(DetectorSpec("H1", CURVE), Band(seconds, 8, rate / 2, 20))
    white = np.random.default_rng(seed).standard_normal(2 * len(psd)).view(complex)
    return np.fft.irfft(np.pad(white * np.sqrt(psd * seconds / 4), (8 * seconds, 1))) * rate


def event(path, curve=CURVE, band=BAND, trigger=TRIGGER, **more):
    return Source("event", band, (DetectorSpec("H1", curve, strain=file(path), **more),), trigger)


@pytest.fixture
def conditioned(monkeypatch):
    """The strain and PSD from samples in memory."""

    def run(values, psd, start=START):
        monkeypatch.setattr(events, "read_strain", lambda *_: Strain(start, RATE, values))
        return events.condition(DetectorSpec("H1", strain=file("memory")), psd, BAND, TRIGGER)

    return run


@pytest.fixture(scope="module")
def template():
    return load_data(injected(names=("H1",)))


def test_the_high_pass_is_pycbcs():
    values = noise(0, 4)
    expected = highpass(TimeSeries(values, 1 / RATE), 15).numpy()
    np.testing.assert_array_equal(events.high_pass(values, RATE, 15), expected)


def test_the_window_is_tukeys():
    np.testing.assert_allclose(events.tukey(8192, RATE), windows.tukey(8192, 0.2), atol=2e-4)


@pytest.mark.parametrize("rate", [4096, 16384])
def test_a_recorded_signal_comes_back_at_its_time_and_full_size(tmp_path, template, rate):
    whole = Band(32, 12, 1024, 20)
    signal = load_data(injected(names=("H1",), band=whole)).signal[0]
    spectrum = np.zeros(16 * rate + 1, complex)
    onset = np.sin(np.pi / 2 * np.clip((frequencies(whole) - 12) / 4, 0, 1)) ** 2
    spectrum[bin_numbers(whole)] = (
        signal * onset * np.exp(-2j * np.pi * frequencies(whole) * (TRIGGER - START))
    )
    seismic = 1e-17 * np.sin(2 * np.pi * 2.3 * np.arange(32 * rate) / rate) + 1e-16
    path = write_hdf5(tmp_path / "strain.hdf5", np.fft.irfft(spectrum) * rate + seismic, START, rate)
    data = load_data(event(path))
    assert np.array_equal(data.psd, template.psd)
    assert (data.signal, data.truth) == (None, {})
    residual = data.strain - template.signal
    assert inner(residual, residual, data).real < 1e-4 * template.truth["network_snr"] ** 2


def test_windowed_noise_keeps_the_absolute_normalisation(conditioned):
    """Var <n|h> = <h|h> for signals in the flat part; a PSD times the window's power gives 8/7 of it."""
    psd = supplied_psd(DetectorSpec("H1", CURVE), BAND)
    variances = []
    for seed in range(6):
        strain, used = conditioned(noise(seed), psd)
        snrs = np.fft.ifft(strain / np.sqrt(used), norm="forward") / np.sqrt(len(used))
        flat = np.abs(np.fft.fftfreq(len(used), 1 / 4)) < 1.5
        variances.append(np.mean(np.abs(snrs[flat]) ** 2) / 2)
    assert np.mean(variances) == pytest.approx(1, abs=0.04)
    assert np.mean(variances) / np.mean(events.tukey(4 * RATE, RATE) ** 2) != pytest.approx(1, abs=0.04)


def calibration_and_loss(psd, template):
    """The variance of <n|h> over <h|h> under an estimated PSD, and the share of the true <h|h>."""
    weights = np.abs(template.signal[0]) ** 2 / psd
    true = template.psd[0]
    return np.sum(weights * true / psd) / weights.sum(), weights.sum() / np.sum(weights * psd / true)


@pytest.mark.parametrize(("seconds", "seeds"), [(32, 12), (128, 4)])
def test_an_estimated_psd_gives_posteriors_of_the_right_width(conditioned, template, seconds, seeds):
    spectra = [conditioned(noise(s, seconds), None, int(TRIGGER) - seconds // 2)[1] for s in range(seeds)]
    variance, share = np.mean([calibration_and_loss(psd, template) for psd in spectra], axis=0)
    assert variance == pytest.approx(1, abs=0.03)
    assert share == pytest.approx(0.98, abs=0.03)


def test_a_plain_median_of_32_seconds_would_not(template):
    plain = welch(TimeSeries(noise(0, 24), 1 / RATE), 4 * RATE, 2 * RATE).numpy()[bin_numbers(BAND)]
    assert calibration_and_loss(plain, template)[0] > 1.2


def test_an_estimate_keeps_lines_and_drops_glitches_gaps_and_the_signal(conditioned):
    times = np.arange(32 * RATE) / RATE
    values = noise(1) + 3e-23 * np.sin(2 * np.pi * 60 * times)
    clean = conditioned(values, None)[1]
    assert clean[frequencies(BAND) == 60] > 50 * clean[frequencies(BAND) == 70]
    for when in (7, 16.4):
        values = values + 1e-20 * np.exp(-(((times - when) / 0.01) ** 2)) * np.sin(2 * np.pi * 150 * times)
    values[-2 * RATE : -RATE] = np.nan
    near = np.abs(frequencies(BAND) - 150) < 30
    assert np.mean(conditioned(values, None)[1][near] / clean[near]) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(("filler", "cause"), [(np.nan, r"gap \(NaN\)"), (0, r"gap \(constant 0\)")])
def test_a_gap_in_the_segment_is_named_and_one_outside_is_harmless(conditioned, template, filler, cause):
    values, psd = noise(2), template.psd[0]
    whole = conditioned(values, psd)[0]
    values[13 * RATE : 14 * RATE] = filler
    change = conditioned(values, psd)[0] - whole
    assert inner(change, change, template).real < 0.01
    values[15 * RATE : 16 * RATE] = filler
    with pytest.raises(InputError, match=rf"{cause}.*GPS {START + 15}\.0000 to {START + 16}\.0000"):
        conditioned(values, psd)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"trigger": TRIGGER + 100}, f"lies outside .* covers GPS {START} to {START + 32}"),
        ({"trigger": START + 31}, f"reaches outside .* ends at {START + 32}"),
        ({"trigger": START + 1}, f"reaches outside .* starts at {START}"),
        ({"curve": None, "band": Band(8, 20, 512, 20)}, "too little data .* to estimate a PSD"),
        ({"band": Band(4, 20, 2048, 20)}, "maximum_frequency can be 1024 Hz at most"),
        ({"channel": "H1:STRAIN"}, "not a frame file"),
    ],
)
def test_events_that_a_file_cannot_serve_are_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"H1: .*{cause}") as caught:
        load_data(event(write_hdf5(tmp_path / "strain.hdf5", noise(0), START, RATE), **changes))
    assert caught.value.key in (("detectors", "H1"), ("data", "maximum_frequency"))


def test_wrong_and_damaged_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds the strain of L1"):
        load_data(event(write_hdf5(tmp_path / "other.hdf5", noise(0), START, RATE, "L1")))
    with pytest.raises(InputError, match="neither whitened nor rescaled"):
        load_data(event(write_hdf5(tmp_path / "scaled.hdf5", noise(0) * 1e21, START, RATE)))
    (tmp_path / "short.hdf5").write_bytes((tmp_path / "other.hdf5").read_bytes()[:9000])
    with pytest.raises(InputError, match="cut short"):
        load_data(event(tmp_path / "short.hdf5"))


VALUES = np.random.default_rng(0).normal(0, 1e-21, 512)
HEADER = f"""# Gravitational wave strain for X for H1
# This file has 256 samples per second
# starting GPS {START} duration 2
"""
ROWS = [f"{value:.17e}" for value in VALUES]
TIMED = [f"{START + index / 256:.6f},{row}" for index, row in enumerate(ROWS)]


def text_strain(tmp_path, name, text):
    content = text.encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    return read_strain(str(tmp_path / name), "H1", None, START + 1, 10)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.txt", HEADER + "\n".join(ROWS)),
        ("zipped.txt.gz", HEADER + "\n".join(ROWS)),
        ("windows.txt", ("\ufeff" + HEADER + "\n" + "\n".join(ROWS)).replace("\n", "\r\n")),
        (f"H-H1_TEST-{START}-2.txt", "\n".join(ROWS)),
        ("turned.csv", "\n".join(["strain,GPS", *(",".join(row.split(",")[::-1]) for row in TIMED)])),
        ("columns.csv", "\n".join(["Time,Strain", *TIMED])),
    ],
    ids=lambda value: value[:12],
)
def test_text_strain_in_its_usual_forms(tmp_path, name, text):
    strain = text_strain(tmp_path, name, text)
    assert (strain.start, strain.rate) == (START, 256)
    assert np.array_equal(strain.values, VALUES)


def test_text_strain_never_slips_in_time(tmp_path):
    with pytest.raises(InputError, match="has 511 samples"):
        text_strain(tmp_path, "lost.txt", HEADER + "\n".join(ROWS[1:]))
    with pytest.raises(InputError, match="does not say when it starts"):
        text_strain(tmp_path, "bare.txt", "\n".join(ROWS))
    with pytest.raises(InputError, match=r"swapped\.txt:2: the GPS times"):
        text_strain(tmp_path, "swapped.txt", "\n".join(TIMED[::-1]))
    holed = text_strain(tmp_path, "holed.txt", "\n".join(TIMED[:100] + TIMED[110:]))
    assert np.flatnonzero(holed.values != VALUES).tolist() == list(range(100, 110))


def test_frames_and_their_channels(tmp_path):
    frame = lalframe.FrameNew(START, 2, "TEST", 0, 0, 0)
    for name, scale in (("H1:A-STRAIN", 1), ("H1:B-STRAIN", 2), ("L1:A-STRAIN", 3)):
        series = lal.CreateREAL8TimeSeries(name, START, 0, 1 / 256, lal.DimensionlessUnit, 512)
        series.data.data = VALUES * scale
        lalframe.FrameAddREAL8TimeSeriesProcData(frame, series)
    lalframe.FrameWrite(frame, str(tmp_path / "frame.gwf"))
    path = (tmp_path / "frame.gwf").rename(tmp_path / "données [1] 100%.gwf")

    def read(detector, channel):
        return read_strain(str(path), detector, channel, START + 1, 10).values

    assert np.array_equal(read("H1", "h1:b-strain"), VALUES * 2)
    assert np.array_equal(read("L1", None), VALUES * 3)
    with pytest.raises(InputError, match="2 strain channels of H1"):
        read("H1", None)
    with pytest.raises(InputError, match=r"no channel H1:C\. Its channels are H1:A-STRAIN"):
        read("H1", "H1:C")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut short"):
        read("L1", None)


def peak_snrs(data, mass_1, mass_2, spin=0):
    binary = BINARY | {"mass_1": mass_1, "mass_2": mass_2, "spin_1z": spin, "spin_2z": spin}
    h = polarisations(WaveformSpec("IMRPhenomXAS"), binary, data.band)[0]
    series = np.abs(np.fft.ifft(data.strain * h.conj() / data.psd, 1 << 16, norm="forward"))
    times = np.fft.fftfreq(1 << 16, 1 / 4)
    series = series * (np.abs(times) < 0.1) / np.sqrt(np.sum(np.abs(h) ** 2 / data.psd, axis=1))[:, None]
    return series.max(axis=1), times[series.argmax(axis=1)]


def test_gw150914_rings_at_its_known_snrs_with_either_psd(reference_folder):
    source = load(reference_folder / "events.yaml").by_source()[0][0].source
    estimated = replace(source, detectors=tuple(replace(d, psd=None) for d in source.detectors))
    for variant in (source, estimated):
        snrs, times = peak_snrs(load_data(variant), 38.5, 33.5)
        assert snrs == pytest.approx([19, 13], rel=0.1)
        assert times[0] - times[1] == pytest.approx(0.007, abs=0.001)


def test_gw170814_rings_as_in_pycbcs_matched_filter_of_the_whole_file(reference_folder):
    source = load(reference_folder / "events.yaml").by_source()[1][0].source
    binary = {"mass1": 34.9, "mass2": 28.1, "spin1z": 0.08, "spin2z": 0.08}
    h = get_fd_waveform(approximant="IMRPhenomXAS", f_lower=20, delta_f=1 / 32, f_final=8192, **binary)[0]
    ours = peak_snrs(load_data(source), 34.9, 28.1, 0.08)
    for detector, snr, time in zip(source.detectors, *ours, strict=True):
        with h5py.File(detector.strain.path) as hdf5:
            values = hdf5["strain/Strain"][:] * windows.tukey(32 * 16384, 0.25)
        psd = from_txt(detector.asd.path, 32_000, 1 / 32, 20)
        psd.resize(len(h))
        series = matched_filter(h, TimeSeries(values, 1 / 16384, epoch=1186741846), psd, 20, 896)
        near = abs(series.time_slice(source.trigger_time - 0.1, source.trigger_time + 0.1))
        assert snr == pytest.approx(near.max(), abs=0.03)
        assert time == pytest.approx(near.sample_times[near.numpy().argmax()] - source.trigger_time, abs=2e-4)


def test_gwoscs_three_formats_agree(data_folder):
    names = ("LOSC_4_V2-1126259446-32.hdf5", "LOSC_4_V2-1126259446-32.gwf", "GWOSC_4KHZ_R1-1126259447-32.txt")
    hdf5, frame, text = (
        load_data(event(data_folder / f"GW150914/H-H1_{n}", trigger=1126259462.4)) for n in names
    )
    assert np.array_equal(frame.strain, hdf5.strain)
    assert np.linalg.norm(text.strain - hdf5.strain) < 0.01 * np.linalg.norm(hdf5.strain)
