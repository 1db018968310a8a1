"""Tables with one row per response."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np

from simstudy.errors import InputError, option
from simstudy.files.blocks import FEWEST_ITEMS
from simstudy.files.cells import meaning, natural_key, tidy
from simstudy.files.coding import MOST_CATEGORIES
from simstudy.files.ids import called_an_id
from simstudy.files.reading import Reading
from simstudy.files.table import Column, Table, by_first_appearance, check_size

_MOST_COLUMNS = 30  # a wider table has its items side by side
_MOST_VARYING = 5  # columns that differ between a person's rows: the response, its time, its score and so on
_MOST_MEASURED = 3  # of them, where none has categories
_FILLED = 0.9  # the pairs of two columns' values are enough for this share of the rows, as some may repeat
_IMPROBABLE_REPEATS = 14  # where chance would repeat this many pairs, it repeats none once in a million
_REPEATED = 0.03  # of the rows, or of those that chance would repeat, as where someone answered twice


def widened(table: Table, reading: Reading) -> Table:
    """One row per person: the id, the items, other ids and the reserved columns, at the first line."""
    if len(set(reading.long)) != 3 or len(reading.long) != 3:
        raise InputError(f"{option('long')} needs three columns: the person, the item and the response.")
    person, item, response = map(table.column, reading.long)
    rows = np.flatnonzero(np.any([c.filled[c.codes] for c in (person, item, response)], axis=0))
    persons, firsts = _numbered(person, rows, table)
    items, item_rows = _numbered(item, rows, table)
    check_size(len(firsts), len(item_rows), table.source)
    source_rows = np.full((len(item_rows), len(firsts)), -1)
    source_rows[items, persons] = rows
    if len(overwritten := np.flatnonzero(source_rows[items, persons] != rows)):
        first = overwritten[0]
        row, again = rows[first], source_rows[items[first], persons[first]]
        raise InputError(
            f"{table.place(again)}: {person.name} {person.text(row)} already has a response to "
            f"{item.name} {item.text(row)}, in {table.unit} {table.lines[row]}. Keep one of them."
        )
    # The extra row, which -1 picks, is the response that was not given.
    blank = np.array([""], dtype=object)
    padded = replace(
        response,
        codes=np.append(response.codes, len(response.cells)),
        cells=np.concatenate([response.cells.astype(object), blank]),
    )
    columns = [
        replace(padded.take(answers), name=item.text(row), named=True, wording=_wording(item, row))
        for row, answers in zip(item_rows, source_rows, strict=True)
    ]
    columns = _in_order(columns, table, reading)
    reserved = [table.column(name) for name in reading.reserved]
    ids = [column for column in table.matching(reading.ids) if column not in (person, *reserved)]
    others = [_per_person(column, rows, firsts, persons, table) for column in (*ids, *reserved)]
    columns = [person.take(firsts), *columns, *others]
    return Table(table.source, columns, table.lines[firsts], f"person from {table.unit}", table.notes)


def _in_order(items: list[Column], table: Table, reading: Reading) -> list[Column]:
    """The items by name if all are numbered or a key is given, and otherwise as they appear."""
    by_name = sorted(items, key=lambda column: natural_key(column.name))
    numbered = all(re.search(r"\d", column.name) for column in items)
    if reading.key and not (numbered or reading.columns):
        raise InputError(
            f"{table.source}: the items are not numbered, so {option('columns')} has to list them in the "
            f"order of {option('key')}. Check that order: the first command has them as they appear.",
            {"columns": [column.name for column in items]},
            {"by the alphabet": {"columns": [c.name for c in by_name]}} if by_name != items else None,
        )
    return by_name if numbered or reading.key else items


def _wording(item: Column, row: int) -> str:
    """The value label of the item's code. The label of the column of responses describes no one item."""
    return tidy(item.value_labels.get(meaning(item.text(row)), ""))


def _numbered(column: Column, rows: np.ndarray, table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each row's person or item, numbered as they first appear, and the rows where they do."""
    if len(empty := rows[~column.filled[column.codes[rows]]]):
        raise InputError(f"{table.place(empty[0])} has no {column.name}. Fill it in, or delete the row.")
    names = np.array([str(cell).strip() for cell in column.cells.tolist()])
    keys = np.unique(names, return_inverse=True)[1][column.codes[rows]]
    numbers, firsts = by_first_appearance(keys)
    return numbers, rows[firsts]


def _per_person(
    column: Column, rows: np.ndarray, firsts: np.ndarray, persons: np.ndarray, table: Table
) -> Column:
    """The column with one row for each person, whose rows have to agree."""
    if len(differing := rows[column.codes[rows] != column.codes[firsts][persons]]):
        raise InputError(
            f"{table.place(differing[0])}: {column.name} differs from this person's first row. "
            "Give each person one value."
        )
    return column.take(firsts)


def refuse_long(table: Table) -> None:
    """Refuse a table in which two repeating columns identify the rows, and the rest is no set of items."""
    rows = len(table.lines)
    if len(table.columns) > _MOST_COLUMNS:
        return
    repeating = [column for column in table.columns if FEWEST_ITEMS <= len(column.cells) <= rows / 2]
    for pair in combinations(repeating, 2):
        if not identify_the_rows(*pair):
            continue
        person, item = sorted(pair, key=lambda column: -len(column.cells))
        if "item" in person.name.casefold() or (called_an_id(item) and "item" not in item.name.casefold()):
            item, person = person, item
        varying = [
            column
            for column in table.columns
            if column not in pair and all(_combinations(column, key) > len(key.cells) for key in pair)
        ]
        sizes = [len(column.cells) for column in varying]
        like_items = any(sizes.count(size) >= FEWEST_ITEMS for size in sizes)
        if not varying or like_items:
            continue
        if len(varying) <= (_MOST_VARYING if min(sizes) <= MOST_CATEGORIES else _MOST_MEASURED):
            response = min(varying, key=lambda column: len(column.cells))
            raise InputError(
                f"{table.source} seems to have one row per response: the person in {person.name}, the item "
                f"in {item.name} and the response in {response.name}. If it has one row per person, name the "
                f"items with {option('columns')}.",
                {"long": [person.name, item.name, response.name]},
            )


def _combinations(first: Column, second: Column) -> int:
    """How many different pairs of cells the rows have."""
    return len(np.unique(first.codes.astype(np.int64) * len(second.cells) + second.codes))


def identify_the_rows(first: Column, second: Column) -> bool:
    """Whether far fewer rows share both values than would by chance."""
    rows = len(first.codes)
    if len(first.cells) * len(second.cells) < _FILLED * rows:
        return False
    expected = rows**2 / 2 * first.chance_of_a_tie * second.chance_of_a_tie
    if expected < _IMPROBABLE_REPEATS:
        return False
    return rows - _combinations(first, second) <= _REPEATED * min(expected, rows)
