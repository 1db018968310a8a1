"""What every measure is."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, SerializeAsAny

from simstudy.errors import suggestion
from simstudy.evidence import Evidence
from simstudy.fitting.confirmatory.pattern import FORMS
from simstudy.methods import Method, problem
from simstudy.model import FactorModel
from simstudy.models import MODELS, Fit, Model
from simstudy.models.screening import attentive
from simstudy.populations.base import Population
from simstudy.retention.base import Decision

Best = Literal["lowest", "highest", "zero"]


def _model(entry: Any) -> Model:
    """The model that an entry names. A confirmatory one may go by its form alone."""
    if isinstance(entry, str) and entry in FORMS:
        entry = {"method": "confirmatory", "form": entry}
    if isinstance(entry, str) and entry not in MODELS.members:
        raise problem(f"unknown model '{entry}'. {suggestion(entry, [*FORMS, *MODELS.members])}")
    return MODELS.parse(entry)


ModelEntry = Annotated[SerializeAsAny[Model], BeforeValidator(_model)]


class Measure(Method):
    """One number for each data set and recipe. With a `model`, it scores that model's fit."""

    model: ModelEntry | None = Field(default=None, exclude_if=lambda model: model is None)

    quantity: ClassVar[str]
    # Which values are the good ones. None where simstudy cannot know.
    best: ClassVar[Best | None] = None
    needs_decision: ClassVar[bool] = False

    @property
    def title(self) -> str:
        return self.quantity if self.model is None else f"{self.quantity}, {self.model.title}"

    @property
    def needs_true_model(self) -> bool:
        """Whether it reads more of the truth than its numbers of items and of dimensions."""
        return True

    def unsuited(self, items: int, categories: int | None) -> str | None:
        reason = self.model and self.model.unsuited(items, categories)
        return f"has a model that {reason}" if reason else None

    def unsuited_to(self, population: Population) -> str | None:
        """Why it has no value in this population, if it has none."""
        if self.model and self.model.needs_truth and not population.has_loadings:
            return (
                "takes its key from the true loadings, which a matrix does not have, nor `verdict: narrow`. "
                "Give it `scales`"
            )
        return None

    def definition(self) -> dict[str, Any]:
        return super().definition() | ({"model": self.model.definition()} if self.model else {})

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        raise NotImplementedError

    def value(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        """Its value for one recipe's view of a data set, or a `MethodError`.

        `decision` is None where the rule failed.
        """
        if self.needs_decision:
            return self.compute(truth, evidence, decision)
        # Most models need no smoothed matrix, and booklets have none.
        view = (evidence.estimator.identity, evidence.smoother.identity) if self.model else evidence.spectrum
        return evidence.once((self.identity, view), lambda: self.compute(truth, evidence, None))

    def fit(self, truth: FactorModel, evidence: Evidence) -> Fit:
        """Its `model`, fitted to the persons whom `analyze` would keep."""
        assert self.model is not None
        return self.model.given(truth).fit(attentive(evidence))
