"""A confirmatory model's test and indices.

A rate counts a data set without a proper solution against the model, so that it stays in the denominator.
"""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.confirmatory.indices import FitIndices
from simstudy.fitting.confirmatory.solution import NoSolution
from simstudy.measures.base import Best, Measure, ModelEntry
from simstudy.methods import Real, problem
from simstudy.model import FactorModel
from simstudy.models import Confirmatory
from simstudy.models.screening import attentive
from simstudy.retention.base import Decision


class OfTestedModel(Measure):
    """A measure whose model must have standard errors and a test of fit."""

    model: ModelEntry = Confirmatory()

    @model_validator(mode="after")
    def _has_tests(self) -> Self:
        if not self.model.tested:
            message = f"the {self.model.method} model has no errors or tests. Name a confirmatory one."
            raise problem(message, "model")
        return self

    def indices(self, truth: FactorModel, evidence: Evidence) -> FitIndices | None:
        return self.fit(truth, evidence).indices

    def index(self, name: str, truth: FactorModel, evidence: Evidence) -> float:
        value = getattr(self.indices(truth, evidence), name)
        if value is None:
            raise MethodError("the model has no degree of freedom, so its fit cannot be tested")
        return value


class _OfFit(OfTestedModel):
    """It describes the fit, and compares nothing with the truth."""

    @property
    def needs_true_model(self) -> bool:
        return self.model.needs_truth


class _Index(_OfFit):
    """With `above` or `below`, it is 1 where the index lies there, and 0 elsewhere.

    With `allow_improper`, an improper solution has its index too, as long as it is identified and converged.
    """

    above: Real | None = None
    below: Real | None = None
    allow_improper: bool = False

    def indices(self, truth: FactorModel, evidence: Evidence) -> FitIndices | None:
        if self.allow_improper and isinstance(self.model, Confirmatory):
            solution = self.model.given(truth).solve(attentive(evidence))
            if solution.determined:
                return solution.indices
        return super().indices(truth, evidence)

    @property
    def title(self) -> str:
        sides = {"above": self.above, "below": self.below}
        bounds = " and ".join(f"{side} {bound:g}" for side, bound in sides.items() if bound is not None)
        return f"share with {self.quantity} {bounds}, {self.model.title}" if bounds else super().title

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        if self.above is None and self.below is None:
            return self.index(self.method, truth, evidence)
        try:
            value = self.index(self.method, truth, evidence)
        except NoSolution:
            return 0.0
        high_enough = self.above is None or value > self.above
        low_enough = self.below is None or value < self.below
        return float(high_enough and low_enough)


class ScaledChiSquare(_Index):
    method: Literal["chi_square"] = "chi_square"

    quantity: ClassVar[str] = "scaled chi-square"
    citation: ClassVar[str] = "Satorra & Bentler (1994); Asparouhov & Muthén (2010)"


class Cfi(_Index):
    method: Literal["cfi"] = "cfi"

    quantity: ClassVar[str] = "CFI"
    citation: ClassVar[str] = "Bentler (1990)"


class Tli(_Index):
    method: Literal["tli"] = "tli"

    quantity: ClassVar[str] = "TLI"
    citation: ClassVar[str] = "Tucker & Lewis (1973)"


class Rmsea(_Index):
    method: Literal["rmsea"] = "rmsea"

    quantity: ClassVar[str] = "RMSEA"
    citation: ClassVar[str] = "Steiger (1990)"


class Srmr(_Index):
    method: Literal["srmr"] = "srmr"

    quantity: ClassVar[str] = "SRMR"
    citation: ClassVar[str] = "Hu & Bentler (1999)"


class Rejection(_OfFit):
    method: Literal["rejection"] = "rejection"
    alpha: Real = Field(default=0.05, gt=0, lt=1)

    quantity: ClassVar[str] = "share rejected by the scaled test"
    citation: ClassVar[str] = ScaledChiSquare.citation

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        try:
            return float(self.index("p_value", truth, evidence) < self.alpha)
        except NoSolution:
            return 1.0


class ProperSolution(_OfFit):
    method: Literal["proper_solution"] = "proper_solution"

    quantity: ClassVar[str] = "share with a proper solution"
    citation: ClassVar[str] = "Boomsma (1985)"
    best: ClassVar[Best] = "highest"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        try:
            self.fit(truth, evidence)
        except NoSolution:
            return 0.0
        return 1.0
