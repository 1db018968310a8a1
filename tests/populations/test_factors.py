import pickle
from unittest.mock import Mock

import numpy as np
import pytest
import yaml
from pydantic import ValidationError
from scipy import stats
from scipy.optimize import minimize

from simstudy.correlations import Polychoric
from simstudy.errors import InputError
from simstudy.methods import explain
from simstudy.populations import minor, parse_population

BASE = {"factors": 3, "items_per_factor": 4, "loadings": 0.6}


def population(text="", **base):
    settings = (base or BASE) | yaml.safe_load(f"{{{text}}}")
    return parse_population({key: value for key, value in settings.items() if value is not None})


def draw(text="", persons=60_000, **base):
    return population(text, **base).draw(persons, np.random.default_rng(4))


def models(text, count=300, **base):
    source, rng = population(text, **base), np.random.default_rng(4)
    return [source.draw(3, rng).model for _ in range(count)]


def simple_structure(lengths, loadings, correlations):
    pattern = np.eye(len(lengths)).repeat(lengths, axis=0) * np.reshape(loadings, (-1, 1))
    return with_unit_diagonal(pattern @ np.array(correlations) @ pattern.T)


def with_unit_diagonal(matrix):
    return matrix - np.diag(matrix.diagonal() - 1)


@pytest.mark.parametrize(
    "correlations",
    ["[0.1, 0.3, 0.5]", "[[1, 0.1, 0.3], [0.1, 1, 0.5], [0.3, 0.5, 1]]"],
    ids=["pairs", "rows"],
)
@pytest.mark.parametrize("loadings", ["[0.8, 0.6, 0.4]", "[0.8, 0.8, 0.6, 0.6, 0.6, 0.4, 0.4]"])
def test_listed_parameters_come_back_from_a_large_sample(loadings, correlations):
    data = draw(f"items_per_factor: [2, 3, 2], loadings: {loadings}, factor_correlations: {correlations}")
    expected = simple_structure(
        [2, 3, 2], np.repeat([0.8, 0.6, 0.4], [2, 3, 2]), [[1, 0.1, 0.3], [0.1, 1, 0.5], [0.3, 0.5, 1]]
    )
    np.testing.assert_allclose(np.corrcoef(data.responses.by_item), expected, atol=0.015)
    assert data.dimensions == 3


def test_drawn_parameters_follow_their_distributions_afresh_for_each_data_set():
    drawn = models(
        "items_per_factor: [{uniform: [3, 5]}, {choice: [2, 8]}, 4],"
        "factor_correlations: {uniform: [0, 0.3]},"
        "loadings: [{uniform: [0.3, 0.5]}, {normal: {mean: 0.6, sd: 0.05}}, 0.7]"
    )
    lengths = np.array([(model.loadings != 0).sum(axis=0) for model in drawn])
    assert [set(column) for column in lengths.T] == [{3, 4, 5}, {2, 8}, {4}]
    for values, law in [
        ([model.loadings[0, 0] for model in drawn], stats.uniform(0.3, 0.2)),
        ([model.loadings[-5, 1] for model in drawn], stats.norm(0.6, 0.05)),
        ([model.factor_correlations[2, 1] for model in drawn], stats.uniform(0, 0.3)),
    ]:
        assert stats.kstest(values, law.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("text", "truth", "items"),
    [
        ("factor_correlations: 1", 1, 12),
        ("factor_correlations: [-1, 0.2, -0.2]", 2, 12),
        ("loadings: [0, 0.5, 0.5]", 2, 12),
        ("noise_items: 3", 3, 15),
        ("factors: 0, noise_items: 8", 0, 8),
        ("general_loadings: 0.5, dimensions: 1", 1, 12),
        ("minor_factors: {share: 0.2}, testlets: {count: 2, correlation: 0.3}", 3, 12),
        ("factors: null, items_per_factor: null, loadings: [[0.5, 0], [0.5, 0.4], [0, 0]]", 2, 3),
    ],
)
def test_the_truth_counts_the_distinct_major_factors(text, truth, items):
    data = draw(text, 10)
    assert (data.dimensions, data.responses.items) == (truth, items)
    assert data.model.loadings[:, :truth].any(axis=0).all()


def test_merging_perfectly_correlated_factors_keeps_the_correlations():
    expected = simple_structure([4, 4, 4], 0.6, [[1, -1, 0.2], [-1, 1, -0.2], [0.2, -0.2, 1]])
    np.testing.assert_allclose(draw("factor_correlations: [-1, 0.2, -0.2]", 3).model.correlations, expected)


