"""Local dependence: small sets of items whose errors correlate."""

from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simstudy.methods import Options, Whole, problem
from simstudy.populations.values import (
    Count,
    Shares,
    draw,
    draw_whole,
    require_one_each,
    support,
)

_ItemSet = Annotated[tuple[Annotated[Whole, Field(ge=1)], ...], Field(min_length=2)]


class Testlets(Options):
    """Listed sets of items; or `count` sets of `size`, drawn at random, that share no item.

    `correlation` is that of two of a set's items, given the major factors.
    """

    correlation: Shares
    items: tuple[_ItemSet, ...] | None = None
    count: Count | None = None
    size: Whole = Field(default=4, ge=2)

    example: ClassVar[str] = "{count: 2, correlation: 0.3}"

    @model_validator(mode="after")
    def _listed_or_drawn(self) -> Self:
        if (self.items is None) == (self.count is None):
            raise problem("give either `count`, or `items` such as [[1, 2], [5, 6]].")
        if any(len(set(members)) < len(members) for members in self.items or ()):
            raise problem("a set names an item twice.", "items")
        fewest, most = support(len(self.items or ()) if self.count is None else self.count)
        require_one_each(self.correlation, int(most) if fewest == most else None, "sets", "correlation")
        return self

    @property
    def items_needed(self) -> int:
        if self.count is None:
            return max(map(max, self.items or ()), default=0)
        return int(support(self.count)[1]) * self.size

    def error_loadings(self, items: int, rng: np.random.Generator) -> np.ndarray:
        """Items x sets, on the standardised part of each item that the major factors leave."""
        if self.count is None:
            sets = [np.array(members) - 1 for members in self.items or ()]
        else:
            sets = list(rng.choice(items, (draw_whole(self.count, rng)[0], self.size), replace=False))
        loadings = np.zeros((items, len(sets)))
        for column, correlation in enumerate(draw(self.correlation, rng, len(sets))):
            loadings[sets[column], column] = np.sqrt(correlation)
        return loadings


class Pairs(Testlets):
    """Testlets of two items."""

    items: tuple[Annotated[_ItemSet, Field(max_length=2)], ...] | None = None
    size: Whole = Field(default=2, ge=2, le=2)
