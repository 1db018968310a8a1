"""What every measure is."""

from typing import ClassVar, Literal

from simstudy.evidence import Evidence
from simstudy.methods import Method
from simstudy.model import FactorModel
from simstudy.populations.base import Population
from simstudy.retention.base import Decision

Best = Literal["lowest", "highest", "zero"]


class Measure(Method):
    title: ClassVar[str]
    # None where simstudy cannot know.
    best: ClassVar[Best | None] = None
    needs_decision: ClassVar[bool] = False

    def unsuited_to(self, population: Population) -> str | None:
        """Why it has no value in this population, if it has none."""
        return None

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        raise NotImplementedError

    def value(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        """Its value for one recipe's view of a data set, or a `MethodError`.

        `decision` is None where the rule failed.
        """
        if self.needs_decision:
            return self.compute(truth, evidence, decision)
        return evidence.once((self.identity, evidence.spectrum), lambda: self.compute(truth, evidence, None))
