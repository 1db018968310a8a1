"""One column's cells as ordered levels."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from simstudy.errors import InputError
from simstudy.files.cells import Meaning, meaning, tidy
from simstudy.files.rating_words import by_meaning
from simstudy.files.reading import Reading
from simstudy.files.table import Column, Table
from simstudy.responses import MISSING, Responses

MOST_CATEGORIES = 12  # a scale of 0 to 10, and a code beside it
_SURELY_CATEGORIES = 5  # so few values are no measurement, whatever they are
_RARE = 0.05  # of a column's rows: so few fractions or blanks are slips
# Of two labels, the one that is also here stands for the lower score. Only signs depend on it.
_LOWER = {"no", "n", "false", "f", "wrong", "incorrect", "fail", "failed", "absent", "disagree", "-"}
_LOWER |= {"nein", "falsch", "non", "faux", "nee", "nej", "falso"}
_NUMBER_FIRST = r"[(\[]?(-?\d+) ?[-\u2013=:.()\]] ?"  # as in "1 - Never" or "[1] Never"
_NUMBER_LAST = r" ?[(\[=] ?(-?\d+)[)\]]?"  # as in "Always (5)"
_NUMBERED_LABEL = re.compile(rf"{_NUMBER_FIRST}[^\W\d].*|[^\W\d]\D*{_NUMBER_LAST}")
_GROUPED_DIGITS = re.compile(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Item:
    """Row n has the value `levels[codes[n]]`, or is missing.

    Attributes
    ----------
    labels
        For an item in words, one per level. The levels are then 0, 1, ..., until `score_labels` sets them.
    in_order
        False where nothing says how the labels are ordered.
    stray_text
        Text among numbers, which the codes have as missing.
    value_labels
        What the file says that a number stands for.
    """

    column: Column
    codes: np.ndarray
    levels: np.ndarray
    labels: tuple[str, ...] = ()
    in_order: bool = True
    stray_text: tuple[str, ...] = ()
    value_labels: Mapping[float, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def name_shape(self) -> str:
        """The name without its numbers, which is stricter than the stem: q1_time is not named as q1 is."""
        return re.sub(r"\d+", "#", self.name)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes != MISSING], minlength=len(self.levels))

    @cached_property
    def categorical(self) -> bool:
        if len(self.levels) <= _SURELY_CATEGORIES:
            return True
        if len(self.levels) > MOST_CATEGORIES:
            return False
        # A handful of persons give few values on any scale.
        scattered = 2 * len(self.levels) > self.counts.sum() and np.median(np.diff(self.levels)) > 1
        in_half_points = not (self.levels % 0.5).any()
        return in_half_points and not scattered

    @cached_property
    def evenly_spaced(self) -> bool:
        steps = np.diff(self.levels)
        return len(steps) < 2 or bool(np.ptp(steps) <= 1e-12 * steps[0])

    @cached_property
    def odd_fractions(self) -> np.ndarray:
        """A rare fraction or two between whole numbers: a slip, or a mean in place of a missing response."""
        fractions = self.levels % 1 != 0
        few = fractions.sum() <= 2 and (~fractions).sum() >= 2
        rare = few and self.counts[fractions].sum() < _RARE * self.counts.sum()
        return self.levels[fractions & rare]

    @property
    def counts_points(self) -> bool:
        """Whether its categories are numbers from 0, as a task's scores are."""
        return bool(self.categorical and not self.labels and self.levels[0] == 0)

    @property
    def ticked(self) -> bool:
        """Whether it has one value, and more blanks than a question that all were asked."""
        return len(self.levels) == 1 and self.counts[0] < (1 - _RARE) * len(self.codes)

    @property
    def step(self) -> float:
        """The smallest distance between its levels, but for odd fractions."""
        levels = np.setdiff1d(self.levels, self.odd_fractions) if len(self.odd_fractions) else self.levels
        return float(np.diff(levels).min())

    @property
    def level_names(self) -> list[str]:
        return list(self.labels) or [tidy(level) for level in self.levels.tolist()]

    def values(self) -> np.ndarray:
        return np.append(self.levels, np.nan)[self.codes]

    def without(self, levels: Collection[float]) -> "Item":
        """With these values as missing."""
        kept = ~np.isin(self.levels, list(levels))
        recode = np.append(np.where(kept, np.cumsum(kept) - 1, MISSING), MISSING).astype(self.codes.dtype)
        return replace(self, codes=recode[self.codes], levels=self.levels[kept])


