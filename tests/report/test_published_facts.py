"""What a paper's reader takes on trust: each table's N, the scoring of the answers, and the mean scores."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.remarks import for_manuscript
from simstudy.report.analysis.export import analysis_parts
from simstudy.report.analysis.paragraph import methods
from simstudy.report.analysis.scree import scree_of
from simstudy.report.formats import Sheet
from support import ROOT, binary, ratings

QUICK = {"draws": 20, "rules": "map"}
WORDS = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
KEY = {"A": ["q1", "q2", "-q3", "q4"], "B": ["q5:q8"]}


def in_words(data, words=WORDS):
    return data.replace(dict(enumerate(words, start=1)))


def notes(result):
    sheets = {name: part for name, part in analysis_parts(result).items() if isinstance(part, Sheet)}
    return {name.removesuffix(".tex"): " ".join(sheet.notes) for name, sheet in sheets.items()}


def students(change=lambda data: data, **options):
    data = pd.read_csv(ROOT / "examples/students.csv", skiprows=[1, 2])
    return simstudy.analyze(change(data), columns=["Q*"], missing="Prefer not to say", **QUICK, **options)


def test_each_table_has_the_n_of_its_own_persons():
    result = students(
        lambda data: data.assign(Mode=data["Mode"].mask(data.index < 30)), holdout=True, compare="Mode"
    )
    kept = 400 - len(result.set_aside)
    compared = 370 - sum(row > 30 for row in result.set_aside)
    assert compared < 370 and kept < 400
    assert {name: int(re.match(r"N = (\d+)", note)[1]) for name, note in notes(result).items()} == {
        **dict.fromkeys(["items", "loadings", "factors", "irt"], kept),
        **dict.fromkeys(["confirmatory", "scales", "fit"], kept // 2),
        **dict.fromkeys(["groups", "group-loadings", "invariance", "group-items", "group-means"], compared),
    }
    assert "all 400 persons" in scree_of(result).caption
    assert "same figures" not in analysis_parts(result)["lavaan.txt"]


def test_a_weighted_half_has_its_own_clusters_and_effective_size():
    data = ratings(600).assign(school=np.arange(600) // 6, w=[1, 3] * 300)
    found = notes(simstudy.analyze(data, weights="w", cluster="school", holdout=True, **QUICK))
    # Kish's effective size is 0.8 of the persons, and these clusters are arbitrary.
    for name, persons in (("loadings", 600), ("confirmatory", 300)):
        note = re.match(
            rf"N = {persons} \(weighted, in {persons // 6} clusters; effective N = (\d+)", found[name]
        )
        assert 0.7 * persons < int(note[1]) <= 0.8 * persons


def test_the_methods_text_has_no_advice_and_no_note_on_the_files_layout():
    result = simstudy.analyze(ROOT / "examples/students.csv", missing="Prefer not to say", **QUICK)
    text = " ".join(methods(result).paragraphs)
    assert any("`order`" in note for note in result.notes) and "Skipped line" in result.notes[0]
    assert not re.search("`|Skipped|ResponseId|Dropped", text)
    assert "Answers were scored 1 (strongly disagree), 2 (disagree)" in text and "Age" in text

    weighted = ratings().assign(weight=np.linspace(0.5, 1.5, 300))
    result = simstudy.analyze(weighted, **QUICK)
    assert "weights=" in result.warnings[0]
    assert methods(result).paragraphs[-1].endswith("The analysis is unweighted: every row counts once.")


def test_words_give_the_figures_of_their_codes_even_where_an_item_lacks_one():
    data = ratings()
    data["q1"], data["q6"] = data["q1"].clip(lower=3), data["q6"].replace(2, 1)
    coded, worded = (simstudy.analyze(each, columns=["*"], **QUICK) for each in (data, in_words(data)))
    np.testing.assert_allclose(worded.item_statistics["mean"], data.mean())
    assert [s.alpha for s in worded.reliability] == pytest.approx([s.alpha for s in coded.reliability])
    assert "scored 1 (strongly disagree), 2 (disagree), 3 (neutral)" in notes(worded)["items"]


def test_a_block_without_the_middle_label_has_its_own_scores_and_two_labels_are_0_and_1():
    data = ratings(lengths=(4, 4, 2))
    data.iloc[:, 4:8] = data.iloc[:, 4:8].clip(upper=4)
    data.iloc[:, 8:] = (data.iloc[:, 8:] > 3).astype(int)
    blocks = [
        in_words(data.iloc[:, :4]),
        in_words(data.iloc[:, 4:8], WORDS[:2] + WORDS[3:]),
        in_words(data.iloc[:, 8:] + 1, ["no", "yes"]),
    ]
    result = simstudy.analyze(pd.concat(blocks, axis=1), columns=["*"], **QUICK)
    np.testing.assert_allclose(result.item_statistics["mean"], data.mean())


def test_two_scales_that_differ_in_their_last_label_both_end_at_5():
    data, often = ratings(), ["never", "rarely", "sometimes", "often"]
    blocks = [
        in_words(data.iloc[:, :4], [*often, "very often"]),
        in_words(data.iloc[:, 4:], [*often, "always"]),
    ]
    result = simstudy.analyze(pd.concat(blocks, axis=1), columns=["*"], **QUICK)
    assert [list(scale.scores.values()) for scale in result.label_scores] == [[1, 2, 3, 4, 5]] * 2


@pytest.mark.parametrize("form", [lambda data: data, in_words])
def test_mean_scores_come_last_reflect_reversed_items_and_need_half_the_answers(form):
    data = ratings().astype(float)
    data["q3"] = data["q3"].clip(upper=4)  # reflected about its own range, it would be 1 too low
    data.loc[0, ["q1", "q2"]] = data.loc[1, ["q1", "q2", "q4"]] = np.nan
    scores = simstudy.analyze(form(data.assign(q3=6 - data["q3"])), scales=KEY, **QUICK).scores
    assert list(scores)[-3:] == ["B_se", "A_mean", "B_mean"]
    np.testing.assert_allclose(scores["A_mean"], data.iloc[:, :4].mean(axis=1).mask(data.index == 1))


def test_the_mean_of_measurements_needs_every_item():
    data = ratings() + np.random.default_rng(1).normal(0, 0.3, (300, 8))
    data["q5"] *= 100
    data.loc[0, "q5"] = np.nan
    scores = simstudy.analyze(data, scales={"A": ["q1:q4"], "B": ["q5:q8"]}, **QUICK).scores
    np.testing.assert_allclose(scores["B_mean"], data.iloc[:, 4:].mean(axis=1, skipna=False))


def test_an_advised_total_has_a_mean_with_opposed_scales_turned_round():
    data = binary(1500, (10, 6), correlation=0.88, spread=0.3)
    coded = pd.concat([data.iloc[:, :10] + 1, 2 - data.iloc[:, 10:]], axis=1)
    result = simstudy.analyze(coded, scales={"A": ["q1:q10"], "B": ["q11:q16"]}, **QUICK)
    (turned,) = result.hierarchy.reversed
    expected = data.mean(axis=1)
    np.testing.assert_allclose(result.scores["total_mean"], expected if turned == "B" else 1 - expected)


def test_an_item_that_lacks_a_label_stays_with_its_own_block():
    data = ratings()
    data.iloc[:, 4:] = data.iloc[:, 4:].clip(upper=4)
    data = data.assign(q9=data["q5"].clip(lower=2).sample(frac=1, random_state=1).to_numpy())
    data["q10"] = data["q6"].clip(lower=3).sample(frac=1, random_state=2).to_numpy()
    blocks = [in_words(data.iloc[:, :4]), in_words(data.iloc[:, 4:], WORDS[:2] + WORDS[3:])]
    result = simstudy.analyze(pd.concat(blocks, axis=1), columns=["*"], **QUICK)
    np.testing.assert_allclose(result.item_statistics["mean"], data.mean())


def test_items_that_skip_a_label_in_a_thin_tail_keep_the_scale():
    data = ratings()
    data.iloc[:, :3] = data.iloc[:, :3].clip(lower=3)
    data.iloc[0, :3] = 1
    result = simstudy.analyze(in_words(data), columns=["*"], **QUICK)
    np.testing.assert_allclose(result.item_statistics["mean"], data.mean())


@pytest.mark.parametrize("in_labels", [False, True])
def test_a_mean_over_two_response_scales_turns_each_item_on_its_own_and_needs_all(in_labels):
    data = ratings().astype(float)
    data[["q3", "q4"]] = data[["q3", "q4"]].clip(upper=3)
    data.loc[0, "q1"] = np.nan
    given = data.assign(q3=4 - data["q3"])
    if in_labels:
        given = in_words(given).assign(**in_words(given[["q3", "q4"]], ["mild", "moderate", "severe"]))
    scores = simstudy.analyze(given, scales=KEY, **QUICK).scores
    np.testing.assert_allclose(scores["A_mean"], data.iloc[:, :4].mean(axis=1, skipna=False))


def test_a_rating_of_which_two_codes_were_used_is_still_a_rating():
    data = ratings().astype(float)
    data["q3"] = data["q3"].clip(upper=2)
    data.loc[0, "q1"] = np.nan
    scores = simstudy.analyze(data.assign(q3=6 - data["q3"]), scales=KEY, **QUICK).scores
    np.testing.assert_allclose(scores["A_mean"], data.iloc[:, :4].mean(axis=1))


def test_the_methods_text_names_no_cluster_also_after_pickling():
    schools = ["Elm Street"] * 60 + [f"school {n // 8}" for n in range(240)]
    result = simstudy.analyze(ratings().assign(school=schools), cluster="school", **QUICK)
    assert "Elm Street" in " ".join(result.warnings)
    text = " ".join(for_manuscript(pickle.loads(pickle.dumps(result.warnings))))
    assert "differ in size" in text and "Elm Street" not in text + str(methods(result))
