from dataclasses import replace

import numpy as np
import pytest

import simstudy
from simstudy.correlations import Pearson
from simstudy.errors import InputError, MethodError
from simstudy.evidence import Evidence
from simstudy.retention import Hull
from simstudy.retention.hull import elbow
from simstudy.smoothers import SMOOTHERS
from support import (
    HARMAN,
    binary,
    decide,
    decide_on_matrix,
    frame,
    indefinite,
    latent_scores,
    ratings,
    responses,
)

ON_MATRIX = Hull(reference="normal")


def literal_elbow(freedom, fits):
    """The paper's steps 4 to 8, on degrees of freedom."""
    models = [i for i in range(len(fits)) if not any(fits[j] > fits[i] for j in range(i))]
    while True:
        below = [
            b
            for a, b, c in zip(models, models[1:], models[2:], strict=False)
            if fits[b]
            <= fits[a] + (fits[c] - fits[a]) * (freedom[b] - freedom[a]) / (freedom[c] - freedom[a])
        ]
        if not below:
            break
        models.remove(below[0])
    ratios = {
        b: ((fits[b] - fits[a]) / (freedom[b] - freedom[a]))
        / ((fits[c] - fits[b]) / (freedom[c] - freedom[b]))
        for a, b, c in zip(models, models[1:], models[2:], strict=False)
    }
    return max(ratios, key=ratios.get) if ratios else models[-1]


def literal_fit(matrix, factors):
    """Least squares to convergence, and the measure of Kaiser, Meyer and Olkin pair by pair."""
    size, residuals = len(matrix), matrix.copy()
    reduced = matrix - np.diag(1 / np.linalg.inv(matrix).diagonal())
    for _ in range(300 if factors else 0):
        values, vectors = np.linalg.eigh(reduced)
        common = vectors[:, -factors:] @ np.diag(values[-factors:]) @ vectors[:, -factors:].T
        np.fill_diagonal(reduced, np.minimum(common.diagonal(), 0.995))
        residuals = matrix - common
    np.fill_diagonal(residuals, 1)
    inverse, pairs = np.linalg.inv(residuals), [(i, j) for i in range(size) for j in range(i)]
    plain = sum(residuals[i, j] ** 2 for i, j in pairs)
    partial = sum(inverse[i, j] ** 2 / (inverse[i, i] * inverse[j, j]) for i, j in pairs)
    return 1 - plain / (plain + partial)


def freedom(items, models):
    return [((items - k) ** 2 - items - k) / 2 for k in range(models)]


def on_scores(lengths, rule=ON_MATRIX, persons=500, **options):
    return decide_on_matrix(rule, np.corrcoef(latent_scores(persons, lengths, **options).T), persons)


def test_the_elbow_is_that_of_the_papers_steps():
    rng, found = np.random.default_rng(0), set()
    for _ in range(500):
        fits = rng.normal(0.05, 0.06, rng.integers(2, 10)).cumsum()
        count = elbow(-np.array(freedom(20, len(fits))), fits)
        assert count == literal_elbow(freedom(20, len(fits)), fits)
        found.add(count)
    assert found >= set(range(8))


@pytest.mark.parametrize("seed", range(6))
def test_it_matches_a_literal_version(seed):
    lengths = [(12,), (6, 6), (5, 4, 3)][seed % 3]
    matrix = np.corrcoef(latent_scores(300, lengths, correlation=0.1 * seed, loading=0.7, seed=seed).T)
    rng = np.random.default_rng(seed)
    chance = np.mean(
        [np.linalg.eigvalsh(np.corrcoef(rng.normal(size=(12, 300)))) for _ in range(100)], axis=0
    )
    bound = np.argmin((np.linalg.eigvalsh(matrix) > chance)[::-1]) + 1
    fits = [literal_fit(matrix, k) for k in range(bound + 1)]
    decision = decide_on_matrix(ON_MATRIX, matrix, 300)
    assert decision.observed == pytest.approx(fits, abs=0.002)
    assert decision.dimensions == literal_elbow(freedom(12, len(fits)), fits)


