"""A study's rows without a store, worker processes or a table library."""

from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from simstudy.config.loading import Source, load_request
from simstudy.numerics.work import Work
from simstudy.study.replicate import Block


def rows_of(
    source: Source, work: Work, task: str = "Data sets", replications: range | None = None
) -> list[dict[str, Any]]:
    """The rows that `simstudy run` would store for a config, by condition, replication and recipe.

    `work` gives the threads, and is told of each finished data set under the name `task`.
    `replications` chooses some of them by their numbers, which start at 1.
    """
    config = load_request(source).config
    numbers = range(1, config.replications + 1) if replications is None else replications
    blocks = []
    for condition in config.design.conditions():
        whole = Block.of(config, condition, config.recipes, numbers)
        blocks += [replace(whole, replications=[number]) for number in numbers]
    with threadpool_limits(1):
        return [row for rows in work.map(_rows, blocks, task) for row in rows]


def _rows(block: Block) -> list[dict[str, Any]]:
    columns = block.columns(block.compute())
    return [
        block.labels | dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]
