from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.report.summary import summarise
from simstudy.store.folder import Store
from support import config, invoke, run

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
