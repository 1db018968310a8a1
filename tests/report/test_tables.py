import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.report.summary import summarise
from simstudy.store.folder import Store
from support import ROOT, blocks, config, factor_config, invoke, run

SHOW = {
    "rates": {"filter": {"smoother": "higham"}, "rows": "items", "columns": "correlation"},
    "pooled": {"measure": "over", "rows": "items"},
    "indefinite": {"measure": "indefinite", "rows": "items"},
    "above": {"measure": "above", "threshold": 50, "rows": "smoother"},
    "wins": {"measure": "wins", "filter": {"smoother": ["none", "higham"]}, "rows": "smoother"},
    "nothing": {"filter": {"items": 99}, "rows": "items"},
}


def table(name, **options):
    return pd.read_csv(f"out/tables/table-{name}.csv", **options)


@pytest.fixture
def rows():
    run(config(tables={"show": SHOW}))
    assert "table nothing selects nothing" in invoke("tables", "out", "--format", "csv").stderr
    rows = simstudy.load("out")
    gap = (rows["dimensions"] - rows["true_dimensions"]).astype(float)
    return rows.assign(under=gap < 0, over=gap > 0, failed=gap.isna())


def test_the_summary_has_every_rate_in_percent_of_all_replications(rows):
    summary = pd.read_csv("out/tables/summary.csv")
    keys = ["scales", "persons", "items", "correlation", "estimator", "smoother", "rule"]
    rates = ["indefinite", "correct", "under", "over", "failed"]
    assert list(summary) == [*keys, "replications", *rates, "mcse"]
    by_hand = rows.groupby(keys)[rates].mean()
    summary = summary.set_index(keys).loc[by_hand.index]
    np.testing.assert_allclose(summary[rates], 100 * by_hand, atol=1e-5)
    np.testing.assert_allclose(
        summary["mcse"], 100 * np.sqrt(by_hand["correct"] * (1 - by_hand["correct"]) / 12), atol=1e-5
    )


def test_declared_tables_hold_what_the_rows_say(rows):
    rates = 100 * rows.query("smoother == 'higham'").pivot_table("correct", "items", "correlation")
    np.testing.assert_allclose(table("rates", index_col=0), rates, atol=0.051)
    pooled = table("pooled", index_col=["smoother", "items"])["over"]
    np.testing.assert_allclose(
        pooled, 100 * rows.groupby(["smoother", "items"])["over"].mean()[pooled.index], atol=0.051
    )
    np.testing.assert_allclose(
        table("indefinite")["indefinite"], 100 * rows.groupby("items")["indefinite"].mean(), atol=0.051
    )
    by_condition = rows.pivot_table("correct", "condition", "smoother")
    assert table("above", index_col=0)["above"].to_dict() == (by_condition > 0.5).sum().to_dict()
    assert list(table("wins")["wins"]) == [0, (by_condition["higham"] > by_condition["none"]).sum()]


def test_paired_differences_match_those_of_the_rows(rows):
    right = rows.pivot(index=["condition", "replication"], columns="smoother", values="correct").astype(int)
    difference = (right["higham"] - right["none"]).groupby("condition")
    n, total, variance = sum(summarise(Store(Path("out")), paired=True).paired.values())[:, 1, 0]
    assert (n, total, variance) == pytest.approx((48, difference.sum().sum(), 12 * difference.var().sum()))


def test_unfinished_cells_are_marked_and_no_format_goes_stale():
    study = config(tables={"show": SHOW})
    run(study, "out", "--shard", "1/2")
    assert (
        "* incomplete" in invoke("tables", "out", "--format", "csv").stdout + invoke("tables", "out").stdout
    )
    assert table("rates", index_col=0).map(lambda cell: cell.endswith("*")).all(axis=None)
    assert pd.read_csv("out/tables/summary.csv")["incomplete"].all()
    assert "items=6 correlation=0.5: 6 replications" in invoke("status", "out").stdout
    run(study)
    assert "*" not in invoke("tables", "out").stdout + Path("out/tables/table-rates.csv").read_text()


