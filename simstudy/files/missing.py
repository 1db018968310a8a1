"""Missing codes that hold for some columns only."""

from dataclasses import replace

import numpy as np

from simstudy.errors import InputError
from simstudy.files.cells import Meaning, meaning
from simstudy.files.coding import own_numbers
from simstudy.files.table import Column, Table


def with_own_codes_blank(table: Table, entries: tuple[str, ...]) -> Table:
    """The table with `COLUMNS=CODE` emptied in those columns, and a value label's code where it has it."""
    everywhere = set(map(meaning, entries))
    codes: dict[Column, set[Meaning]] = {
        column: {code for code, label in column.value_labels.items() if meaning(label) in everywhere}
        for column in table.columns
    }
    for entry in entries:
        columns, _, code = entry.rpartition("=")
        if columns and not any(meaning(entry) in column.labels.values() for column in table.columns):
            for column in _matching(table, columns, code):
                codes[column].add(meaning(code))
    return replace(table, columns=[_blanked(c, codes[c]) if codes[c] else c for c in table.columns])


def _matching(table: Table, columns: str, code: str) -> list[Column]:
    """The columns that an entry names. It may instead be a label that the file lacks, as "9 = refused" is."""
    may_be_a_label = isinstance(meaning(columns), float) or not isinstance(meaning(code), float)
    try:
        return table.matching([columns])
    except InputError:
        if may_be_a_label:
            return []
        raise


def _blanked(column: Column, codes: set[Meaning]) -> Column:
    numbers = own_numbers(column.labels)
    cells = enumerate(column.cells.tolist())
    missing = [meaning(cell) in codes or numbers.get(place, np.nan) in codes for place, cell in cells]
    return replace(column, cells=np.where(missing, "", column.cells.astype(object)))
