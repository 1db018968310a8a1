import numpy as np
import pytest
from scipy.special import expit

from simstudy.correlations import Pearson
from simstudy.model import FactorModel
from simstudy.retention import RULES, EmpiricalKaiser, Kaiser, Likelihood, RevisedParallel, VelicerMap
from simstudy.retention.base import Decision
from support import HARMAN, binary, decide, decide_on_matrix, frame, latent_scores

QUICK = {
    name: RULES.build(name, **({"draws": 60} if "draws" in m.model_fields else {}))
    for name, m in RULES.members.items()
}


@pytest.mark.parametrize("name", QUICK)
def test_every_rule_finds_a_clear_structure_and_repeats_itself(name):
    data = binary(3000, (6, 6, 6), spread=0.3, correlation=0.1)
    first, again = decide(QUICK[name], data), decide(QUICK[name], data.sample(frac=1, random_state=0))
    assert first.dimensions == again.dimensions == 3
    if first.observed is not None:
        np.testing.assert_allclose(again.observed, first.observed, atol=1e-9)
    assert QUICK[name].citation and QUICK[name].title


def test_counting_stops_at_the_first_value_that_is_not_above_its_threshold():
    assert Decision.leading(np.array([3.0, 1.0, 2.0]), np.ones(3)).dimensions == 1
    assert Decision.leading(np.array([0.5, 2.0]), np.ones(2)).dimensions == 0
    assert Decision.leading(np.array([2.0, 2.0]), np.ones(2)).dimensions == 2


def test_kaiser_counts_eigenvalues_above_one():
    assert decide_on_matrix(Kaiser(), HARMAN, 305).dimensions == 2
    assert decide_on_matrix(Kaiser(), np.eye(5), 305).dimensions == 0


def test_map_matches_psych():
    decision = decide_on_matrix(VelicerMap(), HARMAN, 305)
    assert decision.observed[1:5] == pytest.approx(
        [0.24512088785, 0.06644495903, 0.12759437976, 0.20420270148]
    )
    assert decision.dimensions == 2


def test_the_empirical_kaiser_criterion_follows_its_formula():
    matrix = np.corrcoef(latent_scores(40, (5, 5, 5), loading=0.5).T)
    values = np.linalg.eigvalsh(matrix)[::-1]
    literal = [
        max((15 - values[: j - 1].sum()) / (15 - j + 1) * (1 + (15 / 40) ** 0.5) ** 2, 1)
        for j in range(1, 16)
    ]
    assert literal[2] > 1
    assert decide_on_matrix(EmpiricalKaiser(), matrix, 40).threshold == pytest.approx(literal)


def test_revised_parallel_analysis_matches_a_literal_version():
    def axes(matrix):
        return matrix - np.diag(1 / np.linalg.inv(matrix).diagonal())

    rng, literal = np.random.default_rng(0), []
    for k in range(3):
        current = axes(HARMAN)
        for _ in range(100):
            values, vectors = np.linalg.eigh(current)
            loadings = vectors[:, 8 - k :] * np.sqrt(values[8 - k :])
            np.fill_diagonal(current, (loadings**2).sum(axis=1))
        population = loadings @ loadings.T + np.diag(1 - current.diagonal())
        samples = rng.multivariate_normal(np.zeros(8), population, (1000, 305))
        literal.append(
            np.percentile([np.linalg.eigvalsh(axes(np.corrcoef(x.T)))[7 - k] for x in samples], 95)
        )
    decision = decide_on_matrix(RevisedParallel(draws=1000), HARMAN, 305)
    assert decision.threshold[:3] == pytest.approx(literal, rel=0.1)


@pytest.mark.parametrize("estimator", [None, Pearson()])
def test_revised_parallel_analysis_keeps_about_its_level_with_missing_responses(estimator):
    holes = np.random.default_rng(0).random((400, 8)) < 0.3
    samples = [binary(400, (8,), spread=0, loading=0.6, seed=seed).mask(holes) for seed in range(40)]
    answers = [decide(RevisedParallel(draws=40), data, estimator).dimensions for data in samples]
    assert min(answers) == 1 and answers.count(1) >= 33


@pytest.mark.parametrize("dimensions", [1, 2, 3, 5])
def test_the_likelihood_rule_counts_dimensions(dimensions):
    assert decide(Likelihood(), binary(800, (6,) * dimensions, correlation=0.5)).dimensions == dimensions


def test_the_likelihood_rule_rarely_finds_a_dimension_in_noise():
    answers = [
        decide(Likelihood(), binary(300, (12,), loading=0, seed=seed)).dimensions for seed in range(60)
    ]
    assert answers.count(0) >= 54


def test_guessing_is_not_mistaken_for_a_dimension():
    rng = np.random.default_rng(0)
    p = 0.25 + 0.75 * expit(3.5 * (rng.standard_normal((5000, 1)) - np.linspace(-1.8, 1.8, 20)))
    data = frame((rng.random(p.shape) < p).astype(int))
    assert decide(Likelihood(guessing=False), data).dimensions > 1
    assert decide(Likelihood(), data).dimensions == 1


def test_the_likelihood_rule_returns_the_model_behind_the_data():
    loadings = np.kron(np.eye(2), np.linspace(0.6, 0.8, 8)[:, None])
    truth = FactorModel(loadings, None, np.sin(np.arange(16))[:, None] / 2, "logistic", guessing=0.15)
    sample = frame(truth.sample(20_000, np.random.default_rng(0)).by_item.T)
    model = decide(Likelihood(), sample).model
    assert (model.dimensions, model.link, model.names) == (2, "logistic", tuple(sample.columns))
    np.testing.assert_allclose(model.correlations, truth.correlations, atol=0.05)
    np.testing.assert_allclose(model.thresholds, truth.thresholds, atol=0.08)
    np.testing.assert_allclose(model.guessing, 0.15, atol=0.03)


def test_criteria_set_the_penalty_and_a_limit_is_reported():
    data = binary(400, (4, 4))
    for criterion, penalty in {"aic": 8, "edge": 10, "bic": 4 * np.log(400)}.items():
        assert decide(Likelihood(criterion=criterion), data).threshold[0] == pytest.approx(penalty)
    limited = decide(Likelihood(max_dimensions=1), data)
    assert (limited.dimensions, limited.at_limit) == (1, True)
