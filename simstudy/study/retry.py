"""Compute failed rows again, on the same data sets."""

from collections.abc import Iterator
from functools import partial
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.config.schema import Config
from simstudy.errors import InputError, listing, option
from simstudy.store import rows
from simstudy.store.folder import ROWS, Store, Writer
from simstudy.store.ledger import FAILED, Ledger
from simstudy.study.failures import Unproven, unproven_functions
from simstudy.study.plan import Gap, Shard
from simstudy.study.replicate import Block


def failed_gaps(store: Store, config: Config, shard: Shard) -> Iterator[Gap]:
    """The failed rows. A condition's replications are together where the same recipes failed."""
    for condition in config.design.conditions():
        mine = np.array(shard.replications(condition, config.replications), dtype=int)
        failed = Ledger(store, config, condition).answers[:, mine - 1] == FAILED
        by_replication = failed.T
        for pattern in np.unique(by_replication[by_replication.any(axis=1)], axis=0):
            replications = mine[(by_replication == pattern).all(axis=1)].tolist()
            yield Gap(condition, tuple(compress(config.recipes, pattern)), replications, retry=True)


def without_block(gaps: list[Gap], block: Block) -> list[Gap]:
    """What is left of these gaps once the block is done. A row that failed again is done too."""
    left = []
    for gap in gaps:
        if gap.condition.key == block.condition.key and gap.recipes == block.recipes:
            gap = gap._replace(replications=sorted({*gap.replications} - {*block.replications}))
        if gap.replications:
            left.append(gap)
    return left


def make_way_for(table: pa.Table, writer: Writer) -> None:
    """Remove the failed rows that this block replaces. Until now they have counted as failed."""
    replaced = rows.row_keys(table)
    writer.revise(
        table["condition"][0].as_py(),
        lambda block: block.filter(pc.invert(pc.is_in(rows.row_keys(block), replaced))),
    )


def to_compute_afresh(
    store: Store, config: Config, shard: Shard, changed: set[str], retry_failed: bool
) -> list[Unproven]:
    """The user's functions that never worked, and that this run computes as if they were new.

    `changed` has the keys of the definitions that differ from the stored ones.
    """
    unproven = unproven_functions(store, config) if changed or retry_failed else []
    mended = [function for function in unproven if function.keys & changed]
    if not retry_failed:
        only_mended_changed = changed <= {key for function in mended for key in function.keys}
        if mended and only_mended_changed:
            names = listing(function.name for function in mended)
            raise InputError(
                f"{names} has changed since it failed in {store.path}. Nothing was changed.",
                fix={"retry_failed": True},
            )
        return []
    for function in mended:
        _refuse_loss(function, store, config, shard)
    # A measure without a value leaves no failed row, so no other retry would reach it.
    return [each for each in unproven if each in mended or each.kind == "measure"]


def _refuse_loss(function: Unproven, store: Store, config: Config, shard: Shard) -> None:
    """Raise `InputError` if forgetting the function would drop rows that this run does not compute."""
    recipes = pa.array([rows.recipe_key(recipe.names) for recipe in config.recipes])
    computed = {
        each.key: shard.replications(each, config.replications) for each in config.design.conditions()
    }
    lost = 0
    for key in store.condition_keys():
        for block in store.blocks(key, ["condition", *rows.IDENTITY]):
            again = np.isin(block["replication"], computed.get(key, ()))
            again &= pc.is_in(rows.recipe_keys(block), recipes).to_numpy()
            others = block.filter(~again)
            lost += len(others) - len(_without_function(function, others))
    if lost:
        raise InputError(
            f"{function.name} has changed, so a retry replaces all its rows in {store.path}. This run leaves "
            f"out {lost:,} of them, which would be lost. Nothing was changed. Retry with all the stored "
            f"conditions, methods and replications, and without {option('shard')}, or choose another "
            f"{option('out')}."
        )


def forget(function: Unproven, store: Store, writer: Writer) -> None:
    """Remove all that is stored under a function's name, so that the run computes it as missing."""
    for key in store.condition_keys():
        writer.revise(key, partial(_without_function, function))


class AsIfForgotten(Store):
    """A store as it would read after `forget`, for a run that changes nothing."""

    def __init__(self, store: Store, functions: list[Unproven]) -> None:
        super().__init__(store.path)
        self._functions = functions

    def blocks(self, key: str, columns: list[str] | None = None, part: str = ROWS) -> Iterator[pa.Table]:
        with_condition = None if columns is None else ["condition", *columns]
        for block in super().blocks(key, with_condition, part):
            for function in self._functions:
                block = _without_function(function, block)
            if len(block):
                yield block


def _without_function(function: Unproven, block: pa.Table) -> pa.Table:
    """The block without a measure's column, or without the rows of any other function."""
    if function.kind == "measure":
        return block.select([column for column in block.column_names if column != function.name])
    if function.kind == "population":
        return block.filter(pc.invert(pc.is_in(block["condition"], pa.array(function.conditions))))
    return block.filter(pc.not_equal(block[function.kind], function.name))
