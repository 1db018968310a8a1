import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.correlations import ESTIMATORS
from simstudy.report.analysis.group_sentences import congruence_lines
from simstudy.report.analysis.page import analysis_page
from simstudy.report.analysis.paragraph import methods
from simstudy.report.analysis.references import Bibliography
from simstudy.report.analysis.words import clipped, p_value, percent, probability
from simstudy.retention import RULES
from support import ROOT, SIMSTUDY, analyze_json, binary, invoke, ratings, shared

AWKWARD = ["=1+1", "<script>$\\frac$", "a_b & 5%"]


def test_the_summary_of_25_items_fits_a_screen_and_shows_the_codes():
    data = ratings(800, (5,) * 5)
    data.to_csv("data.csv", index=False)
    text = invoke("analyze", "data.csv", "--draws", 20).stdout
    assert text.startswith("Verdict: 5 dimensions, with probability") and len(text.splitlines()) <= 55
    assert f"Codes: 1 ({(data == 1).sum().sum():,}), 2 (" in text
    assert "(s)" not in text and "clearly" not in text


def test_rounding_claims_no_certainty():
    assert [probability(p) for p in (0.9999, 0.5, 1e-9)] == ["above 0.99", "0.50", "below 0.01"]
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]


def test_a_figure_below_a_limit_is_not_rounded_up_to_it():
    assert [p_value(p) for p in (0.04996, 0.0504, 0.012)] == ["p = 0.04996", "p = 0.050", "p = 0.012"]
    by_chance = {"chance": np.array([0.98, 0.99]), "lowest_by_chance": np.array([0.96, 0.97])}
    groups = [SimpleNamespace(congruence=each, **by_chance) for each in (None, np.array([0.947, 0.98]))]
    first, second = congruence_lines(SimpleNamespace(titles="ab", structures=groups), ["F1", "F2"], None)
    assert "between 0.947 and 0.980" in first and second.startswith("It is below 0.95")


def test_long_names_keep_the_ends_that_tell_them_apart():
    assert clipped("How often in the last\nweek did you feel: calm", 24) == "How ofte...ou feel: calm"


def test_the_page_answers_in_order_and_cuts_no_list_short():
    data = binary(600, (70,))
    data.iloc[:, :20] = 1 - data.iloc[:, :20]
    page = analysis_page(simstudy.analyze(data, draws=20, rules="parallel"), "data.csv")
    headings = [heading.split()[:2] for heading in re.findall("<h2.*?>(.*?)</h2>", page)]
    expected = ["How many", "How sure", "Which scores", "Which items", "What is", "Details"]
    assert [" ".join(words) for words in headings] == expected
    assert ", ".join(data.columns[:19]) + " and q20" in page and not re.search(r"\d more", page)


def test_the_export_holds_the_results_and_keeps_names_as_text():
    data = ratings(400).rename(columns=dict(zip(["q1", "q2", "q3"], AWKWARD, strict=True)))
    data.to_csv("data.csv", index=False)
    result = analyze_json("data.csv", "--export", "paper", "--bootstrap", 20, "--columns", "*")
    table = pd.read_csv("paper/loadings.csv", index_col="item")
    assert "'=1+1" in table.index and table["F1"][:4].is_monotonic_decreasing
    table = table.rename({"'=1+1": "=1+1"}).loc[result["item_names"]]
    np.testing.assert_allclose(table[["F1", "F2"]], result["factor_loadings"])
    np.testing.assert_allclose(table[["F1_lower", "F2_lower"]], result["bootstrap"]["lower"])
    assert pd.read_csv("paper/factors.csv")["omega"][1] == pytest.approx(result["reliability"][1]["omega"])
    assert pd.read_csv("paper/items.csv", index_col="item").loc["q8", "mean"] == pytest.approx(
        data["q8"].mean()
    )
    for name in ("scree", "loadings"):
        drawing = Path(f"paper/{name}.svg").read_text(encoding="utf-8")
        assert 'width="237.6pt"' in drawing and "<script" not in drawing
        assert all(red == green == blue for red, green, blue in re.findall(r": #(..)(..)(..)", drawing))
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    body = r"\input{loadings}\input{factors}\input{items}\includegraphics{scree.pdf}"
    Path("paper/main.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    subprocess.run(
        ["pdflatex", "-interaction=batchmode", "main"], cwd="paper", check=True, capture_output=True
    )


