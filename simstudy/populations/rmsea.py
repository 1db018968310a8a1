"""The population RMSEA of a factor model: sqrt(F / df), where F is the least maximum-likelihood discrepancy.

Given the uniquenesses U, the best loadings are known, and F sums v - log(v) - 1 over the eigenvalues v of
U^(-1/2) R U^(-1/2) that they leave (Joreskog, 1967). So only the uniquenesses are searched.
"""

import math

import numpy as np

_LEAST_UNIQUENESS = 1e-6


def degrees_of_freedom(items: int, factors: int) -> int:
    return ((items - factors) ** 2 - items - factors) // 2


def population_rmsea(matrix: np.ndarray, factors: int, start: np.ndarray) -> float:
    """Of the best model with this many factors, searched from the uniquenesses `start`."""
    from scipy.optimize import Bounds, minimize

    items = len(matrix)

    def discrepancy(log_uniqueness: np.ndarray) -> tuple[float, np.ndarray]:
        """F, and its gradient."""
        scale = np.exp(-log_uniqueness / 2)
        values, vectors = np.linalg.eigh(matrix * np.outer(scale, scale))
        is_leading = np.arange(items) >= items - factors
        left = ~is_leading | (values < 1)  # a factor cannot take up an eigenvalue below 1
        values = values[left]
        return (values - np.log(values) - 1).sum(), np.square(vectors[:, left]) @ (1 - values)

    bounds = Bounds(math.log(_LEAST_UNIQUENESS), 0)
    least = minimize(discrepancy, np.log(start), jac=True, method="L-BFGS-B", bounds=bounds).fun
    return math.sqrt(max(least, 0) / degrees_of_freedom(items, factors))
