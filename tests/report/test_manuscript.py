"""A stored study as a manuscript."""

import re
import shutil
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
import yaml

import simstudy
from simstudy.config.schema import Config
from simstudy.errors import InputError
from simstudy.populations.faults import FAULTS
from simstudy.report.manuscript.citing import StudyBibliography
from simstudy.report.manuscript.export import study_manuscript
from simstudy.report.manuscript.line_plots import line_charts
from simstudy.report.manuscript.mechanisms import mechanism_paragraphs
from simstudy.report.manuscript.settings import population_clauses
from simstudy.report.rule_descriptions import MAJOR_ACCURACY
from simstudy.report.summary import summarise
from simstudy.retention.major.network import shipped_digest
from simstudy.store.folder import MANIFEST, Store
from support import ROOT, factor_config, invoke, run, snapshot

ADEMP = ["Aims", "Data-generating mechanisms", "Estimands", "Methods", "Performance measures"]
CARELESS = {
    "name": "careless",
    "seed": 31,
    "replications": 4,
    "design": {
        "persons": [200, 60],
        "careless": {"none": None, "some": {"method": "straight_lining", "share": 0.2}},
    },
    "population": {
        "factors": 2,
        "items_per_factor": 4,
        "loadings": {"uniform": [0.5, 0.8]},
        "categories": 5,
        "faults": [{"method": "reversed_items", "items": 0.4}, "$careless"],
    },
    "analysis": {"estimators": "pearson", "rules": ["map", "careless_rule:never"]},
    "tables": {"show": {"main": {"rows": ["careless", "persons"], "columns": "rule"}}},
}


def manuscript(path):
    return study_manuscript(summarise(Store(Path(path))))


def mechanisms(config):
    return " ".join(mechanism_paragraphs(Config.model_validate(config), StudyBibliography()))


def test_careless_responders_go_from_yaml_to_word_with_the_users_files_gone():
    Path("careless_rule.py").write_text("def never(evidence):\n    raise ValueError('no <luck>')")
    run(CARELESS, status=3)
    Path("careless_rule.py").unlink()
    Path("study.yaml").unlink()
    invoke("report", "out", "--export", "paper")
    text = Path("paper/methods.txt").read_text()
    assert [line for line in text.splitlines() if line in ADEMP] == ADEMP
    for fact in (
        "persons (200 and 60) and careless (none and some)",
        "loadings were U(0.5, 0.8)",
        "With careless = some, a share of 0.2 of the persons kept giving one and the same answer.",
        "Velicer, 1976",
        "Velicer, W. F. (1976)",
        "Of 32 analyses, 16 gave no answer",
        "no <luck>",
        "The seed was 31",
        f"simstudy {simstudy.__version__}, Python 3",
    ):
        assert fact in text
    assert "INCOMPLETE" not in text and str(Path.cwd()) not in text
    figure = Path("paper/figure-correct.pdf").read_bytes()
    assert b"/FontFile2" in figure and b"/Type3" not in figure
    document = docx.Document("paper/results.docx")
    right = simstudy.summary("out").query("rule == 'map' and careless == 'none' and persons == 200")[
        "correct"
    ]
    first_row = [cell.text for cell in document.tables[-1].rows[1].cells]
    assert first_row[:2] == ["none", "200"] and first_row[2].startswith(f"{right.item():.1f} [")
    assert len(document.inline_shapes) == len(list(Path("paper").glob("*.pdf"))) == 2


