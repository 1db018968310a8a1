"""Principal axes: factors of the correlation matrix with communalities on its diagonal."""

import math

import numpy as np

from simstudy.errors import MethodError
from simstudy.fitting.components import column_signs
from simstudy.numerics.eigen import eigenpairs
from simstudy.numerics.lapack import cholesky_each
from simstudy.numerics.spectrum import Spectrum

HIGHEST_COMMUNALITY = 0.995
_MAX_ITERATIONS, _SETTLED = 50, 1e-3  # the iteration ends when no communality moves by as much
_SMALLEST_EIGENVALUE = 1e-12


def reduced(matrices: np.ndarray) -> np.ndarray:
    """A matrix, or each in a stack, with squared multiple correlations on its diagonal."""
    size = matrices.shape[-1]
    stack = matrices.reshape(-1, size, size).copy()
    definite, inverses = cholesky_each(stack, invert=True)
    precisions = inverses.diagonal(axis1=1, axis2=2).copy()
    for number in np.flatnonzero(~definite):
        precisions[number] = _singular_precisions(Spectrum(stack[number]))
    stack.reshape(len(stack), -1)[:, :: size + 1] -= 1 / precisions
    return stack.reshape(matrices.shape)


def _singular_precisions(spectrum: Spectrum) -> np.ndarray:
    """The inverse's diagonal, with which an item that the others determine has a communality of 1."""
    if spectrum.indefinite:
        raise MethodError("an indefinite matrix has no squared multiple correlations; choose a smoother")
    values, vectors = spectrum.decomposition
    return (1 / np.maximum(values, _SMALLEST_EIGENVALUE)) @ vectors**2


def most_factors(items: int) -> int:
    """Ledermann's bound: the most factors whose loadings do not outnumber the items' correlations."""
    return int((2 * items + 1 - math.sqrt(8 * items + 1)) / 2)


def axis_loadings(matrix: np.ndarray, count: int, from_ones: bool = False) -> np.ndarray:
    """Items x factors, with iterated communalities.

    Communalities start as squared multiple correlations, or `from_ones`, which an indefinite matrix allows
    too. They are kept at or below `HIGHEST_COMMUNALITY`.
    """
    if count == 0:
        return np.zeros((len(matrix), 0))
    current = matrix.copy() if from_ones else reduced(matrix)
    communalities = current.reshape(-1)[:: len(matrix) + 1]  # a view of the diagonal
    for _ in range(_MAX_ITERATIONS):
        values, vectors = eigenpairs(current)
        values, vectors = np.maximum(values[:count], 0), vectors[:count]
        explained = values @ vectors**2
        change = np.minimum(explained, HIGHEST_COMMUNALITY) - communalities
        if np.abs(change).max() < _SETTLED:
            break
        communalities += change
    shrinkage = HIGHEST_COMMUNALITY / np.maximum(explained, HIGHEST_COMMUNALITY)
    loadings = vectors.T * np.sqrt(np.outer(shrinkage, values))
    return loadings * column_signs(loadings)
