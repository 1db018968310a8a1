"""Measures: how close an analysis came to the true model, as one number for each data set."""

from simstudy.measures.base import Measure
from simstudy.measures.certainty import SureAndWrong
from simstudy.measures.correlations import CorrelationBias, CorrelationRmse
from simstudy.measures.fit import Cfi, ProperSolution, Rejection, Rmsea, ScaledChiSquare, Srmr, Tli
from simstudy.measures.flags import FalseFlags, StepRejection, TrueFlags
from simstudy.measures.loadings import LoadingCongruence, LoadingCoverage, LoadingRmse
from simstudy.measures.user import UserMeasure
from simstudy.methods import Family

MEASURES: Family[Measure] = Family(
    "measure",
    [
        CorrelationBias,
        CorrelationRmse,
        LoadingRmse,
        LoadingCongruence,
        LoadingCoverage,
        ScaledChiSquare,
        Cfi,
        Tli,
        Rmsea,
        Srmr,
        Rejection,
        ProperSolution,
        SureAndWrong,
        FalseFlags,
        TrueFlags,
        StepRejection,
    ],
    user=UserMeasure,
)
