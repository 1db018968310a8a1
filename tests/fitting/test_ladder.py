import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from scipy.optimize import minimize
from scipy.stats import multivariate_normal, norm

from simstudy.errors import MethodError
from simstudy.fitting.ladder import Ladder, ScoreMoments
from simstudy.fitting.ladder.descent import SLOPE_SD
from simstudy.fitting.ladder.discrepancy import discrepancy, implied_moments
from simstudy.model import FactorModel
from simstudy.moments import Moments
from simstudy.responses import Responses

INF = np.inf
LOADINGS = np.array([[0.8, 0], [0.7, 0], [0.6, 0.2], [0.5, 0], [0, 0.7], [0, -0.6], [0.1, 0.7], [0, 0.5]])
THRESHOLDS = {
    "binary": np.linspace(-1.2, 1.2, 8)[:, None],
    "ratings": [-1.0, 0.2, 1.3],
    "continuous": None,
    "mixed": [[0.5, INF], [INF, INF], [-1, 0.4], [-0.8, INF]] * 2,
}
CHAIN = np.tile([[1, 0, 1], [1, 1, 0], [0, 1, 0], [0, 0, 1]], (2, 1))


def population(kind, **options):
    return FactorModel(LOADINGS, [[1, 0.4], [0.4, 1]], THRESHOLDS[kind], **options)


def sample(kind, persons=600, **options):
    return population(kind, **options).sample(persons, np.random.default_rng(1))


def slow_correlation(first, second, rho):
    """Of two scores, each given as its thresholds, from the bivariate normal distribution itself."""

    def covariance(a, b, rho):
        if not len(a) or not len(b):
            return rho * (norm.pdf([*a, *b]).sum() if len(a) + len(b) else 1)
        if rho == 1:
            return sum(norm.cdf(min(h, k)) - norm.cdf(h) * norm.cdf(k) for h in a for k in b)
        joint = multivariate_normal(cov=[[1, rho], [rho, 1]])
        return sum(joint.cdf([h, k]) - norm.cdf(h) * norm.cdf(k) for h in a for k in b)

    first, second = first[first < INF], second[second < INF]
    return covariance(first, second, rho) / np.sqrt(
        covariance(first, first, 1) * covariance(second, second, 1)
    )


def slow_implied(moments, slopes):
    loadings = slopes / np.sqrt(1 + (slopes**2).sum(axis=0))
    powers = [np.outer(a, a) * (loadings.T @ loadings) ** m for m, a in enumerate(moments.hermite, 1)]
    implied = moments.overlap * sum(powers)
    np.fill_diagonal(implied, 1)
    return implied


def slow_discrepancy(flat, moments):
    implied = slow_implied(moments, flat.reshape(-1, moments.items))
    prior = flat @ flat / (SLOPE_SD**2 * moments.persons)
    return np.linalg.slogdet(implied)[1] + np.trace(np.linalg.solve(implied, moments.matrix)) + prior


@pytest.mark.parametrize("kind", THRESHOLDS)
def test_the_series_gives_the_correlations_of_the_bivariate_normal(kind):
    moments = ScoreMoments.of(Moments(sample(kind)))
    slopes = np.random.default_rng(0).normal(size=(2, 8))
    loadings, implied, _ = implied_moments(slopes, moments.hermite, moments.overlap)
    for i, j in zip(*np.triu_indices(8, 1), strict=True):
        slow = slow_correlation(moments.thresholds[i], moments.thresholds[j], loadings[:, i] @ loadings[:, j])
        assert implied[i, j] == pytest.approx(slow, abs=1e-5)


@pytest.mark.parametrize("kind", THRESHOLDS)
def test_the_gradient_matches_differences_of_the_slow_discrepancy(kind):
    moments = ScoreMoments.of(Moments(sample(kind, missing=0.2)))
    slopes, gradient = np.random.default_rng(0).normal(size=(2, 2, 8))
    ridge = 1 / (SLOPE_SD**2 * moments.persons)
    value = discrepancy(slopes, moments.matrix, moments.hermite, moments.overlap, ridge, gradient)
    assert value == pytest.approx(slow_discrepancy(slopes.ravel(), moments), abs=1e-12)
    up, down = (
        [slow_discrepancy(slopes.ravel() + step, moments) for step in h * np.eye(16)] for h in (1e-6, -1e-6)
    )
    assert gradient.ravel() == pytest.approx(np.subtract(up, down) / 2e-6, abs=1e-7)


