"""Measures: how close an analysis came to the true model, as one number for each data set."""

from simstudy.measures.base import Measure
from simstudy.measures.correlations import CorrelationBias, CorrelationRmse
from simstudy.measures.loadings import LoadingCongruence, LoadingRmse
from simstudy.measures.user import UserMeasure
from simstudy.methods import Family

MEASURES: Family[Measure] = Family(
    "measure",
    [
        CorrelationBias,
        CorrelationRmse,
        LoadingRmse,
        LoadingCongruence,
    ],
    user=UserMeasure,
)