def test_a_folder_of_studies_gets_default_tables():
    run(config(), "results/one")
    run(config({"items": 6, "correlation": 0}, {"smoothers": "higham"}, name="other"), "results/two")
    output = invoke("tables", "results").stdout
    assert "Study tiny" in output and "Study other" in output and "Table by-items" in output
    assert Path("results/two/tables/table-correct.txt").exists()
    assert set(simstudy.load("results")["study"]) == {"one", "two"}


LABEL = r"=<b>|\input{x}_%$"


@pytest.mark.parametrize(
    ("style", "escaped"),
    [
        ("csv", f"'{LABEL}"),
        ("markdown", r"=&lt;b&gt;\|\\input{x}\_%\$"),
        ("latex", r"=\textless{}b\textgreater{}\textbar{}\textbackslash{}input\{x\}\_\%\$"),
    ],
)
def test_labels_stay_text(style, escaped):
    run(config(analysis={"smoothers": ["none", {"method": "higham", "label": LABEL}]}))
    assert escaped in invoke("tables", "out", "--format", style).stdout
    assert f",'{LABEL}," in Path("out/tables/summary.csv").read_text()


@pytest.mark.parametrize("shard", ["1/1", "1/40"])
def test_the_report_is_one_page_with_its_plots_beside_it(shard):
    run(
        config(analysis={"smoothers": ["none", {"method": "higham", "label": LABEL}]}),
        "out",
        "--shard",
        shard,
    )
    page = Path(invoke("report", "out").stdout.strip()).read_text(encoding="utf-8")
    assert "<b>" not in page and "&lt;b&gt;" in page
    assert "Paired differences" in page or shard != "1/1"
    assert page.count('src="data:image/png') == page.count("src=") == 2
    assert ("is incomplete" in page) == (shard != "1/1")
    assert str(Path.cwd()) not in page + Path("out/manifest.json").read_text()
    assert Path("out/report/nested-loop.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("out/report/extraction.svg").read_text(encoding="utf-8")


def test_default_tables_keep_different_truths_apart():
    rows = simstudy.load(simstudy.run(config({"scales": ["B", "B-B"], "correlation": 0.5}), "out", jobs=1))
    invoke("tables", "out", "--format", "csv")
    by_hand = 100 * rows.pivot_table("correct", ["true_dimensions", "smoother"], "items")
    np.testing.assert_allclose(table("by-items", index_col=[0, 1]).loc[by_hand.index], by_hand, atol=0.051)
    assert list(table("by-scales")) == ["smoother", "B", "B-B"]


def test_a_condition_without_rows_marks_every_truth_that_it_could_have():
    run(factor_config())
    shutil.rmtree(blocks("out")[0].parent)
    invoke("tables", "out", "--format", "csv")
    cells = table("by-loading", dtype=str).dropna(subset="true_dimensions").iloc[:, 2:]
    assert sorted(cells.map(lambda cell: str(cell).endswith("*")).sum()) == [0, 2]


@pytest.mark.parametrize("measure", ["bias", "mae", "rmse", "correlation_bias"])
def test_a_mean_and_its_error_are_those_of_the_rows(measure):
    spec = {"measure": measure, "rows": ["smoother", "k"], "decimals": 8, "standard_errors": True}
    run(factor_config(measures="correlation_bias", tables={"show": {"t": spec}}))
    assert "\u2020 some replications have no value" in invoke("tables", "out").stdout
    invoke("tables", "out", "--format", "csv")
    rows = simstudy.load("out")
    error = (rows["dimensions"] - rows["true_dimensions"]).astype(float)
    values = {"bias": error, "mae": error.abs(), "rmse": error**2}.get(measure, rows["correlation_bias"])
    cells = values.groupby([rows["smoother"], rows["k"], rows["loading"]]).agg(["sum", "count", "var", "sem"])
    sums = cells.assign(var=cells["var"] * cells["count"]).groupby(["smoother", "k"]).sum()
    mean, error = sums["sum"] / sums["count"], np.sqrt(sums["var"]) / sums["count"]
    if measure == "rmse":
        mean, error = np.sqrt(mean), error / (2 * np.sqrt(mean))
    found = table("t", index_col=[0, 1]).loc["higham"]
    np.testing.assert_allclose(found, np.c_[mean["higham"], error["higham"]], atol=1e-7)
    if measure != "rmse":
        summary = simstudy.summary("out").set_index(["smoother", "k", "loading"]).loc[cells.index]
        np.testing.assert_allclose(summary[f"{measure}_mcse"], cells["sem"], atol=1e-12)
        assert list(summary[f"{measure}_n"]) == list(cells["count"])


def test_paired_differences_in_a_measure_use_the_data_sets_that_both_methods_have():
    analysis = {"smoothers": ["higham", "ridge"], "rules": "kaiser"}
    run(factor_config({"k": 2}, measures="loading_rmse", analysis=analysis))
    values = simstudy.load("out").pivot(index=["condition", "replication"], columns="smoother")[
        "loading_rmse"
    ]
    difference = (values["ridge"] - values["higham"]).groupby("condition")
    found = summarise(Store(Path("out")), paired=True).paired["loading_rmse", 2][:, 1, 0]
    assert difference.var().sum() > 0
    assert found == pytest.approx((16, difference.sum().sum(), 8 * difference.var().sum()))


def test_one_replication_a_condition_gives_no_standard_error():
    run(factor_config(replications=1))
    printed = invoke("tables", "out", "--standard-errors").stdout
    assert not re.search(r"\([\d<]", printed)
    assert "in parentheses" not in printed and "No mean has a Monte Carlo error" in printed
    assert "in parentheses" not in Path(invoke("report", "out").stdout.strip()).read_text(encoding="utf-8")
    assert "No mean has" in Path("out/tables/table-bias.txt").read_text()
    invoke("tables", "out", "--format", "csv")
    assert "No mean has" in Path("out/tables/table-bias.txt").read_text()


@pytest.mark.parametrize("stated", [{}, {"dimensions": 3}])
def test_the_page_opens_with_the_result_and_says_when_the_truth_is_a_keys_claim(stated):
    files = {"data": str(ROOT / "examples/wellbeing.csv"), "scales": str(ROOT / "examples/wellbeing.yaml")}
    study = {"name": "real", "seed": 1, "replications": 2, "design": {"persons": 200}}
    run(study | {"population": files | stated, "analysis": {"rules": "map"}})
    page = Path(invoke("report", "out").stdout.strip()).read_text(encoding="utf-8")
    opening = page.partition("<h2>")[0]
    assert "the percent with the right number of dimensions" in opening
    assert ("claim and no fact" in opening) == (not stated)


def test_a_rule_that_reads_no_matrix_stands_once_unless_the_smoothers_are_asked_for():
    analysis = {"smoothers": ["higham", "ridge"], "rules": ["detectable", "kaiser"]}
    study = factor_config(
        {"k": 1, "loading": 0.7, "persons": [100, 200]},
        {"items_per_factor": 20},
        analysis=analysis,
        replications=2,
    )
    run(study)
    invoke("tables", "out", "--format", "csv")
    assert list(table("correct")) == ["persons", "(any) / detectable", "higham / kaiser", "ridge / kaiser"]
    invoke("tables", "out", "--format", "csv", "--standard-errors")
    # Its interval is that of 2 right of 2, and not of 4.
    assert table("correct")["lower (any) / detectable"].tolist() == [34.2, 34.2]
    show = {"wins": {"measure": "wins", "rows": "rule"}, "grid": {"rows": "rule", "columns": "smoother"}}
    run(study | {"tables": {"show": show}})
    invoke("tables", "out", "--format", "csv")
    assert list(table("grid")) == ["rule", "higham", "ridge"] and table("grid").notna().all(axis=None)
    right = simstudy.summary("out").pivot_table("correct", "persons", "rule", aggfunc="max")
    # As two recipes, it would always tie with itself.
    wins = table("wins").set_index("rule").loc["detectable", "wins"]
    assert wins == (right["detectable"] > right["kaiser"]).sum() > 0
