"""Which columns are items."""

import re

import numpy as np
import pandas as pd
import pytest
from reading import (
    FORMATS,
    assert_advice_gives,
    assert_leads_to,
    assert_reads_as,
    holes,
    refusal,
    run_advice,
    saved,
    select,
)
from simulated_tables import KINDS, clean_table, outcome

import simstudy
from support import binary, frame, latent_scores, ratings

N = 250
RATINGS, BINARY = ratings(N, (5, 5)), binary(N, (5, 5))
MEASURED = frame((50 + 10 * latent_scores(N, (5, 5))).round())
WORDS = ["calm", "tense", "upset", "rested", "happy", "shy", "bold", "kind", "warm", "rude"]
TABLES = {
    "ratings": RATINGS,
    "binary": BINARY,
    "measured": MEASURED,
    "named by words": RATINGS.set_axis(WORDS, axis=1),
    "with gaps": RATINGS.mask(holes(RATINGS)),
}
rng = np.random.default_rng(3)
DONE = (rng.random(N) < 0.85).astype(int)
OTHERS = {
    "background": lambda t: {"Geschlecht": rng.integers(1, 3, N), "Alter": rng.integers(18, 70, N)},
    "status": lambda t: {
        "abgeschlossen": DONE + 1,
        "Fortschritt": np.where(DONE, 100, 25 * rng.integers(1, 4, N)),
    },
    "text": lambda t: {"sexe": rng.choice(["h", "f"], N), "pays": rng.choice(["fr", "be", "ch", "ca"], N)},
    "sums": lambda t: {"front": t.iloc[:, :5].sum(axis=1), "back": t.iloc[:, 5:].sum(axis=1)},
    "means": lambda t: {
        "m1": t.iloc[:, ::2].mean(axis=1).round(2),
        "m2": t.iloc[:, 1::2].mean(axis=1).round(2),
    },
    "a sum with a reversed item": lambda t: {
        "q11": t.iloc[:, 0] + t.iloc[:, 1] + t.iloc[:, 2] + 6 - t.iloc[:, 7]
    },
    "sums and their total": lambda t: {
        "upper": t.iloc[:, :5].sum(axis=1),
        "lower": t.iloc[:, 5:].sum(axis=1),
        "overall": t.sum(axis=1),
    },
    "copies": lambda t: {"again": t.iloc[:, 2], "q4r": 6 - t.iloc[:, 3]},
    "flags and counts": lambda t: {
        "high": (t.sum(axis=1) > t.sum(axis=1).median()).astype(int),
        "n_high": (t > t.mean()).sum(axis=1),
    },
    "a class": lambda t: {"klasse": np.repeat(np.arange(101, 126), 10)},
}


@pytest.fixture(autouse=True)
def same_draws():
    rng.bit_generator.state = np.random.default_rng(4).bit_generator.state


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("others", OTHERS)
@pytest.mark.parametrize("first", [False, True])
def test_other_columns_are_left_out_by_name(kind, others, first):
    items = TABLES[kind]
    extra = pd.DataFrame(OTHERS[others](items))
    # Of a column and its copy, the earlier is kept.
    table = extra.join(items) if first and others != "copies" else items.join(extra)
    said = assert_leads_to(table, items, warned="25 clusters" if others == "a class" else "")
    assert set(re.findall(r"\w+", said)) & set(extra)


@pytest.mark.parametrize("form", FORMATS)
def test_columns_and_codes_are_settled_together_in_every_format(form):
    gaps = holes(RATINGS)
    extra = pd.DataFrame({**OTHERS["background"](None), "q11": rng.integers(1, 3, N)})
    error = assert_advice_gives(saved(extra.join(RATINGS.mask(gaps, 99)), form), RATINGS.mask(gaps))
    assert error.fix == {"columns": ["q1:q10"], "missing": ["99"]}


def test_the_printed_command_runs_whatever_the_names_hold():
    odd = {'Your "rank", it\'s $HOME*': rng.integers(1, 6, N), "x": DONE}
    result, command = run_advice(saved(RATINGS.assign(**odd)), "--exclude=x")
    assert result["item_names"] == list(RATINGS)
    assert command.startswith("simstudy analyze 'my data.csv' --json") and command.count("--exclude") == 1


