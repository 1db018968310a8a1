import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from simstudy.numerics.eigen import SMALL, eigenpairs, eigenvalues, leading_above
from simstudy.numerics.lapack import cholesky, invert_factored, solve_factored
from simstudy.numerics.spectrum import Spectrum
from support import HARMAN, compiled, indefinite


def assert_matches_lapack(matrix):
    values, vectors = eigenpairs(matrix)
    tolerance = 1e-13 * max(1, np.abs(values).max())
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix)[::-1], rtol=0, atol=tolerance)
    np.testing.assert_allclose(eigenvalues(matrix), values, rtol=0, atol=tolerance)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(len(matrix)), atol=1e-13)
    np.testing.assert_allclose((vectors.T * values) @ vectors, matrix, rtol=0, atol=tolerance)


@pytest.mark.parametrize("size", [3, 8, 9, 50, SMALL, SMALL + 1])
def test_dense_matrices_match_lapack(size):
    assert_matches_lapack(indefinite(size, size))


@pytest.mark.parametrize(
    "matrix",
    [
        np.eye(1),
        np.eye(9),
        np.zeros((4, 4)),
        np.ones((17, 17)),
        np.kron(np.eye(5), HARMAN),
        np.eye(6)[::-1].copy(),
    ],
)
def test_repeated_eigenvalues_keep_orthogonal_vectors(matrix):
    assert_matches_lapack(matrix)


@given(arrays(float, (7, 7), elements=st.sampled_from([0.0, 0.0, 1.0, -1.0, 0.5, 1e-9, 1e-170])))
def test_sparse_and_graded_entries_match_lapack(entries):
    assert_matches_lapack(np.triu(entries, 1) + np.triu(entries, 1).T + np.eye(7))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_nan_is_never_hidden(bad):
    matrix = HARMAN.copy()
    matrix[2, 5] = matrix[5, 2] = bad
    with pytest.raises(np.linalg.LinAlgError):
        eigenvalues(matrix)
    assert not cholesky(matrix)


def test_cholesky_solves_and_inverts():
    factor, vector = HARMAN.copy(), np.arange(8.0)
    assert cholesky(factor)
    compiled(solve_factored)(factor, vector)
    np.testing.assert_allclose(vector, np.linalg.solve(HARMAN, np.arange(8.0)))
    invert_factored(factor)
    np.testing.assert_allclose(factor, np.linalg.inv(HARMAN))


def test_rounding_error_is_not_indefiniteness_but_a_small_negative_eigenvalue_is():
    singular = np.corrcoef(np.random.default_rng(0).standard_normal((30, 5)))
    assert not Spectrum(singular).indefinite
    assert Spectrum(singular - 1e-9 * np.eye(30)).indefinite


@pytest.mark.parametrize("size", [3, 9, 50, SMALL + 1])
def test_counting_stops_at_the_first_eigenvalue_below_its_threshold(size):
    matrix = indefinite(size, 1)
    values = np.linalg.eigvalsh(matrix)[::-1]
    for count in (0, 1, size - 1, size):
        thresholds = values + np.where(np.arange(size) == count, 1e-10, -1e-10)
        assert leading_above(matrix, thresholds) == count
    assert leading_above(np.eye(size), np.ones(size)) == 0


def test_a_stack_gives_each_matrixs_eigenvalues():
    stack = np.stack([indefinite(11, seed) for seed in range(3)])
    np.testing.assert_allclose(eigenvalues(stack), np.linalg.eigvalsh(stack)[:, ::-1], rtol=0, atol=1e-13)
