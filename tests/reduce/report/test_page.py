"""The report in headless Chromium, opened as a file."""

import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest

import hpcrun
from hpcrun.reduce.figures.gallery import Picture
from hpcrun.reduce.report import payload
from hpcrun.reduce.report.page import write_report
from tests.factory import make_folder, make_result, make_task

NAME = '<b>&_$(x)=1"</script><i>'
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"),
    *["--no-sandbox"] * (os.geteuid() == 0),
)
# What a reader does, and what they then see.
VISIT = """<script>
window.onload = () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent.replace(/\\s+/g, " ").trim());
  const press = (selector, words) => all(selector).find((node) => node.textContent.startsWith(words)).click();
  const column = (name) => texts(`#tables td:nth-child(${texts("#tables th").indexOf(name) + 1})`);
  const seen = {
    title: texts("h1")[0],
    sections: texts("section > h2"),
    headlines: texts(".headlines li"),
    listed: texts("#findings tbody tr"),
    widths: all("img").map((image) => image.naturalWidth),
    audits: texts("#diagnostics td:nth-child(4)"),
  };
  press(".tabs button", "bias");
  press("#tables th button", "normalised_bias");
  seen.rising = column("normalised_bias");
  press("#tables th button", "normalised_bias");
  seen.falling = column("normalised_bias");
  press("#tables .controls button", "Next");
  seen.second = column("normalised_bias");
  seen.count = texts("#tables [role=status]")[0];
  const search = document.querySelector("#tables input");
  search.value = "<B>&_$ beta";
  search.dispatchEvent(new Event("input"));
  seen.found = column("source");
  press("#findings .link", "<b>");
  seen.result = texts("dialog[open] :is(h2, dl > div)");
  seen.parameters = texts("dialog[open] td:first-child");
  seen.elements = all("*").length;
  seen.injected = all("i").length + all("b").filter((node) => !node.closest(".headlines")).length;
  seen.fetched = performance.getEntriesByType("resource").map((entry) => entry.name);
  document.documentElement.replaceChildren(Object.assign(document.createElement("output"), {
    textContent: JSON.stringify(seen),
  }));
};
</script>"""


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    """Five results, one failed and one waiting task; `bias` is as long as 1,000 results make it."""
    results = [
        make_result(make_task(source, model, campaign=NAME), shift={"beta": pull}, samples=200, **fields)
        for source, pull, fields in (
            ("fine", 0.5, {"audit_error": 0.07}),
            (NAME, 5, {"one_minus_ff": 0.001, "diagnostics": {NAME: NAME, "calls": 7.0}}),
        )
        for model in ("gr", "ppe")
    ]
    results.append(make_result(make_task("event", "ppe", campaign=NAME, event=True), samples=200))
    absent = {kind: [make_task(kind, campaign=NAME)] for kind in ("failed", "waiting")}
    summary = hpcrun.summarise(make_folder(tmp_path_factory.mktemp("report"), results, **absent))
    bias = summary.tables["bias"]
    filler = bias[bias["parameter"] == "psi"].sample(30_000, replace=True, random_state=0, ignore_index=True)
    filler = filler.assign(
        source=(filler.index // 30).astype(str), normalised_bias=(filler.index % 997 - 500) / 40
    )
    return replace(summary, tables={**summary.tables, "bias": pd.concat([bias, filler], ignore_index=True)})


@pytest.fixture(scope="module")
def seen(summary, tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    png, _ = hpcrun.save_figure(hpcrun.regime_map(summary.tables["verdicts"]), summary.folder / "map")
    page = write_report(summary, [Picture("regimes", NAME, png)]).read_text(encoding="utf-8")
    alone = tmp_path_factory.mktemp("alone") / "report.html"
    alone.write_text(page.replace("</body>", f"{VISIT}</body>"), encoding="utf-8")
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={alone.parent / 'profile'}", "--dump-dom", alone.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180, check=True)
    output = re.search("<output>(.*)</output>", done.stdout)
    assert output, done.stderr
    return json.loads(html.unescape(output[1]))


def test_it_opens_with_the_findings(seen):
    assert seen["sections"] == ["Findings", "Tables", "Figures", "Diagnostics"]
    tests, events, tasks = seen["headlines"][:3]
    assert tests == "1 of 2 tests of GR on injections is significantly biased. 1 would pass for a discovery."
    assert events.startswith("In 0 of 1 test on real events")
    assert tasks.startswith("2 of 7 tasks have no result: 1 failed, 1 missing.")
    failed, waiting, biased = seen["listed"][:3]
    assert "the audit failed three times" in failed
    assert waiting.startswith("waiting / gr / uniform")
    assert re.fullmatch(rf"{re.escape(NAME)} / ppe / uniform.*Incorrect inference of a deviation", biased)


def test_tables_sort_by_value_and_turn_pages(seen, summary):
    values = summary.tables["bias"]["normalised_bias"].dropna().sort_values().tolist()
    assert list(map(float, seen["rising"])) == pytest.approx(values[:25])
    assert list(map(float, seen["falling"] + seen["second"])) == pytest.approx(values[::-1][:50])
    assert seen["count"] == f"Rows 26 to 50 of {len(summary.tables['bias'])}"
    assert seen["elements"] < 3000


def test_a_result_shows_its_diagnostics(seen):
    assert seen["audits"] == ["0.07", "0.07", "0.01", "0.01", "0.01"]
    assert seen["result"][0] == f"{NAME} / ppe / uniform"
    assert {"one_minus_ff0.001", "calls7", NAME + NAME} <= set(seen["result"])
    assert seen["parameters"].count("chirp_mass") == 1


def test_names_stay_text_and_nothing_is_fetched(seen):
    assert (seen["title"], seen["found"], seen["injected"]) == (NAME, [NAME], 0)
    assert (seen["fetched"], seen["widths"]) == ([], [1050])


def test_a_table_past_the_limit_keeps_its_most_extreme_rows(monkeypatch):
    monkeypatch.setattr(payload, "MOST_ROWS", 2)
    table = pd.DataFrame({"normalised_bias": [0.1, None, 3, 0.5, -7]})
    assert payload.payload({"bias": table})["bias"] == {
        "total": 5,
        "columns": [{"name": "normalised_bias", "numbers": "3,-7"}],
    }
