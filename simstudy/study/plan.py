"""What a run still has to compute, cut into blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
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

_USUAL_ITEMS = 30  # for a population that cannot tell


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
        """Every Nth, from a start set by the condition, so growing a study moves no work between shards."""
        return range(1 + (self.number + int(condition.key, 16)) % self.of, total + 1, self.of)


class Gap(NamedTuple):
    """Evenly spaced replications of a condition that lack these recipes, or only their `measures`."""

    condition: Condition
    recipes: tuple[Recipe, ...]
    replications: range
    measures: tuple[Measure, ...] = ()

    def block(self, config: Config) -> Block:
        """All of the gap as one block."""
        block = Block.of(config, self.condition, self.recipes, self.replications)
        return replace(block, measures=self.measures, addition=True) if self.measures else block


def block_size(block: Block) -> int:
    """About a second's work at most for the quick rules, and a few for those that draw or fit."""
    slow = not block.addition and any(recipe.rule.slow for recipe in block.recipes)
    return max(1, min(250, 30_000_000 // cost(block)) // (25 if slow else 1))


def cost(block: Block) -> int:
    """A rough guide to a data set's work, for ordering and sizing alone."""
    items = max((items for items, _ in block.population.shapes()), default=_USUAL_ITEMS)
    return block.condition.persons * items + items**3 // 2


@dataclass(frozen=True)
class Plan:
    config: Config
    gaps: list[Gap]

    @property
    def data_sets(self) -> int:
        return sum(len(gap.replications) for gap in self.gaps)

    def blocks(self) -> Iterator[Block]:
        for gap in self.gaps:
            whole = gap.block(self.config)
            size = block_size(whole)
            for start in range(0, len(gap.replications), size):
                yield replace(whole, replications=gap.replications[start : start + size])


def make_plan(store: Store, config: Config, shard: Shard) -> Plan:
    gaps = []
    started = set(store.condition_keys())
    # The order of the keys mixes cheap and costly conditions, which keeps the time left honest.
    for condition in sorted(config.design.conditions(), key=lambda condition: condition.key):
        mine = shard.replications(condition, config.replications)
        if mine and condition.key not in started:
            gaps.append(Gap(condition, config.recipes, mine))
        elif mine:
            gaps += _gaps(Ledger(store, config, condition), config, condition, mine)
    return Plan(config, gaps)


def _gaps(ledger: Ledger, config: Config, condition: Condition, mine: range) -> Iterator[Gap]:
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
            recipes = tuple(compress(config.recipes, values.any(axis=0)))
            yield Gap(
                condition, recipes, mine[start:stop], tuple(compress(config.measures, values.any(axis=1)))
            )
