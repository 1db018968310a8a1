"""Named columns, as every kind of input gives them."""

import glob
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import count, groupby
from typing import Any

import numpy as np

from simstudy.errors import InputError, suggestion
from simstudy.files.cells import Cell, Meaning, interpret, meaning, tidy

MAX_ITEMS = 2_000
MAX_COLUMNS = 5_000
MAX_CELLS = 120_000_000
_FEW_ENTRIES = 6  # in a command that fits a line
_ABBREVIATED = 16  # the letters that a command keeps of a name which is a whole question

Fields = dict[str, Any]  # those of a `Column`, but for its name


@dataclass(frozen=True, eq=False)
class Column:
    """Row n holds `cells[codes[n]]`, so each distinct cell is interpreted once."""

    name: str
    codes: np.ndarray
    cells: np.ndarray
    named: bool = True  # otherwise the name is made from the position
    ordered: bool = False  # the cells are labels in their own, declared order
    value_labels: Mapping[Meaning, str] = field(default_factory=dict)  # by what their codes mean
    wording: str = ""  # the question, where the file has it beside the name

    @cached_property
    def _interpreted(self) -> tuple[np.ndarray, dict[int, str]]:
        if self.cells.dtype == object:
            return interpret(self.cells.tolist())
        return self.cells.astype(float), {}

    @property
    def numbers(self) -> np.ndarray:
        """Each distinct cell's number, or NaN."""
        return self._interpreted[0]

    @property
    def labels(self) -> dict[int, str]:
        """The distinct cells that are text, by their position."""
        return self._interpreted[1]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.cells))

    @cached_property
    def filled(self) -> np.ndarray:
        """Which distinct cells are not missing."""
        filled = ~np.isnan(self.numbers)
        filled[list(self.labels)] = True
        return filled

    @property
    def filled_rows(self) -> int:
        return int(self.counts[self.filled].sum())

    @property
    def chance_of_a_tie(self) -> float:
        """That two rows, drawn at random, hold the same cell."""
        return float(((self.counts / len(self.codes)) ** 2).sum())

    @cached_property
    def worded(self) -> bool:
        """Whether most of the filled rows hold text."""
        return bool(self.counts[list(self.labels)].sum() > self.filled_rows / 2)

    def values(self) -> np.ndarray:
        """Each row's number, or NaN."""
        return self.numbers[self.codes]

    def partition(self, missing: Collection[object]) -> np.ndarray:
        """A number for each row, equal where cells mean the same. It is -1 for an empty or `missing` one."""
        meanings = [meaning(cell) for cell in self.cells]
        absent = {None, *missing}
        numbers = {value: number for number, value in enumerate(meanings) if value not in absent}
        return np.array([numbers.get(value, -1) for value in meanings])[self.codes]

    def label(self, row: int) -> str | None:
        """The row's text in lower case, or None if it holds a number or is empty."""
        return self.labels.get(self.codes[row])

    def is_unique(self, row: int) -> bool:
        """Whether no other row has this row's cell."""
        return bool(self.counts[self.codes[row]] == 1)

    def text(self, row: int) -> str:
        return tidy(self.cells[self.codes[row]])

    def as_written(self) -> list[object]:
        """Each row's cell, with whole numbers as such: workbooks and SPSS store the id 17 as 17.0."""
        cells = [int(c) if isinstance(c, float) and c.is_integer() else c for c in self.cells.tolist()]
        return [cells[code] for code in self.codes]

    def take(self, rows: np.ndarray) -> "Column":
        codes, used = compacted(self.codes[rows])
        return replace(self, codes=codes, cells=self.cells[used])


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` has each row's place in the source, in the `unit` that its user counts in."""

    source: str
    columns: list[Column]
    lines: np.ndarray
    unit: str
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_names(cls, source: str, names: Sequence[str]) -> "Table":
        """Without rows, for `matching` among the names of a matrix."""
        nothing = np.empty(0, dtype=int)
        return cls(source, [Column(name, nothing, nothing) for name in names], nothing, "row")

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def without(self, rows: Sequence[int], note: str) -> "Table":
        kept = np.delete(np.arange(len(self.lines)), rows)
        columns = [column.take(kept) for column in self.columns]
        return Table(self.source, columns, self.lines[kept], self.unit, [*self.notes, note])

    def column(self, name: str) -> Column:
        first, *others = self._named(name)
        if others:
            raise InputError(f"{self.source} has more than one column named {name}. Give each its own name.")
        return first

    def matching(self, patterns: Sequence[str]) -> list[Column]:
        """Columns by name, by range (`q1:q9`) or by pattern (`q*`). Letter case counts if anything has it."""
        found: list[Column] = []
        for pattern in patterns:
            found += self._like(pattern) or self._range(pattern) or self._named_or_refused(pattern)
        return list(dict.fromkeys(found))

    def shorthand(self, columns: Collection[Column]) -> list[str]:
        """Short entries from which `matching` gives these columns, in the table's order."""
        wanted = set(columns)
        entries: list[str] = []
        for chosen, neighbours in groupby(self.columns, wanted.__contains__):
            run = list(neighbours)
            if chosen:
                span = f"{self._abbreviated(run[0])}:{self._abbreviated(run[-1])}"
                exact = len(run) > 2 and not self._like(span) and self._range(span) == run
                entries += [span] if exact else map(self._abbreviated, run)
        # Items that alternate with other columns make no range, but their names may make a pattern.
        in_order = [column for column in self.columns if column in wanted]
        patterns = list(dict.fromkeys(re.sub(r"\d+", "*[0-9]", column.name) for column in in_order))
        if len(entries) <= _FEW_ENTRIES or len(patterns) > _FEW_ENTRIES:
            return entries
        matched = [column for pattern in patterns for column in self._like(pattern)]
        return patterns if matched == in_order else entries

    def _abbreviated(self, column: Column) -> str:
        """Its name or, for a long one, a pattern of its start or its end that no other column matches."""
        name = column.name
        patterns = [glob.escape(name[:_ABBREVIATED]) + "*", "*" + glob.escape(name[-_ABBREVIATED:])]
        short = (p for p in patterns if len(name) > 2 * _ABBREVIATED and self._like(p) == [column])
        return next(short, name)

    def _like(self, pattern: str) -> list[Column]:
        """The columns of this name or, failing that, of this pattern; in any letter case only at last."""
        return (
            [column for column in self.columns if column.name == pattern]
            or [column for column in self.columns if fnmatchcase(column.name, pattern)]
            or [column for column in self.columns if fnmatchcase(column.name.casefold(), pattern.casefold())]
        )

    def _range(self, pattern: str) -> list[Column]:
        """The columns from one to another, whose names may hold colons too. Empty if it is no range."""
        for colon in re.finditer(":", pattern):
            ends = [self._like(tidy(end)) for end in (pattern[: colon.start()], pattern[colon.end() :])]
            if all(len(end) == 1 for end in ends):
                first, last = sorted(self.columns.index(end[0]) for end in ends)
                return self.columns[first : last + 1]
        return []

    def _named_or_refused(self, pattern: str) -> list[Column]:
        """The columns of this name, or a refusal that names the end of a range which is at fault."""
        if pattern.count(":") != 1:
            return self._named(pattern)
        first, last = sorted(self.columns.index(self.column(end)) for end in pattern.split(":"))
        return self.columns[first : last + 1]

    def _named(self, name: str) -> list[Column]:
        matches = [c for c in self.columns if c.name == name]
        matches = matches or [c for c in self.columns if c.name.casefold() == tidy(name).casefold()]
        if not matches:
            raise InputError(
                f"{self.source} has no column '{name}'. {suggestion(name, (c.name for c in self.columns))}"
            )
        return matches


def compacted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's position among the distinct keys, and the distinct keys in order."""
    distinct = np.unique(keys)
    return np.searchsorted(distinct, keys).astype(np.min_scalar_type(len(distinct))), distinct


def factorised(values: Any) -> Fields:
    """The fields of a `Column` that holds these values."""
    if getattr(getattr(values, "dtype", None), "ordered", False):  # an ordered categorical of pandas
        return from_levels(values.cat.codes.to_numpy(), values.dtype.categories) | {"ordered": True}
    numbers = np.asarray(values)
    if numbers.dtype.kind in "iuf" and not np.isinf(numbers).any():
        codes, cells = compacted(numbers)
        return {"codes": codes, "cells": cells}
    vocabulary: defaultdict[Cell, int] = defaultdict(count().__next__)
    texts = ("" if cell is None or str(cell) == "NaT" else tidy(cell) for cell in values)
    codes = np.fromiter(map(vocabulary.__getitem__, texts), np.uint32)
    return {"codes": codes, "cells": np.array(list(vocabulary), dtype=object)}


def from_levels(positions: np.ndarray, levels: Collection[object]) -> Fields:
    """The fields of a `Column` whose rows hold the levels at these positions. -1 or NaN is an empty cell."""
    codes, used = compacted(np.where(positions >= 0, positions, len(levels)).astype(int))
    return {"codes": codes, "cells": np.array([*levels, ""], dtype=object)[used]}


def labels_by_code(pairs: Iterable[tuple[object, str]]) -> dict[Meaning, str]:
    """A column's `value_labels`, from codes and their labels. A file may store the code 6 as the text "6"."""
    return {meaning(code): label for code, label in pairs if meaning(code) is not None}


def by_first_appearance(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys numbered as they first appear, and the positions where they do."""
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[numbers], np.sort(firsts)


def make_columns(header: Sequence[str], parts: Sequence[Fields]) -> list[Column]:
    """The columns under these names. One without a name is called by its position."""
    columns, taken = [], set(header)
    for number, (name, part) in enumerate(zip(header, parts, strict=True), start=1):
        stand_in = f"column {number}" if f"V{number}" in taken else f"V{number}"
        columns.append(Column(name or stand_in, named=bool(name), **part))
    return columns


def check_size(rows: int, columns: int, source: str) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} is over the limit of {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. "
            "Use one row per person, and fewer persons or items."
        )
