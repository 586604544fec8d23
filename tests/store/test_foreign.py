import gzip
import json

import h5py
import numpy as np
import pandas as pd
import pytest

import hpcrun
from hpcrun.core.errors import InputError
from hpcrun.store.foreign import read_samples

RNG = np.random.default_rng(0)
M1, M2, A1, A2, T1, T2 = RNG.uniform([20, 5, 0, 0, 0, 0], [30, 20, 1, 1, 3, 3], (300, 6)).T
Q = M2 / M1
CHI_EFF = (M1 * A1 * np.cos(T1) + M2 * A2 * np.cos(T2)) / (M1 + M2)
CHI_P = np.maximum(A1 * np.sin(T1), (2 + 1.5 / Q) / (2 + 1.5 * Q) * Q**2 * A2 * np.sin(T2))
BILBY = {"mass_1": M1, "mass_2": M2, "a_1": A1, "a_2": A2, "tilt_1": T1, "tilt_2": T2}
SPINS = {"spin1_a": A1, "spin2_a": A2, "spin1_polar": T1, "spin2_polar": T2}
DIALECTS = {
    "bilby": BILBY,
    "pycbc": {"mchirp": (M1 * M2) ** 0.6 / (M1 + M2) ** 0.2, "q": 1 / Q, **SPINS},
    "lalinference": {"M1": M1, "m2": M2, "a1": A1, "a2": A2, "costilt1": np.cos(T1), "costilt2": np.cos(T2)},
    "source frame": {"srcmass1": M1 / 1.2, "srcmass2": M2 / 1.2, "redshift": 0.2 + 0 * M1, **SPINS},
    "lighter first": dict(zip(BILBY, (M2, M1, A2, A1, T2, T1), strict=True)),
}


def assert_is_the_binary(samples):
    for name, expected in {"mass_1": M1, "mass_ratio": Q, "chi_eff": CHI_EFF, "chi_p": CHI_P}.items():
        np.testing.assert_allclose(samples[name], expected, atol=1e-9)


def hdf5(path, datasets, **attributes):
    with h5py.File(path, "w") as file:
        file.update(datasets)
        file.attrs.update(attributes)
    return path


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("saved", [{"sep": " ", "index": False}, {"sep": ";", "decimal": ","}])
def test_plain_tables(tmp_path, dialect, saved):
    pd.DataFrame(DIALECTS[dialect]).to_csv(tmp_path / "samples.txt", **saved)
    assert_is_the_binary(read_samples(tmp_path / "samples.txt"))


def test_compressed_json(tmp_path):
    content = {name: values.tolist() for name, values in BILBY.items()} | {"approximant": ["D"] * 300}
    (tmp_path / "a.json.gz").write_bytes(
        gzip.compress(json.dumps({"posterior": {"content": content}}).encode())
    )
    assert_is_the_binary(read_samples(tmp_path / "a.json.gz"))


def test_one_of_several_analyses_must_be_chosen(tmp_path):
    records = pd.DataFrame(BILBY).to_records(index=False)
    path = hdf5(
        tmp_path / "a.h5", {"C01:A/posterior_samples": records[:50], "C01:B/posterior_samples": records}
    )
    assert_is_the_binary(read_samples(path, "C01:B"))
    for label in (None, "C"):
        with pytest.raises(InputError, match="C01:A, C01:B"):
            read_samples(path, label)


@pytest.mark.parametrize("name", ["weights", "logwt"])
def test_weights_are_applied(tmp_path, name):
    x = np.linspace(-5, 5, 4001)
    weights = -((x - 1) ** 2) / 2 if name == "logwt" else np.exp(-((x - 1) ** 2) / 2)
    pd.DataFrame({"x": x, name: weights}).to_csv(tmp_path / "a.csv", index=False)
    samples = read_samples(tmp_path / "a.csv")
    assert list(samples) == ["x"]
    assert (samples["x"].mean(), samples["x"].std()) == pytest.approx((1, 1), abs=0.01)


def test_raw_chains_of_pycbc_are_refused(tmp_path):
    path = hdf5(tmp_path / "a.hdf", {"samples/mass1": np.ones((4, 50))}, filetype="emcee_file")
    with pytest.raises(InputError, match="pycbc_inference_extract_samples"):
        read_samples(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"posterior": ', "damaged"),
        ("a.json", "[1, 2]", "damaged|holds no posterior"),
        ("a.json", '{"posterior": 3}', "damaged"),
        ("a.json", '{"x": 1}', "holds no posterior"),
        ("a.h5", "<html>", "not an HDF5 file"),
        ("a.pkl", "", "pickle"),
        ("a.txt", "1 2\n" * 50, "no header"),
        ("a.csv", "x,tc\n" + '1.5,"1,126,259,462.4"\n' * 50, "a.csv:2: column tc holds"),
        ("a.txt", "x y\n1 2\n", "at least 20"),
    ],
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_samples(tmp_path / name)


def test_real_files(data_folder):
    bilby, pesummary, pycbc, tdinf = sorted((data_folder / "posteriors").iterdir())
    assert np.median(read_samples(bilby)["chirp_mass"]) == pytest.approx(31.5, abs=0.1)
    assert {name: len(values) for name, values in read_samples(pesummary).items()} == dict.fromkeys(
        ("m", "b", "logf"), 138_528
    )
    table = hpcrun.compare(pycbc, tdinf).set_index("parameter")
    assert (table.loc[["chi_eff", "chi_p", "luminosity_distance"], "jsd_bits"] < 0.03).all()
    # 2-OGC calls its source-frame masses mass1 and mass2. Taken as called, the two would not overlap.
    assert table.loc["chirp_mass", "jsd_bits"] < 0.01
