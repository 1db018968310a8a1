"""Whole surveys: blocks of items among other questions."""

import json
import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from reading import (
    QUICK,
    assert_advice_gives,
    assert_leads_to,
    assert_reads_as,
    holes,
    refusal,
    saved,
    select,
)

import simstudy
from support import invoke, latent_scores, refused

N = 300
SCORES = latent_scores(N, (8, 6, 5))


def block(stem, first, size, low, high):
    cuts = np.linspace(-1.5, 1.5, high - low + 2)[1:-1]
    values = low + np.digitize(SCORES[:, first : first + size], cuts)
    return pd.DataFrame(values, columns=[f"{stem}{n + 1}" for n in range(size)])


def background(seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "Alter": rng.integers(18, 70, N),
            "sexe": rng.integers(1, 3, N),
            "married": rng.integers(1, 3, N),
            "smoker": rng.choice([1, 2], N, p=[0.9, 0.1]),
            "land": rng.choice([31, 32, 44, 49], N),
            "job": rng.choice(["nurse", "cook", "clerk", "none"], N),
            "Dauer": rng.lognormal(6, 0.5, N).round(),
            "kids": rng.poisson(1, N),
        }
    )


BIG, PHQ, LIFE = block("big", 0, 8, 1, 5), block("phq", 8, 6, 0, 3), block("life", 14, 5, 1, 7)
WORDS = ["calm", "tense", "upset", "rested", "happy", "shy", "bold", "kind"]


@pytest.mark.parametrize("items", [BIG, BIG.set_axis(WORDS, axis=1), BIG.add_prefix("Q7_")])
@pytest.mark.parametrize("persons", [60, N])
@pytest.mark.parametrize("seed", range(6))
def test_one_test_among_background_questions_in_any_order(items, persons, seed):
    others = background(seed).sample(frac=1, axis=1, random_state=seed)
    table = pd.concat([others.iloc[:, :seed], items, others.iloc[:, seed:]], axis=1)
    assert_leads_to(table[:persons], items[:persons])


def test_odd_numbers_in_another_column_are_no_obstacle():
    income = np.resize(["1,200", "950", "2,400", "800.5", "12"], N)
    assert_reads_as(saved(BIG.assign(income=income)), BIG)


def test_items_between_their_response_times_are_advised_as_a_pattern():
    times = pd.DataFrame(np.random.default_rng(0).lognormal(size=BIG.shape), columns=BIG.columns + "_ms")
    table = BIG.join(times).sort_index(axis=1)
    assert "columns=['big*[0-9]']" in assert_leads_to(table, BIG)


def test_what_is_left_out_is_listed():
    selection = assert_reads_as(background().join(BIG), BIG)
    assert selection.left_out == list(background())
    assert "outside the blocks of items (big1:big8, 8 items)" in selection.notes[0]


def test_each_of_several_questionnaires_gets_a_command_that_works():
    table = pd.concat([background(), PHQ.mask(holes(PHQ), 9), BIG, LIFE], axis=1)
    lines = refused("analyze", saved(table), *QUICK).splitlines()
    assert {"  big1:big8, 8 items, 1 to 5", "  phq1:phq6, 6 items, 0 to 3"} <= set(lines)
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("  simstudy")]
    results = [json.loads(invoke(*command).stdout) for command in commands]
    assert [result["items"] for result in results] == [8, 6, 5, 19]
    assert not any("9" in result["codes"] for result in results)


def test_two_formats_alone_are_one_test_with_a_warning():
    assert_reads_as(BIG.join(PHQ), BIG.join(PHQ), warned="big1:big8, 8 items, 1 to 5; phq1:phq6")
    assert len(refusal(background().join(BIG).join(PHQ)).alternatives) == 2


def test_named_columns_are_taken_across_questionnaires():
    items = pd.concat([LIFE, PHQ, BIG], axis=1)
    assert_reads_as(background().join(items), items, columns=["life*", "phq*", "big*"])


