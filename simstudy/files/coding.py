"""One column's cells as ordered levels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simstudy.errors import InputError, listing
from simstudy.files.cells import meaning, tidy
from simstudy.files.table import Column, Table
from simstudy.responses import MISSING

MOST_CATEGORIES = 12
# Of two labels, the one that is also here stands for the lower score.
_LOWER = {"no", "n", "false", "f", "wrong", "incorrect", "fail", "failed", "absent", "disagree", "-"}
_LOWER |= {"nein", "falsch", "non", "faux", "nee", "nej", "falso"}
_GROUPED_DIGITS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True, eq=False)
class Item:
    """Row n has the value `levels[codes[n]]`, or is missing. Labels have the levels 0, 1, ..."""

    name: str
    codes: np.ndarray
    levels: np.ndarray
    labels: tuple[str, ...] = ()
    direction_is_arbitrary: bool = False

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes != MISSING], minlength=len(self.levels))

    @property
    def categorical(self) -> bool:
        fractional = len(self.levels) > 5 and bool((self.levels * 2 % 1).any())
        return len(self.levels) <= MOST_CATEGORIES and not fractional

    @property
    def evenly_spaced(self) -> bool:
        steps = np.diff(self.levels)
        return len(steps) < 2 or bool(np.ptp(steps) <= 1e-12 * steps[0])

    def values(self) -> np.ndarray:
        return np.append(self.levels, np.nan)[self.codes]

    def first_row_of(self, level: int) -> int:
        return int((self.codes == level).argmax())


def meanings(column: Column, missing: Collection[object]) -> list[float | str | None]:
    """One per distinct cell, with the declared missing codes as None."""
    return [None if (value := meaning(cell)) in missing else value for cell in column.cells]


def code_item(
    column: Column, values: list[float | str | None], table: Table, order: Sequence[str] = ()
) -> Item:
    numbers = {value for value in values if isinstance(value, float)}
    labels = [value for value in dict.fromkeys(values) if isinstance(value, str)]
    ordered: list[float] | list[str]
    arbitrary = False
    if labels and numbers:
        raise _mixed(column, values, table)
    if labels:
        ordered, arbitrary = _order_labels(labels, column, table, order)
    else:
        _check_decimal_marks(column, values, table)
        ordered = sorted(numbers)
    rank: dict[object, int] = {value: position for position, value in enumerate(ordered)}
    recode = np.array(
        [rank.get(value, MISSING) for value in values], dtype=np.int8 if len(rank) < 128 else np.int32
    )
    levels = np.arange(len(ordered), dtype=float) if labels else np.array(ordered, dtype=float)
    return Item(
        column.name, recode[column.codes], levels, tuple(map(str, ordered)) if labels else (), arbitrary
    )


def _order_labels(
    labels: list[str], column: Column, table: Table, order: Sequence[str]
) -> tuple[list[str], bool]:
    declared = [tidy(label).casefold() for label in order]
    if set(labels) <= set(declared):
        return sorted(labels, key=declared.index), False
    if column.ordered or len(labels) == 1:
        return labels, False
    if len(labels) == 2:
        known = sum(label in _LOWER for label in labels) == 1
        return sorted(labels, key=lambda label: (label not in _LOWER, label)), not known
    raise InputError(
        f"{table.source}: column {column.name} has the labels {listing(labels)}, and their order cannot be "
        'known. Give it from low to high with --order "a,b,c", declare a label as missing with --missing, '
        f"or leave the column out with --exclude {column.name}."
    )


def _where(column: Column, cells: np.ndarray, table: Table) -> tuple[str, str]:
    """The place and the text of the first row that holds one of the flagged cells."""
    row = int(cells[column.codes].argmax())
    return table.place(row), tidy(str(column.cells[column.codes[row]]))[:40]


def _mixed(column: Column, values: list[float | str | None], table: Table) -> InputError:
    text = np.array([isinstance(value, str) for value in values])
    number = np.array([isinstance(value, float) for value in values])
    rare, usual = (
        (text, "numbers") if text[column.codes].sum() <= number[column.codes].sum() else (number, "labels")
    )
    place, cell = _where(column, rare, table)
    return InputError(
        f"{place}: column {column.name} has '{cell}' among {usual}. Correct it, declare it as missing with "
        f"--missing '{cell}', or leave the column out with --exclude {column.name}."
    )


def _check_decimal_marks(column: Column, values: list[float | str | None], table: Table) -> None:
    """1,234 may be a thousand or one and a bit. Refuse where the reading would change a correlation."""
    cells = [
        tidy(cell)
        for cell, value in zip(column.cells, values, strict=True)
        if isinstance(cell, str) and value
    ]
    marked = [cell for cell in cells if "," in cell or "." in cell]
    marks = {"," if "," in cell else "." for cell in marked}
    grouped = [cell for cell in marked if _GROUPED_DIGITS.fullmatch(cell)]
    plain_hundreds = any(cell.isdecimal() and len(cell) == 3 for cell in cells)
    if grouped and (len(marks) == 2 or (len(grouped) == len(marked) and plain_hundreds)):
        place, cell = _where(
            column, np.array([tidy(str(cell)) == grouped[0] for cell in column.cells]), table
        )
        raise InputError(
            f"{place}: in column {column.name}, '{cell}' could have a decimal mark or a thousands separator. "
            "Save the numbers without thousands separators."
        )