def code_item(column: Column, reading: Reading) -> Item:
    """The column as numbers or as labels, without the user's missing codes and in any order given."""
    missing = reading.missing_meanings
    numbers = column.numbers.copy()
    labels = {cell: label for cell, label in column.labels.items() if label not in missing}
    order = [meaning(label) for label in reading.order]
    value_labels = {code: label for code, label in column.value_labels.items() if isinstance(code, float)}
    if not set(labels.values()) <= set(order):
        for cell, number in own_numbers(labels).items():
            numbers[cell], value_labels[number] = number, tidy(column.cells[cell])
            if _without_number(labels.pop(cell)) in missing:
                numbers[cell] = np.nan
    numbers[np.isin(numbers, [code for code in missing if isinstance(code, float)])] = np.nan
    numeric = ~np.isnan(numbers)
    if labels:
        values: dict[int, Meaning] = {
            **labels,
            **{c: float(numbers[c]) for c in np.flatnonzero(numeric).tolist()},
        }
        declared = set(values.values()) <= set(order)
        if declared or not numeric.any() or column.ordered or column.worded:
            return _labelled(column, values, order if declared else None)
    levels = np.unique(numbers[numeric]) + 0.0  # a rounded -0.2 is 0, and not "-0"
    recode = np.where(numeric, np.searchsorted(levels, numbers), MISSING).astype(_code_type(len(levels)))
    stray_text = tuple(dict.fromkeys(labels.values()))
    return Item(column, recode[column.codes], levels, stray_text=stray_text, value_labels=value_labels)


def ordered_by_meaning(items: list[Item], reading: Reading) -> list[Item]:
    """The items, with everyday rating labels in the order of their meaning."""
    declared = set(map(meaning, reading.order))
    # Meaning could run against a declared order that lacks one of the labels.
    open_items = [i for i in items if i.labels and not i.column.ordered and not mostly_in(i.labels, declared)]
    label_sets = sorted({frozenset(item.labels) for item in open_items}, key=lambda s: (-len(s), sorted(s)))
    orders: dict[frozenset[str], list[str]] = {}
    for labels in (s for s in label_sets if 2 < len(s) <= MOST_CATEGORIES and s not in orders):
        # An item may use one side of its scale only, so the items of a scale are ordered together.
        whole = labels.union(*(other for other in label_sets if mostly_in(other, labels)))
        if order := by_meaning(sorted(whole)) or by_meaning(sorted(labels)):
            orders |= {other: order for other in label_sets if other <= set(order) and other not in orders}
    recoded = {
        item: code_item(item.column, replace(reading, order=tuple(orders[frozenset(item.labels)])))
        for item in open_items
        if frozenset(item.labels) in orders
    }
    return [recoded.get(item, item) for item in items]


def mostly_in(labels: Collection[str], others: Collection[object]) -> bool:
    """Whether the labels are of the others' scale. One such as "neutral" is on many."""
    return sum(label in others for label in labels) > len(labels) / 2


def _code_type(levels: int) -> np.dtype:
    return np.dtype(np.int8 if levels <= np.iinfo(np.int8).max else np.int32)


def own_numbers(labels: dict[int, str]) -> dict[int, float]:
    """The numbers of labels such as "1 - Never" or "Always (5)", unless two claim one number."""
    matches = {cell: match for cell, label in labels.items() if (match := _NUMBERED_LABEL.fullmatch(label))}
    numbers = {cell: float(match[1] or match[2]) for cell, match in matches.items()}
    return numbers if len(set(numbers.values())) == len({labels[cell] for cell in numbers}) else {}


def _without_number(label: str) -> str:
    return re.sub(f"^{_NUMBER_FIRST}|{_NUMBER_LAST}$", "", label)


def _labelled(column: Column, values: dict[int, Meaning], order: list[Meaning] | None) -> Item:
    """An item in words, from what each cell means. Without an order, they are sorted with "no" first."""
    found = list(dict.fromkeys(values[cell] for cell in sorted(values)))
    in_order = order is not None or column.ordered or len(found) == 1
    if order is not None:
        found.sort(key=order.index)
    elif not in_order:
        found.sort(key=lambda label: (label not in _LOWER, str(label)))
        in_order = len(found) == 2 and len(_LOWER.intersection(found)) == 1
    rank = {label: position for position, label in enumerate(found)}
    recode = np.full(len(column.cells), MISSING, dtype=_code_type(len(found)))
    recode[list(values)] = [rank[value] for value in values.values()]
    levels = np.arange(len(found), dtype=float)
    return Item(column, recode[column.codes], levels, tuple(map(tidy, found)), in_order)


def check_decimal_marks(column: Column, table: Table) -> None:
    """1,234 may be a thousand or one and a bit. Refuse where the reading would change a correlation."""
    if column.cells.dtype != object:
        return
    cells = [
        cell.strip() for cell in column.cells[np.abs(column.numbers) > 0].tolist() if isinstance(cell, str)
    ]
    text = "\n".join(cells)
    commas, points = text.count(","), text.count(".")
    both_marks = commas > 0 and points > 0
    may_be_thousands = commas + points > 0 and np.nanmax(np.abs(column.numbers)) >= 100
    if not (both_marks or may_be_thousands):
        return
    grouped = _GROUPED_DIGITS.findall(text)
    beside_hundreds = len(grouped) == commas + points and re.search(r"^\d{3}$", text, re.MULTILINE)
    if grouped and (both_marks or beside_hundreds):
        row = next(row for row in range(len(column.codes)) if column.text(row) == grouped[0])
        raise InputError(
            f"{table.place(row)}: in column {column.name}, '{grouped[0]}' could have a decimal mark or a "
            "thousands separator. Save the numbers without thousands separators."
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
