"""From a user's data to its items, or to one refusal that settles all that is wrong with it."""

from collections import Counter
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import UNCOMPUTED
from simstudy.files.checks import shapes
from simstudy.files.checks.columns import check_columns
from simstudy.files.checks.derived import find_total
from simstudy.files.checks.labels import check_labels
from simstudy.files.checks.stray_codes import check_codes
from simstudy.files.coding import Item, check_decimal_marks, code_item
from simstudy.files.ids import find_ids
from simstudy.files.key import refuse_unscored, score, split_key
from simstudy.files.long import refuse_long, widened
from simstudy.files.matrix import refuse_matrix
from simstudy.files.other_rows import persons_only
from simstudy.files.reading import Reading
from simstudy.files.sources import from_data, read_table
from simstudy.files.table import MAX_ITEMS, Column, Table
from simstudy.responses import MISSING

_MOST_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Selection:
    table: Table
    items: list[Item]
    ids: list[Column]
    left_out: list[str]
    notes: list[str]
    warnings: list[str]


def select_items(data: Any, reading: Reading) -> Selection:
    """From a path, a data frame or an array.

    After a refusal with a fix, the checks go on with that fix applied, so that the user gets all at once.
    """
    table = _load(data, reading)
    reasons: list[str] = []
    fix: dict[str, Any] = {}
    for _ in range(_MOST_ROUNDS):
        try:
            selection = _select(table, reading.changed(fix))
        except InputError as error:
            reasons.append(error.reason)
            if not error.fix or error.fix.items() <= fix.items():
                break
            fix |= error.fix
        else:
            if not reasons:
                return selection
            break
    raise InputError("\n".join(dict.fromkeys(reasons)), fix)


def _load(data: Any, reading: Reading) -> Table:
    is_file = isinstance(data, str | PathLike)
    try:
        table = (
            read_table(Path(data), reading.header, reading.sheet, reading.sep) if is_file else from_data(data)
        )
    except InputError:
        refuse_matrix(data, reading)
        raise
    rows, columns = len(table.lines), len(table.columns)
    few_rows = rows <= columns + 7 or rows <= 3 * columns + 3 < 400  # SPSS prints three rows per item
    if few_rows and any(column.labels or (column.numbers % 1 > 0).any() for column in table.columns[-2:]):
        refuse_matrix(data, reading)
    if not table.columns or not len(table.lines):
        raise InputError(f"{table.source} is empty. It needs one row per person and one column per item.")
    return table if reading.long else persons_only(table, reading.missing_meanings)


def _select(table: Table, reading: Reading) -> Selection:
    if reading.long:
        table = widened(table, reading)
        everything = tuple(column.name for column in table.columns)
        reading = replace(reading, ids=everything[:1], columns=reading.columns or everything)
    elif not reading.columns:
        refuse_long(table)
        shapes.refuse_fixed_width(table)
        shapes.refuse_frequencies(table)
    columns, ids = _roles(table, reading)
    left_out = [column.name for column in ids]
    notes = [f"Left out {listing(left_out)}: an id, a row number or free text, not an item."] if ids else []
    items = _coded(columns, table, reading)
    shapes.refuse_ticks(items, table)
    warnings = shapes.check_orientation(items, table, chosen=bool(reading.columns))
    if not reading.columns and (total := find_total([item for item in items if len(item.levels)])):
        items.remove(total)
        left_out.append(total.name)
        notes.append(f"Left out {total.name}: it is the sum of the items.")
    if len(split_key(reading.key, len(items))) != len(items):
        remarks, doubts = check_columns(items, table, reading)
        notes, warnings = notes + remarks, warnings + doubts
    _refuse_repeated_names(items, table)
    if reading.key:
        items, scoring, doubts = score(items, reading.key, table)
        return Selection(table, items, ids, left_out, notes + scoring, warnings + doubts)
    warnings += _check_responses(items, table, reading)
    if arbitrary := [f"{item.name} ('{item.labels[1]}')" for item in items if not item.in_order]:
        notes.append(
            f"Scored as 1, which sets the signs of the loadings: {listing(arbitrary, 4)}. "
            f"See {option('order')}."
        )
    return Selection(table, items, ids, left_out, notes, warnings)


def _roles(table: Table, reading: Reading) -> tuple[list[Column], list[Column]]:
    """The columns that may be items, and the ids."""
    chosen = table.matching(reading.columns)
    barred = {*table.matching(reading.exclude), *map(table.column, reading.reserved)}
    ids = {*table.matching(reading.ids), *(set(find_ids(table)) - set(chosen))} - barred
    candidates = [column for column in chosen or table.columns if column not in barred and column not in ids]
    return candidates, [column for column in table.columns if column in ids]


def _coded(columns: list[Column], table: Table, reading: Reading) -> list[Item]:
    if len(columns) < 2:
        raise InputError(
            f"{table.source} has {len(columns)} item column(s), and at least 2 are needed. Give each item "
            f"its own column: digits that are run together need separating, and {option('sep')} names an "
            "unusual separator."
        )
    if len(columns) > MAX_ITEMS:
        raise InputError(
            f"{table.source} has {len(columns):,} items; the limit is {MAX_ITEMS:,}. Choose with "
            f"{option('columns')} or, if the items are in rows, transpose the table."
        )
    for column in columns:
        check_decimal_marks(column, table)
        if cells := [cell for cell, label in column.labels.items() if label == UNCOMPUTED]:
            row = int((column.codes == cells[0]).argmax())
            leaving_out = option("exclude", [*reading.exclude, column.name])
            raise InputError(
                f"{table.place(row)}: column {column.name} has a formula without a stored value. Open the "
                f"workbook in a spreadsheet program and save it, or leave the column out with {leaving_out}."
            )
    return [code_item(column, reading) for column in columns]


def _refuse_repeated_names(items: list[Item], table: Table) -> None:
    names = Counter(item.name for item in items if len(item.levels) > 1)
    if repeated := [name for name, times in names.items() if times > 1]:
        raise InputError(
            f"{table.source} has more than one column named {listing(repeated)}. Give each item its own "
            f"name, or leave them out with {option('exclude')}."
        )


def _check_responses(items: list[Item], table: Table, reading: Reading) -> list[str]:
    if reading.keep_codes:
        check_labels(items, table, reading)
        return []
    refuse_unscored(items, table)
    check_labels(items, table, reading)
    return check_codes(items, table, reading)


def all_as_items(data: Any) -> tuple[Table, list[Item]]:
    """Every column as it is, for a caller that has prepared them."""
    table, reading = from_data(data), Reading()
    items = _coded(table.columns, table, reading)
    _refuse_repeated_names(items, table)
    for item in items:
        if item.stray_text or (len(item.labels) > 2 and not item.in_order):
            raise InputError(
                f"{table.source}: column {item.name} has the text {listing(item.stray_text or item.labels)}. "
                "Give numbers with NaN for a missing response, two labels, or an ordered categorical."
            )
    return table, items


def answered(items: list[Item]) -> np.ndarray:
    """How many of the items each row has a response to."""
    return sum((item.codes != MISSING for item in items), np.zeros(len(items[0].codes), dtype=int))
