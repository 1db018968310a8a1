"""Items that are given or withheld according to a person's earlier answers."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.methods import Whole
from simstudy.populations.faults.administration import Administration, item_means
from simstudy.populations.faults.base import Fault
from simstudy.populations.faults.item_choice import ItemChoice, listed_items
from simstudy.populations.values import Numbers, Portion, by_depth, draw

_ModuleCount = Annotated[Whole, Field(ge=2)]
_Modules = Annotated[tuple[Numbers, ...], Field(min_length=2)]


class Routing(Fault):
    """All take the `router`. Its score sends equal shares of them to `modules`, from the easiest up."""

    method: Literal["routing"] = "routing"
    router: ItemChoice
    modules: Annotated[int | _Modules, by_depth(_ModuleCount, _Modules)] = 2

    citation: ClassVar[str] = "Lord (1971)"

    @property
    def items_needed(self) -> int:
        if isinstance(self.modules, int):
            return max(self.router.items_needed, self.modules + 1)
        return max(self.router.items_needed, *map(max, self.modules))

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        router = self.router.choose(given, rng)
        held = self._modules(given, router)
        module = (_standing(self, given, router) * len(held)).astype(int)
        in_some_module = held.any(axis=0) & ~router
        in_own_module = held[module].T
        withheld = in_some_module[:, None] & ~in_own_module
        routed = given.overwritten(withheld, np.nan).noting_items("router", router)
        return routed.noting_persons(self.name, module + 1)

    def _modules(self, given: Administration, router: np.ndarray) -> np.ndarray:
        """Modules x items, true where a module holds an item."""
        if not isinstance(self.modules, int):
            return np.array([listed_items(given, members) for members in self.modules])
        others = np.flatnonzero(~router)
        if len(others) < self.modules:
            raise self.refusal(f"leaves {len(others)} items for {self.modules} modules. Shorten the router.")
        easiest_first = others[np.argsort(-item_means(given.keyed[others]), kind="stable")]
        parts = np.array_split(easiest_first, self.modules)
        return np.array([np.isin(np.arange(len(router)), part) for part in parts])


class Skipping(Fault):
    """The `share` of the persons who score lowest on the `screener` skip the other `items`."""

    method: Literal["skipping"] = "skipping"
    screener: ItemChoice
    share: Portion
    items: ItemChoice = ItemChoice()
    rest: Literal["missing", "lowest"] = "missing"

    citation: ClassVar[str] = "simstudy"

    @property
    def items_needed(self) -> int:
        return max(self.screener.items_needed, self.items.items_needed)

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        screener = self.screener.choose(given, rng)
        skipped = self.items.choose(given, rng) & ~screener
        if not skipped.any():
            raise self.refusal("has no item to skip beside those of its screener.")
        affected = _standing(self, given, screener) < draw(self.share, rng)[0]
        rest = np.nan if self.rest == "missing" else given.least
        given = given.overwritten(skipped[:, None] & affected, rest)
        return given.noting_items("screener", screener).noting_persons(self.name, affected)


def _standing(fault: Fault, given: Administration, items: np.ndarray) -> np.ndarray:
    """Each person's rank by the sum of these items, between 0 and 1. Equal sums share their middle rank.

    A missing response counts as the item's mean.
    """
    if not items.any():
        raise fault.refusal("has no item to go by. Choose at least one.")
    keyed = given.keyed[items]
    score = np.where(np.isnan(keyed), item_means(keyed)[:, None], keyed).sum(axis=0)
    _, tie, counts = np.unique(score, return_inverse=True, return_counts=True)
    middle_ranks = counts.cumsum() - counts / 2
    return middle_ranks[tie] / len(score)