def test_the_discrepancy_of_a_long_test_is_the_slow_one():
    rng = np.random.default_rng(0)
    model = FactorModel(rng.uniform(0.2, 0.5, (150, 2)), thresholds=rng.uniform(-1, 1, (150, 1)))
    moments = ScoreMoments.of(Moments(model.sample(400, rng)))
    slopes, gradient, direction = rng.normal(0, 0.5, size=(3, 2, 150))
    ridge = 1 / (SLOPE_SD**2 * moments.persons)
    value = discrepancy(slopes, moments.matrix, moments.hermite, moments.overlap, ridge, gradient)
    assert value == pytest.approx(slow_discrepancy(slopes.ravel(), moments), rel=1e-12)
    up, down = (slow_discrepancy((slopes + h * direction).ravel(), moments) for h in (1e-5, -1e-5))
    assert np.vdot(gradient, direction) == pytest.approx((up - down) / 2e-5, rel=1e-6)


@pytest.mark.parametrize("options", [{}, {"missing": 0.2}, {"booklets": CHAIN}])
@pytest.mark.parametrize("kind", THRESHOLDS)
def test_the_fit_reaches_the_minimum_that_scipy_finds(kind, options):
    moments = ScoreMoments.of(Moments(sample(kind, **options)))
    slow = minimize(slow_discrepancy, LOADINGS.T.ravel(), args=(moments,))
    fast = slow_discrepancy(Ladder(moments).rung(2).slopes.ravel(), moments)
    assert abs(fast - slow.fun) * moments.persons < 0.1


def test_the_misfit_follows_its_definition():
    responses = sample("mixed")
    moments, values = ScoreMoments.of(Moments(responses)), responses.as_floats()
    rung = Ladder(moments).rung(1)
    implied = slow_implied(moments, rung.slopes)
    root = fractional_matrix_power(implied, -0.5)
    whitened = root @ ((values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True))
    fourth = whitened**2 @ (whitened**2).T / 600
    errors = root @ (np.corrcoef(values) - implied) @ root / np.sqrt(0.9 * fourth + 0.1)
    assert rung.chi == pytest.approx(600 * (np.triu(errors, 1) ** 2).sum())
    assert rung.residuals == pytest.approx(np.corrcoef(values) - implied)


@pytest.mark.parametrize("options", [{}, {"booklets": CHAIN}])
@pytest.mark.parametrize("kind", THRESHOLDS)
def test_a_large_sample_gives_back_its_population(kind, options):
    ladder = Ladder(ScoreMoments.of(Moments(sample(kind, 500_000, **options))))
    errors = ladder.model(2).correlations - population(kind).correlations
    assert np.abs(errors[ladder.moments.paired]).max() < 0.03
    assert ladder.gain(2) > 100 > 2 > ladder.gain(3)


@pytest.mark.parametrize("options", [{}, {"missing": 0.3}])
def test_the_misfit_of_a_true_model_is_near_its_degrees_of_freedom(options):
    rng, model = np.random.default_rng(2), population("binary", **options)
    rungs = [Ladder(ScoreMoments.of(Moments(model.sample(1000, rng)))).rung(2) for _ in range(100)]
    assert np.mean([rung.chi for rung in rungs]) == pytest.approx(rungs[0].degrees_of_freedom, rel=0.15)


def test_a_matrix_gives_the_fit_of_its_continuous_responses():
    responses = sample("continuous")
    given = Ladder(ScoreMoments.of_matrix(np.corrcoef(responses.by_item), 600)).model(2)
    assert given.correlations == pytest.approx(
        Ladder(ScoreMoments.of(Moments(responses))).model(2).correlations, abs=0.005
    )


def test_a_pair_that_nobody_answered_weighs_nothing():
    ladder = Ladder(ScoreMoments.of(Moments(sample("binary", booklets=CHAIN))))
    apart = ladder.moments.pair_persons == 0
    assert apart.any() and np.isnan(ladder.rung(1).residuals[apart]).all()
    assert not ladder.rung(1).standardised[apart].any()
    assert ladder.rung(0).degrees_of_freedom == 28 - apart.sum() // 2


def test_unlinked_items_are_refused_by_name():
    responses = sample("binary", booklets=np.repeat(np.eye(2), 4, axis=0))
    with pytest.raises(MethodError, match=r"one of item1, item2, item3, item4 answered one of item5"):
        ScoreMoments.of(Moments(responses))


def test_unused_categories_change_nothing():
    responses = sample("ratings")
    shifted = Responses(responses.by_item * np.int8(2) + np.int8(1), responses.names)
    gains = [Ladder(ScoreMoments.of(Moments(data))).gain(2) for data in (responses, shifted)]
    assert gains[0] == pytest.approx(gains[1])


@pytest.mark.parametrize(("items", "limit"), [(2, 1), (3, 1), (4, 2), (5, 3), (6, 3), (10, 6)])
def test_the_ladder_ends_where_no_degree_of_freedom_is_left(items, limit):
    ladder = Ladder(ScoreMoments.of_matrix(np.eye(items), 100))
    assert ladder.limit == limit
    assert ladder.gain(limit + 1) == 0
    assert ladder.rung(limit).chi == pytest.approx(0, abs=0.1)
