import re
import shutil
import subprocess
from pathlib import Path

import pytest

from simstudy.report.formats import Sheet, markdown, text
from simstudy.report.latex import latex

SMALL = Sheet(
    "T", ["n", "a", "b", "a"], [["10", "1.0", "-2.0", "3.0"]], 1, [["", "first", "first", "second"]]
)


def large(rows=90, groups=6, size=5):
    header = ["outer", "inner", *(f"c{n}" for n in range(groups * size))]
    spans = ["", "", *(f"g{n // size}" for n in range(groups * size))]
    body = [
        ["" if r else r"50% & \x_1", str(r), *(f"{r}.{c:02d}" for c in range(groups * size))]
        for r in range(rows)
    ]
    return Sheet("Wide & long #1", header, body, 2, [spans], ["\u2020 a note"])


def test_headers_span_their_columns():
    assert text(SMALL).splitlines()[2:] == [
        "    - first -  second",
        "n     a     b       a",
        "10  1.0  -2.0     3.0",
    ]
    assert "| n | first / a | first / b | second / a |" in markdown(SMALL)
    source = latex(SMALL)
    assert r"\multicolumn{2}{c}{first}" in source and r"\cmidrule(lr){2-3} \cmidrule(lr){4-4}" in source
    assert "$-$2.0" in source and r"\hline" not in source


@pytest.mark.parametrize("write", [text, latex])
@pytest.mark.parametrize("shape", [(6, 5), (1, 30)])
def test_a_large_table_is_cut_without_losing_a_cell(write, shape):
    sheet = large(90, *shape)
    written = write(sheet)
    assert sorted(re.findall(r"\d+\.\d\d", written)) == sorted(cell for row in sheet.rows for cell in row[2:])
    assert write is latex or max(map(len, written.splitlines())) <= 120


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_its_pages():
    body = latex(SMALL) + latex(large())
    Path("t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    result = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t.tex"], capture_output=True, text=True)
    assert result.returncode == 0 and not re.search("Overfull|too large", result.stdout)
