"""Real data as a population."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

import simstudy
from simstudy.config import bank_reader
from simstudy.errors import InputError
from support import ROOT, invoke, refused, run, snapshot, write_config

FILE = pd.read_csv(ROOT / "examples/wellbeing.csv")


@pytest.fixture(autouse=True)
def files(scratch_folder):
    shutil.copy(ROOT / "examples/wellbeing.csv", "data.csv")
    shutil.copy(ROOT / "examples/wellbeing.yaml", "key.yaml")


def study(design=None, measures=(), **settings):
    return {
        "name": "real",
        "seed": 1,
        "replications": 4,
        "design": {"persons": 100} | (design or {}),
        "population": {"data": "data.csv", "scales": "key.yaml"} | settings,
        "analysis": {"rules": "map"},
        "measures": list(measures),
    }


def in_file(drawn):
    """The file's own responses of the persons and items that were drawn, as codes."""
    return FILE.loc[drawn.persons["line"] - 2, drawn.responses.columns].reset_index(drop=True) - 1


def refusal(content, *options):
    return " ".join(refused("run", write_config(content), "--out", "out", "--jobs", 1, *options).split())


def test_persons_scales_and_items_are_drawn_without_replacement():
    config = study({"persons": 590}, factors=2, items_per_factor=4)
    sets = [simstudy.simulate(config, replication) for replication in range(1, 9)]
    for drawn in sets:
        assert drawn.persons["line"].nunique() == 590 and drawn.model is None
        assert drawn.items["scale"].value_counts().tolist() == [4, 4]
        assert_frame_equal(drawn.responses, in_file(drawn), check_dtype=False)
    assert len({frozenset(drawn.items["scale"]) for drawn in sets}) == 3
    assert len({tuple(drawn.responses) for drawn in sets}) > 3


def test_the_truth_is_the_number_of_scales_drawn_or_as_stated():
    population = {
        "drawn": {"factors": 2},
        "named": {"factors": ["Sleep"]},
        "stated": {"dimensions": 1},
        "all": None,
    }
    rules = ["map", {"method": "major", "level": "broad"}]
    config = study({"kind": population}, **{"<<": "$kind"}) | {
        "analysis": {"rules": rules},
        "replications": 1,
    }
    rows = simstudy.load(simstudy.run(config, jobs=1))
    assert {*zip(rows["kind"], rows["true_dimensions"], strict=True)} == {
        ("drawn", 2),
        ("named", 1),
        ("stated", 1),
        ("all", 3),
    }


def test_the_whole_file_has_the_correlations_that_analyze_finds_even_with_unused_answers():
    data = FILE.assign(mood1=FILE["mood1"].replace(1, 2), sleep1=FILE["sleep1"].replace(3, 4))
    data.to_csv("data.csv", index=False, sep=";")
    run(study({"persons": 600}) | {"replications": 1})
    invoke("replay", "out", "--out", "one")
    expected = simstudy.polychoric(data.drop(columns="id")).matrix.to_numpy()
    assert pd.read_csv("one/correlation-polychoric.csv").to_numpy() == pytest.approx(expected, abs=1e-5)
    assert set(pd.read_csv("one/responses.csv")["mood1"].dropna()) == {1, 2, 3, 4}


@pytest.mark.parametrize(("categories", "merged"), [(2, [0, 0, 1, 1, 1]), (3, [0, 0, 1, 2, 2])])
def test_categories_are_merged_and_responses_go_missing(categories, merged):
    drawn = simstudy.simulate(study({"persons": 600}, categories=categories, missing=0.2))
    expected, kept = in_file(drawn).replace(dict(enumerate(merged))), drawn.responses.notna()
    assert_frame_equal(drawn.responses, expected.where(kept), check_dtype=False)
    assert kept.sum().sum() / expected.notna().sum().sum() == pytest.approx(0.8, abs=0.015)