def test_the_text_says_what_each_method_did_with_a_survey():
    Path("constant_rule.py").write_text("def one(evidence):\n    return 1")
    rules = ["major", "hull", {"method": "comparison_data", "samples": 20, "population": 100}]
    analysis = {
        "smoothers": ["none", "higham"],
        "rules": [*rules, {"method": "constant_rule:one", "label": "one"}],
    }
    design = {"k": 1, "loading": 0.8, "persons": 200, "weights": {"no": None, "yes": {"design_effect": 2}}}
    population = {"selection": "$weights", "thresholds": None, "categories": 5}
    run(factor_config(design, population, analysis=analysis, replications=2))
    text = manuscript("out").parts["methods.txt"]
    for fact in (
        "neural network that was trained on simulated tests",
        f"{MAJOR_ACCURACY['held_out']}%",
        "'major' set aside any persons",
        "common part accounted for",
        "constant_rule:one ('one' in the tables)",
        "the correlations were weighted",
        "Kish, L. (1965)",
        "thresholds that divided",
        # 4 data sets, under two rules without a smoother and two rules with two.
        "Of 24 analyses, 2 gave no answer",
        "Under comparison_data, 2 of 4 failed",
    ):
        assert fact in text
    assert "given clusters" not in text

    stored = Path("out", MANIFEST)
    stored.write_text(stored.read_text().replace(shipped_digest(), "earlier"))
    text = manuscript("out").parts["methods.txt"]
    assert "neural network" in text and "own evaluation" not in text


def test_the_accuracy_that_the_texts_state_is_that_of_the_committed_results():
    paper, others = (
        pd.read_csv(ROOT / f"results/{study}/tables/summary.csv", low_memory=False)
        for study in ("rules", "robustness")
    )
    rows = pd.concat([paper.assign(design="paper"), others]).query("rule == 'major'")
    percent = rows.groupby("design")["correct"].mean().round(1)
    trained = percent.drop("held_out")
    assert len(trained) == 8
    assert {
        "lowest": trained.min(),
        "highest": trained.max(),
        "held_out": percent["held_out"],
    } == MAJOR_ACCURACY


def test_an_export_replaces_its_own_files_and_no_others():
    study = simstudy.run(factor_config({"k": 1, "loading": 0.5}, replications=2), "out", jobs=1)
    Path("paper").mkdir()
    Path("paper/notes.txt").write_text("mine")
    before = snapshot(study.export("paper"))
    assert snapshot(simstudy.StudyFolder("out").export("paper")) == before
    Path("paper/results.docx").write_text("edited")
    before = snapshot("paper")
    with pytest.raises(InputError, match=r"results\.docx"):
        study.export("paper")
    assert snapshot("paper") == before and Path("paper/notes.txt").read_text() == "mine"
    assert "higham" in study._repr_html_() and study.parent._repr_html_() is None


@pytest.mark.parametrize("fixture", ["format-1", "format-2", "format-1-unfinished/store"])
def test_every_format_of_store_has_a_manuscript(fixture):
    shutil.copytree(ROOT / "tests/fixtures" / fixture, "out")
    found = manuscript("out")
    assert ("INCOMPLETE" in found.parts["methods.txt"]) == ("unfinished" in fixture)
    assert "figure-correct" in found.charts and found.sheets[0].rows


@pytest.mark.parametrize("has_rows", [True, False])
def test_a_shard_says_so_in_its_text_tables_and_captions(has_rows):
    run(factor_config(measures="correlation_rmse"), "out", "--shard", "1/4")
    if not has_rows:
        shutil.rmtree("out/rows")
    found = manuscript("out")
    assert f"analysed {8 * has_rows} of its 32 data sets" in found.sections["Aims"][0]
    assert all("* incomplete" in " ".join(sheet.notes) for sheet in found.sheets)
    assert ["incomplete" in " ".join(chart.notes) for chart in found.charts.values()] == [True] * 3 * has_rows


