"""The numbers for Harman's matrix are those of GPArotation's GPFoblq, in R 4.2.2."""

import numpy as np
import pytest
from scipy.optimize import minimize

from simstudy.errors import MethodError
from simstudy.fitting.components import component_loadings
from simstudy.fitting.quartimin import minimise_quartimin
from simstudy.fitting.rotation import matched, oblimin, rotate
from simstudy.numerics.spectrum import Spectrum
from support import HARMAN


def quartimin(pattern):
    squares = pattern**2
    return (squares.sum(axis=1) ** 2 - (squares**2).sum(axis=1)).sum()


def test_oblimin_matches_r():
    rotated = oblimin(component_loadings(Spectrum(HARMAN), 3))
    by_r = [[0.9159070939, 0.0965987928, -0.0427068439], [0.0137726434, 0.0577055946, 0.9475851877]]
    np.testing.assert_allclose(rotated.loadings[[0, 7]], by_r, atol=1e-6)
    above = rotated.correlations[np.triu_indices(3, 1)]
    np.testing.assert_allclose(above, [0.3763781885, 0.3800393604, 0.5752236772], atol=1e-6)


def test_a_simple_structure_is_recovered_from_any_orientation():
    pattern = np.kron(np.diag([0.9, 0.8, 0.7, 0.6]), [[1], [0.8], [-0.7]])
    correlations = np.full((4, 4), 0.6) + 0.4 * np.eye(4)
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 4)))[0]
    rotated = oblimin(pattern @ np.linalg.cholesky(correlations) @ turn)
    np.testing.assert_allclose(rotated.loadings, pattern, atol=1e-7)
    np.testing.assert_allclose(rotated.correlations, correlations, atol=1e-7)


def test_oblimin_is_as_low_as_a_general_optimiser_gets():
    rng = np.random.default_rng(0)
    loadings = rng.uniform(-0.6, 0.6, (14, 3))

    def criterion(flat):
        axes = flat.reshape(3, 3)
        return quartimin(loadings @ np.linalg.inv(axes / np.linalg.norm(axes, axis=0)).T)

    by_scipy = min(minimize(criterion, rng.standard_normal(9)).fun for _ in range(8))
    assert quartimin(oblimin(loadings).loadings) == pytest.approx(by_scipy, abs=1e-8)


def test_oblimin_escapes_local_optima():
    rng, gains = np.random.default_rng(0), []
    for _ in range(10):
        loadings = rng.uniform(-0.4, 0.4, (30, 6))
        one_start = loadings @ np.linalg.inv(minimise_quartimin(loadings, np.eye(6)[None])).T
        gains.append(quartimin(one_start) - quartimin(oblimin(loadings).loadings))
    assert min(gains) > -1e-10 and max(gains) > 1e-3


@pytest.mark.parametrize("method", ["oblimin", "varimax", "promax"])
@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_rotation_keeps_the_common_part_with_factors_of_variance_1(method, count):
    loadings = component_loadings(Spectrum(HARMAN), count)
    rotated = rotate(loadings, method)
    implied = rotated.loadings @ rotated.correlations @ rotated.loadings.T
    np.testing.assert_allclose(implied, loadings @ loadings.T, atol=1e-10)
    np.testing.assert_allclose(rotated.correlations.diagonal(), 1)


def test_promax_refuses_a_factor_without_loadings():
    with pytest.raises(MethodError, match="next to no loadings"):
        rotate(np.array([[0.8, 0], [0.7, 0], [0.6, 0]]), "promax")


def test_columns_are_matched_in_order_and_sign():
    target = oblimin(component_loadings(Spectrum(HARMAN), 3)).loadings
    np.testing.assert_allclose(matched(0.9 * target[:, [2, 0, 1]] * [-1, 1, -1], target), 0.9 * target)
