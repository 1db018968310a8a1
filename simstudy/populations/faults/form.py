"""How the form is written: the order of its items, and the direction of their wording."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from simstudy.populations.faults.administration import Administration
from simstudy.populations.faults.base import Fault
from simstudy.populations.faults.item_choice import ItemChoice


class ShuffledItems(Fault):
    """The form has the items in a random order, the same for all persons. The file keeps their order."""

    method: Literal["shuffled_items"] = "shuffled_items"

    citation: ClassVar[str] = "simstudy"

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        position = rng.permutation(len(given.values))
        return replace(given, position=position).noting_items("position", position + 1)


class ReversedItems(Fault):
    """Some items are worded in reverse. The file holds them as they were answered, or `recoded`."""

    method: Literal["reversed_items"] = "reversed_items"
    items: ItemChoice
    recoded: bool = False

    citation: ClassVar[str] = "simstudy"

    @property
    def items_needed(self) -> int:
        return self.items.items_needed

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        chosen = self.items.choose(given, rng) & ~given.reverse_worded
        given = replace(given, reverse_worded=given.reverse_worded | chosen).noting_items(self.name, chosen)
        if self.recoded:
            return replace(given, recoded=given.recoded | chosen)
        if given.model and given.model.guessing[chosen].any():
            raise self.refusal("cannot reverse items that are guessed. Remove `guessing`.")
        model = given.model.mirrored(chosen) if given.model else None
        return replace(given, values=given.mirrored(given.values, chosen), model=model)
