"""The column whose groups are compared."""

from dataclasses import dataclass

import numpy as np

from simstudy.errors import InputError, counted, listing, option
from simstudy.files.cells import meaning, natural_key, tidy
from simstudy.files.reading import Reading
from simstudy.files.table import Column, Table

# A smaller group cannot carry a factor model of its own, and the categories that it happened not to use
# would be lost to all the others.
FEWEST_IN_GROUP = 50
MOST_GROUPS = 30
# Among more values than that, the rare ones may be stray answers as long as they hold so few of the persons.
_STRAY_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class GroupLabels:
    """The groups that a column names.

    Attributes
    ----------
    names, titles
        Each group's label; and the same for a sentence, where a bare one follows the column's name.
    codes
        Each person's group from 0, or -1 for a person in none.
    """

    column: str
    names: list[str]
    titles: list[str]
    codes: np.ndarray
    notes: list[str]


def read_groups(table: Table, reading: Reading, name: str, rows: np.ndarray) -> GroupLabels:
    """The groups of these rows, in the order of their values."""
    column = table.column(name)
    values = column.partition(reading.missing_meanings)[rows]
    cells, counts = np.unique(values[values >= 0], return_counts=True)
    size = dict(zip(cells.tolist(), counts.tolist(), strict=True))
    in_order = sorted(size, key=lambda cell: _sort_key(column, cell))
    large = [cell for cell in in_order if size[cell] >= FEWEST_IN_GROUP]
    in_small = sum(size[cell] for cell in size if size[cell] < FEWEST_IN_GROUP)
    if len(large) > MOST_GROUPS or (len(size) > MOST_GROUPS and in_small > _STRAY_SHARE * counts.sum()):
        raise InputError(
            f"{table.source}: {column.name} has {len(size):,} different values, and {option('compare')} "
            f"takes up to {MOST_GROUPS} groups of {FEWEST_IN_GROUP} persons or more. Join the values into a "
            f"few groups in a new column. Give schools or the like as {option('cluster')}."
        )
    names = {cell: _name(column, column.codes[rows[values == cell]]) for cell in in_order}
    small = [f"{names[cell]} ({size[cell]})" for cell in in_order if cell not in large]
    if len(large) < 2:
        found = listing(f"{names[cell]} ({size[cell]:,})" for cell in in_order) or "no value"
        raise InputError(
            f"{table.source}: {option('compare')} needs two groups of {FEWEST_IN_GROUP} persons or more, and "
            f"{column.name} has {found}. Choose another column, or join small groups."
        )
    notes = []
    if unlabelled := int((values < 0).sum()):
        # NA may be meant as a label, such as North America.
        written = sorted(
            {tidy(column.cells[cell]) for cell in np.unique(column.codes[rows[values < 0]])} - {""}
        )
        spelt = f" ({listing(written)} counts as missing)" if written else ""
        notes.append(
            f"The comparison leaves out {counted(unlabelled, 'person')} with no {column.name}{spelt}."
        )
    if small:
        notes.append(
            f"The comparison leaves out the groups of fewer than {FEWEST_IN_GROUP} persons: {listing(small)}."
        )
    codes = np.full(len(rows), -1)
    for group, cell in enumerate(large):
        codes[values == cell] = group
    labels = [names[cell] for cell in large]
    titles = [f"{column.name} {label}" if _is_bare(label) else label for label in labels]
    return GroupLabels(column.name, labels, titles, codes, notes)


def _is_bare(label: str) -> bool:
    """Whether it says nothing without the column's name."""
    value = meaning(label)
    return not isinstance(value, str) or len(value) == 1 or value in ("true", "false", "yes", "no")


def _sort_key(column: Column, cell: int) -> tuple[bool, float | str]:
    """Labels with a declared order keep it. Otherwise numbers come first, and then words, among which
    `grade 9` comes before `grade 10`."""
    value = float(cell) if column.ordered else meaning(column.cells[cell])
    assert value is not None
    if isinstance(value, str):
        return True, natural_key(value)
    return False, value


def _name(column: Column, cells: np.ndarray) -> str:
    """Of the group with these cells: its value label, if no other code has it, or its commonest spelling."""
    cell = int(np.bincount(cells).argmax())
    text, number = tidy(column.cells[cell]), column.numbers[cell]
    if np.isnan(number):
        return text
    label, written = column.value_labels.get(number), tidy(float(number))
    if not label:
        return written
    is_shared = list(column.value_labels.values()).count(label) > 1
    return f"{tidy(label)} ({written})" if is_shared else tidy(label)