def test_measurements_stay_so_or_are_cut_into_equal_groups():
    noise = np.random.default_rng(0).normal(size=(600, 6))
    data = FILE.assign(**{f"mood{n + 1}": FILE[f"mood{n + 1}"] + noise[:, n] for n in range(6)})
    data.to_csv("data.csv", index=False)
    mixed = simstudy.simulate(study({"persons": 600})).responses
    assert mixed["mood2"].mean() == pytest.approx(data["mood2"].mean())
    cut = simstudy.simulate(study({"persons": 600}, categories=3)).responses
    assert cut["mood2"].value_counts(normalize=True).tolist() == pytest.approx([1 / 3] * 3, abs=0.005)


def test_faults_know_the_keys_scales_and_reversed_items():
    faults = [{"method": "misreading", "share": 1}, {"method": "reversed_items", "items": {"scales": [2]}}]
    drawn = simstudy.simulate(study(faults=faults[0]))
    turned = ["mood3", "sleep4", "stress4"]
    expected = in_file(drawn)
    expected[turned] = 4 - expected[turned]
    assert_frame_equal(drawn.responses, expected, check_dtype=False)
    items = simstudy.simulate(study(faults=faults[1])).items
    assert items.query("reversed_items == 1")["item"].tolist() == [f"sleep{n}" for n in (1, 2, 3, 5, 6)]


def test_items_that_too_few_answered_are_refused():
    data = FILE.copy()
    data.loc[:299, ["mood1", "mood2", "mood3"]] = np.nan
    data.to_csv("data.csv", index=False)
    config = study({"persons": 500}, factors=["Mood"], items_per_factor=2)
    assert "answered any of the items in one draw" in refusal(config)
    drawn = simstudy.simulate(config | {"design": {"persons": 290}})
    assert drawn.responses.notna().any(axis=1).sum() == 290


def test_an_item_of_two_scales_is_drawn_once():
    scales = {"A": ["mood*"], "B": ["sleep*", "mood1"]}
    assert simstudy.simulate(study(scales=scales)).responses.shape[1] == 12
    with pytest.raises(InputError, match="has 5 that are in no other"):
        simstudy.simulate(study(scales=scales, items_per_factor=6))


def test_the_store_has_the_digest_and_no_path_and_outlives_the_file():
    here = Path.cwd()
    config = study({"file": {"wave": str(here / "data.csv")}}, data="$file", scales=str(here / "key.yaml"))
    run(config)
    digest = hashlib.sha256(Path("data.csv").read_bytes()).hexdigest()
    Path("data.csv").rename("moved.csv")
    Path("key.yaml").unlink()
    for command in ("tables", "report", "status"):
        invoke(command, "out")
    stored = b"".join(snapshot("out").values())
    assert digest.encode() in stored and here.name.encode() not in stored and b"p001" not in stored
    assert Path("out/manifest.json").stat().st_size < 4_000
    assert "--data" in refused("replay", "out", "--out", "one")
    assert "outside" in refused("replay", "out", "--data", "moved.csv")
    invoke("replay", "out", "--data", "moved.csv", "--out", "one")
    assert pd.read_csv("one/responses.csv").shape == (100, 18)


def test_a_changed_file_or_key_is_refused():
    run(study({"k": 1}, factors="$k"))
    before = snapshot("out")
    Path("key.yaml").write_text(Path("key.yaml").read_text().replace(", -mood3", ""))
    assert "The key or the `reading` gives other" in refusal(study({"k": 1}, factors="$k"))
    shutil.copy(ROOT / "examples/wellbeing.yaml", "key.yaml")
    FILE[1:].to_csv("data.csv", index=False)
    assert "data.csv is not the file" in refusal(study({"k": 2}, factors="$k"))
    assert "is not the file" in refused("replay", "out", "--out", "one")
    assert snapshot("out") == before
    run(study({"k": 1}, factors="$k"), "other")
    assert "different studies" in refused("merge", "out", "other", "--out", "both")


