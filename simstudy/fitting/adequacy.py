"""Kaiser's measure of sampling adequacy and Bartlett's tests. All need a positive definite matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc


@dataclass(frozen=True)
class ChiSquare:
    chi_square: float
    df: int
    p_value: float


def kmo(matrix: np.ndarray) -> tuple[float, np.ndarray]:
    """Overall and per item: squared correlations over themselves plus the squared partial correlations.
    NaN where there is no correlation at all."""
    inverse = np.linalg.inv(matrix)
    off_diagonal = 1 - np.eye(len(matrix))
    plain = (matrix**2 * off_diagonal).sum(axis=1)
    partial = (inverse**2 / np.outer(inverse.diagonal(), inverse.diagonal()) * off_diagonal).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return float(plain.sum() / (plain.sum() + partial.sum())), plain / (plain + partial)


def bartlett(eigenvalues: np.ndarray, persons: int, retained: int = 0) -> ChiSquare:
    """Bartlett's (1950) test that the eigenvalues after the first `retained` are equal.

    With none retained it is the test of sphericity. Otherwise the degrees of freedom are
    (q - 1)(q + 2) / 2 for the q that remain, which is approximate for a correlation matrix.
    """
    rest = eigenvalues[retained:]
    p, q = len(eigenvalues), len(rest)
    multiplier = persons - 1 - (2 * p + 5) / 6 - 2 * retained / 3
    statistic = max(float(-multiplier * np.log(rest / rest.mean()).sum()), 0.0)
    df = (q - 1) * (q + 2) // 2 if retained else p * (p - 1) // 2
    return ChiSquare(statistic, df, float(chdtrc(df, statistic)))
