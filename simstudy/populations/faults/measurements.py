"""Faults of measurements: their units, their limits, and values that are mistyped."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from simstudy.methods import problem
from simstudy.populations.faults.administration import Administration
from simstudy.populations.faults.base import Fault
from simstudy.populations.faults.item_choice import ItemChoice
from simstudy.populations.values import Value, draw, draw_whole, is_positive, support, whole_from

_MOST_WILD_PERSONS = 10_000


class _OfMeasurements(Fault):
    """Of its `items`, it acts on those that are measurements."""

    items: ItemChoice = ItemChoice()

    citation: ClassVar[str] = "simstudy"

    @property
    def items_needed(self) -> int:
        return self.items.items_needed

    def unsuited(self, items: int, categories: int | None) -> str | None:
        return None if categories is None else "needs measurements. Remove `categories` or `thresholds`"

    def chosen(self, given: Administration, rng: np.random.Generator) -> np.ndarray:
        """A mark for each item."""
        if not given.measured.any():
            raise self.refusal("needs measurements, but all the items have categories.")
        return self.items.choose(given, rng) & given.measured


class Rescaling(_OfMeasurements):
    """A value x becomes location + scale * x."""

    method: Literal["rescaling"] = "rescaling"
    location: Value = 0.0
    scale: Value = 1.0

    @model_validator(mode="after")
    def _keeps_direction(self) -> Self:
        if not is_positive(self.scale):
            raise problem("should be above 0, whatever is drawn.", "scale")
        return self

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        chosen = self.chosen(given, rng)
        location = np.where(chosen, draw(self.location, rng, len(chosen)), 0)
        scale = np.where(chosen, draw(self.scale, rng, len(chosen)), 1)
        rescaled = replace(
            given,
            values=location[:, None] + scale[:, None] * given.values,
            floor=location + scale * given.floor,
            ceiling=location + scale * given.ceiling,
            middle=location + scale * given.middle,
            traits=None,  # the values are no longer the model's latent responses
        )
        return rescaled.noting_items("location", location).noting_items("unit", scale)


class Limits(_OfMeasurements):
    """A value beyond the `floor` or the `ceiling` is recorded as that limit."""

    method: Literal["limits"] = "limits"
    floor: Value | None = None
    ceiling: Value | None = None

    @model_validator(mode="after")
    def _leave_room(self) -> Self:
        if self.floor is None and self.ceiling is None:
            raise problem("give a `floor`, a `ceiling`, or both.")
        if self.floor is None or self.ceiling is None:
            return self
        if support(self.floor)[1] >= support(self.ceiling)[0]:
            raise problem("should be above the floor, whatever is drawn.", "ceiling")
        return self

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        chosen = self.chosen(given, rng)
        floor, ceiling, middle = given.floor, given.ceiling, given.middle.copy()
        if self.floor is not None:
            floor = np.where(chosen, np.maximum(floor, draw(self.floor, rng, len(chosen))), floor)
        if self.ceiling is not None:
            ceiling = np.where(chosen, np.minimum(ceiling, draw(self.ceiling, rng, len(chosen))), ceiling)
        if (floor > ceiling).any():
            raise self.refusal("puts an item's floor above its ceiling.")
        bounded = np.isfinite(floor) & np.isfinite(ceiling)
        middle[bounded] = (floor[bounded] + ceiling[bounded]) / 2
        values = np.clip(given.values, floor[:, None], ceiling[:, None])
        limited = replace(given, values=values, floor=floor, ceiling=ceiling, middle=middle, traits=None)
        return limited.noting_items("floor", floor).noting_items("ceiling", ceiling)


class WildValues(_OfMeasurements):
    """For a number of `persons`, the values of some `items`, chosen for each, are `times` too large."""

    method: Literal["wild_values"] = "wild_values"
    persons: Annotated[Value, whole_from(0, _MOST_WILD_PERSONS)] = 1.0
    items: ItemChoice = ItemChoice(count=1)
    times: Value = 10.0

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        affected = rng.permutation(given.size) < draw_whole(self.persons, rng)[0]
        values = given.values.copy()
        for person in np.flatnonzero(affected):
            chosen = self.chosen(given, rng)
            values[chosen, person] *= draw(self.times, rng, chosen.sum())
        return replace(given, values=values).noting_persons(self.name, affected)
