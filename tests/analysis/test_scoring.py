"""Which scores to report, and the scores themselves."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import simstudy
from simstudy.model import FactorModel
from simstudy.report.analysis.score_sentences import advice
from support import binary, frame, invoke, ratings


def population_matrix(correlation, items=5, loading=0.7, scales=3):
    factors = correlation + (1 - correlation) * np.eye(scales)
    model = FactorModel(np.kron(np.eye(scales), np.full((items, 1), loading)), factors)
    return frame(model.correlations)


@pytest.mark.parametrize("key", [None, {"A": ["q1:q5"], "B": ["q6:q10"], "C": ["q11:q15"]}])
def test_the_figures_are_those_of_the_textbook(key):
    matrix = population_matrix(0.6)
    found = simstudy.analyze(matrix, matrix=True, persons=100_000, scales=key, factors=3, draws=20).hierarchy
    total, true = matrix.to_numpy().sum(), 25 * 0.49
    assert (found.ecv, found.puc) == pytest.approx((0.6, 75 / 105), abs=1e-3)
    assert found.omega_hierarchical == pytest.approx(225 * 0.49 * 0.6 / total, abs=1e-3)
    for scale in found.added_value:
        assert scale.own == pytest.approx(true / (true + 5 * 0.51), abs=1e-3)
        assert scale.total == pytest.approx(true * 2.2**2 / total, abs=1e-3)


@pytest.mark.parametrize(
    ("lengths", "correlation", "says"),
    [
        ((12,), 1, "One total score will do"),
        ((12, 12), 0.88, "One total score will do"),
        ((10, 10, 10, 10), 0.68, "Report a total, and beside it"),
        ((8, 8), 0.2, "separately, and no total"),
    ],
)
def test_the_advice_follows_the_structure(lengths, correlation, says):
    data = binary(2000, lengths, correlation=correlation)
    assert says in advice(simstudy.analyze(data, factors=len(lengths), draws=20), None)


@pytest.mark.parametrize(
    ("scales", "items", "loading", "correlation", "total"),
    [
        (3, 20, 0.9, 0.59, True),  # omega hierarchical is 0.808, though the ECV is 0.59
        (3, 20, 0.9, 0.57, False),  # 0.795
        (3, 3, 0.7, 0.62, True),  # 0.72 in this short test, but that is 83% of the true variance
        (3, 3, 0.3, 0.62, False),  # the same share, but the total is mostly error
        (6, 3, 0.45, 0.55, True),  # the ECV is 0.55, but no subscale adds value, and omega is 0.74
        (6, 3, 0.39, 0.55, False),  # 0.67
    ],
)
def test_each_way_in_which_a_total_is_defensible(scales, items, loading, correlation, total):
    matrix = population_matrix(correlation, items, loading, scales)
    result = simstudy.analyze(matrix, matrix=True, persons=100_000, factors=scales, draws=20)
    assert result.hierarchy.total == total


@pytest.mark.parametrize("key", [{"All": ["q*"]}, {"A": ["q1:q4"], "B": ["q5:q8"]}])
def test_no_score_is_advised_on_a_miskeyed_sum(key):
    data = ratings(500, (4, 4), correlation=0.8)
    result = simstudy.analyze(data.assign(q2=6 - data.q2), scales=key, draws=20)
    assert advice(result, None).startswith("Mend the directions")


def test_a_sum_that_is_mostly_error_is_not_advised():
    data = ratings(5000, (3, 3), loading=0.4, correlation=0.1)
    result = simstudy.analyze(data, scales={"A": ["q1:q3"], "B": ["q4:q6"]}, draws=20)
    assert result.hierarchy.subscales == ["A", "B"]
    assert advice(result, None).startswith("No score is well supported")


def test_a_scale_that_would_load_above_one_is_named():
    factors = [[1, 0.7, 0.7], [0.7, 1, 0.3], [0.7, 0.3, 1]]
    matrix = frame(FactorModel(np.kron(np.eye(3), np.full((4, 1), 0.7)), factors).correlations)
    key = {"A": ["q1:q4"], "B": ["q5:q8"], "C": ["q9:q12"]}
    assert simstudy.analyze(matrix, matrix=True, persons=500, scales=key, draws=20).hierarchy.at_bound == [
        "A"
    ]


def test_the_general_score_faces_as_the_total_does():
    data = ratings(2000, (4, 10), correlation=0.7)
    data.iloc[:, 4:] = 6 - data.iloc[:, 4:]
    key = {"Anxious": ["q1:q4"], "Calm": ["q5:q14"]}
    result = simstudy.analyze(data, scales=key, model="one", draws=20)
    assert result.hierarchy.reversed == ["Calm"]
    assert result.scores.general.corr(data.q1) > 0.3


def test_forcing_one_factor_does_not_recommend_a_total():
    data = ratings(500, (5, 5), correlation=0.1)
    assert simstudy.analyze(data, factors=1, draws=20).hierarchy is None
    assert not simstudy.analyze(data, scales={"All": ["q*"]}, draws=20).hierarchy.total


def test_scores_are_those_of_the_printed_factors():
    data = ratings(600, (4, 6, 5))
    data.iloc[:, 4:8] = 6 - data.iloc[:, 4:8]
    result = simstudy.analyze(data, draws=20)
    for name, loadings in result.factor_loadings.items():
        assert result.scores[name].corr(data @ loadings) > 0.95


def test_booklets_have_scores_and_the_alpha_of_what_was_answered():
    data = binary(1500, (24,)).astype(float)
    for booklet in range(6):
        given = (np.arange(24) // 4 - booklet) % 6 < 2
        data.iloc[booklet::6, ~given] = np.nan
    data.to_csv("data.csv", index=False)
    printed = invoke("analyze", "data.csv", "--draws", 20, "--scores", "scores.csv", "--export", "paper")
    assert "scores.csv: use the scores of F1." in printed.stderr
    scores, own = pd.read_csv("scores.csv"), data.iloc[::6].dropna(axis=1)
    assert scores.F1[::6].corr(own.sum(axis=1)) > 0.97
    assert scores.F1_se.between(0.3, 0.7).all()
    scale = simstudy.analyze(data, draws=20).reliability[0]
    own_alpha = 8 / 7 * (1 - own.var().sum() / own.sum(axis=1).var())
    assert scale.as_answered.alpha == pytest.approx(own_alpha, abs=0.04)
    with open("paper/methods.txt") as methods:
        assert f"were on average {scale.as_answered.alpha:.2f}" in methods.read()


def test_irt_parameters_are_those_of_the_logistic_model():
    rng = np.random.default_rng(0)
    slopes, difficulties = np.linspace(0.8, 2, 8), np.linspace(1, -1, 8)
    chances = expit(slopes * (rng.standard_normal((20_000, 1)) - difficulties))
    found = simstudy.analyze(frame((rng.random(chances.shape) < chances).astype(int)), draws=20).irt
    np.testing.assert_allclose([item.slope for item in found], slopes, atol=0.12)
    np.testing.assert_allclose([item.difficulties[0] for item in found], difficulties, atol=0.08)
