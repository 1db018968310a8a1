"""No result is shown as more exact than its replications make it, and none more often than it exists."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import simstudy
from simstudy.report.monte_carlo import paired_interval, wilson, with_error, with_interval
from simstudy.report.overview import outcomes_sheet, overall_sheet, paired_sheet
from simstudy.report.summary import summarise
from simstudy.store.folder import Store
from support import factor_config, invoke, run

EASY = {"k": 2, "loading": 0.9, "persons": 300}
RULES = {"estimators": "pearson", "rules": ["kaiser", "map", "empirical_kaiser"]}
OWN = """
def first_pair(model, evidence, decision):
    return float(evidence.spectrum.matrix[0, 1])

def count(model, evidence, decision):
    return decision.dimensions + 0.5

def always(model, evidence, decision):
    return True

def moody(evidence):
    if evidence.spectrum.matrix[0, 1] > 0.3:
        raise ValueError("not today")
    return 4
"""


def summary():
    return summarise(Store(Path("out")), paired=True)


@pytest.mark.parametrize(("right", "n"), [(0, 1), (24, 24), (0, 24), (7, 24), (999, 1000)])
def test_the_interval_is_wilsons(right, n):
    assert wilson(right / n, n) == pytest.approx(binomtest(right, n).proportion_ci(method="wilson"), abs=1e-6)


@pytest.mark.parametrize(("first", "second"), [(0, 0), (0.02, 0), (0.1, 0.1), (0.5, 0.05), (0.97, 0)])
def test_the_paired_interval_covers_where_methods_seldom_differ(first, second):
    counts = np.random.default_rng(1).multinomial(24, [first, second, 1 - first - second], 4000)
    total = counts[:, 0] - counts[:, 1]
    variance = (counts[:, 0] + counts[:, 1] - total**2 / 24) * 24 / 23
    low, high = paired_interval(24, total, variance)
    assert np.mean((low <= first - second) & (first - second <= high)) > 0.94
    assert (high - low).min() > 0 and (high - low).mean() < 0.55


def test_rounding_never_makes_a_result_exact():
    assert with_interval(100, 99.99, 100, 1) == "100.0 [99.9, 100.0]"
    assert [with_error(0.5, error, 2) for error in (0, 0.001, 0.04)] == [
        "0.50",
        "0.50 (<0.01)",
        "0.50 (0.04)",
    ]


def test_24_right_of_24_has_an_interval_wherever_an_error_is_shown():
    Path("habits.py").write_text(OWN)
    study = factor_config(
        EASY, {"thresholds": None}, replications=24, analysis=RULES, measures="habits:always"
    )
    assert "24 right of 24 shows a true rate of at least 86.2%" in run(study, "out", "--dry-run").stdout
    run(study)
    printed = invoke("tables", "out", "--standard-errors").stdout
    assert "100.0 [86.2, 100.0]" in printed and "1.000 [0.862, 1.000]" in printed
    sheets = [outcomes_sheet(summary()), paired_sheet(summary(), "correct")]
    assert sheets[0].rows[0][2] == "100.0 [86.2, 100.0]" and sheets[1].rows[0][3] == "+0.00 [-10.67, 10.67]"
    assert not re.search(r"\(0(\.0+)?\)", printed + str(sheets))
    invoke("tables", "out", "--standard-errors", "--format", "csv")
    assert pd.read_csv("out/tables/table-correct.csv")["lower map"].tolist() == [86.2]
    assert simstudy.summary("out")["correct_lower"].round(1).tolist() == [86.2] * 3


def test_a_measure_appears_once_for_the_methods_that_it_depends_on():
    Path("habits.py").write_text(OWN)
    analysis = {"smoothers": ["higham", "ridge"], "rules": ["habits:moody", "kaiser", "empirical_kaiser"]}
    measures = ["correlation_rmse", "habits:first_pair", "habits:count", "proper_solution"]
    run(factor_config({"k": 2, "loading": 0.7, "persons": 40}, analysis=analysis, measures=measures))
    found, rows = summary(), simstudy.load("out")
    assert (
        0 < rows.query("rule == 'habits:moody'")["dimensions"].isna().mean() < 1 and rows["indefinite"].any()
    )
    shown = {name: [row[1] for row in overall_sheet(found, [name]).rows] for name in measures}
    assert shown["correlation_rmse"] == shown["habits:first_pair"] == ["higham", "ridge"]
    assert len(shown["habits:count"]) >= 3 and shown["proper_solution"] == ["all methods"]
    # The one row is of all the data sets, and not of those that the first rule answered.
    by_hand = rows.query("rule == 'kaiser'").groupby("smoother")["habits:first_pair"].agg(["mean", "sem"])
    np.testing.assert_allclose(found.by_method("habits:first_pair")[["value", "error"]], by_hand)
    invoke("tables", "out", "--format", "csv")
    header = list(pd.read_csv("out/tables/table-habits_first_pair.csv"))
    assert header == ["persons", "higham", "ridge", "mcse higham", "mcse ridge"]


def test_a_rule_that_reads_no_matrix_appears_once():
    analysis = {"smoothers": ["higham", "ridge"], "rules": ["detectable", "kaiser"]}
    run(factor_config({"k": 1, "loading": 0.7}, analysis=analysis, replications=2))
    assert [row[1] for row in outcomes_sheet(summary()).rows] == [
        "detectable",
        "higham / kaiser",
        "ridge / kaiser",
    ]
