"""What a run still has to compute, cut into blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from simstudy.config.design import Condition
from simstudy.config.schema import Config
from simstudy.errors import InputError, option
from simstudy.measures import Measure
from simstudy.retention import Recipe
from simstudy.store.folder import Store
from simstudy.store.ledger import Ledger
from simstudy.study.replicate import Block

_LARGEST_BLOCK = 1000  # data sets
_BLOCK_COST = 60_000_000  # in the units of `cost`: about a second's work for the quick rules
_SLOW_RULES_FACTOR = 20  # rules that draw or fit get that many times fewer data sets in a block
_FEWEST_SLOW_BLOCKS = 32  # so that every worker has some in a small study


class Shard(NamedTuple):
    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        number, _, of = (part.strip() for part in text.partition("/"))
        if not (number.isdecimal() and of.isdecimal() and len(text) < 16 and 1 <= int(number) <= int(of)):
            raise InputError(
                f"{option('shard')} should be K/N with K from 1 to N, such as 2/8, but is '{text}'."
            )
        return cls(int(number), int(of))

    def replications(self, condition: Condition, total: int) -> range:
        """This shard's replications of the condition: every Nth.

        The start is set by the condition, so growing a study moves no work between shards.
        """
        first = 1 + (self.number + int(condition.key, 16)) % self.of
        return range(first, total + 1, self.of)


class Gap(NamedTuple):
    """Replications of a condition that lack these recipes, or only their `measures`.

    In a `retry`, they have rows that failed.
    """

    condition: Condition
    recipes: tuple[Recipe, ...]
    replications: Sequence[int]
    measures: tuple[Measure, ...] = ()
    retry: bool = False

    def block(self, config: Config) -> Block:
        """All of the gap as one block."""
        block = Block.of(config, self.condition, self.recipes, self.replications)
        if self.measures:
            return replace(block, measures=self.measures, addition=True)
        return replace(block, retry=self.retry)


def cost(block: Block) -> int:
    """A rough guide to a data set's work, for ordering and sizing alone."""
    items = max(shape.items for shape in block.population.shapes())
    return block.condition.persons * items + items**3 // 2


@dataclass(frozen=True)
class RunPlan:
    config: Config
    gaps: list[Gap]

    @cached_property
    def data_sets(self) -> int:
        return sum(len(gap.replications) for gap in self.gaps)

    def block_size(self, block: Block) -> int:
        """How many data sets go into one block of this kind."""
        size = min(_LARGEST_BLOCK, _BLOCK_COST // cost(block))
        if any(recipe.rule.slow for recipe in block.recipes):
            size = min(size // _SLOW_RULES_FACTOR, self.data_sets // _FEWEST_SLOW_BLOCKS)
        return max(1, size)

    def blocks(self) -> Iterator[Block]:
        for gap in self.gaps:
            whole = gap.block(self.config)
            size = self.block_size(whole)
            for start in range(0, len(gap.replications), size):
                yield replace(whole, replications=gap.replications[start : start + size])


def make_plan(store: Store, config: Config, shard: Shard, retries: Sequence[Gap] = ()) -> RunPlan:
    """The `retries`, and all that the store lacks."""
    gaps = list(retries)
    started = set(store.condition_keys())
    # The order of the keys mixes cheap and costly conditions, which keeps the time left honest.
    for condition in sorted(config.design.conditions(), key=lambda condition: condition.key):
        mine = shard.replications(condition, config.replications)
        if not mine:
            continue
        if condition.key in started:
            gaps += _gaps(Ledger(store, config, condition), config, condition, mine)
        else:
            gaps.append(Gap(condition, config.recipes, mine))
    return RunPlan(config, gaps)


def _gaps(ledger: Ledger, config: Config, condition: Condition, mine: range) -> Iterator[Gap]:
    """What the ledger lacks of these replications, for each run of them that lacks the same."""
    # Recipes x replications, for the rows themselves and then for each measure of the rows that are there.
    done = ledger.done
    lacking = np.array([~done, *(done & ~measured for measured in ledger.measured.values())])
    lacking = lacking[:, :, mine.start - 1 :: mine.step]
    changes = np.flatnonzero((lacking[:, :, 1:] != lacking[:, :, :-1]).any(axis=(0, 1))) + 1
    for start, stop in pairwise([0, *changes, len(mine)]):
        rows, values = lacking[0, :, start], lacking[1:, :, start]
        if rows.any():
            yield Gap(condition, tuple(compress(config.recipes, rows)), mine[start:stop])
        if values.any():
            recipes = tuple(config.recipes[n] for n in np.flatnonzero(values.any(axis=0)))
            measures = tuple(config.measures[n] for n in np.flatnonzero(values.any(axis=1)))
            yield Gap(condition, recipes, mine[start:stop], measures)