def test_python_is_told_keywords_for_both_readings():
    with pytest.raises(ValueError, match=r"(?s)exclude=\['school'\].*columns=\['q1:school'\]") as caught:
        simstudy.analyze(RATINGS.assign(school=rng.integers(1, 6, N)))
    assert "--" not in str(caught.value)


def test_many_doubtful_columns_give_a_range():
    wide = RATINGS.assign(**{f"q{n}": rng.integers(0, n, N) * 10 for n in range(11, 21)})
    assert assert_advice_gives(wide, RATINGS).fix == {"columns": ["q1:q10"]}


def test_a_background_question_that_is_numbered_like_the_items():
    assert_advice_gives(RATINGS.assign(q11=rng.integers(18, 70, N)), RATINGS)
    assert "V11" in str(refusal(RATINGS.assign(sex=rng.integers(1, 3, N)).to_numpy()))


@pytest.mark.parametrize("name", ["vp", "Teilnehmer", "q0"])
@pytest.mark.parametrize("step", [1, -1, 7])
def test_ids_with_gaps_among_measurements(name, step):
    ids = np.delete(np.arange(1, N + 4), [5, 60, 61])
    ids = ids[::step] if abs(step) == 1 else rng.permutation(ids)
    assert_leads_to(MEASURED.assign(**{name: ids}), MEASURED)


def test_a_survey_tool_numbers_the_background_questions_too():
    items = RATINGS.add_prefix("Q3_")
    assert_leads_to(items.assign(Q1=rng.integers(1, 3, N), Q2=rng.integers(1, 8, N)), items)


def test_status_columns_on_the_items_own_scale():
    assert_advice_gives(
        BINARY.assign(done=DONE, agreed=DONE * (rng.random(N) < 0.9), valid=DONE * (rng.random(N) < 0.8)),
        BINARY,
    )


def test_a_response_time_beside_each_item():
    assert_advice_gives(BINARY.join(np.exp(MEASURED / 20).add_suffix("_time")), BINARY)


def test_sums_among_few_persons():
    few = binary(22, (10, 10))
    assert_leads_to(few.assign(a=few.iloc[:, :10].sum(axis=1), b=few.iloc[:, 10:].sum(axis=1)), few)


def test_a_copy_with_gaps_of_its_own():
    assert_leads_to(RATINGS.assign(q11=(6 - RATINGS["q1"]).mask(rng.random(N) < 0.1)), RATINGS)


def test_items_that_are_named_like_ids_stay():
    names = [*(f"ID_{n}" for n in range(1, 6)), *(f"id{n}" for n in range(1, 6))]
    for table in (RATINGS, MEASURED):
        assert_reads_as(table.set_axis(names, axis=1), table.set_axis(names, axis=1))


@pytest.mark.parametrize("name", ["q11", "essay"])
def test_a_partial_credit_item_stays(name):
    table = BINARY.assign(**{name: np.digitize(latent_scores(N, (6, 5))[:, 0], [-1, 0, 0.7, 1.5])})
    assert_reads_as(table, table, warned="differ: essay" if name == "essay" else "")


def test_shares_of_a_whole_are_no_sums():
    table = frame(100 * rng.dirichlet([5, 3, 2, 2, 1], N))
    assert_reads_as(table, table)


def test_a_chosen_copy_or_sum_is_named_in_a_warning():
    table = RATINGS.assign(q1r=6 - RATINGS["q1"], qsum=RATINGS.iloc[:, :4].sum(axis=1))
    (warning,) = select(table, columns="q*").warnings
    assert "q1r is a copy of q1" in warning and "qsum is a sum" in warning


def test_a_repeated_name_matters_only_among_the_items():
    notes = pd.DataFrame({"note": rng.integers(0, 2, N)})
    table = pd.concat([notes, RATINGS, 1 - notes], axis=1)
    assert_reads_as(saved(table), RATINGS, columns="q1:q10")
    assert_leads_to(saved(table), RATINGS)


@pytest.mark.parametrize("kind", KINDS)
def test_simulated_tables_are_read_without_a_word(kind):
    """docs/files.md has the rates over many more."""
    results = [outcome(clean_table(kind, "usual", seed)) for seed in range(4)]
    assert results == [("read", "")] * 4
