"""The items' wordings in each format."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import docx
import pandas as pd
import pyreadstat
import pytest
from bs4 import BeautifulSoup

import simstudy
from simstudy.report.analysis.as_json import analysis_json
from simstudy.report.analysis.export import analysis_parts
from simstudy.report.analysis.terminal import summary_text
from simstudy.report.analysis.wordings import Wordings
from simstudy.report.latex import latex
from support import ratings

STEM = "How far do you agree with each statement?"
OWN = {"q1": "I am calm", "q3": "<script>alert(1)</script>", "q4": r"\input{x} 100% & $", "q5": "我很开心"}
LABELS = {name: f"{STEM} - {text}" for name, text in OWN.items()} | {"q6": "=1+1 \x1b[2J", "q2": "Constant"}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    path = tmp_path_factory.mktemp("wordings") / "d.sav"
    pyreadstat.write_sav(ratings().assign(q2=3, sex=[1, 2] * 150), path, column_labels=LABELS)
    return simstudy.analyze(
        path, scales={"B": ["q5:q8"], "A": ["q1:q4"]}, compare="sex", rules="kaiser", draws=20
    )


def split(*texts):
    named = {f"q{number}": text for number, text in enumerate(texts, start=1)}
    return Wordings.of(SimpleNamespace(item_wordings=named, item_names=list(named)))


@pytest.mark.parametrize("form", ["{} - {}", "{} [{}]", "[{1}] {0}", "{}-{}", "{} {}"])
def test_a_shared_question_is_given_once(form):
    found = split(*(form.format(f"Think of today. {STEM}", part) for part in ("Calm", "Up - or down")))
    assert found.own == {"q1": "Calm", "q2": "Up - or down"}
    assert found.notes == [f"The question for all items: “Think of today. {STEM}”"]


def test_each_block_has_its_own_question():
    stems = ["How often did you feel so?"] * 3 + ["在过去两周里你的感觉如何。"] * 2
    found = split(*(f"{stem} - {part}" for stem, part in zip(stems, "abcde", strict=True)), "I am sad")
    assert list(found.own.values()) == [*"abcde", "I am sad"]
    assert [note.split(":")[0] for note in found.notes] == [
        "The question for q1 to q3",
        "The question for q4 and q5",
    ]


def test_a_sentence_is_not_cut_where_others_start_alike():
    texts = [
        "I see myself as someone who is calm",
        "I see myself as someone who is tense",
        "Sleep: poor",
        "Sleep: long",
    ]
    assert list(split(*texts).own.values()) == texts


def test_json_and_csv_have_them_in_full(result):
    kept = {name: text for name, text in LABELS.items() if name != "q2"}
    assert result.item_wordings == json.loads(analysis_json(result))["item_wordings"] == kept
    for name in ("loadings", "items", "confirmatory", "irt", "group-items", "group-loadings"):
        Path("t.csv").write_text(analysis_parts(result)[f"{name}.csv"], encoding="utf-8")
        column = pd.read_csv("t.csv", index_col=0).iloc[:, 0]
        assert column.dropna().to_dict() == kept | {"q6": "'" + kept["q6"]}


def test_they_stay_text_on_the_page(result):
    page = BeautifulSoup(result.report("page.html").read_text(encoding="utf-8"), "html.parser")
    shown = {(cell.find_previous_sibling().text, cell.text) for cell in page.select("td.wording")}
    assert shown == {*OWN.items(), ("q6", "=1+1 [U+001B][2J"), ("q7", ""), ("q8", "")}
    assert not page.find("script") and STEM in page.text


def test_they_stay_text_in_word_and_latex(result):
    with pytest.warns(UserWarning, match="XeLaTeX"):
        document = docx.Document(result.export("paper") / "results.docx")
    tables = [table for table in document.tables if "Wording" in [c.text for c in table.columns[1].cells]]
    assert len(tables) >= 6
    for table in tables:
        assert OWN.items() <= {row.cells[0].text: row.cells[1].text for row in table.rows}.items()
    source = latex(analysis_parts(result)["loadings.tex"])
    assert r"\textbackslash{}input\{x\} 100\% \& \$" in source and source.count(STEM) == 1


def test_the_terminal_has_them_only_where_there_is_room(result, monkeypatch):
    result = replace(result, comparison=None)  # whose tables would leave no room for the items

    def lines(columns):
        monkeypatch.setenv("COLUMNS", str(columns))
        return summary_text(result).splitlines()

    narrow, middling, wide = lines(50), lines(80), lines(200)
    assert "I am calm" not in "".join(narrow) and OWN["q3"] in "".join(wide) and "\x1b" not in "".join(wide)
    assert max(map(len, middling)) == 80 and "I am calm" in "".join(middling)
