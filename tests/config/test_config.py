from pathlib import Path

import pytest

from simstudy.config.loading import load_request
from support import ROOT, refused, write_config

TEXT = """\
name: tiny
seed: 7
replications: 1000
scale_types:
  N: {difficulty: {uniform: {mean: 0, sd: 0.5}}, discrimination: {lognormal: {median: 1.5, sigma: 1}}}
design:
  scales: [N-N]
  persons: [60]
  items: [6, 12]
  correlation: [0.4, 1.0]
  lengths: ["2:1"]
analysis:
  smoothers: [higham]
  rules: [{method: parallel, draws: 40}]
"""
TABLE = "tables:\n  show:\n    one: {rows: items, columns: correlation, filter: {smoother: higham}}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1000", "1e3"),
        ("1000", "1_000"),
        ("0.4, 1.0", ".4, 1"),
        ("name", "\ufeffname"),
        ("\n", "\r\n"),
        ("[60]", "60"),
        ("[60]", "060"),
        ("[N-N]", "N - N"),
        ("[higham]", "higham"),
        ('["2:1"]', "4:2"),
        ("{method: parallel, draws: 40}", "{<<: {method: parallel, draws: 9}, draws: 40}"),
    ],
)
def test_other_spellings_mean_the_same(old, new):
    Path("other.yaml").write_bytes(TEXT.replace(old, new).encode())
    assert load_request("other.yaml").config == load_request(write_config(TEXT)).config


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("persons:", "person:", "line 8: design.person: unknown key 'person'. Did you mean 'persons'?"),
        ("draws", "drawn", "line 14: analysis.rules[1].drawn: unknown key 'drawn'. Did you mean 'draws'?"),
        ("sigma", "sigam", "scale_types.N.discrimination.lognormal.sigam"),
        ("seed: 7", "seed: 7\nseed: 8", "line 3: seed: duplicate key"),
        ("seed: 7\n", "", "seed: this key is required"),
        ("[0.4, 1.0]", "[1, 1.0]", "line 10: design.correlation[2]: duplicate"),
        ("[higham]", "[higham, higham]", "its own `label`"),
        ("[higham]", "[higam]", "Did you mean 'higham'"),
        ("[0.4, 1.0]", "1.5", "line 10: design.correlation: should be less than or equal to 1"),
        ("1000", "0", "line 3: replications"),
        ("1000", "2.5", "replications"),
        ("1000", "true", "replications: needs a number"),
        ("sd: 0.5", "sd: nan", "sd"),
        ("[60]", "[]", "design.persons: is empty"),
        ("[6, 12]", "[6, 11]", "line 9: design.items[2]: 11 items do not divide"),
        ("[N-N]", "[N-Q]", "design.scales[1]: unknown scale type 'Q'"),
        ("[N-N]", "[N-N-N]", "design.lengths: 2:1 does not fit N-N-N"),
        (
            "analysis:",
            "  categories: 4\nanalysis:\n  estimators: tetrachoric",
            "tetrachoric needs binary items",
        ),
        ("tiny", "../elsewhere", "line 1: name: '../elsewhere' must be a plain name"),
        ("tiny", "/elsewhere", "not a path"),
        ("[60]", "[60", "not valid YAML"),
        ("[60]", str(list(range(10, 6000))), "conditions are over the limit of 20,000"),
        ("[60]", "9e6", "persons x items is over the limit"),
        ("seed: 7", "seed: 7 #" + "x" * 10**6, "larger than the limit of 1 MB"),
        ("[60]", "&loop [*loop]", "over the limit"),
        ("rows: items", "rows: itmes", "tables.show.one.rows: 'itmes' is not a factor"),
        ("{smoother: higham}", "{smoother: higam}", "Did you mean 'higham'"),
        ("    one:", "    ../one:", "not a path"),
        ("  show:", "  published: {file: absent.csv, replications: 9}\n  show:", "absent.csv does not exist"),
        ("[higham]", "['absent_module:f']", "Cannot use 'absent_module:f'"),
        (TEXT + TABLE, "", "needs `key: value` entries"),
    ],
    ids=lambda text: text[:25],
)
def test_a_mistake_gets_one_message_and_nothing_is_written(old, new, message):
    error = refused("run", write_config((TEXT + TABLE).replace(old, new)))
    assert message in error and len(error.splitlines()) == 1
    assert [entry.name for entry in Path().iterdir()] == ["study.yaml"]


@pytest.mark.parametrize(
    "option", [("--replications", 0), ("--seed", -1), ("--shard", "0/3"), ("--shard", "2")]
)
def test_a_bad_option_is_named(option):
    assert option[0] in refused("run", write_config(TEXT), *option)


def test_the_two_paper_configs_differ_only_in_the_spread_of_difficulties():
    full, printed = (load_request(ROOT / "configs" / f"{name}.yaml") for name in ("full", "as-printed"))
    assert (len(full.config.design.conditions()), len(full.published)) == (360, 1080)
    assert {key for key, value in full.config if value != getattr(printed.config, key)} == {
        "name",
        "scale_types",
    }
    assert [scale.difficulty.uniform.sd for scale in printed.config.scale_types.values()] == [
        0.5,
        0.5,
        1.5,
        1.5,
    ]
