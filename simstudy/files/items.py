"""Which columns of a table are items, and their responses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from simstudy.errors import InputError, listing
from simstudy.files.coding import MOST_CATEGORIES, Item, code_item, meanings
from simstudy.files.reading import Reading
from simstudy.files.stray_codes import refuse_stray_codes
from simstudy.files.table import Column, Table
from simstudy.responses import MISSING, Responses

MAX_ITEMS = 2_000
_ID = re.compile(
    r"(?i:(^|[\W_]|user|case|subject|person|student|participant|respondent)id($|[\W_]))|[a-z]I[Dd]$"
)
_MAYBE_ID = re.compile(
    r"(?i)(^|[\W_])(subject|person|student|participant|respondent|case|row|index|n[or]|obs|unnamed)\b"
)


@dataclass(frozen=True, eq=False)
class Selection:
    items: list[Item]
    ids: list[Column]
    left_out: list[str]
    notes: list[str]


def select_items(table: Table, reading: Reading) -> Selection:
    chosen = _resolve(table, reading.columns)
    declared_ids = _resolve(table, reading.ids)
    barred = {*_resolve(table, reading.exclude), *map(table.column, reading.reserved)}
    missing = reading.missing_meanings
    few_valued = np.median([len(column.cells) for column in table.columns] or [0]) <= MOST_CATEGORIES + 2
    items, ids = {}, []
    for column in table.columns:
        if column in barred:
            continue
        if column in declared_ids or (column not in chosen and _is_id(column, few_valued)):
            ids.append(column)
        elif column in chosen or not chosen:
            items[column] = code_item(column, meanings(column, missing), table, reading.order)
    found = [items[column] for column in chosen or items if column in items]
    notes = [f"Left out {listing(c.name for c in ids)}: an id or row number, not an item."] if ids else []
    left_out = [column.name for column in ids]
    if not chosen and (total := _total_score(found)):
        found.remove(total)
        left_out.append(total.name)
        notes.append(f"Left out {total.name}: it is the sum of the items.")
    check_count(found, table)
    if not reading.keep_codes:
        refuse_stray_codes(found, table)
    if arbitrary := [f"{item.name} ('{item.labels[1]}')" for item in found if item.direction_is_arbitrary]:
        notes.append(
            f"Scored as 1, which sets the signs of the loadings: {listing(arbitrary, 4)}. See --order."
        )
    return Selection(found, ids, left_out, notes)


def check_count(items: list[Item], table: Table) -> None:
    if len(items) < 2:
        raise InputError(
            f"{table.source} has {len(items)} item column(s), and at least 2 are needed. Give each item its "
            "own column, separated by commas, semicolons, tabs or spaces. For correlations, use --matrix."
        )
    if len(items) > MAX_ITEMS:
        raise InputError(
            f"{table.source} has {len(items):,} items; the limit is {MAX_ITEMS:,}. Choose with --columns."
        )


def ranked(items: list[Item], rows: np.ndarray) -> Responses:
    """These rows, with each item's levels as the codes 0, 1, ..."""
    return Responses(
        np.stack([item.codes[rows] for item in items], dtype=np.int8), tuple(i.name for i in items)
    )


def measured(items: list[Item], rows: np.ndarray) -> Responses:
    """These rows, with the distances between levels kept. Codes do that where levels are evenly spaced."""
    if all(item.categorical and item.evenly_spaced for item in items):
        return ranked(items, rows)
    values = np.empty((len(items), len(rows)))
    for row, item in zip(values, items, strict=True):
        row[:] = item.values()[rows]
    return Responses(values, tuple(item.name for item in items))


def answered(items: list[Item]) -> np.ndarray:
    """How many of the items each row has a response to."""
    return sum((item.codes != MISSING for item in items), np.zeros(len(items[0].codes), dtype=int))


def _resolve(table: Table, patterns: Sequence[str]) -> list[Column]:
    """Columns by name, by range (`q1:q9`) or by pattern (`q*`)."""
    names = {column.name for column in table.columns}
    found: list[Column] = []
    for pattern in patterns:
        matches = [c for c in table.columns if fnmatchcase(c.name.casefold(), pattern.casefold())]
        if pattern not in names and matches:
            found += matches
        elif pattern not in names and pattern.count(":") == 1:
            first, last = sorted(table.columns.index(table.column(end)) for end in pattern.split(":"))
            found += table.columns[first : last + 1]
        else:
            found.append(table.column(pattern))
    return list(dict.fromkeys(found))


def _is_id(column: Column, among_categories: bool) -> bool:
    """Names, or whole numbers that only count the rows."""
    if len(column.cells) < 3:
        return False
    values = meanings(column, ())
    present = np.array([value is not None for value in values])[column.codes]
    distinct = set(values) - {None}
    many, unique = len(distinct) > MOST_CATEGORIES, len(distinct) == present.sum() > 2
    if sum(isinstance(value, str) for value in distinct) > len(distinct) / 2:
        return unique or (many and (len(distinct) > 0.9 * present.sum() or bool(_ID.search(column.name))))
    if not all(isinstance(value, str) or value.is_integer() for value in distinct if value is not None):
        return False
    if _ID.search(column.name):
        return many or unique
    if not unique:
        return False
    numbers = np.array([value if isinstance(value, float) else np.nan for value in values])[
        column.codes[present]
    ]
    counting = len(numbers) > 5 and bool((np.diff(numbers) == 1).all())
    return counting or (many and among_categories) or bool(_MAYBE_ID.search(column.name))


def _total_score(items: list[Item]) -> Item | None:
    widest = max(items, key=lambda item: np.ptp(item.levels) if len(item.levels) else 0, default=None)
    if widest is None or len(items) < 4 or len(widest.levels) < 3:
        return None
    total, rest = widest.values(), sum(np.nan_to_num(item.values()) for item in items if item is not widest)
    return widest if (np.isclose(total, rest) | np.isnan(total)).all() else None
