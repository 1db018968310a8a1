"""One condition's stored rows as arrays of recipes x replications. Every count is made from these."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.config.design import Condition
from simstudy.config.schema import Config
from simstudy.errors import InputError
from simstudy.store.folder import Store
from simstudy.store.rows import IDENTITY

NOT_RUN, FAILED = -2, -1
_COLUMNS = [*IDENTITY, "dimensions", "indefinite", "dropped_items", "fallback", "error"]
_BLOCKS_AT_ONCE = 16
_SEPARATOR = "\0"


@dataclass(frozen=True, eq=False)
class Ledger:
    """`outside` counts stored rows that the current config does not ask for."""

    answers: np.ndarray
    indefinite: np.ndarray
    fallback: np.ndarray
    dropped: np.ndarray
    errors: Counter[tuple[int, str]]
    outside: int

    @property
    def done(self) -> np.ndarray:
        return self.answers != NOT_RUN


def read_ledger(store: Store, config: Config, condition: Condition) -> Ledger:
    shape = (len(config.recipes), config.replications)
    answers = np.full(shape, NOT_RUN, dtype=np.int16)
    flags = {name: np.zeros(shape, dtype=bool) for name in ("indefinite", "fallback", "dropped_items")}
    errors: Counter[tuple[int, str]] = Counter()
    outside = 0
    recipes = pa.array([_SEPARATOR.join(recipe.names) for recipe in config.recipes])
    blocks = store.blocks(condition.key, _COLUMNS)
    while batch := list(islice(blocks, _BLOCKS_AT_ONCE)):
        table = pa.concat_tables(batch)
        names = pc.binary_join_element_wise(table["estimator"], table["smoother"], table["rule"], _SEPARATOR)
        recipe = pc.index_in(names, recipes).fill_null(-1).to_numpy()
        replication = table["replication"].to_numpy() - 1
        wanted = np.flatnonzero((recipe >= 0) & (replication < config.replications))
        outside += len(table) - len(wanted)
        answer = table["dimensions"].fill_null(FAILED).to_numpy()

        # Shards copied into one folder may overlap. A row counts once, and its copies must agree.
        cells = recipe[wanted].astype(np.int64) * config.replications + replication[wanted]
        new_cells, first = np.unique(cells, return_index=True)
        new = answers.flat[new_cells] == NOT_RUN
        new_cells, new_rows = new_cells[new], wanted[first[new]]
        answers.flat[new_cells] = answer[new_rows]
        if (answers.flat[cells] != answer[wanted]).any():
            raise InputError(
                f"{store.path} has rows that disagree for {condition}. Blocks of another study were "
                f"copied in: delete rows/{condition.key} and run again."
            )
        for name, flag in flags.items():
            flag.flat[new_cells] = table[name].to_numpy()[new_rows] != 0
        failed = new_rows[answer[new_rows] == FAILED]
        errors.update(zip(recipe[failed].tolist(), table["error"].take(failed).to_pylist(), strict=True))
    return Ledger(answers, flags["indefinite"], flags["fallback"], flags["dropped_items"], errors, outside)
