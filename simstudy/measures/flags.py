"""What a comparison of groups finds: the items that it flags, and the steps that it rejects.

A data set without a solution counts against the method, so that it stays in the denominator.
"""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.confirmatory.solution import NoSolution
from simstudy.fitting.invariance.parameters import StepName
from simstudy.measures.base import Best, Measure, ModelEntry
from simstudy.methods import Real, problem
from simstudy.model import FactorModel
from simstudy.models import Confirmatory
from simstudy.models.invariance import Invariance, invariance, unsuited_to_groups
from simstudy.models.screening import attentive
from simstudy.populations.base import Population
from simstudy.retention.base import Decision


class _OfGroups(Measure):
    model: ModelEntry = Confirmatory()

    citation: ClassVar[str] = "simstudy, on the models of Wu & Estabrook (2016)"

    @model_validator(mode="after")
    def _compares_groups(self) -> Self:
        if not isinstance(self.model, Confirmatory):
            raise problem("groups are compared under a confirmatory model. Name one.", "model")
        if reason := unsuited_to_groups(self.model):
            raise problem(f"{reason}. Name such a one.", "model")
        return self

    def unsuited_to(self, population: Population) -> str | None:
        if not population.has_groups:
            return "needs `groups` in the population"
        return super().unsuited_to(population)

    def comparison(self, truth: FactorModel, evidence: Evidence) -> Invariance:
        assert isinstance(self.model, Confirmatory)
        return invariance(self.model.given(truth), attentive(evidence))


class FalseFlags(_OfGroups):
    method: Literal["false_flags"] = "false_flags"

    quantity: ClassVar[str] = "share in which a fair item is flagged"
    best: ClassVar[Best] = "lowest"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        try:
            return float(self.comparison(truth, evidence).flagged[~truth.biased].any())
        except NoSolution:
            return 1.0


class TrueFlags(_OfGroups):
    method: Literal["true_flags"] = "true_flags"

    quantity: ClassVar[str] = "share of the biased items that are flagged"
    best: ClassVar[Best] = "highest"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        if not truth.biased.any():
            raise MethodError("no item is biased")
        try:
            return float(self.comparison(truth, evidence).flagged[truth.biased].mean())
        except NoSolution:
            return 0.0


class StepRejection(_OfGroups):
    """The configural step is judged by its own test, and each other by its difference from the one before."""

    method: Literal["step_rejection"] = "step_rejection"
    step: StepName = "intercepts"
    alpha: Real = Field(default=0.05, gt=0, lt=1)

    quantity: ClassVar[str] = "share in which a step of invariance is rejected"
    citation: ClassVar[str] = "Wu & Estabrook (2016); Satorra (2000); Satorra & Bentler (2001)"

    @property
    def title(self) -> str:
        return f"share in which the {self.step} step is rejected, {self.model.title}"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        step = next((each for each in self.comparison(truth, evidence).steps if each.step == self.step), None)
        if step is None:
            raise MethodError(f"these items have no step of {self.step}")
        p_value = step.fit.p_value if step.fit and self.step == "configural" else step.p_value
        return float(p_value is None or p_value < self.alpha)
