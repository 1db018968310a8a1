"""A study's rows depend on its config and seed, and on nothing else."""

import json
import os
from pathlib import Path

import pytest
from filelock import FileLock
from pandas.testing import assert_frame_equal

import simstudy
from simstudy.correlations import ESTIMATORS
from simstudy.retention import RULES
from simstudy.smoothers import SMOOTHERS, Higham
from simstudy.study.replicate import Block
from support import COIN_FLIPS, blocks, config, invoke, refused, run, scale, snapshot, write_config


def fresh(content, out="fresh"):
    return simstudy.load(simstudy.run(content, out, jobs=1))


@pytest.fixture
def computed(monkeypatch):
    """The number of rows that each block was asked for."""
    sizes, compute = [], Block.compute
    monkeypatch.setattr(
        Block, "compute", lambda b: sizes.append(len(b.replications) * len(b.recipes)) or compute(b)
    )
    return sizes


def test_there_is_one_row_per_data_set_and_method_and_the_seed_matters():
    rows = simstudy.load(simstudy.run(write_config(config()), jobs=1))
    assert Path("results/tiny/manifest.json").exists() and len(rows) == 4 * 12 * 3
    assert (rows["true_dimensions"] == 2 - (rows["correlation"] == 1)).all()
    assert (rows["dimensions"].isna() == (rows["indefinite"] & (rows["smoother"] == "none"))).all()
    assert (rows["error"].notna() == rows["dimensions"].isna()).all()
    assert 0.2 < rows["correct"].mean() < 0.8 and 0.2 < rows["indefinite"].mean() < 0.8
    assert not fresh(config(seed=8))["dimensions"].equals(rows["dimensions"])


def test_workers_and_the_order_of_levels_do_not_matter():
    reordered = config(
        {"items": [12, 6], "correlation": [1, 0.5]}, {"smoothers": ["bentler_yuan", "higham", "none"]}
    )
    assert_frame_equal(simstudy.load(simstudy.run(reordered, "two", jobs=2)), fresh(config()))


def test_thirteen_replications_topped_up_to_thirty(computed):
    run(config(replications=13))
    before = snapshot("out/rows")
    computed.clear()
    run(config(), "out", "--replications", 30)
    assert sum(computed) == 4 * 17 * 3 and before.items() <= snapshot("out/rows").items()
    assert_frame_equal(simstudy.load("out"), fresh(config(replications=30)))


def test_more_levels_and_methods_compute_only_what_is_new(computed):
    rules = [{"method": "parallel", "draws": 20}]
    run(config(analysis={"rules": rules}))
    computed.clear()
    grown = config({"guessing": [0, 0.2]}, {"rules": [{"method": "parallel_axes", "draws": 40}, *rules]})
    run(grown)
    assert sum(computed) == (8 * 6 - 4 * 3) * 12
    assert "Nothing left" in run(grown).stderr
    assert_frame_equal(simstudy.load("out"), fresh(grown))


def test_a_smaller_config_loses_no_row_and_gets_its_own_tables():
    run(config())
    smaller = config({"items": 6}, replications=5)
    assert "leaves out items 12, replications 6 to 12" in run(smaller).stderr
    assert len(simstudy.load("out")) == 144
    fresh(smaller)
    assert invoke("tables", "out").stdout == invoke("tables", "fresh").stdout
    assert "seed" in run(config(seed=1), status=2).stderr


@pytest.mark.parametrize(
    ("changed", "key"),
    [
        (config(seed=8), "seed (7 against 8)"),
        (config(precision="tight"), "precision"),
        (config(scale_types={"A": scale(0.5), "B": scale(sd=1.5)}), "scale_types.B.difficulty.uniform.sd"),
        (config(analysis={"smoothers": {"method": "bentler_yuan", "k": 0.9}}), "smoothers.bentler_yuan.k"),
        (config(analysis={"rules": COIN_FLIPS | {"percentile": 95}}), "rules.parallel.percentile"),
    ],
)
def test_a_change_that_would_alter_stored_rows_is_refused(changed, key):
    run(config())
    before = snapshot("out")
    assert key in run(changed, status=2).stderr
    assert snapshot("out") == before


def test_versions_of_a_method_are_never_mixed(monkeypatch):
    run(config())
    monkeypatch.setattr(Higham, "version", Higham.version + 1)
    assert "higham.version" in run(config(replications=20), status=2).stderr
    assert "higham.version" in invoke("replay", "out", "items=6", "correlation=1").stderr
    invoke("tables", "out")


def test_a_finished_method_with_a_new_version_is_no_obstacle_and_keeps_its_old_one(monkeypatch):
    run(config())
    monkeypatch.setattr(Higham, "version", Higham.version + 1)
    assert (
        "higham stay as an earlier version" in run(config(analysis={"smoothers": ["higham", "ridge"]})).stderr
    )
    for more in (config(replications=13), config(measures="correlation_bias"), config({"persons": [60, 61]})):
        assert "higham.version" in run(more, status=2).stderr