def test_a_plot_shows_the_rows_at_their_levels_and_keeps_truths_apart():
    design = {"persons": [90, 40, 60], "loading": {"weak": 0.4, "strong": 0.8}, "r": [0, 0.6], "n": [3, 5]}
    population = {"factor_correlations": "$r", "items_per_factor": "$n", "thresholds": None}
    run(factor_config(design, population, analysis={"rules": ["kaiser", "map"]}, replications=2))
    charts, rows = line_charts(summarise(Store(Path("out"))), "correct"), simstudy.load("out")
    assert list(charts) == ["correct", "correct-each-factor"] and "pool" in charts["correct"].notes[1]
    for axes in charts["correct"].figure.axes:
        levels = dict(line.split(" = ") for line in axes.get_title().splitlines())
        chosen = rows[(rows[list(levels)].astype(str) == list(levels.values())).all(axis=1)]
        assert chosen["true_dimensions"].nunique() == 1
        for line, bars, rule in zip(axes.lines, axes.collections, ["kaiser", "map"], strict=True):
            by_hand = 100 * chosen[chosen["rule"] == rule].groupby("persons")["correct"].mean()
            np.testing.assert_allclose(line.get_ydata(), by_hand)
            assert all(high > low for (_, low), (_, high) in bars.get_segments())


@pytest.mark.parametrize("name", ["respondents", "robustness", "full", "jimenez-2023", "lim-jahng-2019"])
def test_the_shipped_designs_are_put_into_words(name):
    config = yaml.safe_load((ROOT / f"configs/{name}.yaml").read_text())
    text = mechanisms(config)
    assert f"{config['replications']:,} replication" in text
    assert not re.search(r"\$\w|\{'|None|Varied|the setting '", text)


def test_a_setting_stands_under_the_levels_that_bring_it():
    design = {"misfit": {"no": None, "yes": {"share": "$share"}}, "share": [0.1, 0.3]}
    text = mechanisms(factor_config(design, {"minor_factors": "$misfit"}))
    assert text.count("The number of factors was 1 or 2 (by 'k').") == 1 and "misfit = no" not in text
    assert "With misfit = yes, minor factors added misfit (share = 0.1 or 0.3 (by 'share'); Tucker" in text


def test_a_users_population_is_named_without_its_folder():
    (clause,) = population_clauses({"method": "private/mine.py:draw"}, StudyBibliography())
    assert clause == "the data came from our own function mine.py:draw"


def test_a_setting_and_a_fault_without_a_wording_are_not_lost(monkeypatch):
    monkeypatch.setitem(FAULTS.members, "daydreaming", FAULTS.members["misreading"])
    section = {"factors": 1, "moon_phase": {"full": True}, "faults": {"method": "daydreaming", "share": 0.1}}
    clauses = population_clauses(section, StudyBibliography())
    assert "the setting 'moon phase' was (full = yes)" in clauses
    assert clauses[-1] == "the responses had the fault 'daydreaming' (share = 0.1; Woods, 2006)"


@pytest.mark.parametrize(
    ("thresholds", "items"),
    [
        ({"uniform": [-1, 1]}, "binary items"),
        ([-1, {"uniform": [0, 1]}], "items with 3 ordered categories"),
        ([[0], [-1, 1], []], "continuous items, binary items and items with 3 ordered categories"),
    ],
)
def test_the_text_says_what_items_the_thresholds_make(thresholds, items):
    clauses = population_clauses({"factors": 1, "thresholds": thresholds}, StudyBibliography())
    assert clauses[-1].endswith(f", which made {items}")


@pytest.mark.parametrize("rows", [["persons"], ["persons", "smoother"]])
def test_a_method_has_a_name_in_the_tables_only_if_one_shows_it(rows):
    tables = {"show": {"main": {"rows": rows}}}
    run(CARELESS | {"replications": 1, "analysis": {"rules": ["map", "kaiser"]}, "tables": tables})
    parts = manuscript("out").parts
    is_shown = any("bentler_yuan" in str(part) for name, part in parts.items() if name.endswith(".tex"))
    assert ("'bentler_yuan' in the tables" in parts["methods.txt"]) == is_shown == ("smoother" in rows)


def test_status_starts_each_failure_with_its_count_and_wraps_the_reason():
    Path("wordy_rule.py").write_text("def never(evidence):\n    raise ValueError('no luck at all ' * 12)")
    run(CARELESS | {"replications": 1, "analysis": {"rules": ["map", "wordy_rule:never"]}}, status=3)
    text = invoke("status", "out").stdout
    assert "\n  4 under wordy_rule:never: " in text and max(map(len, text.splitlines())) <= 80
