"""The verdict and the models on data with the faults of real persons, forms and files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.fitting.screening.runs import speededness
from simstudy.report.analysis.terminal import summary_text
from support import analyze_json, binary, frame, invoke, latent_scores, ratings

CUTS = [-1.2, -0.4, 0.3, 1.1]


def analyze(data, **options):
    return simstudy.analyze(data, **{"columns": "q*", "rules": "kaiser", "draws": 20} | options)


def with_reversed(data):
    """Every second item is worded in reverse."""
    return data.assign(**{name: 6 - data[name] for name in data.columns[1::2]})


def straight_lined(persons=600, careless=40):
    data = with_reversed(ratings(persons, (12,)))
    data.iloc[:careless] = np.outer(np.resize([1, 5, 4, 2], careless), np.ones(12, dtype=int))
    return data


def acquiescent(lengths, style=0.3, persons=1500):
    signs = (-1) ** np.arange(sum(lengths))
    agreeing = style * np.random.default_rng(1).standard_normal((persons, 1))
    scores = (latent_scores(persons, lengths, loading=0.7) * signs + agreeing) / np.hypot(1, style)
    return frame(1 + np.digitize(scores, CUTS))


def test_straight_liners_are_set_aside_listed_and_keep_their_rows():
    straight_lined().to_csv("data.csv", index=False)
    printed = invoke(
        "analyze", "data.csv", "--draws", 20, "--scores", "scores.csv", "--export", "paper"
    ).stdout
    found, scores = analyze_json("data.csv"), pd.read_csv("scores.csv")
    assert found["dimensions"] == 1
    assert set(range(2, 42)) <= set(found["set_aside"])
    assert len(found["set_aside"]) <= 46
    assert scores.line[scores.set_aside.notna()].tolist() == found["set_aside"]
    assert scores.F1.notna().sum() == 600
    for text in (printed, Path("paper/methods.txt").read_text()):
        assert f"The models leave out {len(found['set_aside'])} persons" in text
    assert analyze_json("data.csv", "--keep-persons")["set_aside"] == []


def test_the_models_are_those_of_the_other_persons():
    data, key = straight_lined(), {"All": ["q*", *(f"-q{number}" for number in range(2, 13, 2))]}
    whole = analyze(data, columns=(), scales=key)
    others = analyze(
        data.drop(index=np.array(whole.set_aside) - 1), columns=(), scales=key, keep_persons=True
    )
    assert whole.confirmatory.fit == others.confirmatory.fit
    assert whole.reliability == others.reliability
    pd.testing.assert_frame_equal(whole.factor_loadings, others.factor_loadings)


def test_straight_liners_are_found_in_a_recoded_file_too():
    result = analyze(with_reversed(straight_lined()))
    assert (result.dimensions, result.screening.with_all_persons) == (1, 2)
    assert "With everybody, the verdict is 2 dimensions." in summary_text(result)


@pytest.mark.parametrize("lengths", [(10,), (6, 6, 6)])
def test_persons_without_a_symptom_and_clean_data_lose_nobody(lengths):
    for seed in range(5):
        symptoms = ratings(500, lengths, seed=seed)
        assert analyze(with_reversed(symptoms)).set_aside == []
        symptoms.iloc[:180] = 1
        assert analyze(symptoms).set_aside == analyze((symptoms > 3).astype(int)).set_aside == []


def test_running_out_of_time_is_no_dimension_but_a_last_section_is():
    exam = binary(1200, (30,), loading=0.6)
    timed = exam.copy()
    for person, stop in enumerate(np.resize(np.arange(16, 29), 260)):
        timed.iloc[person, stop:] = 0
    assert speededness(exam.to_numpy().T) < 2 < 4 < speededness(timed.to_numpy().T)
    result = analyze(timed)
    assert (result.dimensions, set(result.screening.reasons)) == (1, {"out of time"})
    sections = analyze(binary(1200, (20, 10), loading=0.8))
    assert (sections.dimensions, sections.set_aside) == (2, [])


@pytest.mark.parametrize(("lengths", "style"), [((10,), 0.25), ((8, 8, 8), 0.4)])
def test_acquiescence_is_named_and_kept_out_of_the_loadings(lengths, style):
    result = analyze(acquiescent(lengths, style))
    assert (result.dimensions, result.factors.style_count) == (len(lengths), 1)
    size = 1 / np.hypot(1, style)
    np.testing.assert_allclose(np.abs(result.factors.main_loadings), 0.7 * size, atol=0.07)
    np.testing.assert_allclose(result.style_loadings.abs(), style * size, atol=0.1)
    assert "response style" in summary_text(result)


def test_a_scale_that_opposes_the_others_stays_a_scale():
    data = ratings(1000, (8, 8, 8), correlation=0.45)
    data.iloc[:, :8] = 6 - data.iloc[:, :8]
    assert analyze(data).dimensions == analyze(data.iloc[:, :16]).dimensions + 1 == 3


@pytest.mark.parametrize("unit", [0.01, 1, 100])
def test_straight_liners_on_a_slider_are_found_in_any_unit(unit):
    signs = (-1) ** np.arange(12)
    sliders = np.clip(np.round(50 + 20 * signs * latent_scores(600, (12,))), 0, 100)
    sliders[:40] = np.resize([40, 50, 60], 40)[:, None]
    assert len(analyze(frame(sliders * unit)).set_aside) == 40


def test_imputed_fractions_do_not_make_ratings_look_like_a_slider():
    rng, signs = np.random.default_rng(1), (-1) ** np.arange(12)
    whole = np.clip(np.round(3 + signs * latent_scores(1000, (12,))), 1, 5)
    guesses = np.clip(whole + rng.normal(0, 0.5, whole.shape), 1, 5)
    imputed = np.where(rng.random(whole.shape) < 0.03, guesses, whole)
    assert len(analyze(frame(imputed)).set_aside) == 0


def test_a_slider_that_many_answer_in_round_numbers_has_no_straight_liners():
    sliders = np.clip(np.round(50 + 20 * (-1) ** np.arange(12) * latent_scores(1000, (12,))), 0, 100)
    sliders[:500] = 25 * np.round(sliders[:500] / 25)
    assert len(analyze(frame(sliders)).set_aside) == 0


def test_long_opposed_halves_that_may_be_a_style_get_a_warning():
    traits = latent_scores(1000, (8,) * 5, correlation=0.6, loading=0.65) * (-1) ** np.arange(40)
    result = analyze(frame(traits + 0.38 * np.random.default_rng(1).standard_normal((1000, 1))))
    assert any("cannot tell" in warning for warning in result.warnings)


def test_the_key_decides_what_the_data_cannot():
    data = ratings(1000, (5, 5), correlation=0.62, loading=0.65)
    data.iloc[:, 5:] = 6 - data.iloc[:, 5:]
    unkeyed = analyze(data)
    assert 0.1 < unkeyed.probabilities[1] < 0.9
    assert any("cannot tell" in warning for warning in unkeyed.warnings)
    assert analyze(data, columns=(), scales={"One": ["q1:q5", "-q6:q10"]}).dimensions == 1
    assert analyze(data, columns=(), scales={"A": ["q1:q5"], "B": ["q6:q10"]}).dimensions == 2


def test_a_recoded_file_is_told_that_its_split_may_be_wording():
    assert "reversed before the file was saved" in summary_text(
        analyze(with_reversed(acquiescent((12,), style=0.3)))
    )


@pytest.mark.parametrize("kind", ["binary", "ratings", "measurements"])
def test_skipping_on_earlier_answers_biases_nothing(kind):
    complete = {"binary": binary, "ratings": ratings, "measurements": lambda *a: frame(latent_scores(*a))}[
        kind
    ](3000, (12,))
    screener = complete.iloc[:, :4].sum(axis=1)
    skipped = complete.astype(float)
    skipped.loc[screener <= screener.median(), "q5":] = np.nan
    found, truth = analyze(skipped, estimator=None), analyze(complete)
    assert found.dimensions == 1
    assert found.factor_loadings.F1[4:].mean() == pytest.approx(truth.factor_loadings.F1[4:].mean(), abs=0.03)
    assert found.reliability[0].alpha == pytest.approx(truth.reliability[0].alpha, abs=0.015)
    assert (found.scores.F1 - truth.scores.F1)[skipped.q5.notna()].mean() == pytest.approx(0, abs=0.06)
    assert any("are biased: the other rules" in warning for warning in found.warnings)
    assert found.probabilities.max() < 0.9


def test_a_screener_does_not_swallow_another_scale():
    data = ratings(1000, (8, 8), loading=0.7).astype(float)
    screener = data.iloc[:, :3].sum(axis=1)
    data.loc[screener <= screener.median(), "q9":] = np.nan
    result = analyze(data)
    assert result.dimensions == 2
    assert pytest.approx(0.3, abs=0.25) == result.factor_correlations.F1.F2


def test_skip_logic_within_groups_is_called_uncorrected():
    data = ratings(1000, (8,)).astype(float).assign(g=np.arange(1000) % 2)
    data.loc[data.q1 < 3, ["q2", "q3"]] = np.nan
    assert any("Within groups nothing corrects" in warning for warning in analyze(data, group="g").warnings)


@pytest.mark.parametrize("seed", range(4))
def test_those_who_took_an_optional_module_are_not_set_aside(seed):
    data = ratings(1000, (8, 8), seed=seed).astype(float)
    data.iloc[200:, 8:] = np.nan
    result = analyze(data)
    assert (result.dimensions, result.set_aside) == (2, [])


def test_gaps_at_random_need_no_correction():
    data = ratings(2000, (6, 6))
    assert (
        analyze(data.mask(np.random.default_rng(0).random(data.shape) < 0.3)).screening.selected_items == []
    )


@pytest.mark.parametrize("fault", ["wild", "ceiling", "skew"])
def test_measurements_far_from_normal_split_no_factor(fault):
    values = 50 + 10 * latent_scores(800, (9,))
    if fault == "wild":
        values[5, :3] *= 10
    else:
        values[:, :3] = np.minimum(values[:, :3], 46) if fault == "ceiling" else np.exp(values[:, :3] / 7)
    result = analyze(frame(values), keep_codes=True)
    assert (result.dimensions, result.screening.ranked_items, result.irt) == (1, ["q1", "q2", "q3"], [])
    np.testing.assert_allclose(result.factor_loadings.F1, 0.75, atol=0.06)
    assert result.scores.F1.abs().max() < 4


def test_normal_measurements_keep_their_values():
    assert analyze(frame(latent_scores(60, (9,)))).screening.ranked_items == []
