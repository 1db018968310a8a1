"""Persons who enter the sample with unequal chances. A weight is the inverse of that chance.

The chance grows exponentially with a person's rank on a score, so the weights are bounded. How steeply is
set by Kish's (1965) design effect, mean(w^2) / mean(w)^2 in the sample, which is mean(p) * mean(1 / p) in
the population.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simstudy.errors import MethodError, counted
from simstudy.methods import Options, Real, Whole, problem
from simstudy.populations.values import Numbers

Favoured = Literal["high", "low", "extremes"]
# Below this, drawing the persons who are passed over would be nearly all of a study's work.
_LOWEST_RATE = 0.01
_STEEPEST = 100.0  # where the search for a steepness ends


class UnequalSelection(Options):
    """The score is a `factor`, the sum of some `items`, or else unrelated to everything."""

    design_effect: Real = Field(ge=1, le=20)
    factor: Whole | None = Field(default=None, ge=1)
    items: Numbers | None = None
    favours: Favoured = "high"

    example: ClassVar[str] = "{design_effect: 2, factor: 1}"

    @model_validator(mode="after")
    def _one_score(self) -> Self:
        if self.factor and self.items:
            raise problem("give either `factor` or `items`.")
        return self

    def scores(self, traits: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What selection goes by, for persons with these scores on the major factors and these responses."""
        if self.factor:
            if self.factor > len(traits):
                raise MethodError(
                    f"`selection` names factor {self.factor}, but the population has "
                    f"{counted(len(traits), 'major factor')}. Lower it, or select by `items`."
                )
            return traits[self.factor - 1]
        if self.items:
            if max(self.items) > len(values):
                raise MethodError(f"`selection` names item {max(self.items)}, but there are {len(values)}.")
            return values[np.unique(self.items) - 1].sum(axis=0, dtype=float)
        return rng.random(values.shape[1:])

    def chances(self, pilot: np.ndarray) -> "SelectionChances":
        """Those that give the design effect in a population with the pilot's scores, or a `MethodError`.

        The pilot's persons are in no sample, so the weights are exact whatever its own error.
        """
        from scipy.optimize import brentq  # slow to import, and every command loads this file

        equal = SelectionChances(np.sort(pilot), self.favours, 0.0)

        def excess(steepness: float) -> float:
            chances = replace(equal, steepness=steepness).of(pilot)
            return chances.mean() * (1 / chances).mean() - self.design_effect

        if excess(_STEEPEST) >= 0:
            found = replace(equal, steepness=brentq(excess, 0, _STEEPEST, xtol=1e-6))
            if found.rate >= _LOWEST_RATE:
                return found
        raise MethodError(
            f"the items of `selection` vary too little for a design effect of {self.design_effect:g}. Name "
            "more items, or lower it."
        )


@dataclass(frozen=True, eq=False)
class SelectionChances:
    """The chance of being selected, as a function of a score. `pilot` has the population's scores, rising."""

    pilot: np.ndarray
    favours: Favoured
    steepness: float

    @property
    def rate(self) -> float:
        """The share of the population that is selected."""
        return float(self.of(self.pilot).mean())

    def of(self, scores: np.ndarray) -> np.ndarray:
        """The chance of each of these scores. The most favoured score of the pilot has 1."""
        shortfall = self._standing(self.pilot).max() - self._standing(scores)
        return np.exp(-self.steepness * np.maximum(shortfall, 0))

    def _standing(self, scores: np.ndarray) -> np.ndarray:
        """From 0 for the least favoured to 1 for the most. Equal scores share their middle rank."""
        below, up_to = self.pilot.searchsorted(scores, "left"), self.pilot.searchsorted(scores, "right")
        rank = (below + up_to) / (2 * len(self.pilot))
        if self.favours == "extremes":
            return np.abs(2 * rank - 1)
        return rank if self.favours == "high" else 1 - rank
