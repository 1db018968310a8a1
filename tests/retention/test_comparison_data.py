from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, skew

import simstudy
from simstudy.errors import InputError, MethodError
from simstudy.evidence import Evidence
from simstudy.responses import Responses
from simstudy.retention import ComparisonData
from simstudy.retention.comparison_data import rank_sum_p, sample_correlations
from simstudy.retention.comparison_population import generate, resampled_margins
from simstudy.retention.rank_matching import match_ranks
from support import HARMAN, binary, decide, frame, latent_scores, ratings, responses

QUICK = ComparisonData(population=2000, samples=100)


def measured(scores):
    return Responses(scores.T, tuple(frame(scores).columns))


def answer(data, rule=QUICK):
    return rule.answer(Evidence.of(data, 1, 1))


def literal_population(data, factors, size, rng):
    """Ruscio and Kaczetow's steps, on persons x items."""
    items, target = data.shape[1], np.corrcoef(data.T)
    margins = [np.sort(rng.choice(column, size)) for column in data.T]
    common, unique = rng.normal(size=(size, factors)), rng.normal(size=(size, items))

    def population(matrix):
        matrix = matrix.copy()
        for _ in range(50):
            values, vectors = np.linalg.eigh(matrix)
            loadings = vectors[:, -factors:] * np.sqrt(np.maximum(values[-factors:], 0))
            before, communalities = matrix.diagonal().copy(), (loadings**2).sum(axis=1)
            np.fill_diagonal(matrix, communalities)
            if np.abs(before - communalities).max() < 0.001:
                break
        loadings = loadings.clip(-1, 1)
        scores = common @ loadings.T + unique * np.sqrt(np.maximum(1 - (loadings**2).sum(axis=1), 0))
        for item in range(items):
            scores = scores[scores[:, item].argsort()]
            scores[:, item] = margins[item]
        return scores

    matrix, least, trials = target, 1, 0
    while trials < 5:
        residuals = target - np.corrcoef(population(matrix).T)
        misfit = np.sqrt((residuals[np.tril_indices(items, -1)] ** 2).mean())
        if misfit < least:
            least, best, best_residuals, trials = misfit, matrix, residuals, 0
            matrix = matrix + residuals
        else:
            trials += 1
            matrix = best + 0.5**trials * best_residuals
    return population(best)


def literal_rule(data, rng, size=10_000, samples=500):
    """Ruscio and Roche's steps: the count, and the mean misfit of each number of factors."""
    observed, misfits = np.linalg.eigvalsh(np.corrcoef(data.T)), []
    while len(misfits) < 2 or mannwhitneyu(misfits[-1], misfits[-2], alternative="less").pvalue < 0.3:
        population = literal_population(data, len(misfits) + 1, size, rng)
        drawn = (population[rng.integers(size, size=len(data))] for _ in range(samples))
        values = np.array([np.linalg.eigvalsh(np.corrcoef(sample.T)) for sample in drawn])
        misfits.append(np.sqrt(((values - observed) ** 2).mean(axis=1)))
    return len(misfits) - 1, np.mean(misfits, axis=1)


@pytest.mark.parametrize("kind", [binary, ratings, lambda *a: frame(np.exp(latent_scores(*a) / 2))])
def test_it_matches_a_literal_version(kind):
    data = kind(400, (4, 3, 3)).to_numpy(dtype=float)
    count, misfits = literal_rule(data, np.random.default_rng(0))
    decision = answer(measured(data), ComparisonData())
    assert min(decision.dimensions, count) >= 3
    # A mean of 500 misfits has a standard error of 2%, and each population adds about as much.
    assert decision.observed[:4] == pytest.approx(misfits[:4], rel=0.1)


def test_ranks_are_matched_as_by_a_sort():
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(3, 999))
    for scores in (normal, normal.round(1), 50 * normal, 0 * normal):
        ordered = np.sort([rng.normal(size=999), rng.integers(2, size=999), rng.integers(40, size=999)])
        matched, ranks = np.empty_like(scores), scores.argsort(kind="stable").argsort()
        match_ranks(scores, ordered, matched)
        np.testing.assert_array_equal(matched, np.take_along_axis(ordered, ranks, axis=1))


def test_a_population_has_the_margins_and_as_much_of_the_correlations_as_its_factors_allow():
    data, rng = binary(20_000, (4, 4), spread=1.2).to_numpy(dtype=float).T, np.random.default_rng(0)
    target, margins = np.corrcoef(data), resampled_margins(data, 10_000, rng)
    assert skew(margins, axis=1) == pytest.approx(skew(data, axis=1), abs=0.15)
    one, two = (generate(target, margins, factors, rng) for factors in (1, 2))
    np.testing.assert_array_equal(np.sort(two), margins)
    assert np.abs(np.corrcoef(two) - target).max() < 0.03 < 0.1 < np.abs(np.corrcoef(one) - target).max()


