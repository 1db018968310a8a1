"""A user's function as a population: `function(rng, **options)` returns a `FactorModel`."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from simstudy.errors import MethodError
from simstudy.methods import UserMethod
from simstudy.model import FactorModel, ImpossibleModel
from simstudy.populations.base import MAX_ITEMS, ModelPopulation, Shape


class UserPopulation(UserMethod, ModelPopulation):
    dimensions: ClassVar[None] = None
    arguments: ClassVar[tuple[str, ...]] = ("rng",)

    @cached_property
    def _fixed_model(self) -> None:
        """A function that leaves `rng` alone may still not be constant."""

    def draw_model(self, rng: np.random.Generator) -> FactorModel:
        try:
            model = self.call(rng)
        except MethodError as error:
            if isinstance(error.__cause__, ImpossibleModel):
                raise error.__cause__ from None
            raise
        if not isinstance(model, FactorModel) or not 2 <= model.items <= MAX_ITEMS:
            raise MethodError(
                f"{self.method} should return a simstudy.FactorModel of 2 to {MAX_ITEMS:,} items"
            )
        return model

    def shapes(self) -> list[Shape]:
        """That of one trial."""
        model = self._trial_model()
        return [Shape(model.items, model.categories)]
