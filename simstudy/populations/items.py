"""How latent responses become observed ones: the settings that `factors` and `matrix` share."""

from itertools import pairwise
from typing import Annotated, Any

import numpy as np

from simstudy.methods import problem
from simstudy.model import MAX_CUTS
from simstudy.populations import booklets as planned
from simstudy.populations.base import Shape
from simstudy.populations.modelled import ModelPopulation
from simstudy.populations.values import (
    Several,
    Shares,
    Value,
    Values,
    ValueTable,
    by_depth,
    draw,
    draw_whole,
    is_rows,
    require_one_each,
    support,
    whole_from,
)

# `categories` divides this range of the latent response evenly, which gives bell-shaped ratings.
_RATING_RANGE = 2.5
_Categories = Annotated[Value, whole_from(2, MAX_CUTS + 1)]


class ItemPopulation(ModelPopulation):
    thresholds: ValueTable | None = None
    categories: Annotated[Several, by_depth(_Categories, tuple[_Categories, ...])] | None = None
    threshold_shift: Values = 0.0
    alternate_thresholds: bool = False
    guessing: Shares = 0.0
    missing: Shares = 0.0
    booklets: planned.Booklets | None = None

    def item_range(self) -> tuple[int, int]:
        """The fewest and the most items that a data set can have."""
        raise NotImplementedError

    def shapes(self) -> list[Shape]:
        categories = None
        if self.categories is not None:
            listed = self.categories if isinstance(self.categories, tuple) else (self.categories,)
            categories = int(max(support(value)[1] for value in listed))
        elif all(self._threshold_rows()):
            categories = max(map(len, self._threshold_rows())) + 1
        return [Shape(items, categories) for items in sorted(set(self.item_range()))]

    def check_items(self) -> None:
        """Refuse settings that do not fit the items. A subclass calls it once `item_range` can be asked."""
        fewest, most = self.item_range()
        items = most if fewest == most else None
        for key in ("categories", "threshold_shift", "guessing", "missing"):
            require_one_each(getattr(self, key), items, "items", key)
        if is_rows(self.thresholds):
            require_one_each(self.thresholds, items, "items", "thresholds")
        if self.thresholds is not None and self.categories is not None:
            raise problem("give either `thresholds` or `categories`, which sets them.", "categories")
        for row in self._threshold_rows():
            if len(row) > MAX_CUTS:
                raise problem(f"an item can have at most {MAX_CUTS}.", "thresholds")
            fixed = [cut for cut in row if isinstance(cut, float)]  # drawn ones are sorted
            if any(low >= high for low, high in pairwise(fixed)):
                raise problem(
                    "an item's thresholds must rise. To give each item its own, write a list for each, as "
                    "in [[0.5], [-0.5]].",
                    "thresholds",
                )
        if self.guessing and self.categories is None and not any(self._threshold_rows()):
            raise problem("continuous items cannot be guessed. Add `thresholds: [0]`.", "guessing")
        if self.booklets:
            planned.check_booklets(self.booklets, fewest, items)

    def draw_items(self, items: int, rng: np.random.Generator) -> dict[str, Any]:
        """The keywords of `FactorModel` that these settings decide."""
        cuts = self._draw_cuts(items, rng) + draw(self.threshold_shift, rng, items)[:, None]
        if self.alternate_thresholds:
            every_second = cuts[1::2]
            every_second[np.isfinite(every_second)] *= -1
        return {
            "thresholds": np.sort(cuts, axis=1),
            "guessing": draw(self.guessing, rng, items),
            "missing": draw(self.missing, rng, items),
            "booklets": planned.pattern(self.booklets, items) if self.booklets else None,
        }

    def _threshold_rows(self) -> tuple[Any, ...]:
        """One row for each item, or one for all. An empty row is that of continuous items."""
        if self.thresholds is None:
            return ((),)
        if not isinstance(self.thresholds, tuple):
            return ((self.thresholds,),)
        return self.thresholds if is_rows(self.thresholds) else (self.thresholds,)

    def _draw_cuts(self, items: int, rng: np.random.Generator) -> np.ndarray:
        """Items x cuts, padded with +inf."""
        if self.categories is not None:
            categories = draw_whole(self.categories, rng, items)[:, None]
            steps = np.arange(1, categories.max())
            return np.where(steps < categories, _RATING_RANGE * (2 * steps / categories - 1), np.inf)
        rows = self._threshold_rows()
        cuts = np.full((items, max(map(len, rows))), np.inf)
        if is_rows(self.thresholds):
            for item, row in enumerate(rows):
                cuts[item, : len(row)] = draw(row, rng)
        else:
            for position, cut in enumerate(rows[0]):
                cuts[:, position] = draw(cut, rng, items)
        return cuts
