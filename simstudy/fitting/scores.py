"""Person-level results. All are weighted sums of standardised responses, with 0 for a missing one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtr

from simstudy.moments import Moments
from simstudy.responses import Responses
from simstudy.survey import by_sampling_unit

_NO_EIGENVALUE = 1e-9  # one that is rounding error, as a share of the largest
_NO_VARIANCE = 1e-12  # of a sum of standardised items
_SDS_A_MEDIAN_DEVIATION = 1.4826  # in a normal distribution


class Standardised:
    """The responses with mean 0 and SD 1, a few persons at a time."""

    def __init__(self, responses: Responses) -> None:
        self._moments = moments = Moments(responses)
        self._sd = np.sqrt(moments.cross_products.diagonal() / _freedom(moments))
        self.covariance = moments.cross_products / np.outer(self._sd, self._sd) / (responses.persons - 1)

    def _parts(self) -> Iterator[np.ndarray]:
        return (part.T / self._sd for _, part in self._moments.deviations())

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """Persons x columns of `weights`."""
        return np.vstack([part @ weights for part in self._parts()])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """The same, scaled to an SD of 1."""
        return self.sums(weights / _spread(weights, self.covariance))

    def minor_distances(self, retained: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Hawkins's (1974) sum of squared standardised scores on the components after the first `retained`,
        its p value, and the number of those components.

        They are the components of these scores' own covariance: the minor ones of a smoothed or
        tetrachoric matrix do not have the variance that their eigenvalues claim.
        """
        values, vectors = np.linalg.eigh(self.covariance)
        minor = np.flatnonzero(values[: len(values) - retained] > _NO_EIGENVALUE * values[-1])
        weights = vectors[:, minor] / np.sqrt(values[minor])
        distances = np.concatenate([((part @ weights) ** 2).sum(axis=1) for part in self._parts()])
        return distances, _upper_tail(distances, len(minor)), len(minor)


def _freedom(moments: Moments) -> np.ndarray:
    """Each item's divisor of its sum of squares: its persons less one, each with their mean weight."""
    persons = moments.pair_persons.diagonal()
    return (persons - 1) * (moments.pair_weights.diagonal() / persons)


def _upper_tail(distances: np.ndarray, df: int) -> np.ndarray:
    """The p value of each distance.

    The cube root of a chi-square is nearly normal (Wilson & Hilferty, 1931). Categorical responses spread
    far more than that, so the sample's own median and spread are used where they are larger.
    """
    if df == 0:
        return np.full(len(distances), np.nan)
    roots, variance = np.cbrt(distances / df), 2 / (9 * df)
    median = np.median(roots)
    own_spread = _SDS_A_MEDIAN_DEVIATION * np.median(np.abs(roots - median))
    return ndtr((max(median, 1 - variance) - roots) / max(own_spread, np.sqrt(variance)))


def score_weights(loadings: np.ndarray) -> np.ndarray:
    """L (L'L)^-1. It needs no inverse of the correlation matrix, which smoothing can leave singular."""
    return np.linalg.pinv(loadings).T


def unit_weights(loadings: np.ndarray, cutoff: float) -> np.ndarray:
    """+1 or -1 for each loading that reaches the cut-off, and 0 for the others."""
    return np.sign(loadings) * (np.abs(loadings) >= cutoff)


def correlation_of_sums(first: np.ndarray, second: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Between the sums with each column of `first` and with the same column of `second` as weights."""
    return (first * (covariance @ second)).sum(axis=0) / (
        _spread(first, covariance) * _spread(second, covariance)
    )


def _spread(weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The SD of the sum with each column as weights. NaN where it cannot vary."""
    variance = (weights * (covariance @ weights)).sum(axis=0)
    return np.sqrt(np.where(variance > _NO_VARIANCE, variance, np.nan))


@dataclass(frozen=True, eq=False)
class Regression:
    """`table` has a row for the intercept, then one per predictor: estimate, standard error, t and p."""

    table: np.ndarray
    r_squared: float
    df: int


def regress(outcome: np.ndarray, predictors: np.ndarray, persons: Responses) -> Regression:
    """Least squares, for `persons` whose groups' means have been removed.

    With weights or clusters, the errors are the sandwich's.
    """
    design, weights = np.column_stack([np.ones(len(outcome)), predictors]), persons.person_weights
    inverse = np.linalg.inv(design.T * weights @ design)
    estimates = inverse @ (design.T * weights) @ outcome
    residuals = outcome - design @ estimates
    unexplained = weights @ residuals**2
    df = persons.effective_persons - design.shape[1]
    if persons.simple_random:
        variances = inverse.diagonal() * unexplained / df
    else:
        influences = by_sampling_unit(inverse @ design.T * residuals, persons)
        variances = np.square(influences).sum(axis=1) * (persons.persons - 1) / df
        df = min(df, persons.units - 1)
    errors = np.sqrt(variances)
    t = estimates / np.where(errors > 0, errors, np.nan)
    table = np.column_stack([estimates, errors, t, 2 * stdtr(df, -np.abs(t))])
    total = weights @ (outcome - np.average(outcome, weights=weights)) ** 2
    return Regression(table, float(1 - unexplained / total), df)