def test_a_general_factor_is_uncorrelated_with_the_groups_and_spares_the_noise_items():
    data = draw("general_loadings: 0.5, dimensions: 1, factor_correlations: 0.2, noise_items: 1")
    expected = np.pad(simple_structure([4, 4, 4], 0.6, 0.2 + 0.8 * np.eye(3)) + 0.25, (0, 1))
    np.testing.assert_allclose(np.corrcoef(data.responses.by_item), with_unit_diagonal(expected), atol=0.016)


@pytest.mark.parametrize(("factors", "each"), [("next", 1), ("random", 1), ("all", 2)])
def test_a_share_of_the_items_cross_load(factors, each):
    drawn = models(f"items_per_factor: 3, cross_loadings: {{share: 0.33, loadings: 0.3, factors: {factors}}}")
    for model in drawn:
        assert list((model.loadings == 0.3).sum(axis=1)) == [0, 0, each] * 3
        assert (model.loadings == 0.6).sum() == 9
    assert len({model.loadings.tobytes() for model in drawn}) == (8 if factors == "random" else 1)


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("thresholds: 0.5", [0.5], [0.5]),
        ("thresholds: [-1, 0.5], alternate_thresholds: true", [-1, 0.5], [-0.5, 1]),
        ("thresholds: [[0.3], [-1, 0, 1]], alternate_thresholds: true", [0.3], [-1, 0, 1]),
        ("categories: 5", [-1.5, -0.5, 0.5, 1.5], [-1.5, -0.5, 0.5, 1.5]),
        ("categories: [2, 4], threshold_shift: [1, -0.25]", [1], [-1.5, -0.25, 1]),
    ],
)
def test_thresholds_and_the_latent_correlation_come_back_from_a_large_sample(text, first, second):
    responses = draw(text, factors=1, items_per_factor=2, loadings=0.7).responses
    for found, expected in zip(Polychoric().thresholds(responses), (first, second), strict=True):
        np.testing.assert_allclose(found, expected, atol=0.025)
    assert Polychoric().estimate(responses).matrix[0, 1] == pytest.approx(0.49, abs=0.025)


def test_thresholds_are_drawn_for_each_item_and_sorted():
    cuts = np.vstack([m.thresholds for m in models("thresholds: [{uniform: [0, 1]}, {uniform: [0, 1]}]", 50)])
    assert stats.kstest(cuts[:, 0], stats.beta(1, 2).cdf).pvalue > 0.001


def test_guessing_missing_responses_skew_and_the_link_reach_the_sample():
    data = draw("thresholds: 0, guessing: 0.2, missing: 0.1")
    values = data.responses.as_floats()
    assert (np.nanmean(values), np.isnan(values).mean()) == pytest.approx((0.6, 0.1), abs=0.004)
    values = draw("trait_skew: [2, 0, 0], link: logistic", 200_000).responses.by_item
    assert stats.skew(values[[0, 4]], axis=1) == pytest.approx([2 * 0.6**3, 0], abs=0.04)
    assert stats.kurtosis(values[4]) == pytest.approx(1.2 * 0.64**2, abs=0.08)


@pytest.mark.parametrize(
    ("text", "share_with_first"),
    [
        ("{blocks: 4}", [1 / 2, 1 / 6, 1 / 6, 1 / 6, 1 / 2]),
        ("{blocks: 4, rotation: cyclic}", [1 / 2, 1 / 4, 0, 1 / 4, 1 / 2]),
        ("[[1, 2], {items: [1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], persons: 2}]", [1, 1 / 3] + [2 / 3] * 3),
    ],
)
def test_booklets_give_each_pair_its_planned_share_of_persons(text, share_with_first):
    seen = ~np.isnan(draw(f"booklets: {text}", 120).responses.by_item)
    np.testing.assert_allclose((seen[:5] & seen[0]).mean(axis=1), share_with_first)


def residual_correlations(data):
    """Of the responses, given the major factors."""
    major = slice(data.dimensions)
    return np.corrcoef(data.responses.by_item - data.model.loadings[:, major] @ data.traits[major])


def test_listed_pairs_and_testlets_have_their_residual_correlations():
    data = draw(
        "dependent_pairs: {items: [[1, 12], [2, 3]], correlation: [0.5, 0.2]},"
        "testlets: {items: [[4, 5, 6]], correlation: 0.3}"
    )
    upper = np.zeros((12, 12))
    upper[0, 11], upper[1, 2], upper[3, 4:6], upper[4, 5] = 0.5, 0.2, 0.3, 0.3
    np.testing.assert_allclose(residual_correlations(data), upper + upper.T + np.eye(12), atol=0.016)


@pytest.mark.parametrize(("key", "size"), [("dependent_pairs", 2), ("testlets", 4)])
def test_drawn_sets_share_no_item(key, size):
    drawn = [
        m.loadings[:, 3:] > 0 for m in models(f"{key}: {{count: {{uniform: [0, 3]}}, correlation: 0.3}}")
    ]
    assert {sets.shape[1] for sets in drawn} == {0, 1, 2, 3}
    assert all((sets.sum(axis=0) == size).all() and sets.sum(axis=1).max() <= 1 for sets in drawn)


