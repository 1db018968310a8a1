"""Weights and clusters, from the design effect to the estimates."""

from dataclasses import replace

import numpy as np
import pytest

from simstudy.correlations import Pearson, Polychoric, Tetrachoric
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.confirmatory.traces import unbiased_traces
from simstudy.models import Confirmatory, Exploratory
from simstudy.models.exploratory import ladder_of
from simstudy.moments import Moments
from simstudy.responses import Responses
from simstudy.retention import RULES
from simstudy.survey import as_simple_sample, by_sampling_unit
from support import binary, latent_scores, ratings, responses

KEY = Confirmatory(scales={"A": (1, 2, 3, 4), "B": (5, 6, 7, 8)})
ESTIMATORS = {"binary": Tetrachoric(), "ratings": Polychoric(), "measurements": Pearson()}
every_kind = pytest.mark.parametrize("kind", ESTIMATORS)
with_and_without_gaps = pytest.mark.parametrize("missing", [0, 0.15])


def sample(kind, missing=0, persons=400):
    """No table has an empty cell. That would be filled with half a person, who weighs less among copies."""
    gaps = np.random.default_rng(1).random((persons, 8)) < missing
    if kind == "measurements":
        return Responses(np.where(gaps, np.nan, latent_scores(persons, (4, 4))).T, tuple("abcdefgh"))
    return responses((binary(persons, spread=0.4) if kind == "binary" else ratings(persons) - 1).mask(gaps))


def evidence_of(data, kind):
    return Evidence.of(data, 1, 1, estimator=ESTIMATORS[kind])


def repeated(data, times):
    return data.take(np.repeat(np.arange(data.persons), times))


@every_kind
@with_and_without_gaps
def test_whole_weights_give_the_estimates_of_repeated_rows(kind, missing):
    data, times = sample(kind, missing), np.arange(400) % 4 + 1
    weighted, rows = evidence_of(replace(data, weights=times), kind), evidence_of(repeated(data, times), kind)
    assert np.abs(weighted.matrix - evidence_of(data, kind).matrix).max() > 0.01
    np.testing.assert_allclose(weighted.matrix, rows.matrix, atol=1e-6)
    np.testing.assert_allclose(KEY.fit(weighted).loadings, KEY.fit(rows).loadings, atol=1e-5)
    # The exploratory model's weak prior weighs a little more against the smaller evidence.
    explored = [Exploratory(factors=2).fit(each).loadings for each in (weighted, rows)]
    np.testing.assert_allclose(*explored, atol=0.015)
    assert weighted.persons == round(times.sum() ** 2 / (times**2).sum())


@every_kind
@with_and_without_gaps
def test_copies_in_one_cluster_add_no_evidence(kind, missing):
    data = sample(kind, missing)
    once = evidence_of(data, kind)
    thrice = evidence_of(replace(repeated(data, 3), clusters=np.repeat(np.arange(400), 3)), kind)
    assert thrice.persons == pytest.approx(400, abs=1)
    assert ladder_of(thrice).rung(1).chi == pytest.approx(ladder_of(once).rung(1).chi, rel=0.01)
    np.testing.assert_allclose(KEY.fit(thrice).loading_errors, KEY.fit(once).loading_errors, rtol=0.005)
    assert KEY.fit(thrice).indices.chi_square == pytest.approx(KEY.fit(once).indices.chi_square, rel=0.02)


@every_kind
@with_and_without_gaps
def test_a_weight_costs_what_copies_in_one_cluster_do(kind, missing):
    data, times = sample(kind, missing), np.arange(400) % 4 + 1
    weighted = KEY.fit(evidence_of(replace(data, weights=times), kind))
    in_clusters = replace(repeated(data, times), clusters=np.repeat(np.arange(400), times))
    copied = KEY.fit(evidence_of(in_clusters, kind))
    np.testing.assert_allclose(weighted.loading_errors, copied.loading_errors, rtol=0.005)
    assert weighted.indices.chi_square == pytest.approx(copied.indices.chi_square, rel=0.02)