@pytest.mark.parametrize("missing", [0, 0.3])
def test_samples_have_the_datas_gaps_and_a_constant_item_is_uncorrelated(missing):
    rng = np.random.default_rng(0)
    population = latent_scores(300, (5,))
    population[:, 4] = np.where(np.arange(300) == 0, 17.3, -0.0578)
    population[:, 3] += np.where(np.arange(300) == 1, 1e6, -3000)
    holes, persons = rng.random((60, 5)) < missing, rng.integers(300, size=(30, 60))
    found = sample_correlations(population.T, measured(np.where(holes, np.nan, 0.0)))(persons)
    literal = np.array([frame(population[rows]).mask(holes).corr().fillna(0) for rows in persons])
    literal[:, range(5), range(5)] = 1
    assert 0 < np.count_nonzero(literal[:, 0, 4]) < 30
    np.testing.assert_allclose(found, literal, atol=1e-5)


def test_the_rank_sum_test_is_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 200))
    for lower, higher in ((first, second), (first - 0.2, second), (first.round(), second.round())):
        assert rank_sum_p(lower, higher) == pytest.approx(
            mannwhitneyu(lower, higher, alternative="less").pvalue
        )
    assert rank_sum_p(np.zeros(20), np.zeros(20)) == 1


@pytest.mark.parametrize(
    ("lengths", "count", "at_limit"),
    [((3,), 1, True), ((2, 2), 1, True), ((3, 2), 2, True), ((3, 3), 2, False)],
)
def test_few_items_give_an_answer_and_say_if_more_could_not_be_found(lengths, count, at_limit):
    decision = answer(measured(latent_scores(300, lengths)), ComparisonData(alpha=0.01))
    assert (decision.dimensions, decision.at_limit) == (count, at_limit)


def test_it_never_answers_zero():
    assert min(decide(QUICK, binary(lengths=(6,), loading=0, seed=seed)).dimensions for seed in range(8)) == 1


def test_the_units_of_the_items_do_not_matter():
    scores = latent_scores(300, (4, 4))
    moved = answer(measured(1e6 + scores * 10.0 ** np.arange(-2, 6)))
    assert moved.observed == pytest.approx(answer(measured(scores)).observed, rel=1e-3)


def test_a_copied_item_a_rare_response_and_fewer_persons_than_items_get_an_answer():
    data = binary(300, (5, 5))
    for awkward in (data.assign(copy=data["q1"]), data.assign(rare=np.arange(300) == 0), binary(12, (8, 8))):
        assert np.isfinite(decide(QUICK, awkward).observed).all()


def test_the_population_is_never_smaller_than_the_data():
    data = responses(binary(1000))
    small, equal = (answer(data, QUICK.changed(population=size)).observed for size in (100, 1000))
    np.testing.assert_array_equal(small, equal)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"weights": 1.0 + np.arange(300) % 3}, "weights or clusters"),
        ({"clusters": np.arange(300) // 10}, "weights or clusters"),
        ({"groups": np.arange(300) % 2}, "means of groups"),
    ],
)
def test_it_refuses_what_its_samples_cannot_mimic(change, words):
    with pytest.raises(MethodError, match=words):
        answer(replace(responses(binary()), **change))


def test_it_refuses_pairs_without_persons_and_sizes_past_its_limits():
    booklets = pd.concat([binary().assign(q1=np.nan), binary(seed=1).assign(q2=np.nan)])
    with pytest.raises(MethodError, match="nobody answered both q1 and q2"):
        decide(QUICK, booklets)
    with pytest.raises(MethodError, match="3 to 300 items, not 301"):
        decide(QUICK, binary(lengths=(301,)))
    with pytest.raises(MethodError, match="limit of 10,000,000"):
        decide(ComparisonData(population=10**6), binary(lengths=(11,)))


def test_analyze_takes_it_for_responses_with_gaps_and_not_for_a_matrix():
    holes = np.random.default_rng(0).random((600, 10)) < 0.15
    for data in (ratings(600, (5, 5)), frame(latent_scores(600, (5, 5)))):
        assert simstudy.analyze(data.mask(holes), rule="comparison_data,alpha=0.01", draws=20).dimensions == 2
    with pytest.raises(InputError, match="needs the responses"):
        simstudy.analyze(HARMAN, matrix=True, persons=305, rule="comparison_data")
