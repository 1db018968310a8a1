"""Columns that identify rows, or hold remarks on them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from simstudy.files.coding import MOST_CATEGORIES, Item
from simstudy.files.table import Column, Table

# A name alone makes no id. It decides only where distinct whole numbers could also be measurements.
_CALLED_AN_ID = re.compile(
    r"(?i:(^|[\W_]|user|case|subject|person|student|participant|respondent)id($|[\W_]))|[a-z]I[Dd]$"
    r"|(?i:(^|[\W_])(subject|person|student|participant|respondent|case|row|index|n[or]|obs|unnamed)\b)"
)
_MOST_CELLS_OF_RATINGS = MOST_CATEGORIES + 2  # with cells for no response
_NEARLY_ALL = 0.9  # of the rows: remarks may repeat, and ids may be out of order in places
_LONGEST_CHANCE_COUNT = 4  # steps of 1 that an item's responses may take in a tiny table
_REPEATED = 0.03  # ids may have a few duplicates, and measurements in whole numbers have more
_FEWEST_IDS = 15  # fewer measurements may all differ, and even rise
# n random numbers from a range below n * n / 30 would tie in about 15 pairs. Ids seldom skip 10 on average.
_DENSE, _WIDEST_GAP = 1 / 30, 10


def stem(name: str) -> str | None:
    """What a series of names shares: q# for q1 and q2_rev, q4_# for q4_1, anx for anx_calm or anx [calm]."""
    if numbered := re.fullmatch(r"(.*?)\d+\D*", name.casefold()):
        return numbered[1] + "#"
    prefix = re.match(r"([^\W_]+)[_.]", name.casefold()) or re.fullmatch(r"(.+?) ?\[.+\]", name.casefold())
    return prefix[1] if prefix else None


def by_stem(items: Iterable[Item]) -> dict[str, list[Item]]:
    """The items that have a stem, under it."""
    families = defaultdict(list)
    for item in items:
        if found := stem(item.name):
            families[found].append(item)
    return families


def called_an_id(column: Column) -> bool:
    return bool(_CALLED_AN_ID.search(column.name))


def find_ids(table: Table) -> list[Column]:
    """The columns of ids, row numbers, free text, and notes in the margin."""
    usual_cells = np.median([len(column.cells) for column in table.columns])
    among_categories = bool(usual_cells <= min(_MOST_CELLS_OF_RATINGS, len(table.lines) / 2))
    numbered = {column: stem(column.name) for column in table.columns if re.search(r"\d", column.name)}
    series = Counter(numbered.values())
    mostly_named = sum(column.named for column in table.columns) > len(table.columns) / 2
    found = []
    for column in table.columns:
        in_series = column.named and column in numbered and series[numbered[column]] > 2
        called_id = called_an_id(column) and not in_series
        in_margin = mostly_named and not column.named
        if in_margin and column.filled_rows < len(table.lines) / 2:
            is_id = True
        elif column.worded:
            is_id = _is_free_text(column, called_id)
        else:
            is_id = _numbers_rows(column, called_id or in_margin, among_categories and not in_series)
        if is_id:
            found.append(column)
    return found


def is_sparse_id(item: Item) -> bool:
    """Whether it has whole numbers that differ in nearly every row, rising or too densely for chance."""
    persons = item.counts.sum()
    all_but_distinct = len(item.levels) >= max(_FEWEST_IDS, (1 - _REPEATED) * persons)
    if not all_but_distinct or item.labels or (item.levels % 1).any():
        return False
    rising = np.mean(np.diff(item.codes[item.codes >= 0]) > 0) > _NEARLY_ALL
    mean_gap = np.ptp(item.levels) / persons
    return bool(rising or mean_gap < min(persons * _DENSE, _WIDEST_GAP))


def _is_free_text(column: Column, called_id: bool) -> bool:
    """Whether its texts hardly repeat, or are too many for categories and are called ids."""
    distinct, rows = column.filled.sum(), column.filled_rows
    if distinct > MOST_CATEGORIES:
        return distinct > _NEARLY_ALL * rows or called_id
    return distinct == rows and rows > 2


def _numbers_rows(column: Column, called_id: bool, among_categories: bool) -> bool:
    """Whether its whole numbers identify the rows, by its name, their number or their counting up."""
    distinct = column.numbers[~np.isnan(column.numbers)]
    if len(distinct) <= 2 or (distinct % 1).any():
        return False
    many = len(distinct) > MOST_CATEGORIES
    repeats = column.filled.sum() < column.filled_rows
    if repeats:
        return called_id and many
    values = column.values()
    steps = np.diff(values[~np.isnan(values)])
    return (
        called_id
        or (many and among_categories)
        or (len(steps) > _LONGEST_CHANCE_COUNT and bool((steps == 1).all()))
    )
