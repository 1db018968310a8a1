"""A user's function as a population: `function(rng, **options)` returns a `FactorModel`."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from simstudy.errors import MethodError
from simstudy.methods import UserMethod
from simstudy.model import FactorModel, ImpossibleModel
from simstudy.numerics import seeds
from simstudy.populations.base import DataSet, ModelPopulation, ModelSample, Shape
from simstudy.populations.values import MAX_ITEMS
from simstudy.responses import MISSING, Responses

# These show a kind of item that one data set in ten has, 19 times in 20. A rarer kind is refused by an
# estimator that it does not suit.
_TRIALS_OF_THE_ITEMS = 30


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
        if getattr(model.sample, "__func__", None) is not FactorModel.sample:
            raise MethodError(
                f"{self.method} returns a model with its own `sample`, which a study cannot use: it needs "
                "the factor scores too. Override `traits(persons, rng)` or `respond(traits, rng)`, the two "
                "halves of `sample`, instead."
            )
        kind = type(model)
        if self.is_survey and (kind.traits, kind.respond) != (FactorModel.traits, FactorModel.respond):
            raise MethodError(
                f"{self.method} returns a model with its own `traits` or `respond`, which `groups`, "
                "`clusters` and `selection` would pass by. Return a plain FactorModel, or remove them."
            )
        return model

    def draw_clean(self, persons: int, rng: np.random.Generator) -> DataSet:
        """The model's `traits` and `respond` may be the user's code too."""
        try:
            data = super().draw_clean(persons, rng)
        except MethodError:
            raise
        except (Exception, SystemExit) as error:
            raise MethodError(f"the model of {self.method} raised {type(error).__name__}: {error}") from error
        responses = data.responses
        if not isinstance(responses, Responses) or responses.by_item.shape != (data.model.items, persons):
            raise MethodError(
                f"the model of {self.method} should respond as FactorModel.respond does, for every item "
                "and person"
            )
        assert isinstance(data, ModelSample)
        by_item = self._in_standard_coding(responses.by_item, data.model.categories)
        return replace(data, responses=replace(responses, by_item=by_item))

    def _in_standard_coding(self, values: np.ndarray, categories: int | None) -> np.ndarray:
        """Codes as int8 or measurements as float64, since the type alone says whether -1 is a response."""
        if categories is None:
            if values.dtype.kind == "f":
                return values.astype(float, copy=False)
            if values.dtype == np.int8 and values.min() >= MISSING:
                return values
            raise MethodError(
                f"the model of {self.method} has continuous items, but responds with {values.dtype} values. "
                "Return floats with NaN for a missing response, or give the model thresholds"
            )
        codes = np.where(np.isnan(values), MISSING, values) if values.dtype.kind == "f" else values
        if len(strays := codes[~np.isin(codes, range(MISSING, categories))]):
            raise MethodError(
                f"the model of {self.method} responds with {strays[0]}, but its thresholds give the codes "
                f"0 to {categories - 1}. Return those, with -1 or NaN for a missing response"
            )
        return codes.astype(np.int8, copy=False)

    def item_categories(self) -> set[int | None]:
        """Those of several trials, since the function may draw the kind of its items."""
        found, rng = super().item_categories(), seeds.stream("trial")
        for _ in range(_TRIALS_OF_THE_ITEMS):
            start = rng.bit_generator.state
            with suppress(MethodError, ImpossibleModel):  # the run records and counts these
                found.add(self.draw_model(rng).categories)
            if rng.bit_generator.state == start:
                break
        return found

    def shapes(self) -> list[Shape]:
        """That of one trial."""
        model = self._trial_model()
        return [Shape(model.items, model.categories)]