def test_the_design_effect_of_clusters_is_that_of_its_definition():
    rng = np.random.default_rng(0)
    clusters = rng.permutation(np.repeat(np.arange(30), np.arange(30) % 9 + 1))
    values = rng.normal(size=(5, 30))[:, clusters] + rng.normal(size=(5, len(clusters)))
    data = Responses(values, tuple("abcde"), weights=rng.uniform(1, 4, len(clusters)), clusters=clusters)
    centred = values - np.average(values, axis=1, weights=data.weights)[:, None]
    white = np.linalg.solve(np.linalg.cholesky(np.cov(values, aweights=data.weights, ddof=0)), centred)
    added = white[:, None] * white[None] - np.eye(5)[:, :, None]
    expected = np.square(by_sampling_unit(added, data)).sum() / np.square(added * data.weights).sum()
    assert expected > 1.5
    assert Moments(data).clustering_effect == pytest.approx(expected)


def test_few_clusters_do_not_inflate_the_spread_of_the_test():
    """45 independent correlations have 45 degrees of freedom. The plain traces of 12 clusters give 9."""
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        sums = rng.normal(size=(45, 12))
        sums -= sums.mean(axis=1, keepdims=True)  # as the influences of an estimate do
        products = sums.T @ sums
        found.append(unbiased_traces(np.vdot(products, products), products.diagonal(), rank=1000))
    trace, square_trace = np.mean(found, axis=0)
    assert trace**2 / square_trace == pytest.approx(45, rel=0.1)


def test_a_large_cluster_has_about_the_error_that_the_jackknife_gives():
    clusters = np.repeat(np.arange(301), [200] + [2] * 300)
    values = np.random.default_rng(0).normal(size=800) + (clusters == 0)
    data = Responses(values[None], ("a",), clusters=clusters)
    jackknife = sum((values[clusters != left].mean() - values.mean()) ** 2 for left in range(301))
    found = np.square(by_sampling_unit((values - values.mean()) / 800, data)).sum()
    assert found == pytest.approx(jackknife, rel=0.02)


def test_a_large_cluster_does_not_make_the_test_reject():
    """A quarter of the persons are in one cluster. Taken as equal, the clusters reject a third of these."""
    clusters, rejected = np.repeat(np.arange(61), [200] + [10] * 60), []
    for seed in range(0, 120, 2):
        between, within = latent_scores(61, (4, 4), seed=seed), latent_scores(800, (4, 4), seed=seed + 1)
        values = np.sqrt(0.2) * between[clusters] + np.sqrt(0.8) * within
        codes = np.digitize(values.T, [-1, 0, 1]).astype(np.int8)
        evidence = evidence_of(Responses(codes, tuple("abcdefgh"), clusters=clusters), "ratings")
        rejected.append(KEY.fit(evidence).indices.p_value < 0.05)
    assert np.mean(rejected) < 0.2


def test_reference_data_have_the_weighted_margins_and_the_effective_size():
    data = sample("ratings", 0.15, persons=4000)
    data = replace(data, weights=1.0 + 3 * (data.by_item[0] > 2))
    simple = as_simple_sample(data, 3000, np.random.default_rng(0))
    assert simple.simple_random
    np.testing.assert_allclose(simple.counts / 3000, Moments(data).margins / 4000, atol=0.02)


@pytest.mark.parametrize("rule", ["major", "detectable", "parallel", "revised_parallel", "empirical_kaiser"])
def test_copied_noise_is_no_dimension(rule):
    noise = responses(ratings(150, (10,), loading=0) - 1)
    copies = repeated(noise, 8)
    rule = RULES.build(rule)
    assert rule.answer(evidence_of(copies, "ratings")).dimensions > 0
    clustered = replace(copies, clusters=np.repeat(np.arange(150), 8))
    assert rule.answer(evidence_of(clustered, "ratings")).dimensions == 0


def test_a_rule_that_cannot_weigh_gives_no_answer():
    weighted = replace(sample("binary"), weights=np.arange(400) + 1)
    with pytest.raises(MethodError, match="weights or clusters"):
        RULES.build("likelihood").answer(evidence_of(weighted, "binary"))
