"""Loadings of principal components."""

import numpy as np

from simstudy.numerics.spectrum import Spectrum

_ROUNDING = 1e-9  # a loading, or a sum of them, that counts as 0


def column_signs(loadings: np.ndarray) -> np.ndarray:
    """The signs that give each column a positive sum or, where it sums to zero, a positive first entry."""
    sums = loadings.sum(axis=0)
    first = loadings[(np.abs(loadings) > _ROUNDING).argmax(axis=0), np.arange(loadings.shape[1])]
    deciding = np.where(np.abs(sums) > _ROUNDING, sums, first)
    return np.where(deciding < 0, -1.0, 1.0)


def component_loadings(spectrum: Spectrum, count: int) -> np.ndarray:
    """Items x components: each eigenvector times the root of its eigenvalue."""
    values, vectors = spectrum.decomposition
    loadings = vectors[:count].T * np.sqrt(np.maximum(values[:count], 0))
    return loadings * column_signs(loadings)
