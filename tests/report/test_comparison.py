from collections import Counter
from pathlib import Path

import pytest
import yaml

import simstudy
from simstudy.config.published import read_published
from simstudy.report.comparison import Agreement, Match, _last_digit, compare, compare_stored
from simstudy.report.summary import summarise
from simstudy.store.folder import Store
from support import ROOT, config, factor_config, invoke, refused, run

TABLES = {
    "published": {"file": "published.csv", "replications": 1000},
    "show": {"1": {"filter": {"smoother": "higham"}, "rows": "items", "columns": "correlation"}},
}


def match(ours, theirs):
    return Match("1", "", 100 * ours, 1000, 100 * theirs, 500)


def test_a_rounded_rate_is_not_taken_as_exact():
    def verdict(ours, rounded_to):
        return Agreement("1", [Match("1", "", ours, 810, 100, 27_000, rounded_to=rounded_to)]).verdict

    assert (verdict(99.88, 0), verdict(99.88, 1), verdict(97, 1)) == ("DISAGREES", "agrees", "DISAGREES")
    assert [_last_digit(table) for table in ([100, 98], [100, 98.3], [100 / 3])] == [1, 0.1, 0]


def test_the_rule_of_agreement():
    assert match(0.55, 0.4).z == pytest.approx(0.15 / (0.25 * 0.003) ** 0.5)
    assert match(1, 1).z == 0
    calm = [match(0.5, 0.5)] * 30
    assert Agreement("1", [*calm, match(0.5, 0.4)]).verdict == "agrees"
    assert Agreement("1", [*calm, match(0.55, 0.4)]).verdict == "DISAGREES"
    assert Agreement("1", [match(0.5, 0.45)]).verdict == "DISAGREES"
    assert Agreement("1", [match(0.5, 0.5), match(0.009, 0)]).rms_z == 0
    assert Agreement("1", calm, Counter(unfinished=1)).verdict == "INCOMPLETE"


def publish(change=lambda cells: cells, **options):
    rows = simstudy.load(simstudy.run(config(replications=40), "plain", jobs=1)).query("smoother == 'higham'")
    cells = (100 * rows.groupby(["items", "correlation"])["correct"].mean()).rename("percent").reset_index()
    change(cells.assign(table=1)).to_csv("published.csv", index=False, **options)


@pytest.mark.parametrize(
    ("change", "shard", "verdict"),
    [
        (lambda cells: cells, "1/1", "agrees"),
        (lambda cells: cells.assign(percent=cells["percent"] / 4), "1/1", "DISAGREES"),
        (lambda cells: cells, "1/2", "INCOMPLETE"),
        (lambda cells: cells.replace({"items": {12: 14}}), "1/1", "INCOMPLETE"),
    ],
)
def test_compare_passes_only_on_complete_agreement(change, shard, verdict):
    publish(change, sep=";", decimal=",")
    run(config(tables=TABLES, replications=40), "out", "--shard", shard)
    Path("published.csv").unlink()  # the store has its own copy
    assert verdict in invoke("compare", "out", status=int(verdict != "agrees")).stdout
    assert "Against the published" in Path(invoke("report", "out").stdout.strip()).read_text(encoding="utf-8")
    assert "published values" in refused("compare", "plain")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda cells: cells.assign(table=2), "line 2: the config shows no table '2'"),
        (lambda cells: cells.assign(percent=101), "from 0 to 100"),
        (lambda cells: cells.assign(items=6), "line 4: this cell appears twice"),
        (lambda cells: cells.drop(columns="items"), "needs a value for items"),
        (lambda cells: cells.rename(columns={"percent": "precent"}), "Did you mean 'percent'"),
    ],
)
def test_a_faulty_file_of_published_values_is_refused(change, message):
    publish(change)
    assert message in run(config(tables=TABLES), status=2).stderr


@pytest.mark.parametrize(("name", "agrees"), [("full", True), ("as-printed", False)])
def test_a_slice_of_the_paper_reproduces_only_with_the_inferred_spread(name, agrees):
    study = yaml.safe_load((ROOT / "configs" / f"{name}.yaml").read_text())
    study["design"] |= {"scales": ["A-D", "C-C", "C-D", "D-D"], "persons": [250, 500], "items": [10, 30]}
    study["tables"]["published"]["file"] = str(ROOT / "configs" / study["tables"]["published"]["file"])
    run(study, "out", "--replications", 60)
    # One table's slice has too few cells for a stable RMS, so all six are judged as one.
    matches = [match for table in compare_stored(summarise(Store(Path("out")))) for match in table.matches]
    assert len(matches) == 192
    assert (Agreement("all", matches).verdict == "agrees") == agrees


def test_a_published_file_can_come_later_and_pool_levels_and_hold_means():
    run(factor_config(replications=30))
    rows = simstudy.load("out").query("smoother == 'higham'")
    error = (rows["dimensions"] - rows["true_dimensions"]).astype(float)
    bias = error[rows["loading"] == 0.5].mean()
    Path("theirs.csv").write_text(
        "Table 3 of a paper\nTable,K,by,level,smoother,method,measure,value\n"
        f'3,"1,2",overall,,higham,kaiser,correct,{100 * rows["correct"].mean()}\n'
        f'3,"1,2",loading,.50,higham,kaiser,mean_error,{bias + 0.05}\n'
    )
    cells = read_published(Path("theirs.csv"), Store(Path("out")).manifest().config)
    (rate,), (mean,) = (table.matches for table in compare(summarise(Store(Path("out"))), cells, 100))
    assert (rate.our_count, rate.their_count, rate.z) == (120, 400, pytest.approx(0))
    spread = error[rows["loading"] == 0.5].groupby(rows["k"]).var().mean()
    assert mean.z == pytest.approx(-0.05 / (spread * (1 / 60 + 1 / 200)) ** 0.5)
    assert "Assuming 1,000" in invoke("compare", "out", "--published", "theirs.csv").stderr

    with open("theirs.csv", "a") as file:
        file.write('3,"1,4",overall,,higham,kaiser,correct,50\n3,1,overall,,higham,CD,correct,50\n')
    output = invoke("compare", "out", "--published", "theirs.csv", status=1).stdout
    assert "INCOMPLETE" in output and "no k 4 (1), no rule CD (1)" in output
    Path("theirs.csv").write_text("k,percent\n1,50\n")
    assert "several methods" in refused("compare", "out", "--published", "theirs.csv")
    Path("theirs.csv").write_text("k,percent\n1,2,50\n")
    assert "line 2: a value stands outside" in refused("compare", "out", "--published", "theirs.csv")
