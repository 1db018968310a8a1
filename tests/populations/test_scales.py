import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, ndtr

from simstudy.populations import Scales, parse_population
from simstudy.populations.distributions import Distribution, ScaleType

MILD = ScaleType(
    difficulty={"normal": {"mean": 0.3, "sd": 0.4}}, discrimination={"uniform": {"mean": 1.6, "sd": 0.2}}
)


def draw(scales=1, lengths=(3,), persons=100_000, correlation=0.0, **options):
    population = Scales(scales=(MILD,) * scales, lengths=lengths, correlation=correlation, **options)
    return population, population.draw(persons, np.random.default_rng(3))


def fit_curve(theta, success, link):
    """Maximum likelihood for slope, location and lower asymptote, given the true theta."""

    def loss(x):
        p = np.clip(x[2] + (1 - x[2]) * link(x[0] * (theta - x[1])), 1e-12, 1 - 1e-12)
        return -np.log(np.where(success, p, 1 - p)).mean()

    return minimize(loss, [1, 0, 0.1], bounds=[(0.1, 5), (-3, 3), (0, 0.6)], tol=1e-12).x


@pytest.mark.parametrize(("link", "curve"), [("logistic", expit), ("normal", ndtr)])
@pytest.mark.parametrize("guessing", [0.0, 0.25])
def test_binary_items_give_back_their_parameters(link, curve, guessing):
    _, data = draw(2, (1, 2), link=link, guessing=guessing)
    for item, scale in ((0, 0), (2, 1)):
        found = fit_curve(data.theta[scale], data.responses.by_item[item] == 1, curve)
        truth = (data.discrimination[item], data.difficulty[item], guessing)
        assert (np.abs(found - truth) < (0.09, 0.05, 0.02)).all()


def test_graded_items_give_back_each_boundary():
    _, data = draw(categories=4)
    for category, step in enumerate(stats.norm.ppf([0.25, 0.5, 0.75]), start=1):
        slope, location, _ = fit_curve(data.theta[0], data.responses.by_item[0] >= category, expit)
        assert slope == pytest.approx(data.discrimination[0], abs=0.09)
        assert location == pytest.approx(data.difficulty[0] + step, abs=0.05)


@pytest.mark.parametrize("correlation", [-0.2, 0.0, 0.8, 1.0])
def test_latent_dimensions_are_standard_normal_and_correlate_as_asked(correlation):
    population, data = draw(4, (2, 2, 2, 2), correlation=correlation)
    np.testing.assert_allclose(np.cov(data.theta), correlation + (1 - correlation) * np.eye(4), atol=0.02)
    assert stats.kstest(data.theta[3], "norm").pvalue > 0.001
    assert population.dimensions == (1 if correlation == 1 else 4)


def test_responses_go_missing_at_the_asked_rate_whatever_they_were():
    whole, holed = draw()[1].responses.by_item, draw(missing=0.3)[1].responses.by_item
    for code in (0, 1):
        assert (holed[whole == code] == -1).mean() == pytest.approx(0.3, abs=0.006)
    assert (holed == whole)[holed != -1].all()


@pytest.mark.parametrize(
    ("entry", "law"),
    [
        ({"uniform": {"mean": 1, "sd": 1.5}}, stats.uniform(1 - 1.5 * 3**0.5, 3 * 3**0.5)),
        ({"normal": {"mean": -1, "sd": 2}}, stats.norm(-1, 2)),
        ({"lognormal": {"median": 0.5, "sigma": 0.7}}, stats.lognorm(0.7, scale=0.5)),
    ],
)
def test_item_parameters_follow_their_distribution(entry, law):
    sample = Distribution.model_validate(entry).draw(np.random.default_rng(0), 50_000)
    assert stats.kstest(sample, law.cdf).pvalue > 0.001


def test_a_scale_with_no_discrimination_is_no_dimension():
    noise = ScaleType(difficulty=0.5, discrimination={"fixed": 0})
    population = Scales(scales=(noise, MILD), lengths=(2, 2))
    assert population.dimensions == 1
    data = population.draw(10, np.random.default_rng(0))
    assert list(data.difficulty[:2]) == [0.5, 0.5]
    np.testing.assert_array_equal(data.traits, data.theta[1:])


@pytest.mark.parametrize("link", ["logistic", "normal"])
@pytest.mark.parametrize("correlation", [0.4, 1.0])
def test_the_factor_model_of_a_data_set_gives_data_like_it(link, correlation):
    reversed_items = ScaleType(difficulty=0.4, discrimination=-1.2)
    scales = (ScaleType(difficulty=0.5, discrimination=0), MILD, reversed_items)
    population = Scales(
        scales=scales, lengths=(1, 2, 1), correlation=correlation, link=link, categories=3, guessing=0.1
    )
    data = population.draw(200_000, np.random.default_rng(0))
    twin = data.model.sample(200_000, np.random.default_rng(1))
    assert data.model.dimensions == data.dimensions
    np.testing.assert_allclose(twin.counts / 200_000, data.responses.counts / 200_000, atol=0.006)
    np.testing.assert_allclose(np.corrcoef(twin.by_item), np.corrcoef(data.responses.by_item), atol=0.012)


def test_scales_cannot_be_written_as_a_population_section():
    with pytest.raises(ValueError, match="scale_types"):
        parse_population({"method": "scales", "scales": [], "lengths": []})
