"""Responses in words: their order, and the words for no answer."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from reading import assert_advice_gives, assert_reads_as, holes, refusal, run_advice, saved, select

import simstudy
from simstudy.errors import InputError
from simstudy.files.rating_words import by_meaning
from support import ratings

N = 400
RATINGS = ratings(N, (5, 5))
REVERSED = RATINGS.assign(q2=6 - RATINGS["q2"], q3=6 - RATINGS["q3"], q7=6 - RATINGS["q7"])


@pytest.mark.parametrize(
    "label", ["Don\u2019t know", "weiß nicht", "Ne sait pas", "Not applicable", "Refused"]
)
def test_a_code_labelled_as_no_answer(label):
    gaps = holes(RATINGS, 0.001)
    labels = {name: {1: "never", 6: label} for name in RATINGS}
    pyreadstat.write_sav(RATINGS.mask(gaps, 6), "data.sav", variable_value_labels=labels)
    assert_advice_gives("data.sav", RATINGS.mask(gaps))
    assert len(select("data.sav", keep_codes=True).items) == 10


@pytest.mark.parametrize(
    "words",
    [
        ["ei koskaan", "harvoin", "joskus", "usein", "aina"],
        ["No, never", "Rarely", "It's 50:50", "Yes, often", "Yes, always"],
        ["Never", 2, 3, 4, "Always"],
    ],
)
def test_the_advised_order_of_labels_is_right(words):
    result, _ = run_advice(saved(REVERSED.map(lambda code: words[code - 1])))
    np.testing.assert_allclose(result["correlation"], simstudy.polychoric(REVERSED).matrix, atol=1e-6)


EVERYDAY = [
    "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
    "Disagree strongly|Disagree a little|Neutral|Agree a little|Agree strongly",
    "Very dissatisfied|Somewhat dissatisfied|Undecided|Somewhat satisfied|Very satisfied",
    "Not at all important|Not very important|Moderately important|Very important|Extremely important",
    "Not at all|A little bit|Somewhat|Quite a bit|Very much",
    "Very untrue of me|Untrue of me|Neutral|True of me|Very true of me",
    "Very difficult|Difficult|Neither|Easy|Very easy",
    "Poor|Fair|Good|Very good|Excellent",
    "Never true|Rarely true|Sometimes true|Often true|Always true",
    "Much worse|Somewhat worse|About the same|Somewhat better|Much better",
    "None at all|A little|A moderate amount|A lot|A great deal",
    "Per niente|Poco|Abbastanza|Molto|Moltissimo",
    "nie|selten|manchmal|oft|immer",
    "trifft gar nicht zu|trifft eher nicht zu|teils/teils|trifft eher zu|trifft voll und ganz zu",
    "Pas du tout d'accord|Plutôt pas d'accord|Ni l'un ni l'autre|Plutôt d'accord|Tout à fait d'accord",
    "Muy en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|De acuerdo|Muy de acuerdo",
    "Helemaal oneens|Oneens|Neutraal|Eens|Helemaal eens",
    "Discordo totalmente|Discordo|Neutro|Concordo|Concordo totalmente",
]


@pytest.mark.parametrize("words", EVERYDAY)
def test_everyday_labels_are_ordered_by_their_meaning(words):
    few = REVERSED[:30]
    (note,) = assert_reads_as(saved(few.map(lambda code: words.split("|")[code - 1])), few).notes
    assert words.casefold().replace("|", " < ") in note


def test_items_that_use_one_side_of_their_scale_run_as_the_others_do():
    words = ["", *EVERYDAY[0].split("|")]
    table = RATINGS.assign(
        q1=RATINGS["q1"].clip(1, 2), q2=RATINGS["q2"].clip(3, 5), q3=RATINGS["q3"].clip(1, 3)
    )
    assert_reads_as(table.map(words.__getitem__), table)


@pytest.mark.parametrize(
    "labels",
    [
        "red|green|blue",
        "agree|not sure|strongly agree",
        "rare|very rich|rich",
        "not at all|a little|a lot|hugely",
    ],
)
def test_other_labels_have_no_order_of_meaning(labels):
    assert by_meaning(labels.split("|")) is None


def test_an_unclear_order_is_not_guessed():
    error = refusal(REVERSED[:30].map(lambda code: ["ka", "ki", "ku", "ke", "ko"][code - 1]))
    assert "`order`" in error.reason and not error.fix


def test_responses_that_contradict_the_meaning_get_both_orders():
    error = refusal(REVERSED.map(lambda code: ["never", "sometimes", "rarely", "often", "always"][code - 1]))
    assert error.fix["order"][1] == "rarely"
    assert [other["order"][1] for other in error.alternatives.values()] == ["sometimes"]


@pytest.mark.parametrize("words", ["Poor|Fair|Good|Very good|Excellent", "ka|ki|ku|ke|ko"])
@pytest.mark.parametrize("label", ["Never used it", "Was not there"])
def test_a_label_for_no_answer_in_words_of_its_own(words, label):
    clean = ratings(2000, (5, 5))
    gaps = holes(clean, 0.05)
    table = clean.map(lambda code: words.split("|")[code - 1]).mask(gaps, label)
    assert refusal(table).fix["missing"] == [label]


FIVE_WORDS = RATINGS.map(lambda code: ["Very poor", "Poor", "Fair", "Good", "Very good"][code - 1])


@pytest.mark.parametrize(
    "gaps", [holes(RATINGS, 0.25), holes(RATINGS, 0.7) & (np.arange(N) % 6 == 0)[:, None]]
)
def test_a_frequent_label_that_denies_is_no_point(gaps):
    error = assert_advice_gives(FIVE_WORDS.mask(gaps, "Did not use"), RATINGS.mask(gaps))
    assert list(error.alternatives) == ["if it is a point of the scale"]


def test_two_labels_for_no_answer():
    first, second = holes(RATINGS), holes(RATINGS, seed=2)
    table = FIVE_WORDS.mask(first, "Did not use").mask(second, "Cannot get there")
    assert_advice_gives(table, RATINGS.mask(first | second))


def test_an_unknown_end_point_is_advised_as_a_point():
    assert_advice_gives(FIVE_WORDS[:60].replace("Very good", "Superb"), RATINGS[:60])


def test_no_opinion_may_be_the_middle():
    words = ["Strongly disagree", "Disagree", "No opinion", "Agree", "Strongly agree"]
    table = RATINGS.map(lambda code: words[code - 1])
    assert_reads_as(table, RATINGS, **refusal(table).alternatives["if it is the middle of the scale"])


def test_two_scales_that_share_a_label_keep_their_orders():
    first, second = ["ka", "ki", "mid", "ke", "ko"], ["ta", "ti", "mid", "te", "to"]
    table = REVERSED.apply(lambda c: c.map(lambda code: (first if c.name < "q5" else second)[code - 1]))
    order = refusal(table, columns="q*", order=first).fix["order"]
    assert [label for label in order if label in first] == first
    assert [label for label in order if label in second] in (second, second[::-1])


@pytest.mark.parametrize(
    "words",
    [
        ["1 - Never", 2, 3, 4, "5 = Always"],
        [f"{w} ({n + 1})" for n, w in enumerate("edcba")],
        [f"[{n + 1}] {w}" for n, w in enumerate("edcba")],
    ],
)
def test_labels_that_carry_their_numbers_need_no_order(words):
    assert_reads_as(saved(RATINGS.map(lambda code: words[code - 1])), RATINGS)


@pytest.mark.parametrize("words", [["?"], ["k.A.", "-"], ["Prefer not to say", "x"]])
def test_words_among_numbers(words):
    gaps = holes(RATINGS)
    table = RATINGS.astype(object).mask(gaps, np.random.default_rng(0).choice(words, gaps.shape))
    assert_advice_gives(saved(table), RATINGS.mask(gaps))


@pytest.mark.parametrize(
    ("words", "by_alphabet"),
    [
        ("SD|D|N|A|SA", "A|D|N|SA|SD"),
        ("0 days|1-2 days|3-5 days|6-10 days|11-30 days", "0 days|1-2 days|11-30 days|3-5 days|6-10 days"),
        ("Never|2|3|4|Always", "2|3|4|Always|Never"),
        ("jamais|rarement|parfois|souvent|énormément", "énormément|jamais|parfois|rarement|souvent"),
    ],
)
def test_a_declared_order_that_is_the_alphabets_is_not_trusted(words, by_alphabet):
    table = RATINGS.map(lambda code: words.split("|")[code - 1])
    error = refusal(table.astype(pd.CategoricalDtype(by_alphabet.split("|"), ordered=True)))
    order = words.casefold().split("|")
    assert error.fix["order"] in (order, order[::-1])


def test_polychoric_refuses_the_alphabets_order_and_takes_a_chosen_one():
    words = ["never", "rarely", "sometimes", "often", "always"]
    table = RATINGS.map(lambda code: words[code - 1])
    with pytest.raises(InputError, match="alphabet's order"):
        simstudy.polychoric(table.astype(pd.CategoricalDtype(sorted(words), ordered=True)))
    chosen = simstudy.polychoric(table.astype(pd.CategoricalDtype(words, ordered=True)))
    assert chosen.matrix.equals(simstudy.polychoric(RATINGS).matrix)


def test_declared_orders_that_differ_between_items_are_not_trusted():
    as_they_appear = FIVE_WORDS.apply(lambda item: pd.Categorical(item, item.unique(), ordered=True))
    assert_reads_as(as_they_appear, RATINGS)


@pytest.mark.parametrize("words", ["ka|ki|ku|ke|ko", "A|B|C|D|E", "level 1|level 2|level 3|level 4|level 5"])
def test_a_chosen_order_is_trusted_also_where_an_item_reverses_it(words):
    levels = words.split("|")
    table = RATINGS.map(lambda code: levels[code - 1]).astype(pd.CategoricalDtype(levels, ordered=True))
    table["q2"] = table["q2"].cat.reorder_categories(levels[::-1])
    assert not assert_reads_as(table, RATINGS.assign(q2=6 - RATINGS["q2"])).notes


def test_value_labels_of_codes_that_are_stored_as_text():
    gaps = holes(RATINGS, 0.001)
    labels = {name: {"1": "never", "6": "Refused"} for name in RATINGS}
    pyreadstat.write_sav(RATINGS.mask(gaps, 6).astype(str), "data.sav", variable_value_labels=labels)
    assert_advice_gives("data.sav", RATINGS.mask(gaps))


def test_a_label_on_one_of_statas_missing_values():
    gaps = holes(RATINGS)
    pyreadstat.write_dta(
        RATINGS.astype(object).mask(gaps, "a"),
        "data.dta",
        variable_value_labels={name: {1: "never", 5: "always", "a": "Filtered out"} for name in RATINGS},
        missing_user_values={name: ["a"] for name in RATINGS},
    )
    assert_reads_as("data.dta", RATINGS.mask(gaps))


@pytest.mark.parametrize(
    "words", ["Mild|Moderate|Severe", "low|medium|very high", "(-3.2, 0.1]|(0.1, 1.0]|(1.0, 3.0]"]
)
def test_polychoric_takes_a_chosen_order_that_is_also_the_alphabets(words):
    codes, levels = RATINGS.clip(2, 4), words.split("|")
    table = codes.map(lambda code: levels[code - 2]).astype(pd.CategoricalDtype(levels, ordered=True))
    assert simstudy.polychoric(table).matrix.equals(simstudy.polychoric(codes).matrix)


def test_a_liking_for_extreme_answers_does_not_contradict_the_labels_meaning():
    rng = np.random.default_rng(0)
    extremity = np.exp(rng.normal(0, 0.7, (3000, 1)))
    traits = np.repeat(rng.normal(size=(3000, 5)), 4, axis=1)
    latent = extremity * (0.5 * traits + 0.87 * rng.normal(size=traits.shape))
    codes = pd.DataFrame(1 + np.digitize(latent, [-1.6, -0.15, 0.5, 1.0])).add_prefix("q")
    words = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
    assert_reads_as(codes.map(lambda code: words[code - 1]), codes)
