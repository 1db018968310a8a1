r"""How far a factor model is from the observed moments, after McDonald's (1967) harmonic expansion.

With slopes b_i, loadings l_i = b_i / sqrt(1 + |b_i|^2), Hermite coefficients a and attenuations M:

.. math:: C_{ij} = M_{ij} \sum_m a_{mi} a_{mj} (l_i \cdot l_j)^m, \qquad C_{ii} = 1

.. math:: F = \log\det C + \mathrm{tr}(P C^{-1}) + \mathrm{ridge} \sum_i |b_i|^2

Slopes and loadings are factors x items here, so that the inner loops run over items.
"""

import math

import numpy as np

from simstudy.numerics.jit import kernel
from simstudy.numerics.lapack import cholesky, invert_factored

_ROWS_AT_ONCE = 128  # of a symmetric product, whose upper half is then mostly spared


@kernel
def implied_moments(
    slopes: np.ndarray, hermite: np.ndarray, attenuation: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The loadings, C, and the derivative of each entry of C by its latent correlation."""
    factors, items = slopes.shape
    loadings = np.empty((factors, items))
    for i in range(items):
        variance = 1.0
        for f in range(factors):
            variance += slopes[f, i] * slopes[f, i]
        for f in range(factors):
            loadings[f, i] = slopes[f, i] / math.sqrt(variance)
    implied, derivative = np.empty((items, items)), np.empty((items, items))
    rho, series, slope = np.empty(items), np.empty(items), np.empty(items)
    for i in range(items):
        for j in range(i):
            rho[j] = series[j] = slope[j] = 0.0
        for f in range(factors):
            own = loadings[f, i]
            for j in range(i):
                rho[j] += own * loadings[f, j]
        for m in range(len(hermite) - 1, -1, -1):
            own = hermite[m, i]
            for j in range(i):
                inner = series[j] + own * hermite[m, j]
                slope[j] = slope[j] * rho[j] + inner
                series[j] = inner * rho[j]
        for j in range(i):
            implied[i, j] = implied[j, i] = attenuation[i, j] * series[j]
            derivative[i, j] = derivative[j, i] = attenuation[i, j] * slope[j]
        implied[i, i], derivative[i, i] = 1.0, 0.0
    return loadings, implied, derivative


@kernel
def discrepancy(
    slopes: np.ndarray,
    observed: np.ndarray,
    hermite: np.ndarray,
    attenuation: np.ndarray,
    ridge: float,
    gradient: np.ndarray,
) -> float:
    """F, with its derivative by the slopes written to `gradient`."""
    factors, items = slopes.shape
    loadings, inverse, derivative = implied_moments(slopes, hermite, attenuation)
    if not cholesky(inverse):
        return np.inf
    value = 0.0
    for i in range(items):
        value += 2 * math.log(inverse[i, i])
    invert_factored(inverse)
    left = np.dot(inverse, observed.T)
    for first in range(0, items, _ROWS_AT_ONCE):
        last = first + _ROWS_AT_ONCE
        sandwich = np.dot(left[first:last], inverse[:last].T)
        for row in range(len(sandwich)):
            i = first + row
            value += left[i, i]
            for j in range(i):
                derivative[i, j] *= 2 * (inverse[i, j] - sandwich[row, j])
                derivative[j, i] = derivative[i, j]
    by_loading = np.dot(loadings, derivative.T)
    for i in range(items):
        along = length = 0.0
        for f in range(factors):
            along += by_loading[f, i] * loadings[f, i]
            length += slopes[f, i] * slopes[f, i]
        value += ridge * length
        for f in range(factors):
            across = by_loading[f, i] - along * loadings[f, i]
            gradient[f, i] = across / math.sqrt(1 + length) + 2 * ridge * slopes[f, i]
    return value
