import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import simstudy
from simstudy.store.folder import Store
from support import config, invoke, refused, run, scale


def test_three_shards_merge_into_the_whole_study():
    run(config(), "whole")
    for number in (1, 2, 3):
        run(config(), f"shards/{number}", "--shard", f"{number}/3")
        assert len(simstudy.load(f"shards/{number}")) == 48
    assert "96 done, 48 missing" in invoke("merge", "shards/1", "shards/3", "--out", "merged").stdout
    assert "tiny: complete" in invoke("merge", "shards", "--out", "merged").stdout
    assert_frame_equal(simstudy.load("merged"), simstudy.load("whole"))
    assert "Nothing left" in run(config(), "merged").stderr


def test_shards_of_a_grown_study_merge_and_a_run_fills_the_rest():
    grown = config({"persons": [60, 80]}, replications=15)
    run(config(), "old", "--shard", "1/2")
    run(grown, "new", "--shard", "2/3")
    invoke("merge", "new", "old", "--out", "merged")
    run(grown, "merged")
    run(grown, "whole")
    assert_frame_equal(simstudy.load("merged"), simstudy.load("whole"))


@pytest.mark.parametrize(
    ("other", "key"),
    [
        (config(seed=8), "seed"),
        (config(name="other"), "name"),
        (config(scale_types={"A": scale(), "B": scale()}), "A."),
    ],
)
def test_different_studies_are_refused(other, key):
    run(config(), "one", "--shard", "1/2")
    run(other, "two", "--shard", "2/2")
    assert key in refused("merge", "one", "two", "--out", "merged")
    assert not Path("merged").exists()


def test_overlapping_rows_count_once_and_must_agree():
    run(config(), "one")
    run(config(), "two", "--shard", "1/2")
    tables = invoke("tables", "one").stdout
    shutil.copytree("two/rows", "one/rows", dirs_exist_ok=True)
    assert invoke("tables", "one").stdout == tables and len(simstudy.load("one")) == 144

    store = Store(Path("two"))
    row = next(store.blocks(store.condition_keys()[0])).slice(1, 1)
    with store.writing() as writer:
        column = row.schema.get_field_index("dimensions")
        writer.save_block(row.set_column(column, "dimensions", pa.array([99], pa.int32())))
    assert "disagree on replication" in refused("merge", "one", "two", "--out", "merged")
    assert not Path("merged").exists()
    assert "disagree" in refused("tables", "two")
