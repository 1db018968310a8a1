"""Loadings of principal components and of principal axes."""

import numpy as np

from simstudy.errors import MethodError
from simstudy.numerics.lapack import cholesky, invert_factored
from simstudy.numerics.spectrum import Spectrum


def column_signs(loadings: np.ndarray) -> np.ndarray:
    """The signs that give each column a positive sum or, where it sums to zero, a positive first entry."""
    sums = loadings.sum(axis=0)
    first = loadings[(np.abs(loadings) > 1e-9).argmax(axis=0), np.arange(loadings.shape[1])]
    return np.where(np.where(np.abs(sums) > 1e-9, sums, first) < 0, -1.0, 1.0)


def component_loadings(spectrum: Spectrum, count: int) -> np.ndarray:
    """Items x components: each eigenvector times the root of its eigenvalue."""
    values, vectors = spectrum.decomposition
    loadings = vectors[:count].T * np.sqrt(np.maximum(values[:count], 0))
    return loadings * column_signs(loadings)


def reduced(spectrum: Spectrum) -> Spectrum:
    """The matrix with squared multiple correlations on its diagonal."""
    if spectrum.indefinite:
        raise MethodError("an indefinite matrix has no squared multiple correlations; choose a smoother")
    inverse = spectrum.matrix.copy()
    if cholesky(inverse):
        invert_factored(inverse)
        precision = inverse.diagonal()
    else:
        # In a singular matrix, an item that the others determine gets its limit, 1.
        values, vectors = spectrum.decomposition
        precision = (vectors**2 / np.maximum(values, 1e-12)[:, None]).sum(axis=0)
    return Spectrum(spectrum.matrix - np.diag(1 / precision))


def axis_loadings(spectrum: Spectrum, count: int) -> np.ndarray:
    """Items x factors by principal axes, iterated from squared multiple correlations until no
    communality moves by 0.001, or 50 times. A communality is kept at or below 0.995."""
    current = reduced(spectrum)
    for _ in range(50):
        loadings = component_loadings(current, count)
        loadings *= np.sqrt(0.995 / np.maximum((loadings**2).sum(axis=1, keepdims=True), 0.995))
        change = (loadings**2).sum(axis=1) - current.matrix.diagonal()
        if np.abs(change).max() < 1e-3:
            break
        current = Spectrum(current.matrix + np.diag(change))
    return loadings
