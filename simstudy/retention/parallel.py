"""Parallel analysis (Horn, 1965): keep the leading eigenvalues that exceed those of structureless data."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, WrapValidator

from simstudy.evidence import Evidence
from simstudy.methods import Real, Whole
from simstudy.retention.base import TIE, Decision, Rule
from simstudy.retention.draws import fewest_draws
from simstudy.retention.references import FROM_RESPONSES, Kind, pool


def _one_message(value: Any, validate: Any) -> Any:
    """The validated value. pydantic would give an error for each member of the union."""
    try:
        return validate(value)
    except ValueError:
        raise ValueError("should be `mean` or a percentile from 0 to 100") from None


Percentile = Annotated[Annotated[Real, Field(ge=0, le=100)] | Literal["mean"], WrapValidator(_one_message)]
Draws = Annotated[Whole, Field(ge=1, le=100_000)]


class Parallel(Rule):
    method: Literal["parallel"] = "parallel"
    reference: Kind = "permutation"
    draws: Draws = 1000
    percentile: Percentile = 95.0

    title: ClassVar[str] = "parallel analysis"
    citation: ClassVar[str] = "Horn (1965); Glorfeld (1995)"
    axes: ClassVar[bool] = False  # whether the diagonal has squared multiple correlations

    @property
    def needs_responses(self) -> bool:
        return self.reference != "normal"

    @property
    def slow(self) -> bool:
        return self.reference in FROM_RESPONSES

    @property
    def ignores_groups(self) -> bool:
        return self.reference in ("bootstrap", "coin_flip")

    def unsuited(self, items: int, categories: int | None) -> str | None:
        if self.reference == "coin_flip" and categories is None:
            return "can flip coins only for categorical items. Use the permutation or normal reference"
        return None

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"version": 2 if self.reference in FROM_RESPONSES else 1}

    def observe(self, evidence: Evidence) -> np.ndarray:
        return evidence.eigenvalues

    def brief(self, evidence: Evidence) -> Decision:
        """Against thresholds that all data sets share, the count needs no eigenvalue to be computed."""
        if evidence.tight or self.axes or self.reference in FROM_RESPONSES:
            return self.answer(evidence)

        def thresholds() -> np.ndarray:
            reference = pool(evidence, self.reference, axes=False)
            return reference.threshold(self.draws, self.percentile, evidence.work) + TIE

        key = ("thresholds", self.identity, evidence.estimator.identity)
        return Decision(evidence.leading_above(evidence.once(key, thresholds)))

    def decide(self, evidence: Evidence) -> Decision:
        observed, reference = self.observe(evidence), pool(evidence, self.reference, self.axes)
        fewest = fewest_draws(evidence, self.draws, shared=self.reference not in FROM_RESPONSES)
        return reference.decide(observed, self.draws, self.percentile, fewest, evidence.work)
