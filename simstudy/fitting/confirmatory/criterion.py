"""What an estimator gives the search for a solution, and the tests of that solution."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Literal, NamedTuple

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


class Criterion(ABC):
    """A discrepancy F between the observed and the implied matrix. `size` times F is the plain statistic.

    Attributes
    ----------
    observed
        The correlations, with NaN for a pair that has none.
    moments
        How many of its entries are fitted.
    free_variances
        Whether those include the diagonal, so that the error variances are parameters.
    exact_means
        How many means SRMR counts as residuals of 0. Lavaan counts those of clustered measurements.
    """

    name: EstimatorName
    observed: np.ndarray
    moments: int
    free_variances: bool
    exact_means: int
    size: int

    @abstractmethod
    def discrepancy(self, implied: np.ndarray) -> float:
        """F, or infinity where it has no value."""

    @abstractmethod
    def weighted_residuals(self, implied: np.ndarray) -> np.ndarray:
        """The matrix G for which F falls by 2 u'Gv along a direction."""

    @abstractmethod
    def information(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        """Half the expected second derivatives of F."""

    @abstractmethod
    def curvature(self, implied: np.ndarray, directions: Directions, residuals: np.ndarray) -> np.ndarray:
        """Half the second derivatives of F along straight directions. `residuals` is G."""

    @abstractmethod
    def meat(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        """`size` times the sampling covariance of u'Gv."""

    @abstractmethod
    def infer(self, implied: np.ndarray, directions: Directions, bread: np.ndarray, df: int) -> Inference:
        """The test of a solution, whose inverse information is `bread`."""

    @cached_property
    def independence(self) -> tuple[float, int]:
        """The statistic and df of the model without factors, which fits only the variances."""
        unit = np.eye(len(self.observed))
        directions = Directions.without_factors(len(unit), self.free_variances)
        bread = np.linalg.inv(self.information(unit, directions))
        df = self.moments - len(bread)
        return self.infer(unit, directions, bread, df).statistic, df
