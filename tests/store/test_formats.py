"""Stores as earlier releases wrote them. A fixture is never made again: a new format gets a new one."""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

import simstudy
from support import ROOT, blocks, invoke, run, snapshot

FIXTURES = ROOT / "tests" / "fixtures"


def stored_config(folder):
    return json.loads((folder / "manifest.json").read_text())["config"]


@pytest.mark.parametrize(("name", "rows"), [("format-1", 80), ("format-2", 24)])
def test_a_stored_study_opens_whole_and_unchanged(name, rows):
    shutil.copytree(FIXTURES / name, "old", ignore=shutil.ignore_patterns("tables"))
    before = snapshot("old")
    assert len(simstudy.load("old")) == rows
    invoke("tables", "old")
    assert Path("old/tables/summary.csv").read_text() == (FIXTURES / name / "tables/summary.csv").read_text()
    assert ": complete" in invoke("status", "old").stdout
    assert before.items() <= snapshot("old").items()


def test_stored_measures_keep_their_values():
    stored = pd.read_csv(FIXTURES / "format-2/tables/measures.csv").select_dtypes("number")
    assert_frame_equal(simstudy.summary(FIXTURES / "format-2")[list(stored)], stored)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_stored_study_grows_into_the_one_that_a_fresh_run_gives(name):
    shutil.copytree(FIXTURES / name, "old")
    grown = stored_config(FIXTURES / name) | {"replications": 7}
    grown["measures"] = [*grown.get("measures", []), {"method": "correlation_rmse", "label": "again"}]
    run(grown, "old")
    run(grown, "fresh")
    assert_frame_equal(simstudy.load("old"), simstudy.load("fresh"), atol=1e-3)
    kept = {Path("old", file.relative_to(FIXTURES / name)): file for file in blocks(FIXTURES / name)}
    assert kept and all(copy.read_bytes() == file.read_bytes() for copy, file in kept.items())


def test_format_1_has_the_bias_of_its_answers():
    rows = simstudy.load(FIXTURES / "format-1")
    keys = ["items", "correlation", "smoother"]
    bias = (
        (rows["dimensions"] - rows["true_dimensions"]).astype(float).groupby([rows[k] for k in keys]).mean()
    )
    found = simstudy.summary(FIXTURES / "format-1").set_index(keys)["bias"]
    assert list(found[bias.index]) == pytest.approx(list(bias), nan_ok=True)


@pytest.fixture
def unfinished(monkeypatch):
    """Half a study of format 1, with a user's rule, published values, and a rule that has changed since."""
    shutil.copytree(FIXTURES / "format-1-unfinished", ".", dirs_exist_ok=True)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield yaml.safe_load(Path("study.yaml").read_text())
    sys.modules.pop("own_rule", None)


def test_format_1_reports_replays_and_merges_although_a_method_has_changed(unfinished):
    before = Path("store/tables/table-main.md").read_text()
    invoke("tables", "store")
    assert Path("store/tables/table-main.md").read_text() == before
    assert "toprule" in Path("store/tables/table-main.tex").read_text()
    assert "unfinished (2)" in invoke("compare", "store", status=1).stdout
    invoke("report", "store")
    notes = invoke("replay", "store", "scales=A", "--code", ".", "--out", "one").stderr
    assert "parallel.version" in notes
    assert list(pd.read_csv("one/decisions.csv")["rule"]) == ["kaiser", "own_rule:above_one"]
    invoke("merge", "store", "--out", "merged")
    assert_frame_equal(simstudy.load("merged"), simstudy.load("store"))


def test_the_way_out_of_a_changed_method_works(unfinished):
    message = run(unfinished, "store", status=2).stderr
    (entry,) = re.findall(r"under `rules` write (\{.*?\})", message)
    unfinished["analysis"]["rules"][-1] = yaml.safe_load(entry)
    run(unfinished, "store")
    assert simstudy.load("store")["rule"].value_counts().to_dict() == {
        **dict.fromkeys(["kaiser", "own_rule:above_one", "parallel_2"], 12),
        "parallel": 6,
    }
    assert "agrees" in invoke("compare", "store").stdout