def test_a_refusal_fits_a_screen_whatever_the_names():
    parts = [block("", 0, 8, low, low + 3 + low % 2) for low in range(0, 36, 3)]
    table = pd.concat(parts, axis=1, ignore_index=True)
    table = table.apply(lambda c: np.roll(c, c.name // 8))
    table.columns = [f"{n}. Note: {'how far do you agree, ' * 10}?" for n in range(table.shape[1])]
    message = refused("analyze", saved(table))
    assert len(message) < 2000 and len(message.splitlines()) < 24
    assert invoke(*shlex.split(message.splitlines()[-3])[1:], *QUICK).exit_code == 0


@pytest.mark.parametrize("names", [list(BIG), WORDS])
@pytest.mark.parametrize("place", [0, 3, 7])
def test_a_weak_item_stays_in_its_block(names, place):
    table = BIG.set_axis(names, axis=1)
    table.iloc[:, place] = np.random.default_rng(0).permutation(table.iloc[:, place])
    assert_reads_as(table, table)


@pytest.mark.parametrize("order", [1, -1])
def test_two_groupings_of_age_do_not_vouch_for_each_other(order):
    age = SCORES[:, :8].mean(axis=1) + np.random.default_rng(0).normal(size=N)
    groups = pd.DataFrame({f"age{k}": 1 + pd.qcut(age, k, labels=False) for k in (3, 5)[::order]})
    assert_leads_to(BIG.join(groups), BIG)


def test_a_grouping_of_age_that_continues_the_items_is_asked_about():
    age = np.random.default_rng(0).integers(18, 80, N)
    groups = {"big9": 1 + np.digitize(age, [30, 40, 50, 65]), "big10": 1 + np.digitize(age, [40, 60])}
    assert refusal(BIG.assign(**groups)).fix == {"exclude": ["big9", "big10"]}


@pytest.mark.parametrize("names", [["D1", "D2", "D3", "D4"], ["dem_a", "dem_b", "dem_c", "dem_d"]])
def test_background_questions_with_a_stem_are_left_out_without_a_question(names):
    others = background()[["Alter", "sexe", "land", "Dauer"]].set_axis(names, axis=1)
    assert assert_reads_as(BIG.join(others), BIG).left_out == names


@pytest.mark.parametrize(
    "score", [lambda part: (part >= 2).sum(axis=1), lambda part: part.mean(axis=1).round()]
)
def test_scores_on_the_items_own_scale_are_no_subscale(score):
    items = block("phq", 0, 9, 0, 3)
    scores = {f"part{n + 1}": score(items.iloc[:, 3 * n : 3 * n + 3]) for n in range(3)}
    assert refusal(items.assign(**scores)).fix == {"exclude": list(scores)}


def test_the_sum_of_two_items_is_no_partial_credit_item():
    items = block("q", 0, 8, 0, 1)
    assert refusal(items.assign(q9=items["q1"] + items["q4"])).fix == {"exclude": ["q9"]}


def test_a_skewed_item_stays_with_its_questionnaire():
    life = LIFE.assign(life4=(LIFE["life4"] - 2).clip(1).mask(np.arange(N) < 5, 7))
    assert "life1:life5, 5 items, 1 to 7" in refusal(pd.concat([BIG, PHQ, life], axis=1)).reason


def test_the_rows_of_a_grid_are_a_family():
    items = BIG.set_axis([f"How do you feel? [{word}]" for word in WORDS], axis=1)
    schooling = np.random.default_rng(0).integers(1, 6, N)
    assert_leads_to(items.assign(schooling=schooling), items)


def test_an_easy_item_with_only_high_codes_stays():
    table = BIG.assign(big4=np.random.default_rng(0).integers(4, 6, N))
    assert_reads_as(table, table)


def test_an_empty_column_is_no_obstacle():
    assert_reads_as(saved(BIG.assign(remarks=np.nan)), BIG)


def test_a_command_that_cannot_settle_everything_says_so():
    words = BIG[:30].map(lambda code: ["ka", "ki", "ku", "ke", "ko"][code - 1])
    error = refusal(words.mask(holes(words), "Refused"))
    assert error.fix == {"missing": ["Refused"]}
    assert "`order`" in error.reason and error.reason.endswith("for you to settle.")


def test_recoded_items_are_left_out():
    assert "big1_high (a copy of big1" in assert_leads_to(BIG.join((BIG > 3).add_suffix("_high") * 1), BIG)
    assert_reads_as(BIG.assign(big_pair=6 - (BIG["big1"] + BIG["big5"]) / 2), BIG)


def test_text_questions_that_are_numbered_like_the_items():
    items = BIG.set_axis([f"{n}. Frage" for n in range(3, 11)], axis=1)
    texts = pd.DataFrame({"1. Beruf": background()["job"], "2. Ort": np.resize(["Ulm", "Bonn", "Kiel"], N)})
    assert_reads_as(texts.join(items), items)


@pytest.mark.parametrize(
    ("name", "mean"), [("w", 1), ("Gewicht", 1), ("FINALWT", 2400), ("wgt_ps", 0.8), ("TOTWGT", 30)]
)
def test_a_sampling_weight_is_named(name, mean):
    weights = np.random.default_rng(0).lognormal(0, 0.4, N)
    table = BIG.assign(**{name: (mean * weights / weights.mean()).round(3)})
    assert_reads_as(table, BIG, warned=f"{name} looks like a sampling weight")
    assert_reads_as(table, BIG, warned="unweighted", columns="big*")


def test_body_weight_is_no_design_and_schools_are_no_repeated_persons():
    rng = np.random.default_rng(0)
    assert_reads_as(BIG.assign(Respondent=rng.integers(10**9, size=N)), BIG)
    assert_reads_as(BIG.assign(weight=rng.normal(70, 9, N).round(1)), BIG)
    assert_reads_as(BIG.assign(school_id=np.arange(N) // 10), BIG, warned="school_id looks like 30 clusters")


@pytest.mark.parametrize("name", ["record_id", "pid", "E-Mail", "PROLIFIC_PID", "SubjNum"])
def test_ids_that_repeat_are_counted_and_not_shown(name):
    ids = [f"x{n % 280}@y.org" for n in range(N)]
    selection = assert_reads_as(BIG.assign(**{name: ids}), BIG, warned="300 rows have 280 different ids")
    assert "@" not in selection.warnings[0]


def test_a_pattern_matches_letter_case_where_it_can():
    items = BIG.set_axis([f"M{n}" for n in range(8)], axis=1)
    assert_reads_as(items.assign(migra=background()["sexe"]), items, columns="M*")
    assert_reads_as(items, items, columns="m*")


def test_a_range_of_names_with_colons():
    items = BIG.add_prefix("Mood: ")
    assert len(select(items, columns="Mood: big2:Mood: big5").items) == 4


@pytest.mark.parametrize("thresholds", [[[0.0]] * 6, [[-1.0, 0.0, 1.0]] * 6])
def test_a_sample_of_a_model_is_analysed(thresholds):
    model = simstudy.FactorModel(np.full((6, 1), 0.7), thresholds=thresholds)
    sample = model.sample(200, np.random.default_rng(0))
    options = {"rule": "kaiser", "rules": "kaiser", "draws": 20}
    result = simstudy.analyze(sample, **options)
    assert list(result.item_names) == list(sample.names)
    np.testing.assert_allclose(result.correlation, simstudy.analyze(sample.by_item.T, **options).correlation)


def test_a_doubtful_column_among_other_questions_is_settled_at_once():
    rng = np.random.default_rng(0)
    others = pd.DataFrame({name: rng.integers(1, 6, N) for name in ("school", "region")})
    error = assert_advice_gives(BIG.join(others), BIG)
    assert error.fix == {"columns": ["big1:big8"]}
    assert error.reason.count("not clear") == 1


@pytest.mark.parametrize("kind", ["ranks", "dummies"])
def test_ranks_and_dummy_codes_are_no_subscale(kind):
    ranks = pd.DataFrame(np.random.default_rng(0).random((N, 5))).rank(axis=1).add_prefix("pick_")
    items, others = (BIG, ranks) if kind == "ranks" else ((BIG > 3) * 1, (ranks.iloc[:, 1:] == 1) * 1)
    assert refusal(items.join(others)).fix == {"exclude": list(others)}
    assert_reads_as(ranks, ranks)


def test_a_family_that_correlates_with_nothing_is_kept_with_a_warning():
    boxes = pd.DataFrame(np.random.default_rng(0).integers(2, size=(N, 3))).add_prefix("heard___")
    table = boxes.join((BIG > 3) * 1)
    assert_reads_as(table, table, warned="heard___0, heard___1, heard___2")


@pytest.mark.parametrize("persons", [40, N])
def test_a_run_of_flags_does_not_join_a_binary_test(persons):
    items = (BIG[:persons] > 3) * 1
    flags = np.random.default_rng(0).integers(2, size=(persons, 4))
    assert_leads_to(pd.DataFrame(flags, columns=["female", "urban", "meals", "bus"]).join(items), items)


def test_an_unrelated_outer_column_among_other_questions_is_named():
    items = BIG.set_axis(WORDS, axis=1)
    table = pd.DataFrame({"schooling": np.random.default_rng(0).choice(items["calm"], N)}).join(items)
    assert_reads_as(background()[["Alter"]].join(table), table, warned="differ: schooling")


def test_age_beside_sliders_is_asked_about():
    sliders = pd.DataFrame(np.clip(50 + 25 * SCORES[:, :8], 0, 100).round(), columns=WORDS)
    assert_advice_gives(background()[["sexe", "Alter"]].join(sliders), sliders)


def test_tasks_with_names_and_maxima_of_their_own_are_one_test():
    highs = [4, 4, 4, 2, 7, 4, 9, 6]
    table = pd.DataFrame({WORDS[n]: block("q", n, 1, 0, high)["q1"] for n, high in enumerate(highs)})
    assert_reads_as(table, table, warned="Taken as items")


def test_an_item_with_labels_of_its_own_is_not_dropped_from_its_family():
    words = BIG.map(lambda code: ["never", "rarely", "sometimes", "often", "always"][code - 1])
    hours = ["at once", "in minutes", "in an hour", "in hours", "next day"]
    table = words.assign(big4=BIG["big4"].map(lambda code: hours[code - 1]))
    assert "column big4 has the labels" in refusal(table).reason
    assert_reads_as(table, BIG, order=hours)


def test_two_codes_for_no_answer_next_to_the_scale():
    items, gaps = block("v", 0, 8, 1, 7), holes(BIG, 0.08)
    codes = np.random.default_rng(0).integers(8, 10, items.shape)
    assert_advice_gives(items.mask(gaps, codes), items.mask(gaps))


@pytest.mark.parametrize(
    "labels",
    [
        ["Not at all", "2", "3", "4", "Extremely"],
        ["1 (not at all)", "2", "3", "4", "5 (very much)"],
        ["AO01", "AO02", "AO03", "AO04", "AO05"],
        ["0 days", "1-2 days", "3-5 days", "6-10 days", "11-30 days"],
        ["Not at all sure", "Not too sure", "Somewhat sure", "Very sure", "Extremely sure"],
    ],
)
def test_labels_that_a_small_sample_cannot_order(labels):
    assert_leads_to(BIG[:40].map(lambda code: labels[code - 1]), BIG[:40])


def test_items_that_agree_where_few_answered_both_are_no_copies():
    table = (BIG > 3) * 1.0
    table.loc[:99, "big2"] = table["big1"]
    table.loc[100:, "big1"] = np.nan
    assert_reads_as(table, table)


def test_a_questionnaire_with_a_rare_top_category_keeps_its_own_scale():
    low, high = block("a", 0, 8, 0, 3), block("b", 8, 6, 0, 3)
    table = low.join(high.mask(SCORES[:, 8:14] > 1.7, 4))
    assert_reads_as(table, table, warned="b1:b6, 6 items, 0 to 4")


def test_a_value_label_that_does_not_continue_the_scale():
    items, gaps = block("c", 0, 8, 1, 4), holes(BIG, 0.15)
    labels = dict(enumerate(["Poor", "Fair", "Good", "Excellent", "Never used it"], start=1))
    pyreadstat.write_sav(items.mask(gaps, 5), "c.sav", variable_value_labels=dict.fromkeys(items, labels))
    error = assert_advice_gives("c.sav", items.mask(gaps))
    assert list(error.alternatives.values()) == [{"keep_codes": True}]


def test_a_short_form_with_single_items_of_some_scales():
    table = BIG.set_axis(["A3", "C1", "C2", "C3", "C4", "C5", "E2", "O3"], axis=1)
    assert len(select(table).items) == 8
