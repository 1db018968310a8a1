"""Studies with a `population`, their own factors and measures."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import simstudy
from simstudy.errors import InputError
from simstudy.numerics.work import Work
from simstudy.retention import Kaiser
from simstudy.retention.base import Decision
from simstudy.study.in_memory import rows_of
from support import blocks, factor_config, invoke, refused, run, snapshot

MEASURES = ["correlation_bias", "loading_rmse"]


def fresh(content, out="fresh"):
    return simstudy.load(simstudy.run(content, out, jobs=1))


def test_a_measure_added_later_is_computed_without_the_rules_and_changes_no_block(monkeypatch):
    run(factor_config(replications=5))
    before = snapshot("out/rows")
    with monkeypatch.context() as patch:
        patch.setattr(Kaiser, "decide", None)
        run(factor_config(replications=5, measures=MEASURES[0]))
    assert snapshot("out/rows") == before
    grown = factor_config(measures=MEASURES)
    run(grown, "out", "--shard", "1/2")
    assert "incomplete" in invoke("status", "out").stdout
    run(grown)
    assert "Nothing left" in run(grown).stderr
    assert_frame_equal(simstudy.load("out"), fresh(grown))
    assert_frame_equal(simstudy.summary("out"), simstudy.summary("fresh"))


def test_a_damaged_addition_is_computed_again():
    run(factor_config())
    run(factor_config(measures=MEASURES))
    whole = simstudy.load("out")
    next(Path("out/additions").glob("*/*.parquet")).write_bytes(b"")
    assert "values of a measure" in invoke("status", "out").stdout
    assert_frame_equal(fresh(factor_config(measures=MEASURES), "out"), whole)


def test_an_addition_does_not_count_without_its_row():
    run(factor_config())
    run(factor_config(measures=MEASURES))
    blocks("out")[0].unlink()
    summary = simstudy.summary("out").query("smoother == 'higham'")
    assert summary["correlation_bias_n"].sum() == summary["replications"].sum() == 3 * 8


@pytest.mark.parametrize("order", [("plain", "1", "2"), ("2", "1", "plain")])
def test_merging_brings_measures_to_rows_that_lack_them(order):
    study = factor_config(measures=MEASURES)
    run(factor_config({"loading": 0.5}), "plain")
    for shard in "12":
        run(study, shard, "--shard", f"{shard}/2")
    for source in order:
        invoke("merge", source, "--out", "merged")
    assert_frame_equal(simstudy.load("merged"), fresh(study))
    assert_frame_equal(simstudy.summary("merged"), simstudy.summary("fresh"))
    assert len(pd.read_parquet("merged/rows")) == 64


def test_levels_may_grow_from_whole_numbers_to_fractions_and_names():
    for levels in ([0], [0, 0.5], {0: 0, 0.5: 0.5, "drawn": {"uniform": [0, 1]}}):
        study = factor_config({"cut": levels}, {"thresholds": ["$cut"]}, replications=2)
        run(study)
        assert_frame_equal(simstudy.load("out"), fresh(study, f"fresh-{len(levels)}"))


@pytest.mark.parametrize(
    ("changed", "key"),
    [
        (factor_config(population={"items_per_factor": 6}), "items_per_factor (5.0 against 6.0)"),
        (factor_config({"loading": {0.5: 0.55}}), "population[k=1 loading=0.5].loadings (0.5 against 0.55)"),
    ],
)
def test_a_population_that_changed_under_its_name_is_refused(changed, key):
    run(factor_config())
    assert key in run(changed, status=2).stderr
    run(changed, "other")
    assert "different studies" in refused("merge", "out", "other", "--out", "merged")


def test_a_matrix_file_is_stored_with_the_study():
    matrix = np.full((8, 8), 0.4321) + 0.5679 * np.eye(8)
    np.savetxt("r.csv", matrix, delimiter=",", fmt="%.4f")
    study = factor_config() | {"design": {"persons": 50}, "population": {"matrix": "r.csv", "dimensions": 1}}
    run(study | {"population": {"matrix": str(Path("r.csv").resolve()), "dimensions": 1}})
    assert Path.cwd().name not in Path("out/manifest.json").read_text()
    run(study)
    Path("r.csv").write_text(Path("r.csv").read_text().replace("0.4321", "0.3"))
    assert "population.matrix" in run(study, status=2).stderr
    Path("r.csv").unlink()
    invoke("replay", "out", "--out", "one")
    np.testing.assert_allclose(pd.read_csv("one/population.csv"), matrix, atol=1e-9)


def test_impossible_draws_are_counted_once_a_data_set():
    messages = run(factor_config({"loading": {"risky": {"uniform": [0.5, 1.05]}}})).stderr
    count = simstudy.load("out").query("smoother == 'none'")["impossible_draws"].sum()
    sentence = f"{count} drawn populations were impossible"
    assert count > 0 and sentence in messages
    assert sentence in invoke("status", "out").stdout and sentence in invoke("tables", "out").stderr


def test_auto_is_the_estimator_that_suits_each_condition():
    def study(cuts):
        return factor_config({"cuts": cuts}, {"thresholds": "$cuts"}, measures=MEASURES[0], replications=2)

    kinds = {"tetrachoric": [0], "polychoric": [-1, 1], "pearson": None}
    mixed = fresh(study(kinds))
    for name, cuts in kinds.items():
        alone = fresh(study({name: cuts}), name)
        assert set(alone["estimator"]) == {name}
        np.testing.assert_array_equal(alone[MEASURES[0]], mixed[MEASURES[0]][mixed["cuts"] == name])


def test_a_rule_without_use_for_the_matrix_answers_where_there_is_none():
    booklets = {"booklets": [[1, 2, 3, 4, 5, 6], [4, 5, 6, 7, 8, 9]], "items_per_factor": 9}
    study = factor_config({"k": 1, "loading": 0.8, "persons": 600}, booklets, replications=3)
    rows = fresh(study | {"analysis": {"rules": ["detectable", "kaiser"]}}).set_index("rule")
    assert rows.loc["detectable", "dimensions"].notna().all()
    assert rows.loc["kaiser", "error"].str.contains("nobody answered both").all()


def test_the_probability_of_the_answer_is_stored(monkeypatch):
    monkeypatch.setattr(Kaiser, "decide", lambda *_: Decision(1, probabilities=np.array([0.1, 0.7, 0.2])))
    rows = fresh(factor_config(analysis={"rules": ["kaiser", "map"]}, replications=2)).set_index("rule")
    assert (rows.loc["kaiser", "probability"] == 0.7).all() and rows.loc["map", "probability"].isna().all()


def test_rows_in_memory_are_the_stored_ones_and_need_no_table_library():
    study, told = factor_config(measures=MEASURES), []
    rows = pd.DataFrame(rows_of(study, Work(2, lambda *progress: told.append(progress)), "Power"))
    stored = fresh(study)
    rows = rows.sort_values(["k", "loading", "replication", "smoother"], ignore_index=True)
    assert_frame_equal(rows.astype(stored.dtypes), stored)
    assert told[-1] == ("Power", 32, 32)
    check = "import sys, simstudy.study.in_memory; sys.exit(len({'pandas', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_simulate_and_replay_give_the_data_set_behind_a_row():
    study = factor_config(population={"missing": 0.1}, measures=MEASURES)
    row = (
        fresh(study).query("k == 2 and loading == 0.8 and replication == 3 and smoother == 'higham'").iloc[0]
    )
    drawn = simstudy.simulate(study, 3, k=2, loading=np.float64(0.8))
    invoke("replay", "fresh", "k=2", "loading=.80", "--replication", 3, "--out", "one")
    assert_frame_equal(pd.read_csv("one/responses.csv"), drawn.responses, check_dtype=False)
    smoothed = simstudy.smooth(simstudy.tetrachoric(drawn.responses).matrix, "higham").matrix.to_numpy()
    errors = (smoothed - drawn.model.correlations)[np.triu_indices(10, 1)]
    assert errors.mean() == pytest.approx(row["correlation_bias"], abs=1e-3)
    assert pd.read_csv("one/decisions.csv")["loading_rmse"].iloc[1] == pytest.approx(row["loading_rmse"])
    with pytest.raises(InputError, match="2 conditions match"):
        simstudy.simulate(study, k=2)
    with pytest.raises(InputError, match="replication should be"):
        simstudy.simulate(study, 0, k=2, loading=0.8)


OWN_CODE = """
import numpy as np
import simstudy

def population(rng):
    if rng.random() < 0.2 and rng.random() < 0.9:
        raise KeyError("oops")
    return simstudy.FactorModel(np.kron(np.eye(rng.integers(1, 3)), np.full((5, 1), 0.8)))

def broken(model, evidence, decision):
    return model.loading
"""


def test_a_users_population_may_vary_its_truth_and_fail(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("worlds.py").write_text(OWN_CODE)
    study = factor_config(replications=30, measures="worlds:broken")
    messages = run(study | {"design": {"persons": 300}, "population": "worlds:population"}, status=3).stderr
    del sys.modules["worlds"]
    assert "No row has a value of worlds:broken" in messages
    shutil.move("worlds.py", "away.txt")
    rows, summary = simstudy.load("out"), simstudy.summary("out")
    lost = rows["true_dimensions"].isna()
    assert lost.any() and rows["error"][lost].str.contains("oops").all() and not rows["correct"][lost].any()
    assert list(summary["true_dimensions"]) == ["1 to 2"] * 2
    assert summary["correct"].mean() == pytest.approx(100 * rows["correct"].mean())
    invoke("report", "out")
    assert "--code" in refused("replay", "out")