def test_shards_from_other_folders_and_workers_give_the_same_rows(monkeypatch):
    readings, select = [], bank_reader.select_items
    monkeypatch.setattr(bank_reader, "select_items", lambda *given: readings.append(1) or select(*given))
    settings = {"factors": "$k", "items_per_factor": 4, "missing": 0.1}
    run(study({"k": [1, 2]}, **settings))
    assert len(readings) == 1
    for shard in (1, 2):
        Path(f"machine{shard}").mkdir()
        file = Path(shutil.copy("data.csv", f"machine{shard}")).resolve()
        config = study({"k": [1, 2]}, data=str(file), **settings)
        simstudy.run(config, f"shard{shard}", shard=f"{shard}/2", jobs=shard)
    invoke("merge", "shard1", "shard2", "--out", "merged")
    assert_frame_equal(simstudy.load("merged"), simstudy.load("out"))


def test_a_retry_mends_a_rule_on_the_same_data_sets():
    Path("real_rule.py").write_text("def count(evidence):\n    raise ValueError\n")
    config = study(factors={"uniform": [1, 3]}) | {"analysis": {"rules": "real_rule:count"}}
    run(config, status=3)
    Path("real_rule.py").write_text("def count(evidence):\n    return evidence.items // 6\n")
    run(config, "out", "--retry-failed")
    assert simstudy.load("out")["correct"].tolist() == [True] * 4


def test_the_readers_advice_can_be_pasted_into_the_config():
    stray = np.random.default_rng(0).random((600, 19)) < np.r_[0, [0.03] * 18]
    FILE.mask(stray, -9).to_csv("data.csv", index=False)
    advice = refusal(study()).partition("In `population`, write:")[2].partition(" Or, ")[0]
    drawn = simstudy.simulate(study(**yaml.safe_load(advice)))
    assert (drawn.responses.min().min(), drawn.responses.max().max()) == (0, 4)


def test_measures_that_need_no_true_model_have_values():
    config = study(measures=["sure_and_wrong", {"method": "cfi", "model": "one"}], factors=1)
    rows = simstudy.load(simstudy.run(config | {"analysis": {"rules": "major"}, "replications": 2}, jobs=1))
    assert rows["sure_and_wrong"].notna().all() and (rows["cfi"] > 0.8).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"design": {"persons": [100, 601]}}, "responses of only 600"),
        ({"factors": {"uniform": [1, 4]}}, "asks for 4 scales, but the key has 3"),
        ({"factors": ["Moood"]}, "Did you mean 'Mood'"),
        ({"items_per_factor": 7}, "asks for 7 items, but scale Mood has 6"),
        ({"items_per_factor": [4, 4]}, "lists 2 for 3 scales"),
        ({"dimensions": 19}, "more than the 18 items"),
        ({"categories": 6}, "at most 5"),
        ({"scales": None}, "this key is required"),
        ({"scales": "names"}, "needs a written key"),
        ({"scales": "lost.yaml"}, "lost.yaml"),
        ({"data": "lost.csv"}, "lost.csv"),
        ({"scales": {"A": ["mood*"], "B": ["nap*"]}}, "nap*"),
        ({"scales": {"A": ["mood*"]}, "faults": {"method": "misreading", "share": 0.1}}, "worded in reverse"),
        ({"measures": ["correlation_rmse"]}, "needs the true factor model"),
        ({"measures": ["cfi"]}, "needs the true factor model"),
        ({"data": "$file", "design": {"file": ["../data.csv"]}}, "Name the levels"),
        ({"data": "$file", "design": {"file": {"a": "../data.csv", "b": "data.csv"}}}, "two files data.csv"),
    ],
)
def test_what_cannot_be_drawn_is_refused_before_the_run(settings, message):
    assert message in refusal(study(**settings))
    assert not Path("out").exists()
