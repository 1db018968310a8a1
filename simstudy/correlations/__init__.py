"""Estimators: responses to a correlation matrix."""

from simstudy.correlations.base import Estimator
from simstudy.correlations.pearson import Pearson
from simstudy.correlations.polychoric import Polychoric
from simstudy.correlations.tetrachoric import Tetrachoric
from simstudy.correlations.user import UserEstimator
from simstudy.methods import Family

ESTIMATORS: Family[Estimator] = Family(
    "estimator",
    [
        Tetrachoric,
        Polychoric,
        Pearson,
    ],
    user=UserEstimator,
)
