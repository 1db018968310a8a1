"""What an estimator gives the search for a solution, and the tests of that solution."""

from typing import Literal, NamedTuple, Protocol

import numpy as np

from simstudy.fitting.confirmatory.pattern import Directions

EstimatorName = Literal["WLSMV", "MLM", "ML"]


class Inference(NamedTuple):
    """
    Attributes
    ----------
    statistic
        The test statistic, scaled so that a chi-square distribution with the model's df applies.
    meat
        The covariance of the estimating equations: the middle of the sandwich.
    interval_scale
        RMSEA's interval is that of the statistic and df times this.
    """

    statistic: float
    meat: np.ndarray
    interval_scale: float = 1.0


class Criterion(Protocol):
    """A discrepancy F between the observed and the implied matrix. `size` times F is the plain statistic.

    Attributes
    ----------
    observed
        The correlations, with NaN for a pair that has none.
    moments
        How many of its entries are fitted.
    exact_means
        How many means SRMR counts as residuals of 0. Lavaan counts those of clustered measurements.
    """

    name: EstimatorName
    observed: np.ndarray
    moments: int
    exact_means: int
    size: int

    def discrepancy(self, implied: np.ndarray) -> float:
        """F, or infinity where it has no value."""

    def weighted_residuals(self, implied: np.ndarray) -> np.ndarray:
        """The matrix G for which F falls by 2 u'Gv along a direction."""

    def information(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        """Half the expected second derivatives of F."""

    def curvature(self, implied: np.ndarray, directions: Directions, residuals: np.ndarray) -> np.ndarray:
        """Half the second derivatives of F along straight directions. `residuals` is G."""

    def meat(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        """`size` times the sampling covariance of u'Gv."""

    def infer(self, implied: np.ndarray, directions: Directions, bread: np.ndarray, df: int) -> Inference:
        """For a solution, whose inverse information is `bread`."""
