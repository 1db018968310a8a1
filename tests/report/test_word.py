"""Users' text in Word, LaTeX, figures and a notebook."""

import io
import re
import shutil
import subprocess
import warnings
from pathlib import Path

import docx
import pytest
from matplotlib import font_manager, get_data_path
from matplotlib.figure import Figure

import simstudy
from simstudy.errors import InputError
from simstudy.report import fonts
from simstudy.report.document import Chart, Manuscript
from simstudy.report.formats import Sheet
from simstudy.report.latex import latex
from support import ratings

ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
QUESTION = (
    f"In the past two weeks, how often (\u2265 3 times, {ALPHA} & 50%) did you feel unable to cope " * 2
)
NAMES = [QUESTION, "bell\x07 <b>&amp;", "one_word_" * 12, "Größe «été» \u03c7² \u03a9"]
LOADINGS = Sheet(
    "T \x00", ["item", "F1", "F2", "F3"], [[name, "0.71", "-0.05", "0.10"] for name in NAMES] * 5
)


def word_file(parts):
    return docx.Document(io.BytesIO(Manuscript("M", {"H": ["\x1b"]}, [], parts, {}).files()["results.docx"]))


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_text_stays_text_in_word():
    (table,) = word_file({"t.tex": LOADINGS}).tables
    assert [row[0] for row in cells(table)[1:5]] == [QUESTION.strip(), "bell[U+0007] <b>&amp;", *NAMES[2:]]
    assert cells(table)[1][1:] == ["0.71", "\u22120.05", "0.10"]


def test_a_note_gets_a_full_stop_only_where_it_lacks_an_ending():
    sheet = Sheet("T", ["x"], [["1"]], notes=["Asked: “How often?”", "Asked: “Today”", "Done."])
    note = word_file({"t.tex": sheet}).paragraphs[-1].text
    assert note == "Note. Asked: “How often?” Asked: “Today”. Done."


def test_a_wide_table_is_cut_in_word_without_losing_a_cell():
    numbers = [f"0.{n:03d}" for n in range(40)]
    sheet = Sheet("T", ["x", *numbers], [["row", *numbers]], 1, [["", *(f"g{n // 8}" for n in range(40))]])
    tables = word_file({"t.tex": sheet}).tables
    assert len(tables) > 1 and [text for table in tables for text in cells(table)[2][1:]] == numbers


def test_long_wordings_wrap_and_do_not_split_the_columns():
    source = latex(LOADINGS)
    assert source.count("item & F1 & F2 & F3") == source.count(r"\begin{tabular}")
    assert r"$\geq$" in source and r"$\alpha$" in source and "XeLaTeX" not in source
    assert "XeLaTeX" in latex(Sheet("T", ["item"], [["情绪"]]))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_long_wordings_and_symbols_compile_and_fit():
    body = latex(LOADINGS)
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    Path("t.tex").write_text(source, encoding="utf-8")
    result = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t.tex"], capture_output=True)
    assert result.returncode == 0 and not re.search(b"Overfull|too large", result.stdout)


def test_a_label_gets_a_font_that_has_its_letters_or_else_a_number(monkeypatch):
    # Matplotlib's STIX has the circled letters, which its usual font lacks. Neither has Chinese.
    stix = str(Path(get_data_path(), "fonts/ttf/STIXGeneral.ttf"))
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [stix])
    monkeypatch.setattr(fonts, "_fonts_for", fonts._fonts_for.__wrapped__)
    figure = Figure()
    figure.subplots().set_yticks([0, 1, 2], ["plain", "情绪", "\u24b6"])
    manuscript = Manuscript("M", {}, [], {}, {"f": Chart.of(figure, "F")})
    with warnings.catch_warnings(action="error", category=UserWarning):  # as matplotlib warns of each box
        figure.savefig(io.BytesIO(), format="png")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["plain", "[1]", "\u24b6"]
    assert "[1] 情绪" in manuscript.files()["captions.txt"].decode() and "情绪" in manuscript.warnings()[0]


def test_a_python_result_writes_its_page_and_its_manuscript_and_shows_in_a_notebook():
    ratings().rename(columns={"q1": "<i>q1"}).to_csv("data.csv", index=False)
    result = simstudy.analyze("data.csv", rules="map", columns=["*"])
    document = docx.Document(result.export("paper") / "results.docx")
    assert len(document.tables) == len(list(Path("paper").glob("*.tex"))) and len(document.inline_shapes) == 2
    assert Path("paper/methods.txt").read_text().split("\n")[0] in [line.text for line in document.paragraphs]
    loading = result.factor_loadings.loc["<i>q1"].abs().max()
    assert f"{loading:.2f}" in next(row for row in cells(document.tables[1]) if row[0] == "<i>q1")
    assert "data.csv" in result.report("page.html").read_text()
    Path("mine.html").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        result.report("mine.html")
    shown = result._repr_html_()
    assert "2 dimensions" in shown and "&lt;i&gt;q1" in shown and "<i>" not in shown


def test_ordinary_tables_stay_whole_and_a_heading_takes_two_lines_first():
    header = ["Item", "Wording", "Scale", "Loading", "SE", "Item-rest", "Alpha if deleted", "Flags"]
    row = ["Q2_4", "My heart races when a test begins", "Procrastination", "-0.75", "0.035", "0.62", "0.75"]
    sheet = Sheet("T", header, [[*row, "reversed"]] * 14, labels=2)
    (table,) = word_file({"t.tex": sheet}).tables
    assert cells(table)[0] == header
    assert latex(sheet).count(r"\begin{tabular}") == 1 and r"{Alpha if\strut\\{}deleted}" in latex(sheet)
