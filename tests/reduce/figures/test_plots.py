"""What stands where in each kind of figure."""

import math
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from matplotlib.text import Text

import hpcrun
from hpcrun.core.regime import regime
from hpcrun.reduce.figures.labels import setting, text
from hpcrun.reduce.figures.scales import as_posterior, scale_for
from tests.factory import TRIGGER, grid_results, make_folder, make_result, make_task


@pytest.fixture(scope="module")
def bias(tmp_path_factory):
    results = grid_results(priors=("uniform",), samples=300)
    table = hpcrun.summarise(make_folder(tmp_path_factory.mktemp("scan"), results)).tables["bias"]
    return table[table["model"] == "ppe"]


def legend(figure):
    return [entry.get_text() for entry in figure.legends[0].get_texts()]


@given(st.text("$\\_^{}<>&#%ax", min_size=1, max_size=12))
@example("<b>&_$(x)=1")
@example("$x$")
def test_any_name_is_printed_literally(name):
    shown, is_math = Text()._preprocess_math(text(name))
    assert (shown.strip(), is_math) == (name, False)


def test_angles_are_named_in_fractions_of_pi():
    shown = [
        setting("iota", value).split(" = ")[1] for value in (0, 0.05, math.pi / 4, 0.75 * math.pi, math.pi)
    ]
    assert shown == ["0", "0.05", "π/4", "3π/4", "π"]


def test_an_axis_joins_a_wrapped_angle_offsets_gps_time_and_reaches_a_distant_truth():
    posterior = as_posterior(make_result(make_task(model="ppe"), shift={"beta": 12}))
    psi, time, beta, q = (
        scale_for(name, [posterior]) for name in ("psi", "geocent_time", "beta", "mass_ratio")
    )
    assert np.ptp(posterior.samples["psi"]) > 3 > 1.5 > np.ptp(psi.limits)
    assert psi.truth(posterior) == pytest.approx(np.median(psi.samples(posterior)), abs=0.03)
    assert "1126259642.41" in time.label
    assert time.truth(posterior) * time.unit == pytest.approx(TRIGGER - 1126259642.41, abs=1e-6)
    assert beta.limits[0] < 0 < 0.14 < beta.limits[1] <= 0.15
    assert "1PN" in beta.label
    assert q.limits[1] <= 1


def test_a_corner_plot_marks_truth_and_best_fit_and_skips_what_is_fixed():
    result = make_result(make_task(model="ppe"), shift={"beta": 3, "chirp_mass": -2}, samples=500)
    fixed = {name: np.full(500, 0.3) for name in ("mass_ratio", "chi_eff", "luminosity_distance")}
    result = replace(result, posterior={**result.posterior, **fixed})
    _, pair, _ = hpcrun.corner_plot(result).axes
    best, vertical, horizontal = pair.lines
    assert best.get_xydata()[0] == pytest.approx([8.46, 0.03])
    assert (vertical.get_xdata()[0], horizontal.get_ydata()[0]) == (8.5, 0)
    with pytest.raises(hpcrun.InputError, match=r"'chi_eff' varies in none .* chirp_mass"):
        hpcrun.corner_plot(result, ["chi_eff"])


