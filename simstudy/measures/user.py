"""A user's function as a measure: `function(model, evidence, decision, **options)` returns a number.

Where the measure names a model to fit, the function gets the `Fit` in place of the decision.
"""

import math
from numbers import Real
from typing import ClassVar

import numpy as np

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.measures.base import Measure
from simstudy.methods import UserMethod
from simstudy.model import FactorModel
from simstudy.numerics import seeds
from simstudy.retention.base import Decision


class UserMeasure(UserMethod, Measure):
    arguments: ClassVar[tuple[str, ...]] = ("model", "evidence", "decision")
    needs_decision: ClassVar[bool] = True

    @property
    def title(self) -> str:
        return self.name

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        result = self.fit(truth, evidence) if self.model else decision
        if result is None:
            raise MethodError("the rule gave no decision")
        answer = self.call(truth, evidence.private(), result, seed=seeds.derive(evidence.seed, "measure"))
        if not isinstance(answer, Real | np.bool_) or not math.isfinite(answer):
            raise MethodError(f"{self.method} returned {answer!r:.40}, not a finite number")
        return float(answer)
