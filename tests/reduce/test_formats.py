import csv
import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hpcrun.reduce.formats import csv_text, from_csv, write_table

NAMES = [
    "<b>&_$(x)=1",
    "=cmd|' /C calc'!A0",
    "-1PN",
    "a;=1+1",
    r"[x] \input{y} 50% #1 ^~ *z* _w_ `v`",
    "ppe_1pn",
]
NUMBERS = [-0.5, 1126259642.4131234, 1.5e-7, np.inf, np.nan, 1 / 3]


@pytest.fixture
def folder(tmp_path):
    write_table(pd.DataFrame({"name": NAMES, "=x_1": NUMBERS}), tmp_path, "t")
    return tmp_path


def test_csv_keeps_every_digit_and_starts_no_formula(folder):
    table = pd.read_csv(folder / "t.csv", dtype=str)
    np.testing.assert_array_equal(table["'=x_1"].map(float), NUMBERS)
    assert table["name"].map(from_csv).tolist() == NAMES
    assert not table["name"].str.match(r"[=+\-@]").any()
    assert '"a;=1+1"' in (folder / "t.csv").read_text()


@given(st.text(" \t\n'\"=+-@#,;aé"))
def test_csv_text_comes_back(text):
    ((cell, _),) = csv.reader(io.StringIO(csv_text(text) + ",1"))
    assert from_csv(cell) == text
    assert not cell.lstrip().startswith(tuple("=+-@"))


def test_markdown_renders_as_plain_text(folder):
    tokens = MarkdownIt().enable("table").parse((folder / "t.md").read_text())
    names = [token.children for token in tokens if token.type == "inline"][2::2]
    assert [[(child.type, child.content) for child in name] for name in names] == [
        [("text", n)] for n in NAMES
    ]


def test_latex(folder):
    text = (folder / "t.tex").read_text()
    assert r"\textless{}b\textgreater{}\&\_\$(x)=1 & $-0.5$ \\" in text
    assert r"{[}x{]} \textbackslash{}input\{y\} 50\% \#1" in text
    assert r"$1.5\times10^{-7}$" in text
    assert "$1126259642.4131$" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(folder):
    page = r"\documentclass{article}\usepackage{longtable}\begin{document}\input{t}\end{document}"
    (folder / "page.tex").write_text(page)
    done = subprocess.run(["pdflatex", "-halt-on-error", "page"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