def test_an_event_shows_gr_and_no_truth_whatever_the_users_style(tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        figure = hpcrun.corner_plot({"_$a$": make_result(make_task(model="ppe", event=True))}, ["beta"])
        png, pdf = hpcrun.save_figure(figure, tmp_path / "a.b")
        assert matplotlib.rcParams["text.usetex"]
    assert legend(figure) == [r" _\$a\$", "GR"]
    assert (png.name, png.read_bytes()[:4], pdf.read_bytes()[:4]) == ("a.b.png", b"\x89PNG", b"%PDF")


def test_an_overlay_puts_each_result_in_its_panel_and_colour():
    results = [one for one in grid_results(priors=("uniform",)) if one.task.model.name == "ppe"]
    figure = hpcrun.overlay_plot(results, "beta", "spin_1x", rows="iota")
    for axes, iota in zip(figure.axes, (0.05, 1.571), strict=True):
        means = [np.average(line.get_xdata(), weights=line.get_ydata()) for line in axes.lines[:3]]
        assert means == pytest.approx([-0.01 * spin * (1 + 2 * iota) for spin in (0, 0.45, 0.9)], abs=1e-3)
    with pytest.raises(hpcrun.InputError, match="would share its colour and panel"):
        hpcrun.overlay_plot(results, "beta", "spin_1x")
    with pytest.raises(hpcrun.InputError, match="has no 'spin'"):
        hpcrun.overlay_plot(results, "beta", "spin")


def test_bias_follows_the_axis(bias):
    rows = bias[bias["parameter"] == "beta"].sample(frac=1, random_state=0)
    _, lower = hpcrun.bias_plot(rows[rows["iota"] > 1], "spin_1x").axes
    expected = [(spin, -spin * 4.142 / 1.645) for spin in (0, 0.45, 0.9)]
    assert lower.lines[0].get_xydata() == pytest.approx(np.array(expected), rel=0.15)
    with pytest.raises(hpcrun.InputError, match="several rows agree"):
        hpcrun.bias_plot(rows, "spin_1x")


def test_the_wheel_fills_positive_biases_and_shades_up_to_one():
    rows = pd.DataFrame(
        {"source": "s", "parameter": ["a", "b", "c", "d"], "normalised_bias": [1, -4, 0.5, np.nan]}
    )
    (axes,) = hpcrun.spoke_wheel(rows, parameters=list("abcd")).axes
    filled, hollow = axes.lines[-2:]
    (shaded,) = [ring for ring in axes.patches if ring.get_fill()]
    assert filled.get_xydata()[0] == pytest.approx([0, shaded.radius])
    assert (len(filled.get_xdata()), hollow.get_markerfacecolor()) == (2, "white")
    assert np.hypot(*hollow.get_xydata()[0]) == pytest.approx(math.log(9))


def test_every_point_of_the_map_lies_in_its_regime():
    rng = np.random.default_rng(0)
    columns = ["normalised_bias", "ln_bf_vs_gr", "one_minus_ff", "ff_threshold"]
    values = (
        rng.normal(0, 2, 60),
        np.sinh(rng.uniform(-2, 6, 60)),
        10 ** rng.uniform(-6, 0, 60),
        np.full(60, 1e-3),
    )
    table = pd.DataFrame(dict(zip(columns, values, strict=True)))
    table["regime"] = table["model"] = [regime(*row) for row in table.to_numpy()]
    figure = hpcrun.regime_map(table)
    left, right = figure.axes
    regions = {tuple(it.get_paths()[0].vertices.mean(axis=0) > (2.31, 1.01)): it for it in right.collections}
    sides = {"strong_no_deviation": (0, 1), "weak_no_deviation_i": (0, 0), "weak_no_deviation_ii": (1, 1)}
    sides["incorrect_deviation"] = (1, 0)
    assert len(legend(figure)) == 5
    for name, unbiased, biased in zip(legend(figure), left.lines, right.lines[2:], strict=True):
        drawn = biased if name in sides else unbiased
        assert len(drawn.get_xdata()) == (table["regime"] == name).sum()
        assert all(drawn.axes.viewLim.contains(*point) for point in drawn.get_xydata())
        if name in sides:
            assert regions[sides[name]].get_paths()[0].contains_points(drawn.get_xydata()).all()


def test_violins_of_very_different_reach_get_panels_of_their_own():
    results = []
    for source, scale in {"a": 1000, "b": 10, "c": 800, "d": 1}.items():
        for prior in ("uniform", "ball"):
            result = make_result(make_task(source, "ppe", prior, event=True), samples=200)
            results.append(
                replace(result, posterior={"beta": result.posterior["beta"] * scale}, prior_bounds={})
            )
    figure = hpcrun.violin_plot(results, ["beta"])
    assert [[tick.get_text() for tick in axes.get_yticklabels()] for axes in figure.axes] == [
        ["a", "c"],
        ["b"],
        ["d"],
    ]
    with pytest.raises(hpcrun.InputError, match="at most two priors"):
        hpcrun.violin_plot([*results, make_result(make_task("a", "ppe", "third"))], ["beta"])


def test_the_pp_curve_leaves_the_bands_only_for_narrow_posteriors():
    levels = (np.arange(100) + 0.5) / 100
    quantiles = {"chirp_mass": levels, "mass_ratio": np.clip(3 * levels - 1, 0.001, 0.999)}
    bias = pd.DataFrame(quantiles).melt(var_name="parameter", value_name="truth_quantile")
    tests = {
        "parameter": [*quantiles, "combined"],
        "in_combined": [True, True, None],
        "p_value": [1, 1e-9, 1e-8],
    }
    (axes,) = hpcrun.pp_plot(bias, pd.DataFrame(tests).assign(n=100)).axes
    band = axes.collections[-1].get_paths()[0]
    good, narrow = (band.contains_points(line.get_xydata()[5:-5]).mean() for line in axes.lines[1:])
    assert good == 1
    assert narrow < 0.5
    middle = band.vertices[band.vertices[:, 0] == 0.5, 1]
    assert sorted(middle) == pytest.approx([0.35, 0.65], abs=0.011)
