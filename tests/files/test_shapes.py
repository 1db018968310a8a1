"""Tables that are not persons by items."""

import numpy as np
import pandas as pd
import pytest
from reading import FORMATS, assert_advice_gives, assert_reads_as, holes, refusal, saved, select

import simstudy
from support import binary, ratings

BINARY, RATINGS = binary(200, (6, 6)), ratings(200, (6, 6))
LONG = RATINGS.rename_axis("vp").reset_index().melt("vp", var_name="frage", value_name="wert")


@pytest.mark.parametrize("form", FORMATS)
def test_one_row_per_response(form):
    assert assert_advice_gives(saved(LONG, form), RATINGS).fix == {"long": ["vp", "frage", "wert"]}


def test_long_in_another_order_with_gaps_and_other_columns():
    gaps = holes(RATINGS, 0.2)
    table = LONG[~gaps.T.ravel()].sample(frac=1, random_state=0).sort_values("vp")
    table = table.assign(rt=np.random.default_rng(0).random(len(table)), sex=table["vp"] % 2)
    assert_advice_gives(table[["wert", "rt", "frage", "sex", "vp"]], RATINGS.mask(gaps))
    options = {"group": "sex", "rule": "kaiser", "rules": "kaiser", "draws": 20}
    long = simstudy.analyze(table, long=["vp", "frage", "wert"], **options)
    wide = simstudy.analyze(RATINGS.mask(gaps).assign(sex=np.arange(200) % 2), **options)
    np.testing.assert_allclose(long.correlation, wide.correlation)


@pytest.mark.parametrize("seed", range(3))
def test_a_key_does_not_depend_on_the_order_of_the_rows(seed):
    key = dict(zip(["pear", "fig", "plum", "date", "lime", "kiwi"], "ABCDAB", strict=True))
    right = BINARY.iloc[:, :6].set_axis(list(key), axis=1)
    chosen = right.apply(lambda item: item.map({1: key[item.name], 0: "E"}))
    table = chosen.rename_axis("vp").reset_index().melt("vp").sample(frac=1, random_state=seed)
    table = table.sort_values("vp", kind="stable")
    long = ["vp", "variable", "value"]
    assert "columns" in refusal(table, long=long, key=list(key.values())).fix
    assert_reads_as(table, right, long=long, key=list(key.values()), columns=list(key))
    assert_reads_as(table, right[sorted(key)], long=long, key=[key[k] for k in sorted(key)], columns="*")


def test_a_second_response_is_refused():
    error = refusal(saved(pd.concat([LONG, LONG[3:4]])), long=["vp", "frage", "wert"])
    assert "line 2402: vp 3 already has a response to frage q1, in line 5" in str(error)


def test_repeated_measures_are_not_taken_for_long():
    table = RATINGS.assign(who=np.arange(200) // 4, wave=np.arange(200) % 4)
    assert_reads_as(table, RATINGS, warned="who repeats: 200 rows have 50 different ids")


def run_together(table):
    return ["".join(map(str, row)) for row in table.to_numpy()]


COUNTS = BINARY.iloc[:, :5].value_counts(sort=False)
SHAPES = {
    "digits": ("\n".join(run_together(BINARY)), "run together"),
    "digits beside ids": (pd.DataFrame({"sex": 1, "r": run_together(RATINGS)}).to_csv(), "run together"),
    "letters": (
        "\n".join(f"P{n} {r}" for n, r in enumerate(run_together(RATINGS.map(" ABCDE".__getitem__)))),
        "run together",
    ),
    "counts last": (COUNTS.rename("Personen").to_csv(), "frequency table"),
    "counts first": (COUNTS.reset_index().iloc[:, ::-1].to_csv(index=False, header=False), "frequency table"),
    "items in rows": (RATINGS.T.to_csv(), "transpose"),
    "ticks": (BINARY.map(["", "x"].__getitem__).to_csv(), "blank"),
    "covariances": (RATINGS.cov().to_csv(), "matrix=True"),
    "a ragged triangle": ("1\n.5,1\n.3,.2,1\n.1,.2,.3,1\n", "matrix=True"),
}


@pytest.mark.parametrize("kind", SHAPES)
def test_the_message_says_what_the_table_is(kind):
    content, phrase = SHAPES[kind]
    assert phrase in str(refusal(saved(content)))


def test_somewhat_more_items_than_persons_get_a_warning():
    assert "transpose" in select(RATINGS[:40].T.to_numpy()).warnings[0]


@pytest.mark.parametrize("sep", [":", "~", "tab", "space"])
def test_a_given_separator(sep):
    assert_reads_as(
        saved(RATINGS.to_csv(index=False, sep={"tab": "\t", "space": " "}.get(sep, sep))), RATINGS, sep=sep
    )


def test_quoted_text_may_hold_another_separator():
    assert_reads_as(saved(RATINGS.assign(uses="a;b|c").to_csv(index=False, quoting=1)), RATINGS)


@pytest.mark.parametrize(("name", "kind"), [("d.mat", "a MATLAB file"), ("d.sas7bdat", "a SAS file")])
def test_a_format_that_is_not_read_is_named(name, kind):
    assert f"is {kind}" in str(refusal(name))
