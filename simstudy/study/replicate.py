"""Simulate and analyse replications. Nothing here touches a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstudy.config.design import Condition
from simstudy.config.schema import Config
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.numerics import seeds
from simstudy.populations import DataSet, Population
from simstudy.retention import Recipe
from simstudy.store.rows import IDENTITY, SCHEMA

# Raise it in any change to the generator, the seeds or the pipeline that alters a stored row.
VERSION = 1


class Outcome(NamedTuple):
    """What one recipe made of one data set. Without an answer, `error` says why."""

    dimensions: int | None
    indefinite: bool
    dropped_items: int
    fallback: bool
    error: str | None


@dataclass(frozen=True)
class Block:
    """Some replications of one condition, under some recipes: the unit of work and of saving."""

    condition: Condition
    population: Population
    recipes: tuple[Recipe, ...]
    replications: range
    seed: int
    tight: bool

    @classmethod
    def of(
        cls, config: Config, condition: Condition, recipes: tuple[Recipe, ...], replications: range
    ) -> "Block":
        return cls(
            condition,
            condition.population(config.scale_types),
            recipes,
            replications,
            config.seed,
            config.precision == "tight",
        )

    def data_sets(self) -> Iterator[tuple[DataSet, Evidence]]:
        condition_seed = seeds.derive(self.seed, self.condition.identity)
        for replication in self.replications:
            seed = seeds.derive(condition_seed, replication)
            data = self.population.draw(self.condition.persons, np.random.Generator(np.random.PCG64(seed)))
            yield data, Evidence.of(data.responses, seed, self.seed, tight=self.tight)

    def compute(self) -> list[Outcome]:
        """Replication by replication, and within each recipe by recipe."""
        return [
            outcome(evidence, recipe, data) for data, evidence in self.data_sets() for recipe in self.recipes
        ]


def outcome(evidence: Evidence, recipe: Recipe, data: DataSet) -> Outcome:
    dropped = data.responses.items - evidence.items
    view = recipe.view(evidence)
    indefinite = fallback = False
    try:
        indefinite = view.unsmoothed.indefinite
        fallback = recipe.rule.reads_matrix and view.repair.fallback
    except MethodError:
        pass  # `decide` fails with the same message, unless its rule has no use for the matrix
    try:
        return Outcome(recipe.rule.answer(view).dimensions, indefinite, dropped, fallback, None)
    except MethodError as error:
        return Outcome(None, indefinite, dropped, fallback, str(error)[:300])


def to_table(block: Block, outcomes: list[Outcome]) -> pa.Table:
    truth = block.population.dimensions
    constants = {"condition": block.condition.key, **block.condition._asdict(), "true_dimensions": truth}
    columns = {
        name: pa.repeat(pa.scalar(v, SCHEMA.field(name).type), len(outcomes)) for name, v in constants.items()
    }
    columns["replication"] = [number for number in block.replications for _ in block.recipes]
    for position, kind in enumerate(IDENTITY[1:]):
        columns[kind] = [recipe.names[position] for recipe in block.recipes] * len(block.replications)
    columns.update(zip(Outcome._fields, zip(*outcomes, strict=True), strict=True))
    columns["correct"] = [dimensions == truth for dimensions in columns["dimensions"]]
    return pa.table({name: columns[name] for name in SCHEMA.names}, schema=SCHEMA)


def stream_fingerprint() -> str:
    """Changes if numpy ever changes what one of the distributions in use makes of a seed."""
    rng = seeds.stream("fingerprint")
    samples: list[np.ndarray] = [
        rng.random(4),
        rng.standard_normal(400),
        rng.uniform(size=4),
        rng.lognormal(size=4),
    ]
    samples += [
        rng.integers(2, size=40, dtype=np.int8),
        rng.chisquare(9, 4),
        rng.multinomial(500, [0.3, 0.7]),
    ]
    return f"{seeds.derive(np.concatenate(samples).round(6).tolist()):032x}"[:16]
