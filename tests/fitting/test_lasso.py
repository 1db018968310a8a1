import numpy as np
import pytest

from simstudy.fitting.lasso import lasso_path
from simstudy.populations import parse_population


def correlations(factors, items_per_factor, persons):
    settings = {"factors": factors, "items_per_factor": items_per_factor, "factor_correlations": 0.3}
    population = parse_population(settings | {"loadings": {"uniform": [-0.9, 0.9]}})
    return np.corrcoef(population.draw(persons, np.random.default_rng(2)).responses.by_item)


def slow_lasso(S, penalty):
    """By ADMM (Boyd et al., 2011), which shares no step with coordinate descent."""
    Z, U, limit = np.eye(len(S)), np.zeros(S.shape), penalty * (1 - np.eye(len(S)))
    for _ in range(20_000):
        values, vectors = np.linalg.eigh(Z - U - S)
        K = (vectors * (values + np.sqrt(values**2 + 4)) / 2) @ vectors.T
        Z, before = np.sign(K + U) * np.maximum(np.abs(K + U) - limit, 0), Z
        U += K - Z
        if max(np.abs(K - Z).max(), np.abs(Z - before).max()) < 1e-9:
            return Z
    raise AssertionError("the oracle did not converge")


@pytest.mark.parametrize("count", [3, 100])
@pytest.mark.parametrize("sizes", [(1, 2, 50), (3, 4, 300), (2, 10, 12)], ids=["pair", "usual", "singular"])
def test_the_path_agrees_with_another_solver(sizes, count):
    S = correlations(*sizes)
    penalties = np.abs(S - np.eye(len(S))).max() * np.geomspace(1, 0.1, count)
    path = list(lasso_path(S, count, 0.1))
    assert path[0].edges == 0
    for position in (1, count // 2, count - 1):
        K, network = slow_lasso(S, penalties[position]), path[position]
        partial = np.abs(K) / np.sqrt(np.outer(K.diagonal(), K.diagonal())) - np.eye(len(S))
        np.testing.assert_allclose(network.weights, partial, atol=2e-5)
        assert network.edges == np.count_nonzero(np.triu(K, 1))
        assert network.discrepancy == pytest.approx((S * K).sum() - np.linalg.slogdet(K)[1], abs=1e-4)
