"""Which numbers are responses."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from reading import assert_advice_gives, assert_reads_as, holes, refusal, saved, select

import simstudy
from simstudy.files.codes import count_codes
from simstudy.report.analysis.as_json import analysis_json
from support import binary, frame, latent_scores, ratings, shared

N = 400
SCORES = latent_scores(N, (5, 5))
RATINGS, BINARY = ratings(N, (5, 5)), binary(N, (5, 5))
REVERSED = RATINGS.assign(q2=6 - RATINGS["q2"], q3=6 - RATINGS["q3"], q7=6 - RATINGS["q7"])
ELEVEN, SLIDERS = frame((5 + 2 * SCORES).round().clip(0, 10)), frame((50 + 24 * SCORES).round().clip(0, 100))
UNDECLARED = [
    *((BINARY, codes) for codes in ([9], [2], [8, 9], [-1], [-99, 7])),
    *((BINARY + 1, codes) for codes in ([0], [3])),
    *((REVERSED, codes) for codes in ([0], [6], [6, 7], [7], [8, 9], [-9, -8, -7], [-77, 99, 999])),
    (REVERSED.clip(1, 4), [0]),
    *((ELEVEN, codes) for codes in ([98, 99], [77, 88, 99], [-1], [11], [55])),
    *((SLIDERS, codes) for codes in ([-1], [-2, -1], [-9], [997, 998, 999])),
    *((frame(SCORES.round(2)), codes) for codes in ([-999999], [-9], [99.9], [-888, 1e6])),
]


@pytest.mark.parametrize(("clean", "codes"), UNDECLARED)
def test_the_advice_declares_all_missing_codes_at_once(clean, codes):
    gaps = holes(clean)
    coded = clean.astype(float).mask(gaps, np.random.default_rng(0).choice(codes, clean.shape))
    assert_advice_gives(coded, clean.mask(gaps))


def test_persons_who_skip_a_lot_do_not_vouch_for_their_code():
    gaps = holes(RATINGS, 0.6) & (np.arange(N) % 10 == 0)[:, None]
    assert_advice_gives(RATINGS.mask(gaps, 0), RATINGS.mask(gaps))


def test_a_fraction_among_whole_numbers():
    table = RATINGS.astype(float)
    table.iloc[7, 3] = 2.5
    assert "row 8: q4 has the value 2.5" in str(refusal(table))


def test_gaps_that_were_filled_with_means_are_accepted():
    table = RATINGS.clip(3, 5).mask(holes(RATINGS))
    assert_reads_as(table.fillna(table.mean()), table.fillna(table.mean()))


def test_a_code_for_items_that_were_not_shown():
    gaps = holes(BINARY, 0.6)
    assert_advice_gives(BINARY.mask(gaps, 9), BINARY.mask(gaps))


def test_a_few_zeros_get_a_warning():
    (warning,) = select(RATINGS.mask(holes(RATINGS, 0.002), 0)).warnings
    assert "missing=['0']" in warning


def test_a_code_that_is_a_response_elsewhere_is_advised_for_its_own_columns():
    clean = pd.concat([RATINGS.iloc[:, :5].mask(holes(RATINGS)[:, :5]), ELEVEN.iloc[:, 5:]], axis=1)
    error = assert_advice_gives(clean.fillna(9), clean, columns="q*")
    assert error.fix == {"missing": ["q1:q5=9"]}
    assert "no column 'p1'" in str(refusal(clean, missing="p1=9"))


@pytest.mark.parametrize("form", ["sav", "csv"])
def test_a_labelled_code_is_missing_in_its_own_columns_only(form):
    clean = pd.concat([RATINGS.iloc[:, :5].mask(holes(RATINGS)[:, :5]), ELEVEN.iloc[:, 5:]], axis=1)
    table, first = clean.fillna(6), list(clean)[:5]
    if form == "sav":
        pyreadstat.write_sav(table, "d.sav", variable_value_labels={n: {6: "Ne sait pas"} for n in first})
    else:
        table.assign(**{n: table[n].replace(6, "6 = Ne sait pas") for n in first}).to_csv("d.csv")
    assert_advice_gives(f"d.{form}", clean, columns="q*")
    assert_reads_as(f"d.{form}", clean, columns="q*", missing="ne sait pas")


@pytest.mark.parametrize("code", [1, 7])
def test_a_usual_end_point_is_not_advised_as_missing(code):
    table = frame((4 + 1.1 * SCORES).round().clip(1, 7)).mask(holes(RATINGS, 0.08), code)
    assert not any("missing=" in warning for warning in select(table).warnings)


@pytest.mark.parametrize(("low", "high"), [(0, 6), (1, 6), (0, 4), (1, 7)])
def test_persons_who_favour_the_extremes_make_no_end_missing(low, high):
    rng = np.random.default_rng(0)
    spread = np.where(rng.random((N, 1)) < 0.25, 2.5, 0.6)
    scores = spread * (0.4 * rng.normal(size=(N, 1)) + rng.normal(size=(N, 24)))
    table = frame(((low + high) / 2 + (high - low) / 4 * scores).round().clip(low, high))
    assert not any("missing=" in warning for warning in select(table).warnings)


def test_persons_who_avoid_the_extremes_chose_no_options():
    rng = np.random.default_rng(0)
    scores = np.where(rng.random((N, 1)) < 0.3, 4, 0.5) * rng.normal(size=(N, 24))
    table = frame((2.3 + 0.75 * scores + np.resize([0, 0.4], 24)).round().clip(1, 4))
    assert_reads_as(table, table)


def test_a_nine_beyond_a_thin_top_category():
    clean = frame((3.5 + 1.2 * SCORES[:80]).round().clip(1, 7))
    assert 0 < (clean == 7).sum(axis=None) < 20
    assert_advice_gives(clean.mask(holes(clean), 9), clean.mask(holes(clean)))


def test_an_end_point_after_unused_categories_is_not_declared_with_a_far_code():
    clean = ELEVEN.assign(q3=ELEVEN["q3"].replace({8: 10, 9: 10})).mask(holes(ELEVEN))
    assert assert_advice_gives(clean.fillna(-99), clean).fix == {"missing": ["-99"]}


def test_the_next_code_is_found_in_one_questionnaire_of_two():
    first = RATINGS.iloc[:, :5].mask(holes(RATINGS, 0.05)[:, :5]).add_prefix("a")
    assert refusal(first.fillna(6).join(ELEVEN), columns="*").fix == {"missing": ["aq1:aq5=6"]}


def test_a_code_for_some_columns_reaches_numbered_labels():
    clean = pd.concat([RATINGS.iloc[:, :5].mask(holes(RATINGS)[:, :5]), ELEVEN.iloc[:, 5:]], axis=1)
    assert_advice_gives(saved(clean.astype(object).fillna("8 = No partner")), clean, columns="q*")


def test_a_code_beside_the_scale_gets_both_readings():
    assert refusal(RATINGS.mask(holes(RATINGS), 6)).alternatives == {
        "if it is a real response": {"keep_codes": True}
    }


def test_minus_one_to_one_is_a_scale():
    assert_reads_as(RATINGS.clip(2, 4) - 3, RATINGS.clip(2, 4))
    (warning,) = select(BINARY.mask(holes(BINARY, 0.15), -1)).warnings
    assert "The code -1" in warning and "`missing`" in warning


def test_zeros_from_persons_who_broke_off_are_no_options():
    gaps = (np.arange(N) % 40 == 0)[:, None] & (np.arange(10) > 3)
    assert_advice_gives((BINARY + 1).mask(gaps, 0), BINARY.mask(gaps))


@pytest.mark.parametrize("code", [99, 9, -9, -1])
def test_an_outcome_with_a_missing_code(code):
    outcome = RATINGS["q1"].mask(holes(RATINGS)[:, 0])
    options = {"outcome": "y", "rule": "kaiser", "rules": "kaiser", "draws": 20}
    with pytest.raises(ValueError, match=f"y has the value {code}") as caught:
        simstudy.analyze(SLIDERS.assign(y=outcome.fillna(code)), **options)
    advised = simstudy.analyze(SLIDERS.assign(y=outcome.fillna(code)), **options, **caught.value.fix)
    clean = simstudy.analyze(SLIDERS.assign(y=outcome), **options)
    assert analysis_json(advised) == analysis_json(clean)


def test_the_advice_for_the_items_spares_the_outcome():
    table = RATINGS.mask(holes(RATINGS), 9).assign(y=ELEVEN["q1"])
    assert refusal(table, reserved=("y",)).fix == {"missing": ["q1:q10=9"]}


def test_the_advice_spares_a_constant_column_that_has_the_code():
    table = RATINGS.mask(holes(RATINGS), 9).assign(w=9)
    assert refusal(table, reserved=("w",)).fix == {"missing": ["q1:q10=9"]}


@pytest.mark.parametrize(("shift", "value"), [(2, 1), (0, 7)])
def test_one_rare_response_is_accepted(shift, value):
    table = RATINGS + shift
    table.iloc[5, 2] = value
    assert_reads_as(table, table)


def test_codes_are_counted():
    table = pd.DataFrame({"a": [1, 2, 2, None], "b": [2, 3, 3, 3], "c": ["no", "yes", "no", "no"]})
    found = count_codes(select(table, keep_codes=True).items, np.arange(4))
    assert list(found.items()) == [("1", 1), ("2", 3), ("3", 3), ("no", 3), ("yes", 1), ("missing", 1)]


@pytest.mark.parametrize(
    "name", ["adjectives", "bfi", "bfi_bin", "ctest1", "ecpe", "sat12", "tai", "timss11"]
)
def test_real_tests_need_no_option(name):
    path = shared(f"real/{name}.csv")
    assert not assert_reads_as(path, pd.read_csv(path)).notes