def test_minor_factors_take_their_share_of_the_unique_variance_and_decay():
    data = draw("loadings: [0.4, 0.6, 0.8], minor_factors: {share: 0.3}")
    minor = data.model.loadings[:, 3:] @ data.traits[3:]
    np.testing.assert_allclose(minor.var(axis=1), 0.3 * np.repeat([0.84, 0.64, 0.36], 4), rtol=0.03)
    np.testing.assert_allclose(np.cov(data.responses.by_item), data.model.correlations, atol=0.02)
    loadings = np.vstack([m.loadings for m in models("minor_factors: {share: 0.3, count: 20, decay: 0.2}")])
    assert loadings.shape[1] == 23
    assert np.median(np.abs(loadings[:, 13] / loadings[:, 8])) == pytest.approx(0.8**5, rel=0.08)


def test_lim_and_jahngs_minor_factors_are_uniform():
    weights = np.vstack([model.loadings[:, 3:] for model in models("minor_factors: {variance: 0.1}", 50)])
    assert weights.shape[1] == 9
    assert stats.kstest(weights.ravel() / np.sqrt(0.1 / 3), stats.uniform(-1, 2).cdf).pvalue > 0.001


def slow_rmsea(matrix, start):
    """By a search over all the loadings and uniquenesses."""
    items, factors = start.shape

    def discrepancy(x):
        loadings = x[items:].reshape(items, factors)
        ratio = np.linalg.solve(loadings @ loadings.T + np.diag(x[:items] ** 2), matrix)
        return np.trace(ratio) - np.linalg.slogdet(ratio)[1] - items

    least = minimize(discrepancy, np.r_[np.full(items, 0.7), start.ravel()]).fun
    return np.sqrt(least / (((items - factors) ** 2 - items - factors) / 2))


@pytest.mark.parametrize("target", [0.02, 0.08])
@pytest.mark.parametrize(
    "more",
    [
        "factor_correlations: 0.4",
        "factors: 1, items_per_factor: 9, dependent_pairs: {count: 1, correlation: 0.05}",
    ],
)
def test_the_target_rmsea_comes_back_from_the_model_and_from_a_large_sample(target, more):
    data = draw(f"minor_factors: {{rmsea: {target}}}, {more}", 200_000)
    start = data.model.orthogonal_loadings[:, : data.dimensions]
    assert slow_rmsea(data.model.correlations, start) == pytest.approx(target, abs=1e-4)
    assert slow_rmsea(np.corrcoef(data.responses.by_item), start) == pytest.approx(target, abs=0.002)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("loadings: 0.9, cross_loadings: {loadings: 0.5}", "item1 has a communality of 1.06"),
        ("factor_correlations: -0.6", "negative eigenvalue"),
        ("factor_correlations: 1, dimensions: 3", "dimensions is 3"),
        ("loadings: {uniform: [1.1, 1.2]}", "20 draws"),
        ("factors: 1, items_per_factor: 3, minor_factors: {rmsea: 0.05}", "no RMSEA"),
        ("minor_factors: {rmsea: 0.9}", "cannot raise the RMSEA"),
        ("minor_factors: {share: 0.6}, dependent_pairs: {count: 1, correlation: 0.5}", "communality"),
    ],
)
def test_an_impossible_population_is_refused(text, message, monkeypatch):
    monkeypatch.setattr("simstudy.populations.modelled.TRIAL_ATTEMPTS", 20)
    with pytest.raises(InputError, match=message):
        population(text).check()


def test_the_trial_of_an_rmsea_fits_two_models_and_a_data_set_no_more_than_its_own(monkeypatch):
    fits = Mock(wraps=minor.population_rmsea)
    monkeypatch.setattr(minor, "population_rmsea", fits)
    source = population("minor_factors: {rmsea: 0.02}")
    source.check()
    assert fits.call_count == 2
    counts = []
    for _ in range(2):
        fits.reset_mock()
        source.draw(3, np.random.default_rng(0))
        counts.append(fits.call_count)
    assert counts[0] == counts[1] > 2


