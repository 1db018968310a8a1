"""The smoothed correlations against those of the latent responses, over all pairs of items that vary."""

from typing import ClassVar, Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.measures.base import Best, Measure
from simstudy.model import FactorModel
from simstudy.retention.base import Decision


class CorrelationBias(Measure):
    method: Literal["correlation_bias"] = "correlation_bias"

    title: ClassVar[str] = "bias of the correlations"
    citation: ClassVar[str] = "Morris, White & Crowther (2019)"
    best: ClassVar[Best] = "zero"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        return float(_errors(truth, evidence).mean())


class CorrelationRmse(Measure):
    method: Literal["correlation_rmse"] = "correlation_rmse"

    title: ClassVar[str] = "RMSE of the correlations"
    citation: ClassVar[str] = "Morris, White & Crowther (2019)"
    best: ClassVar[Best] = "lowest"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        return float(np.sqrt(np.square(_errors(truth, evidence)).mean()))


def _errors(truth: FactorModel, evidence: Evidence) -> np.ndarray:
    errors = evidence.spectrum.matrix - truth.correlations[evidence.kept][:, evidence.kept]
    return errors[np.tri(len(errors), k=-1, dtype=bool)]
