"""Planned missingness: which items each person is given."""

import math
from itertools import combinations
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from simstudy.errors import listing
from simstudy.methods import Options, Whole, problem
from simstudy.populations.values import Numbers, by_depth

_MAX_BOOKLETS = 10_000
_MAX_PATTERN = 50_000_000  # the cells of a `pattern`


class Blocks(Options):
    """The items are dealt into blocks in turn, so that each block spans the factors."""

    blocks: Whole = Field(ge=2, le=1_000)
    per_booklet: Whole = Field(default=2, ge=1)
    rotation: Literal["balanced", "cyclic"] = "balanced"

    example: ClassVar[str] = "{blocks: 6, per_booklet: 2}"

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.per_booklet > self.blocks:
            raise problem(f"cannot be more than the {self.blocks} blocks.", "per_booklet")
        if self.rotation == "balanced" and math.comb(self.blocks, self.per_booklet) > _MAX_BOOKLETS:
            raise problem(f"makes over {_MAX_BOOKLETS:,} booklets. Use fewer blocks, or `rotation: cyclic`.")
        return self

    def pattern(self, items: int) -> np.ndarray:
        """Items x booklets, true where a booklet holds an item."""
        if self.rotation == "cyclic":
            blocks_of_booklet = (
                np.add.outer(np.arange(self.blocks), np.arange(self.per_booklet)) % self.blocks
            )
        else:
            blocks_of_booklet = np.array(list(combinations(range(self.blocks), self.per_booklet)))
        by_block = np.zeros((self.blocks, len(blocks_of_booklet)), dtype=bool)
        for booklet, blocks in enumerate(blocks_of_booklet):
            by_block[blocks, booklet] = True
        return by_block[np.arange(items) % self.blocks]


class Booklet(Options):
    """`persons` is its size relative to the other booklets'."""

    items: Numbers
    persons: Whole = Field(default=1, ge=1)


def _bare_items(entry: Any) -> Any:
    return {"items": entry} if isinstance(entry, list | tuple) else entry


_Listed = Annotated[tuple[Annotated[Booklet, BeforeValidator(_bare_items)], ...], Field(min_length=1)]
Booklets = Annotated[Blocks | tuple[Booklet, ...], by_depth(Blocks | None, _Listed)]


def check_booklets(booklets: Blocks | tuple[Booklet, ...], fewest_items: int, items: int | None) -> None:
    """Refuse booklets that do not fit the items. `items` is None where their number is drawn."""
    if isinstance(booklets, Blocks):
        if booklets.blocks > fewest_items:
            raise problem(f"cannot be more than the {fewest_items} items.", "booklets", "blocks")
        return
    if items is None:
        raise problem("cannot list items, as their number is drawn. Give `blocks`.", "booklets")
    given = {item for booklet in booklets for item in booklet.items}
    if max(given) > items:
        raise problem(f"names item {max(given)}, but there are {items}.", "booklets")
    if unused := sorted(set(range(1, items + 1)) - given):
        raise problem(f"no booklet has item {listing(unused)}. Put each item in one.", "booklets")
    if items * sum(booklet.persons for booklet in booklets) > _MAX_PATTERN:
        raise problem("has too many `persons`. They are relative sizes, so divide them.", "booklets")


def pattern(booklets: Blocks | tuple[Booklet, ...], items: int) -> np.ndarray:
    """Items x equal groups of persons, as `FactorModel` takes it."""
    if isinstance(booklets, Blocks):
        return booklets.pattern(items)
    held = np.zeros((items, len(booklets)), dtype=bool)
    for column, booklet in enumerate(booklets):
        held[np.array(booklet.items) - 1, column] = True
    return held.repeat([booklet.persons for booklet in booklets], axis=1)
