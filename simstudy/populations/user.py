"""A user's function as a population: `function(rng, **options)` returns a `FactorModel`.

Or `function(rng, persons, **options)` returns responses and their number of dimensions.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from simstudy.errors import InputError, MethodError
from simstudy.methods import UserMethod
from simstudy.model import FactorModel, ImpossibleModel
from simstudy.numerics import seeds
from simstudy.numerics.global_generators import seed_for, seeded
from simstudy.populations.base import DataSet, Population, Shape
from simstudy.populations.faults import Administration
from simstudy.populations.given import GivenSample
from simstudy.populations.modelled import MAX_ATTEMPTS, ModelPopulation, first_possible
from simstudy.populations.values import MAX_ITEMS
from simstudy.responses import MISSING, Responses

# These show a kind of item that one data set in ten has, 19 times in 20. A rarer kind is refused by an
# estimator that it does not suit.
_TRIALS_OF_THE_ITEMS = 30
_TRIAL_PERSONS = 100  # enough to show what kind the items are


class UserPopulation(UserMethod, ModelPopulation):
    dimensions: ClassVar[None] = None
    arguments: ClassVar[tuple[str, ...]] = ("rng",)

    def function(self) -> Callable[..., Any]:
        """The function, which may take `persons` beside its options."""
        try:
            return super().function()
        except InputError:
            with suppress(InputError):
                return UserMethod.function(self._with_persons(_TRIAL_PERSONS))
            raise

    def _with_persons(self, persons: int) -> Self:
        return self.model_copy(update={"options": self.options | {"persons": persons}})

    @property
    def _asks_for_persons(self) -> bool:
        """Whether it needs to be given `persons`: it has no default for them, and they are no option."""
        module, name = self.method.split(":")
        function = getattr(sys.modules.get(module), name, None) or self.function()
        parameter = inspect.signature(function).parameters.get("persons")
        is_required = parameter is not None and parameter.default is parameter.empty
        return is_required and "persons" not in self.options

    def _returned(self, persons: int, rng: np.random.Generator) -> FactorModel | GivenSample:
        """One attempt, which may raise `ImpossibleModel`."""
        try:
            result = (self._with_persons(persons) if self._asks_for_persons else self).call(rng)
        except MethodError as error:
            if isinstance(error.__cause__, ImpossibleModel):
                raise error.__cause__ from None
            raise
        if not (isinstance(result, tuple) and len(result) == 2):
            return self._checked(result)
        if self.is_survey:
            raise MethodError(
                f"{self.method} returns responses, but `groups`, `clusters` and `selection` need a factor "
                "model. Remove them."
            )
        return GivenSample.of(result[0], result[1], persons, self.method)

    def _checked(self, model: Any) -> FactorModel:
        if not isinstance(model, FactorModel) or not 2 <= model.items <= MAX_ITEMS:
            raise MethodError(
                f"{self.method} should return a simstudy.FactorModel of 2 to {MAX_ITEMS:,} items, "
                "or a pair: the responses, and their number of dimensions"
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

    def draw(self, persons: int, rng: np.random.Generator) -> DataSet:
        """One data set, with the global generators seeded for the methods of the user's model too."""
        with seeded(seeds.derive(seed_for(rng), "responses")):
            return super().draw(persons, rng)

    def draw_clean(self, persons: int, rng: np.random.Generator) -> DataSet:
        """One data set, or a `MethodError`. It is checked, since `traits` and `respond` may be the user's."""
        result, impossible_draws = first_possible(partial(self._returned, persons), rng, MAX_ATTEMPTS)
        if isinstance(result, GivenSample):
            return replace(result, impossible_draws=impossible_draws)
        try:
            data = self.sample_of(result, impossible_draws, persons, rng)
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
        by_item = self._in_standard_coding(responses.by_item, data.model.categories)
        return replace(data, responses=replace(responses, by_item=by_item))

    def administration(self, clean: DataSet) -> Administration:
        return clean.administration() if isinstance(clean, GivenSample) else super().administration(clean)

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
        strays = codes[~np.isin(codes, range(MISSING, categories))]
        if len(strays):
            raise MethodError(
                f"the model of {self.method} responds with {strays[0]}, but its thresholds give the codes "
                f"0 to {categories - 1}. Return those, with -1 or NaN for a missing response"
            )
        return codes.astype(np.int8, copy=False)

    def check(self) -> None:
        self.shapes()  # makes the trial, in place of that of a `draw_model`
        Population.check(self)

    def _trials(self) -> Iterator[FactorModel | GivenSample]:
        """Several of its results, since it may draw their kind, or that of their items."""
        rng = seeds.stream("trial")
        for _ in range(_TRIALS_OF_THE_ITEMS):
            start = rng.bit_generator.state
            with suppress(MethodError, ImpossibleModel):  # the run records and counts these
                yield self._returned(_TRIAL_PERSONS, rng)
            if rng.bit_generator.state == start:
                break

    @cached_property
    def has_model(self) -> bool:
        return all(isinstance(result, FactorModel) for result in self._trials())

    def item_categories(self) -> set[int | None]:
        return super().item_categories() | {_shape(result).categories for result in self._trials()}

    def shapes(self) -> list[Shape]:
        """That of one trial."""
        return [_shape(self.trial(partial(self._returned, _TRIAL_PERSONS)))]


def _shape(result: FactorModel | GivenSample) -> Shape:
    described = result.responses if isinstance(result, GivenSample) else result
    return Shape(described.items, described.categories)