def test_the_paragraph_states_this_analysis_and_lists_what_it_cites():
    options = {"rule": "parallel", "draws": 40, "percentile": 99, "rotation": "promax", "seed": 5}
    text = methods(
        simstudy.analyze(binary(80, (6, 6), spread=1.3), smoother="higham", components=2, **options)
    )
    body = " ".join(text.paragraphs)
    for phrase in (
        "40 permutation draws, percentile 99",
        "seed 5",
        simstudy.__version__,
        "promax",
        "'higham'",
    ):
        assert phrase in body
    cited = set(re.findall(r"[(;] ?([A-Z]\w+)[^();]*, (\d{4})", body))
    assert cited == {re.match(r"(\w+),.*?\((\d{4})\)", entry).groups() for entry in text.references}


@pytest.mark.parametrize("method", [*RULES.members.values(), ESTIMATORS.members["tetrachoric"]])
def test_every_cited_work_has_a_reference(method):
    works = Bibliography()
    works.cite(method.citation)
    assert len(works.references) == len(re.findall(r"\(\d{4}\)", method.citation))


def test_a_criterion_is_credited_to_its_own_source():
    assert "simstudy's own" in Bibliography().cite(RULES.build("likelihood").citation)
    assert "Christensen, 2023" in Bibliography().cite(RULES.build("ega").citation)


def test_a_small_analysis_loads_no_heavy_library():
    arguments = [
        "analyze",
        ROOT / "examples/two-scales.csv",
        "--report",
        "page.html",
        "--scores",
        "scores.csv",
    ]
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *SIMSTUDY[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    # igraph's failed attempt to import matplotlib is listed too, but loads none of its modules.
    heavy = r"pandas|matplotlib\.\w+|scipy\.stats|scipy\.optimize|pyarrow|joblib"
    assert not re.findall(rf"\| +({heavy})$", run.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("name", "dimensions", "by_parallel", "phrase"),
    [
        ("booklets", None, None, "both q1 and q2"),
        ("wide", None, None, "The sample is small"),
        ("two-forms-link10", 1, None, "The link is thin"),
        ("mixed-one-rating", None, 2, None),
        ("rare-plus-rating", None, 3, None),
    ],
)
def test_reference_small_files(name, dimensions, by_parallel, phrase):
    result = simstudy.analyze(shared(f"inputs/{name}.csv"))
    assert dimensions in (None, result.dimensions) and by_parallel in (None, result.rules["parallel"])
    assert phrase is None or phrase in " ".join(result.warnings)


@pytest.mark.parametrize("items", [2, 3, 4])
def test_a_model_without_a_degree_of_freedom_claims_no_fit(items):
    result = simstudy.analyze(ratings(300, (items,)), draws=20, components=1)
    text = str(methods(result))
    assert ("has no degree of freedom" in text) == (items < 4)
    assert ("product of the two loadings" in text) == (items == 2)
    assert ("count as dependent" in text) == (items == 4)


def test_the_paragraph_owns_up_to_a_chosen_number_and_to_simstudys_own_rules():
    data = ratings(400, (5, 5))
    text = str(methods(simstudy.analyze(data, rule="map", rules="major", draws=20, components=1)))
    assert "We chose to report the model with 1 factor instead." in text
    assert "(simstudy's own, building on Goretzko" in text
    assert "is a neural network" in text and "own evaluation" in text
    text = str(methods(simstudy.analyze(data, rule="map", draws=20)))
    assert "We chose" not in text and "on which both load equally" in text


def test_higher_counts_in_the_resamples_come_with_their_cause():
    noise = np.random.default_rng(1).normal(size=(200, 12))
    result = simstudy.analyze(noise, rule="parallel", bootstrap=20)
    assert result.dimensions == 0 and "lean upwards" in str(methods(result))
    clear = simstudy.analyze(ratings(400, (5, 5)), rule="map", draws=20, bootstrap=20)
    assert "lean upwards" not in str(methods(clear))


def test_with_a_key_the_decisions_come_first():
    examples = ROOT / "examples"
    lines = invoke(
        "analyze", examples / "wellbeing.csv", "--scales", examples / "wellbeing.yaml"
    ).stdout.splitlines()
    titles = [line.split(":")[0] for line in lines if line[:1].isalpha()]
    assert titles[:3] == ["Verdict", "Key", "Scores"]
    assert "  Weak items, with a loading below 0.3: mood6 (Mood)." in lines
    assert len(lines) <= 50 and "--report" in lines[-1]


def test_a_reversed_item_is_no_fault_and_long_lists_are_folded():
    data = ratings(300, (40, 40)).rename(columns=lambda name: f"question_{name}")
    data.iloc[:, ::2] = 6 - data.iloc[:, ::2]
    page = analysis_page(simstudy.analyze(data, draws=20), "data")
    belonging, faults = page.split('<h2 id="items">')[1].split('<h2 id="faults">')
    assert "<details><summary>Reversed" in belonging
    assert "No item is weak or cross-loading." in faults
    assert "Reversed (" not in faults
