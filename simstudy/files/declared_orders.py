"""Orders of labels that R's ordered factors and pandas' ordered categoricals declare, but nobody chose.

Given no levels, both sort the labels (agree < disagree < neutral). Other functions take them as they appear.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from simstudy.files.cells import tidy
from simstudy.files.coding import mostly_in
from simstudy.files.rating_words import by_meaning
from simstudy.files.table import Column, Table

_MOST_LABELS = 100  # more are ids or classes, and comparing their orders would be slow
# A minus counts only where it opens the label or an interval, and so not in "level-2".
_NUMBER = re.compile(r"(?:(?:^|(?<=[(\[]))-)?(?:\d{1,18}(?:\.\d{1,18})?|(?<![^(\[-])[Ii]nf\b)")


def without_accidental_orders(table: Table) -> Table:
    """The table in which such columns are plain text, so that their order is found or asked for."""
    declared = [c for c in table.columns if c.ordered and 0 < len(c.labels) <= _MOST_LABELS]
    orders = {column: list(map(tidy, column.cells[column.filled])) for column in declared}
    accidental: set[Column] = set()
    while orders:
        longest = max(orders.values(), key=len)
        scale = {column: order for column, order in orders.items() if mostly_in(order, longest)}
        sorted_only = _is_alphabetical(longest) and not _rise_in_meaning(scale.values())
        if sorted_only or not all(_agree(order, longest) for order in scale.values()):
            accidental.update(scale)
        orders = {column: order for column, order in orders.items() if column not in scale}
    return replace(
        table, columns=[replace(c, ordered=False) if c in accidental else c for c in table.columns]
    )


def _agree(one: list[str], other: list[str]) -> bool:
    """Whether the labels that they share run alike in both, or in reverse."""
    shared = [label for label in one if label in other]
    return [label for label in other if label in one] in (shared, shared[::-1])


def _rise_in_meaning(orders: Iterable[list[str]]) -> bool:
    """Whether all run as their words do. "Mild, moderate, severe" is in the alphabet's order by chance."""
    different = {tuple(label.casefold() for label in order) for order in orders}
    return all(by_meaning(order) == list(order) for order in different)


def _is_alphabetical(labels: list[str]) -> bool:
    """Whether only the alphabet speaks for the order, which is not so for grades or rising numbers."""
    grades = all(len(label) == 1 and label.isascii() for label in labels)
    numbers = [float(match[0]) for label in labels if (match := _NUMBER.search(label))]
    rising = len(numbers) == len(labels) and numbers == sorted(numbers)
    if len(labels) <= 2 or grades or rising:
        return False
    # Locales differ in whether letter case, accents and spaces count.
    plain = [re.sub(r"[^\w ]", "", unicodedata.normalize("NFKD", label.casefold())) for label in labels]
    unspaced = [label.replace(" ", "") for label in plain]
    return any(keys == sorted(keys) for keys in (labels, plain, unspaced))
