"""What a run still has to compute, cut into blocks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from simstudy.config.design import Condition
from simstudy.config.schema import Config
from simstudy.errors import InputError
from simstudy.retention import Recipe
from simstudy.store.folder import Store
from simstudy.store.ledger import read_ledger
from simstudy.study.replicate import Block


class Shard(NamedTuple):
    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        number, _, of = (part.strip() for part in text.partition("/"))
        if not (number.isdecimal() and of.isdecimal() and len(text) < 16 and 1 <= int(number) <= int(of)):
            raise InputError(f"--shard should be K/N with K from 1 to N, such as 2/8, but is '{text}'.")
        return cls(int(number), int(of))

    def replications(self, condition: Condition, total: int) -> range:
        """Every Nth, from a start set by the condition, so growing a study moves no work between shards."""
        return range(1 + (self.number + int(condition.key, 16)) % self.of, total + 1, self.of)


class Gap(NamedTuple):
    """Evenly spaced replications of a condition that lack the same recipes."""

    condition: Condition
    recipes: tuple[Recipe, ...]
    replications: range

    @property
    def block_size(self) -> int:
        """About a second's work at most for the quick rules, and a few for those that draw or fit."""
        slow = any(recipe.rule.slow for recipe in self.recipes)
        return max(1, min(250, 30_000_000 // cost(self.condition)) // (25 if slow else 1))


def cost(condition: Condition) -> int:
    """A rough guide to a data set's work, for ordering and sizing alone."""
    return condition.persons * condition.items + condition.items**3 // 2


@dataclass(frozen=True)
class Plan:
    config: Config
    gaps: list[Gap]

    @property
    def data_sets(self) -> int:
        return sum(len(gap.replications) for gap in self.gaps)

    def blocks(self) -> Iterator[Block]:
        for gap in self.gaps:
            for start in range(0, len(gap.replications), gap.block_size):
                yield Block.of(
                    self.config, gap.condition, gap.recipes, gap.replications[start : start + gap.block_size]
                )


def make_plan(store: Store, config: Config, shard: Shard) -> Plan:
    gaps = []
    started = set(store.condition_keys())
    # The order of the keys mixes cheap and costly conditions, which keeps the time left honest.
    for condition in sorted(config.design.conditions(), key=lambda condition: condition.key):
        mine = shard.replications(condition, config.replications)
        if mine and condition.key not in started:
            gaps.append(Gap(condition, config.recipes, mine))
        elif mine:
            missing = ~read_ledger(store, config, condition).done[:, mine.start - 1 :: mine.step]
            edges = [0, *(np.flatnonzero((missing[:, 1:] != missing[:, :-1]).any(axis=0)) + 1), len(mine)]
            for start, stop in pairwise(edges):
                if recipes := tuple(compress(config.recipes, missing[:, start])):
                    gaps.append(Gap(condition, recipes, mine[start:stop]))
    return Plan(config, gaps)
