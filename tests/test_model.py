import numpy as np
import pytest
from scipy import stats

from simstudy.errors import InputError
from simstudy.model import FactorModel, ImpossibleModel

LOADINGS = np.array([[0.8, 0, 0.3], [0.6, 0.2, 0], [0, 0.7, -0.3], [0, 0.5, 0]])
PHI = np.array([[1, 0.5], [0.5, 1]])
INF = np.inf


def sample(persons=100_000, **options):
    return FactorModel(LOADINGS, PHI, **options).sample(persons, np.random.default_rng(1))


@pytest.mark.parametrize("options", [{}, {"link": "logistic"}, {"skew": 1.5, "dimensions": 2}])
def test_continuous_items_have_the_implied_covariances(options):
    expected = LOADINGS[:, :2] @ PHI @ LOADINGS[:, :2].T + np.outer(LOADINGS[:, 2], LOADINGS[:, 2])
    np.fill_diagonal(expected, 1)
    np.testing.assert_allclose(FactorModel(LOADINGS, PHI, **options).correlations, expected, atol=1e-12)
    np.testing.assert_allclose(np.cov(sample(**options).by_item), expected, atol=0.02)


@pytest.mark.parametrize(("link", "law"), [("normal", stats.norm), ("logistic", stats.logistic(0, 0.5513))])
def test_errors_follow_the_link(link, law):
    values = FactorModel(np.zeros((1, 0)), link=link).sample(100_000, np.random.default_rng(1)).by_item[0]
    assert stats.kstest(values, law.cdf).pvalue > 0.001


@pytest.mark.parametrize(("r", "skew"), [(0, [1, -2]), (0.6, [1.5, 1.5]), (0.5, [1, 0]), (1, [1, 1])])
def test_skewed_traits_have_their_skewness_and_keep_their_correlation(r, skew):
    traits = FactorModel(LOADINGS, [[1, r], [r, 1]], skew=skew).traits(400_000, np.random.default_rng(1))
    np.testing.assert_allclose(stats.skew(traits, axis=1), [*skew, 0], atol=0.05)
    np.testing.assert_allclose(np.cov(traits), [[1, r, 0], [r, 1, 0], [0, 0, 1]], atol=0.015)


def test_categories_have_the_shares_that_thresholds_and_guessing_give():
    responses = sample(thresholds=[[0, INF], [-1, 0.5], [1, INF], [-1, 0.5]], guessing=[0, 0, 0.2, 0.2])
    low, high = stats.norm.cdf([-1, 0.5])
    three = np.array([low, high - low, 1 - high])
    expected = [[0.5, 0.5, 0], three, [0.8 * (1 - low), 0.2 + 0.8 * low, 0], 0.8 * three + [0, 0, 0.2]]
    np.testing.assert_allclose(responses.counts / responses.persons, expected, atol=0.005)


def test_mixed_items_are_cuts_of_the_same_latent_responses():
    latent, mixed = sample(500).by_item, sample(500, thresholds=[[0], [INF], [1], [INF]]).by_item
    np.testing.assert_array_equal(mixed, [latent[0] > 0, latent[1], latent[2] > 1, latent[3]])


@pytest.mark.parametrize("thresholds", [None, [0]])
def test_responses_go_missing_by_chance_and_by_pattern(thresholds):
    holes = np.isnan(sample(thresholds=thresholds, missing=[0, 0.1, 0.2, 0.5]).as_floats())
    np.testing.assert_allclose(holes.mean(axis=1), [0, 0.1, 0.2, 0.5], atol=0.005)
    pattern = np.random.default_rng(0).random((4, 30)) < 0.7
    for times in (1, 3):
        answered = ~np.isnan(sample(30 * times, thresholds=thresholds, booklets=pattern).as_floats())
        np.testing.assert_array_equal(answered, pattern.repeat(times, axis=1))


def test_a_model_cannot_be_changed_through_its_arrays():
    given = LOADINGS.copy()
    model = FactorModel(given)
    given[0, 0] = 0
    assert model.loadings[0, 0] == 0.8
    with pytest.raises(ValueError, match="read-only"):
        model.correlations[0, 1] = 0


def test_impossible_models_are_refused():
    with pytest.raises(ImpossibleModel, match=r"item2 has a communality of 1\.08"):
        FactorModel([[0.5, 0], [0.6, 0.6]], PHI)
    with pytest.raises(ImpossibleModel, match="negative eigenvalue"):
        FactorModel(0.5 * np.eye(3), 1.6 * np.eye(3) - 0.6)


@pytest.mark.parametrize(
    "wrong",
    [
        {"loadings": [0.5, 0.5]},
        {"loadings": [[np.nan]]},
        {"factor_correlations": np.eye(4)},
        {"factor_correlations": [[1, 0.2], [0.3, 1]]},
        {"thresholds": [1, 0]},
        {"thresholds": [[0], [0]]},
        {"link": "probit"},
        {"guessing": 1},
        {"missing": [0.1, 0.2]},
        {"dimensions": 4},
        {"skew": [1, 1, 1, 1]},
        {"booklets": [[True]]},
        {"names": ("a",)},
    ],
)
def test_a_parameter_that_does_not_fit_is_named(wrong):
    with pytest.raises(InputError, match=f"^{next(iter(wrong))} should"):
        FactorModel(**{"loadings": LOADINGS} | wrong)