def test_the_index_matches_psych():
    """One less `KMO` of the residuals of `fa(fm = "minres")`, in psych 2.6.1."""
    decision = decide_on_matrix(ON_MATRIX, HARMAN, 305)
    assert decision.observed == pytest.approx([0.154539, 0.229019, 0.491066, 0.498501], abs=0.001)
    assert (decision.dimensions, decision.at_limit) == (2, False)


@pytest.mark.parametrize(
    ("lengths", "count", "at_limit"),
    [
        ((3,), 1, True),
        ((4,), 1, True),
        ((5,), 1, False),
        ((3, 2), 1, True),
        ((6,), 1, False),
        ((3, 3), 2, False),
    ],
)
def test_few_items_give_an_answer_and_say_if_more_could_not_be_found(lengths, count, at_limit):
    decision = on_scores(lengths)
    assert (decision.dimensions, decision.at_limit) == (count, at_limit)


def test_max_dimensions_is_a_limit_that_is_reported():
    capped = on_scores((5,) * 4, ON_MATRIX.changed(max_dimensions=2), correlation=0)
    assert capped.dimensions <= 2 and capped.at_limit and len(capped.observed) == 4


@pytest.mark.parametrize(("percentile", "share"), [("mean", 0.5), (95, 0.95)])
def test_noise_has_no_dimension_as_often_as_its_parallel_analysis_says_so(percentile, share):
    rule = ON_MATRIX.changed(percentile=percentile)
    answers = [on_scores((10,), rule, loading=0, seed=seed).dimensions for seed in range(100)]
    assert answers.count(0) / 100 == pytest.approx(share, abs=3 * np.sqrt(share * (1 - share) / 100))


def test_uncorrelated_items_have_the_limit_of_the_index():
    assert decide_on_matrix(ON_MATRIX, np.eye(6), 300).observed == pytest.approx([0.5, 0.5])


def test_a_structure_that_the_index_cannot_see_is_no_answer_and_not_zero():
    with pytest.raises(MethodError, match="two items to a factor"):
        on_scores((2, 2))
    scores = latent_scores(500, (5, 5))
    with_total = np.corrcoef(np.column_stack([scores, scores.sum(axis=1)]).T)
    with pytest.raises(MethodError, match="nearly singular"):
        decide_on_matrix(ON_MATRIX, with_total, 500)


def test_it_refuses_an_indefinite_matrix_and_two_items():
    kept = SMOOTHERS.build("none", indefinite="keep")
    with pytest.raises(MethodError, match="choose a smoother"):
        ON_MATRIX.answer(Evidence.of_matrix(indefinite(8, 0), 300, 1, smoother=kept))
    with pytest.raises(MethodError, match="fewer than three items vary"):
        decide(Hull(), binary(lengths=(3,)).assign(q1=0))
    with pytest.raises(InputError, match="three items or more"):
        simstudy.analyze(binary(lengths=(2,)), rule="hull")


def test_the_means_of_groups_are_no_dimension():
    groups = np.arange(1000) % 2
    data = responses(ratings(1000, (10,), loading=0.6) + 3 * np.outer(groups, np.arange(10) < 5))
    within = Evidence.of(replace(data, groups=groups), 1, 1, estimator=Pearson())
    assert (Hull().answer(Evidence.of(data, 1, 1)).dimensions, Hull().answer(within).dimensions) == (2, 1)


def test_analyze_takes_it_for_ratings_with_gaps_measurements_and_a_matrix():
    holes = np.random.default_rng(0).random((600, 10)) < 0.15
    for data in (ratings(600, (5, 5)).mask(holes), frame(latent_scores(600, (5, 5)))):
        assert simstudy.analyze(data, rule="hull", draws=20).dimensions == 2
    assert simstudy.analyze(HARMAN, matrix=True, persons=305, rule="hull", draws=20).dimensions == 2