def test_a_new_option_with_a_default_is_no_obstacle():
    run(config())
    manifest = json.loads(Path("out/manifest.json").read_text())
    del manifest["definitions"]["analysis.smoothers.bentler_yuan"]["k"]
    del manifest["config"]["analysis"][0]["smoothers"][2]["k"]
    Path("out/manifest.json").write_text(json.dumps(manifest))
    other = config(analysis={"smoothers": {"method": "bentler_yuan", "k": 0.9}})
    assert "k (0.96 against 0.9)" in run(other, status=2).stderr
    run(config(replications=13))


def test_a_run_without_any_answer_says_so_and_why():
    hopeless = config({"persons": 10, "items": 30}, {"smoothers": "none"}, replications=2)
    for options in ([], [], ["--retry-failed"]):
        messages = run(hopeless, "out", *options, status=3).stderr
        assert "No row in out has an answer" in messages and "indefinite" in messages
    assert len(simstudy.load("out")) == 4
    assert "Every replication failed" in invoke("tables", "out").stderr


def test_a_folder_with_other_files_is_left_alone_but_rendered_tables_are_no_obstacle():
    Path("out/tables").mkdir(parents=True)
    Path("out/thesis.tex").write_text("precious")
    assert "thesis.tex" in run(config(), status=2).stderr
    assert snapshot("out") == {Path("out/thesis.tex"): b"precious"}
    Path("out/thesis.tex").unlink()
    run(config())


def test_a_second_run_on_a_folder_is_refused():
    run(config())
    with FileLock("out/.lock"):
        assert "the lock on out/.lock" in run(config(replications=20), status=2).stderr
    run(config(replications=20))


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-20], lambda b: b"", lambda b: b[:99] + bytes([b[99] ^ 1]) + b[100:]]
)
def test_a_damaged_block_never_reaches_a_table_and_is_recomputed(damage, computed):
    whole = fresh(config(), "out")
    victim = blocks("out")[1]
    victim.write_bytes(damage(victim.read_bytes()))
    result = invoke("tables", "out")
    assert "corrupt" in result.stderr and "* incomplete" in result.stdout
    with pytest.warns(UserWarning, match="corrupt"):
        assert len(simstudy.load("out")) == 108
    computed.clear()
    assert "corrupt" in run(config()).stderr
    assert computed == [36] and len(list(Path("out/damaged").iterdir())) == 1
    assert_frame_equal(simstudy.load("out"), whole)


def test_a_full_disk_loses_only_the_block_in_flight(monkeypatch):
    writes = iter(range(3))

    def replace(partial, path):
        if next(writes, None) is None:
            raise OSError(28, "No space left on device")
        os.replace(partial, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        assert "No space left" in run(config(), status=3).stderr
    assert len(blocks("out")) == 2 and not list(Path("out").rglob(".partial*"))
    assert_frame_equal(fresh(config(), "out"), fresh(config()))


def test_data_sets_that_cannot_be_analysed_are_counted_and_never_redrawn():
    hard = {"A": {"difficulty": 3, "discrimination": 1}}
    rows = fresh(config({"scales": "A", "persons": 8, "items": 4, "correlation": 0}, scale_types=hard), "out")
    lost = rows[rows["dropped_items"] > 2]
    assert len(rows) == 36 and len(lost) > 0 and not lost["correct"].any()
    assert lost["error"].str.contains("fewer than two items").all()
    assert "fewer than two items" in invoke("status", "out").stdout


def test_every_method_and_factor_works_from_a_config():
    rules = [
        {"method": n} | ({"draws": 20} if "draws" in m.model_fields else {}) for n, m in RULES.members.items()
    ]
    design = {
        "scales": "B-B-A",
        "items": 12,
        "correlation": 0.3,
        "lengths": ["equal", "3:2:1"],
        "link": "normal",
    }
    design |= {"guessing": 0.1, "missing": 0.1}
    every = {"estimators": list(ESTIMATORS.members), "smoothers": list(SMOOTHERS.members), "rules": rules}
    rows = fresh(config(design, every, replications=1))
    assert len(rows) == 2 * 3 * 6 * len(rules) and (rows["true_dimensions"] == 3).all()
    failed = rows[rows["error"].notna() & (rows["smoother"] != "none")]
    assert (failed["rule"] == "hull").all() and failed["error"].str.contains("nearly singular").all()
    graded = fresh(
        config({"scales": "B-B", "categories": 5, "persons": 500, "items": 12}, {"estimators": "polychoric"}),
        "graded",
    )
    assert graded["correct"][graded["smoother"] != "none"].mean() > 0.8


def test_a_dry_run_writes_nothing():
    output = run(config(), "out", "--dry-run").stdout
    assert "48 data sets" in output and "Estimated time" in output and "MB" in output
    assert not Path("out").exists()


@pytest.mark.parametrize(("manifest", "message"), [('{"format": 99}', "format version 99"), ("{", "damaged")])
def test_an_unknown_format_is_refused_by_every_command(manifest, message):
    run(config())
    Path("out/manifest.json").write_text(manifest)
    for command in ("tables", "status", "compare", "report", "replay"):
        assert message in refused(command, "out")
    assert message in run(config(), status=2).stderr
    assert message in refused("merge", "out", "--out", "merged")