def test_impossible_draws_are_drawn_again_and_counted():
    source = population("loadings: [{uniform: [0, 2]}, 0.5, 0.5], items_per_factor: 2")
    rng = np.random.default_rng(1)
    drawn = [source.draw(3, rng) for _ in range(400)]
    # Both loadings are possible one time in four.
    assert np.mean([data.impossible_draws for data in drawn]) == pytest.approx(3, abs=0.6)
    assert stats.kstest([data.model.loadings[0, 0] for data in drawn], "uniform").pvalue > 0.001


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("loading: 0.5", "loading", "Did you mean 'loadings'"),
        ("skew: 1", "skew", "trait_skew"),
        ("minor_factors: 0.2", "minor_factors", "{share: 0.2}"),
        ("testlets: {items: [1, 2], correlation: 0.2}", "testlets.items.0", "a list in brackets"),
        ("trait_skew: 1.0e+200", "trait_skew", "10000"),
        ("loadings: {uniform: {min: 0, max: 1}}", "loadings.uniform", "[low, high]"),
        ("loadings: null", "loadings", "required"),
        ("loadings: high", "loadings", "valid number"),
        ("loadings: .nan", "loadings", "finite"),
        ("loadings: [0.5, 0.6]", "loadings", "each of the 3 factors, or for each of the 12 items"),
        ("loadings: []", "loadings", "lists 0"),
        ("loadings: [0.5, true, 0.5]", "loadings.1", "needs a number"),
        ("loadings: {uniform: [0.7, 0.3]}", "loadings.uniform", "[0.3, 0.7]"),
        ("loadings: {uniform: 3}", "loadings.uniform", "[low, high]"),
        ("loadings: [[0.5, 0], [0.5]]", "loadings.1", "has 1 loadings"),
        ("loadings: [[0.5], [0.5]]", "factors", "1 columns"),
        ("items_per_factor: 2.5", "items_per_factor", "whole number"),
        ("items_per_factor: {normal: {mean: 5, sd: 1}}", "items_per_factor", "whole number"),
        ("items_per_factor: [4, 4]", "items_per_factor", "lists 2 for 3 factors"),
        ("items_per_factor: 1000", "", "over the limit"),
        ("factors: 0", "", "noise_items"),
        ("factor_correlations: [0.1, 0.2]", "factor_correlations", "3 pairs"),
        ("factor_correlations: [[1, 0, 0], [0.2, 1, 0], [0, 0, 1]]", "factor_correlations", "symmetric"),
        ("general_loadings: 0.4", "general_loadings", "needs `dimensions`"),
        ("thresholds: [0.5, -0.5]", "thresholds", "must rise"),
        ("thresholds: [[0.5], [-0.5]]", "thresholds", "lists 2 for 12 items"),
        ("thresholds: [0], categories: 2", "categories", "either"),
        ("guessing: 0.2", "guessing", "continuous"),
        ("missing: 20", "missing", "below 1"),
        ("items_per_factor: {choice: [2, 3]}, missing: [0.1, 0.1]", "missing", "is drawn"),
        ("booklets: [[1, 2], [2, 13]]", "booklets", "item 13"),
        ("booklets: [[1, 2], [2, 12]]", "booklets", "no booklet has item 3"),
        ("booklets: {blocks: 3, per_booklet: 4}", "booklets.per_booklet", "3 blocks"),
        ("minor_factors: {share: 0.1, rmsea: 0.05}", "minor_factors", "exactly one"),
        ("testlets: {count: 4, correlation: 0.2}", "testlets", "needs 16 items"),
        ("dependent_pairs: {items: [[1, 1]], correlation: 0.2}", "dependent_pairs.items", "twice"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, place, message):
    with pytest.raises(ValidationError) as caught:
        population(text)
    found_place, found_message = explain(caught.value)
    assert ".".join(map(str, found_place)) == place
    assert message in found_message


@pytest.mark.parametrize(
    ("text", "shapes"),
    [
        ("", [(12, None)]),
        ("items_per_factor: {choice: [4, 8]}, thresholds: [0, 1]", [(12, 3), (24, 3)]),
        ("categories: {uniform: [2, 7]}", [(12, 7)]),
        ("factors: 1, items_per_factor: 2, thresholds: [[0], []]", [(2, None)]),
    ],
)
def test_shapes_bound_the_data_sets(text, shapes):
    assert population(text).shapes() == shapes


@pytest.mark.filterwarnings("error")
def test_a_population_is_the_same_after_being_stored_or_sent_to_a_worker():
    source = population(
        "loadings: [0.5, {uniform: [0.4, 0.6]}, {normal: {mean: 0.5, sd: 0.1}}], thresholds: [0, 1],"
        "minor_factors: {share: {choice: [0, 0.2]}}, booklets: [[1, 2, 3, 4, 5, 6, 7], [7, 8, 9, 10, 11, 12]]"
    )
    first = source.draw(20, np.random.default_rng(0)).responses.by_item
    for copy in (pickle.loads(pickle.dumps(source)), parse_population(source.model_dump(mode="json"))):
        assert copy == source and copy.definition() == source.definition()
        np.testing.assert_array_equal(copy.draw(20, np.random.default_rng(0)).responses.by_item, first)
