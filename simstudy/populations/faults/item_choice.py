"""The items that a fault concerns."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import model_validator

from simstudy.errors import MethodError
from simstudy.methods import Options, problem
from simstudy.populations.distributions import Distribution
from simstudy.populations.faults.administration import NO_SCALE, Administration
from simstudy.populations.values import (
    Count,
    Numbers,
    Portion,
    by_depth,
    draw,
    draw_whole,
    nearest_count,
    support,
)


class ItemChoice(Options):
    """Listed items, or a `share` or a `count` of the test's or of each of some `scales`; by default all.

    A bare list is short for `numbers`, and a bare value for `share`.
    """

    numbers: Numbers | None = None
    share: Portion | None = None
    count: Count | None = None
    scales: Annotated[Literal["each"] | Numbers | None, by_depth(Literal["each"] | None, Numbers)] = None
    placement: Literal["scattered", "first", "last"] = "scattered"

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        if isinstance(data, list | tuple):
            return {"numbers": data}
        is_distribution = isinstance(data, dict) and data.keys() & Distribution.model_fields.keys()
        return {"share": data} if is_distribution or not isinstance(data, dict | cls) else data

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.share is not None and self.count is not None:
            raise problem("give either `share` or `count`.")
        others = (self.share, self.count, self.scales)
        if self.numbers and (others != (None, None, None) or self.placement != "scattered"):
            raise problem("says it all. Remove the other keys.", "numbers")
        return self

    @property
    def items_needed(self) -> int:
        """The fewest items that it fits."""
        return max(self.numbers) if self.numbers else int(support(self.count or 0)[1])

    def choose(self, given: Administration, rng: np.random.Generator) -> np.ndarray:
        """A mark for each item, or a `MethodError`. One share or count is drawn for all the scales."""
        if self.numbers:
            return listed_items(given, self.numbers)
        chosen = np.zeros(len(given.values), dtype=bool)
        share = 1.0 if self.share is None else draw(self.share, rng)[0]
        count = None if self.count is None else draw_whole(self.count, rng)[0]
        pools = [np.ones_like(chosen)] if self.scales is None else items_by_scale(given, self.scales)
        for pool in pools:
            members = self._in_order(np.flatnonzero(pool), given.position, rng)
            if count is not None and count > len(members):
                raise MethodError(f"a fault asks for {count} items of {len(members)}. Lower its `count`.")
            wanted = nearest_count(share, len(members)) if count is None else count
            chosen[members[:wanted]] = True
        return chosen

    def _in_order(self, members: np.ndarray, position: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """These items, with those first that the `placement` takes first."""
        if self.placement == "scattered":
            return rng.permutation(members)
        on_form = members[position[members].argsort()]
        return on_form if self.placement == "first" else on_form[::-1]


def listed_items(given: Administration, numbers: tuple[int, ...]) -> np.ndarray:
    """A mark for each item, true for those with these numbers, which count from 1."""
    items = len(given.values)
    if max(numbers) > items:
        raise MethodError(f"a fault names item {max(numbers)}, but there are {items}.")
    return np.isin(np.arange(1, items + 1), numbers)


def items_by_scale(given: Administration, scales: Literal["each"] | tuple[int, ...]) -> list[np.ndarray]:
    """For each of these scales, which count from 1, a mark for each item."""
    known = (np.unique(given.scale[given.scale != NO_SCALE]) + 1).tolist()
    if not known:
        raise MethodError("a fault goes by scales, but the population has no factors. List the items.")
    wanted = known if scales == "each" else sorted(set(scales))
    if unknown := set(wanted) - set(known):
        raise MethodError(f"a fault names scale {min(unknown)}, but no item loads most on such a factor.")
    return [given.scale == number - 1 for number in wanted]
