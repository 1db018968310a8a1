"""How often a rule is sure of a wrong answer."""

from typing import ClassVar, Literal

from pydantic import Field

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.measures.base import Best, Measure
from simstudy.methods import Real
from simstudy.model import FactorModel
from simstudy.retention.base import Decision


class SureAndWrong(Measure):
    """100 for a wrong count whose probability is `above` a limit, and otherwise 0: its mean is a percent."""

    method: Literal["sure_and_wrong"] = "sure_and_wrong"
    model: None = Field(default=None, exclude=True)
    above: Real = Field(default=0.9, ge=0, lt=1)

    quantity: ClassVar[str] = "percent sure and wrong"
    citation: ClassVar[str] = "simstudy"
    best: ClassVar[Best] = "lowest"
    needs_decision: ClassVar[bool] = True

    @property
    def needs_true_model(self) -> bool:
        return False

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        if decision is None:
            raise MethodError("the rule gave no decision")
        if decision.probabilities is None:
            raise MethodError("the rule gives no probability")
        is_sure = decision.probabilities[decision.dimensions] > self.above
        return 100.0 if is_sure and decision.dimensions != truth.dimensions else 0.0
