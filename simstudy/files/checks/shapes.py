"""Tables that are not persons by items."""

import re

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import QUOTED
from simstudy.files.coding import MOST_CATEGORIES, Item
from simstudy.files.table import Column, Table
from simstudy.remarks import unpublished

_RUN_TOGETHER = re.compile(r"[\d.]{3,}|[A-Ea-e.]{3,}")
_CALLED_AN_ITEM = re.compile(r"(?i)(q|i|it|item|question|frage)[ _.]?\d")
_CALLED_A_COUNT = re.compile(r"(?i)n|f|fr[eé]q.*|counts?|anzahl|h(ä|ae)ufigkeit")
_MOST_FIELDS = 7  # of a fixed-width file: an id, a few background codes and the blocks of responses
_FEWEST_STRINGS, _STRINGS_EXAMINED = 10, 200  # enough to count the symbols in each place
_LAST_PLACES, _MOST_SYMBOLS = 5, 8  # these places hold responses, whereas an id uses all ten digits
_USES_OF_A_SYMBOL = 4  # on average, or there are too few rows to tell
_MOST_TABULATED = 25  # columns: beyond them, nearly every pattern occurs once anyway
_FEWEST_COUNTS = 4  # different values in a column of counts
_MOST_BESIDE_PATTERNS = 3  # columns, such as the count, the expected count and the score
_ROUNDED_SHARES = 0.02  # by which shares may miss 1. Percentages may miss 100 by 1
_IMPROBABLE_REPEATS = 7  # where chance would repeat this many patterns, it repeats none once in 1,000
_BEYOND_CODES = 3  # the largest count exceeds the number of the items' categories by more
_MANY_PERSONS = 50  # among fewer, ordinary items with a gap or two can be constant as well
_TICKED, _TICKED_AMONG_FEW = 0.35, 0.7  # the share of the items that makes a table of ticks
_TRANSPOSED = 4  # items for each person: no study has more


def refuse_fixed_width(table: Table) -> None:
    """Refuse a column of equally long strings whose last places each use a few symbols, as no ids do."""
    if len(table.columns) > _MOST_FIELDS:
        return
    for column in table.columns:
        texts = [column.text(row) for row in range(min(len(table.lines), _STRINGS_EXAMINED))]
        equally_long = len(texts) >= _FEWEST_STRINGS and len(set(map(len, texts))) == 1
        if not (equally_long and all(map(_RUN_TOGETHER.fullmatch, texts))):
            continue
        symbols = [len(set(place)) for place in zip(*texts, strict=True)]
        few = max(symbols) <= _MOST_SYMBOLS and max(symbols) * _USES_OF_A_SYMBOL < len(texts)
        if few and min(symbols[-_LAST_PLACES:]) > 1:
            raise InputError(
                f"{table.place(0)}: '{texts[0][:QUOTED]}' looks like responses run together, one digit or "
                "letter per item, as in a fixed-width file. Give each item its own column, and save it as "
                ".csv."
            )


def refuse_frequencies(table: Table) -> None:
    """Refuse a table that has each pattern once, which chance would not give, beside a column of counts."""
    if len(table.columns) > _MOST_TABULATED or len(table.lines) < _FEWEST_COUNTS:
        return
    columns = [column for column in table.columns if not _counts_up(column.values())]
    for counts in columns:
        values = counts.values()
        shares = abs(values.sum() - 1) < _ROUNDED_SHARES or abs(values.sum() - 100) < 1
        countable = (values >= 0).all() and (shares or not (values % 1).any())
        if len(counts.cells) < _FEWEST_COUNTS or not countable:
            continue
        few = min(MOST_CATEGORIES, len(counts.cells) - 1, len(values) // 2)
        items = [column for column in columns if 1 < len(column.cells) <= few]
        if len(items) < max(2, len(columns) - _MOST_BESIDE_PATTERNS):
            continue
        repeats = len(values) ** 2 / 2 * np.prod([column.chance_of_a_tie for column in items])
        large = values.max() > max(len(column.cells) for column in items) + _BEYOND_CODES
        improbable = repeats > _IMPROBABLE_REPEATS and (shares or large)
        if (improbable or _CALLED_A_COUNT.fullmatch(counts.name)) and _all_rows_differ(items):
            raise InputError(
                f"{table.source} looks like a frequency table: each pattern occurs once, with its "
                f"count in {counts.name}. Repeat each row that often, so that there is one row per person. "
                f"If there is already, name the items with {option('columns')}."
            )


def _counts_up(values: np.ndarray) -> bool:
    return bool((np.diff(values) == 1).all())


def _all_rows_differ(columns: list[Column]) -> bool:
    patterns = np.stack([column.codes for column in columns], axis=1)
    return len(np.unique(patterns, axis=0)) == len(patterns)


def refuse_ticks(items: list[Item], table: Table) -> None:
    """Refuse items of one value or a blank, which would all be dropped as constant."""
    ticked = [item for item in items if item.ticked]
    share = _TICKED if len(table.lines) >= _MANY_PERSONS else _TICKED_AMONG_FEW
    if len(ticked) >= max(2, share * len(items)):
        raise InputError(
            f"{table.source}: {listing((item.name for item in ticked), 4)} hold one value or are blank, like "
            "boxes that were ticked or not. A blank is a missing response: fill the blanks with 0 (or 'no', "
            f"beside a word), or leave those columns out with {option('exclude')}."
        )


def check_orientation(items: list[Item], table: Table, chosen: bool) -> list[str]:
    """A warning if there are more items than persons. With far more, the table is refused."""
    persons = len(table.lines)
    if len(items) <= persons:
        return []
    message = (
        f"There are {len(items):,} columns for {persons:,} rows. If the items are in rows, transpose "
        "the table, so that it has one row per person."
    )
    rows_called_items = all(_CALLED_AN_ITEM.match(table.columns[0].text(row)) for row in range(persons))
    if (len(items) > _TRANSPOSED * persons or rows_called_items) and not chosen:
        raise InputError(
            f"{table.source}: {message} If it is right as it is, name the items with {option('columns')}."
        )
    return [unpublished(message)]
