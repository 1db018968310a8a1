"""One condition's stored rows as arrays of recipes x replications. Every count is made from these."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.config.columns import TRUTH
from simstudy.config.design import Condition
from simstudy.config.schema import Config
from simstudy.errors import InputError
from simstudy.store import rows
from simstudy.store.folder import ADDITIONS, ROWS, Store

NOT_RUN, FAILED = -2, -1
_FLAGS = ("indefinite", "fallback", "dropped_items")
_BLOCKS_AT_ONCE = 16


class Ledger:
    """What the store has of the rows that the config asks for.

    Attributes
    ----------
    answers
        The number of dimensions found, or NOT_RUN, or FAILED.
    truth
        The true count at the level of each row's rule, or NOT_RUN where it is not known.
    impossible_draws
        By replication.
    flags
        Whether each row's `indefinite`, `fallback` and `dropped_items` is set.
    values, measured
        By measure: its value or NaN, and whether it has been computed.
    errors
        How often each recipe (by position) failed with each message.
    outside
        The number of stored rows that the config does not ask for.
    """

    def __init__(self, store: Store, config: Config, condition: Condition) -> None:
        self._store, self._config, self._condition = store, config, condition
        shape = (len(config.recipes), config.replications)
        self.answers = np.full(shape, NOT_RUN, dtype=np.int16)
        self.truth = np.full(shape, NOT_RUN, dtype=np.int16)
        self.impossible_draws = np.zeros(config.replications, dtype=np.int32)
        self.flags = {name: np.zeros(shape, dtype=bool) for name in _FLAGS}
        self.values = {measure.name: np.full(shape, np.nan) for measure in config.measures}
        self.measured = {name: np.zeros(shape, dtype=bool) for name in self.values}
        self.errors: Counter[tuple[int, str]] = Counter()
        self.outside = 0

        for table in self._tables(ROWS, [TRUTH, "dimensions", "error", "impossible_draws", *_FLAGS]):
            wanted, cells = self._locate(table)
            self.outside += len(table) - len(wanted)
            self._enter_answers(table, wanted, cells)
            self._enter_measures(table, wanted, cells)
        if not config.measures:
            return
        for table in self._tables(ADDITIONS, []):
            wanted, cells = self._locate(table)
            answered = self.answers.flat[cells] != NOT_RUN
            self._enter_measures(table, wanted[answered], cells[answered])

    @property
    def done(self) -> np.ndarray:
        return self.answers != NOT_RUN

    @property
    def first_error(self) -> str | None:
        return next((message for _, message in self.errors), None)

    def _tables(self, part: str, columns: list[str]) -> Iterator[pa.Table]:
        blocks = self._store.blocks(self._condition.key, [*rows.IDENTITY, *columns, *self.values], part)
        while batch := list(islice(blocks, _BLOCKS_AT_ONCE)):
            yield pa.concat_tables(batch, promote_options="default")

    def _locate(self, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        """The table's rows that the config asks for, and their places in the flattened arrays."""
        recipes = pa.array([rows.recipe_key(recipe.names) for recipe in self._config.recipes])
        recipe = pc.index_in(rows.recipe_keys(table), recipes).fill_null(-1).to_numpy()
        replication = table["replication"].to_numpy() - 1
        wanted = np.flatnonzero((recipe >= 0) & (replication < self._config.replications))
        return wanted, recipe[wanted].astype(np.int64) * self._config.replications + replication[wanted]

    def _enter_answers(self, table: pa.Table, wanted: np.ndarray, cells: np.ndarray) -> None:
        """Enter each row once. Shards copied into one folder may overlap, and then must agree."""
        answer = table["dimensions"].fill_null(FAILED).to_numpy()
        new_cells, first = np.unique(cells, return_index=True)
        new = self.answers.flat[new_cells] == NOT_RUN
        new_cells, new_rows = new_cells[new], wanted[first[new]]
        self.answers.flat[new_cells] = answer[new_rows]
        if (self.answers.flat[cells] != answer[wanted]).any():
            levels = self._config.design.describe(self._condition)
            raise InputError(
                f"{self._store.path} has rows that disagree for {levels}. "
                f"Blocks of another study were copied in: delete {ROWS}/{self._condition.key} and run again."
            )
        for name, flag in self.flags.items():
            flag.flat[new_cells] = table[name].to_numpy()[new_rows] != 0
        recipe, replication = np.divmod(new_cells, self._config.replications)
        self.truth.flat[new_cells] = table[TRUTH].fill_null(NOT_RUN).to_numpy()[new_rows]
        if "impossible_draws" in table.column_names:  # format 1 lacks it
            self.impossible_draws[replication] = table["impossible_draws"].fill_null(0).to_numpy()[new_rows]
        failed = answer[new_rows] == FAILED
        messages = table["error"].take(new_rows[failed]).to_pylist()
        self.errors.update(zip(recipe[failed].tolist(), messages, strict=True))

    def _enter_measures(self, table: pa.Table, wanted: np.ndarray, cells: np.ndarray) -> None:
        for name in self.values.keys() & table.column_names:
            computed = table[name].is_valid().to_numpy()[wanted]
            self.values[name].flat[cells[computed]] = table[name].to_numpy()[wanted[computed]]
            self.measured[name].flat[cells[computed]] = True
