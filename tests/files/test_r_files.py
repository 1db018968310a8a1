"""Files that R saved. r/make.R wrote those in r/, and writes them anew where R is installed."""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from reading import QUICK, assert_advice_gives, assert_reads_as, refusal, run_advice, select

from simstudy.errors import InputError
from simstudy.files import r_objects
from simstudy.files.items import wordings_of
from simstudy.files.matrix import read_matrix
from simstudy.r.process import find_rscript
from support import ROOT, invoke, require_r_package

KEPT = Path(__file__).parent / "r"
RATINGS = pd.read_csv(KEPT / "ratings.csv")
CHINESE = ["从不", "很少", "有时", "经常", "总是"]


@pytest.fixture(scope="module", params=["kept", "fresh"])
def folder(request, tmp_path_factory):
    if request.param == "kept":
        return KEPT
    if not find_rscript():
        pytest.skip("R is not installed")
    fresh = tmp_path_factory.mktemp("r")
    subprocess.run([find_rscript(), KEPT / "make.R"], cwd=fresh, check=True)
    return fresh


def values(selection):
    return np.column_stack([item.values() for item in selection.items])


@pytest.mark.parametrize(
    "name", ["data-table", "matrix", "bare-matrix", "texts", "numbered-factors", "haven"]
)
def test_numbers_are_read_as_they_are(folder, name):
    selection = select(folder / f"{name}.rds")
    np.testing.assert_array_equal(values(selection), RATINGS)
    assert selection.items[0].name == ("V1" if name == "bare-matrix" else "q1")


def test_the_result_is_that_of_the_csv_file(folder):
    from_r, from_text = (invoke("analyze", folder / f, *QUICK) for f in ("data-table.rds", "ratings.csv"))
    assert from_r.stdout == from_text.stdout


@pytest.mark.parametrize("name", ["factors", "sorted-factors"])
def test_the_alphabet_is_no_order(folder, name):
    (note,) = assert_reads_as(folder / f"{name}.rds", RATINGS).notes
    assert "disagree < neutral < agree" in note


def test_only_an_ordered_factor_declares_its_order(folder):
    assert not assert_reads_as(folder / "ordered-factors.rds", RATINGS).notes
    assert "order is not known" in refusal(folder / "unknown-factors.rds").reason
    assert_reads_as(folder / "unknown-factors.rds", RATINGS, order=CHINESE)


def test_no_answer_is_not_the_top_of_an_ordered_factor(folder):
    assert assert_advice_gives(folder / "dont-know.rds", RATINGS).fix == {"missing": ["Don't know"]}


def test_logicals(folder):
    np.testing.assert_array_equal(values(select(folder / "logicals.rds")), (RATINGS > 3) + 0 * RATINGS)


def test_labels_in_any_encoding(folder):
    items = select(folder / "haven.rds").items
    assert list(wordings_of(items).values()) == ["Calm", "Müde", "开心", "Tense", "Sad"]
    assert items[0].value_labels == {1: "Never", 5: "Always", 9: "Refused"}
    assert np.isnan(values(select(folder / "haven.rds", missing="never"))[RATINGS == 1]).all()


def test_ids_dates_and_lists_are_no_items(folder):
    selection = assert_reads_as(folder / "survey.rds", RATINGS)
    firsts = {column.name: [column.text(0), column.text(1)] for column in selection.ids}
    assert firsts == {
        "row names": ["P1", "P2"],
        "id": ["1", "2"],
        "day": ["", "2026-01-03"],
        "time": ["2026-01-01T01:06:40", "2026-01-01T02:13:20"],
    }
    assert "visits" in selection.table.notes[0]


def test_one_of_several_tables_is_chosen(folder):
    error = assert_advice_gives(folder / "several.RData", RATINGS)
    assert "2 tables: ratings, correlations." in error.reason
    assert "ratings" in refusal(folder / "several.RData", sheet="rating").reason
    assert assert_reads_as(folder / "one.rda", RATINGS).table.notes == ["Read the table ratings."]
    assert_advice_gives(folder / "matrix.rds", RATINGS, sheet="ratings")
    assert run_advice(folder / "several.RData")[0]["persons"] == len(RATINGS)


@pytest.mark.parametrize(("name", "sheet"), [("several.RData", "correlations"), ("list.rds", None)])
def test_a_correlation_matrix(folder, name, sheet):
    matrix = read_matrix(folder / name, bounded=True, sheet=sheet)
    assert matrix.names == tuple(RATINGS)
    np.testing.assert_allclose(matrix.values, RATINGS.corr(), atol=1e-12)
    assert refusal(folder / name, sheet=sheet).fix["matrix"]


def test_the_workspace_that_r_saves_on_leaving():
    Path(".RData").write_bytes((KEPT / "one.rda").read_bytes())
    assert_reads_as(".RData", RATINGS)


def test_zstd_compression():
    plain = gzip.decompress((KEPT / "haven.rds").read_bytes())
    Path("d.rds").write_bytes(pa.compress(plain, "zstd", asbytes=True))
    assert_reads_as("d.rds", RATINGS)


def test_a_file_without_a_table(folder):
    assert "no data frame or matrix, only score, persons." in refusal(folder / "none.rda").reason


def test_a_damaged_file_gets_a_message():
    packed = (KEPT / "haven.rds").read_bytes()
    plain = gzip.decompress(packed)
    cut = [plain[:end] for end in range(0, len(plain), 211)]
    for content in (packed[:-40], b"q1,q2\n1,2\n", gzip.compress(packed), *cut):
        Path("d.rds").write_bytes(content)
        assert "damaged" in refusal("d.rds").reason


def test_a_changed_byte_gives_no_traceback():
    plain, rng, refused = gzip.decompress((KEPT / "factors.rds").read_bytes()), np.random.default_rng(0), 0
    for place in rng.integers(len(plain), size=60):
        Path("d.rds").write_bytes(plain[:place] + bytes([rng.integers(256)]) + plain[place + 1 :])
        try:
            select("d.rds")
        except InputError:
            refused += 1
    assert refused > 30


@pytest.mark.parametrize(("limit", "value"), [("MAX_UNPACKED_BYTES", 2000), ("MAX_TEXTS", 10)])
def test_limits(monkeypatch, limit, value):
    monkeypatch.setattr(r_objects, limit, value)
    assert "limit" in refusal(KEPT / "haven.rds").reason


def test_a_long_sequence_in_a_few_bytes_is_refused(folder):
    assert "limit" in refusal(folder / "huge.rds").reason


def test_the_recipe_for_r_users(monkeypatch):
    require_r_package("jsonlite")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    page = (ROOT / "docs" / "r.md").read_text(encoding="utf-8")
    recipe = re.search(r"```r\n(analyze <- .*?)```", page, re.DOTALL)[1]
    script = f"""responses <- read.csv("{(ROOT / "examples" / "two-scales.csv").as_posix()}")
        {recipe}
        jsonlite::write_json(list(loadings = loadings, names = rownames(loadings)), "r.json", digits = NA)
        cat(tryCatch(analyze(responses, "--columns", "no such"), error = conditionMessage))"""
    Path("recipe.R").write_text(script)
    ran = subprocess.run([find_rscript(), "recipe.R"], capture_output=True, text=True, check=True)
    found = json.loads(Path("r.json").read_text())
    direct = json.loads(invoke("analyze", ROOT / "examples" / "two-scales.csv", "--json").stdout)
    assert found["names"] == direct["item_names"]
    np.testing.assert_allclose(found["loadings"], direct["factor_loadings"], atol=1e-9)
    assert "has no column 'no such'" in ran.stderr and "simstudy stopped" in ran.stdout
