"""Responses -> matrix -> smoothed matrix -> eigenvalues -> decision.

Studies and `analyze` both go through `Pipeline`, so a study vouches for the code that users run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from simstudy.correlations.base import Estimate, Estimator
from simstudy.errors import MethodError, listing
from simstudy.numerics.spectrum import Spectrum
from simstudy.numerics.work import Work
from simstudy.responses import Responses
from simstudy.retention.base import Decision, Evidence, Rule
from simstudy.retention.references import References
from simstudy.smoothers.base import Context, Repair, Smoother

T = TypeVar("T")


@dataclass(frozen=True)
class Recipe:
    """One way from responses to a number of dimensions."""

    estimator: Estimator
    smoother: Smoother
    rule: Rule

    @property
    def names(self) -> tuple[str, str, str]:
        return self.estimator.name, self.smoother.name, self.rule.name


@dataclass(frozen=True)
class Settings:
    """What stays the same from one data set to the next.

    Attributes
    ----------
    shared_seed
        Seeds the references that depend only on the numbers of persons and items.
    with_axes
        Whether a rule will ask for the principal-axis eigenvalues of the reference draws.
    """

    shared_seed: int
    with_axes: bool = False
    tight: bool = True
    work: Work = Work()  # noqa: RUF009 - frozen

    @classmethod
    def for_rules(cls, rules: Sequence[Rule], shared_seed: int, **rest: Any) -> "Settings":
        return cls(shared_seed, any(rule.reads_axes for rule in rules), **rest)


class Pipeline:
    """One data set. Each stage is computed once, however many recipes share it, and so is its failure."""

    def __init__(self, context: Context, persons: int, items: int, seed: int, settings: Settings) -> None:
        self.context = context
        self.references = References(
            context.responses, persons, items, seed, settings.shared_seed, settings.with_axes, settings.work
        )
        self._stages: dict[tuple[str, ...], Any] = {}

    @classmethod
    def from_responses(cls, responses: Responses, seed: int, settings: Settings) -> "Pipeline":
        """Constant items are dropped: `context.kept` says which remain."""
        kept = responses.varying()
        responses = responses.select(kept)
        return cls(
            Context(responses, kept, settings.tight),
            responses.effective_persons,
            responses.items,
            seed,
            settings,
        )

    @classmethod
    def from_matrix(
        cls, matrix: np.ndarray, estimator: Estimator, persons: int, seed: int, settings: Settings
    ) -> "Pipeline":
        pipeline = cls(Context(tight=settings.tight), persons, len(matrix), seed, settings)
        pipeline._stages["estimate", estimator.name] = Estimate(matrix)
        return pipeline

    def estimate(self, estimator: Estimator) -> Estimate:
        return self._once(("estimate", estimator.name), lambda: self._estimate(estimator))

    def spectrum(self, estimator: Estimator) -> Spectrum:
        """The matrix before smoothing."""
        return self._once(("spectrum", estimator.name), lambda: Spectrum(self.estimate(estimator).matrix))

    def repair(self, estimator: Estimator, smoother: Smoother) -> Repair:
        key = ("repair", estimator.name, smoother.name)
        return self._once(key, lambda: smoother.apply(self.spectrum(estimator), self.context))

    def decide(self, recipe: Recipe) -> Decision:
        estimator, smoother, rule = recipe.estimator, recipe.smoother, recipe.rule
        if rule.reads_matrix:
            spectrum = self.repair(estimator, smoother).spectrum
            # Where nothing was smoothed, a quick rule gives the same answer under every smoother.
            shared = spectrum is self.spectrum(estimator) and not rule.slow
            key = ("decide", estimator.name, "" if shared else smoother.name, rule.name)
        else:
            spectrum, key = Spectrum(np.eye(self._enough_items().items)), ("decide", "", "", rule.name)
        return self._once(
            key, lambda: rule.decide(Evidence(spectrum, estimator, smoother, self.context, self.references))
        )

    def _once(self, key: tuple[str, ...], compute: Callable[[], T]) -> T:
        if key not in self._stages:
            try:
                self._stages[key] = compute()
            except (MethodError, np.linalg.LinAlgError) as error:
                self._stages[key] = str(error)
        if isinstance(self._stages[key], str):
            raise MethodError(self._stages[key])
        return self._stages[key]

    def _enough_items(self) -> Responses:
        if self.references.items < 2:
            raise MethodError("fewer than two items vary, so there is nothing to correlate")
        return self.references.data

    def _estimate(self, estimator: Estimator) -> Estimate:
        responses = self._enough_items()
        estimate = estimator.estimate(responses)
        if np.isnan(estimate.matrix.sum()):
            raise MethodError(_why_undefined(estimate.matrix, responses))
        return estimate


def _why_undefined(matrix: np.ndarray, responses: Responses) -> str:
    pairs = np.argwhere(np.isnan(np.triu(matrix, 1)))
    first, second = (responses.names[i] for i in pairs[0])
    both = np.isfinite(Responses(responses.by_item[pairs[0]], (first, second)).as_floats()).all(axis=0).sum()
    cause = f"nobody answered both {first} and {second}"
    if both:
        cause = f"{first} and {second} do not both vary among the {both} who answered both"
    others = [f"{responses.names[i]} and {responses.names[j]}" for i, j in pairs[1:]]
    return f"{cause}, so they have no correlation" + (f" (nor do {listing(others, 3)})" if others else "")
