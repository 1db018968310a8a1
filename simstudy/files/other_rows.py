"""Rows at either end of a table that are not persons: summaries, question texts and footnotes."""

import re
import warnings

import numpy as np

from simstudy.errors import InputError, listing
from simstudy.files.table import Table

_MOST_ROWS, _COLUMNS_EXAMINED = 12, 40
# Only ever a reason to ask. What is left out is decided by the values.
_CALLED_A_SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|mean|average|summe|gesamt|mittelwert) ?:?")


def persons_only(table: Table) -> Table:
    rows = np.arange(len(table.lines))
    if wording := sorted({*_wording(table, rows), *_wording(table, rows[::-1])}):
        table = _without(table, wording, "text, not a person")
    for step in (-1, 1):
        if summaries := _summaries(table, np.arange(len(table.lines))[::step]):
            table = _without(table, sorted(summaries), "a summary of the columns, not a person")
    _refuse_other_summaries(table)
    return table


def _without(table: Table, rows: list[int], reason: str) -> Table:
    return table.without(rows, f"Skipped {table.unit} {listing(table.lines[rows])}: {reason}.")


def _wording(table: Table, inwards: np.ndarray) -> list[int]:
    """Outer rows that have no number, and text that no other row has in a column of responses."""
    found = []
    few_valued = [c for c in table.columns if not c.worded or len(c.cells) < len(inwards) / 4]
    common = {label for c in few_valued for cell, label in c.labels.items() if c.counts[cell] > 1}
    for row in inwards[: min(_MOST_ROWS, len(inwards) // 2)].tolist():
        labels = [c.labels.get(c.codes[row]) for c in few_valued if c.filled[c.codes[row]]]
        if None in labels or common.intersection(labels):
            break
        if labels:
            found.append(row)
    return found


def _summaries(table: Table, inwards: np.ndarray) -> list[int]:
    """The largest block of outer rows in which each is a statistic of all the rows beyond the block."""
    columns = [column for column in table.columns if not column.worded][-_COLUMNS_EXAMINED:]
    if len(columns) < 2:
        return []
    values = np.array([column.values()[inwards] for column in columns]).T
    outer = np.flatnonzero(np.isfinite(values).sum(axis=1) > 1)[:_MOST_ROWS]
    # A person may well have the columns' minima or medians, so those count only beside a label.
    labelled = [_has_own_label(table, inwards[row]) for row in outer]
    unique = [np.nanmean((values == values[row]).sum(axis=0) == 1) > 0.5 for row in outer]
    candidates = next((n for n in range(len(outer)) if not labelled[n] and not unique[n]), len(outer))
    for size in range(min(candidates, len(outer) - 3), 0, -1):
        telling, plain = _statistics(values[outer[size - 1] + 1 :])
        is_telling = [_is_among(values[row], telling) for row in outer[:size]]
        is_plain = [labelled[n] and _is_among(values[row], plain) for n, row in enumerate(outer[:size])]
        if any(is_telling) and all(np.logical_or(is_telling, is_plain)):
            return inwards[outer[:size]].tolist()
    return []


def _has_own_label(table: Table, row: int) -> bool:
    """Text without a digit, where the other rows have numbers, nothing, or ids such as P17."""
    for column in table.columns[:3] + table.columns[-1:]:
        label = column.labels.get(column.codes[row])
        if label and column.counts[column.codes[row]] == 1 and not re.match(r"\D*\d+$", label):
            return True
    return False


def _statistics(values: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    with warnings.catch_warnings(action="ignore"):  # of columns without a number
        count, mean = np.isfinite(values).sum(axis=0), np.nanmean(values, axis=0)
        variances = [np.nanvar(values, axis=0, ddof=lost) for lost in (0, 1)]
        deviations = [np.sqrt(variance) for variance in variances]
        total = np.nansum(values, axis=0)
        telling = [total, count, mean, 100 * mean, *variances, *deviations, deviations[1] / np.sqrt(count)]
        low, median, high = np.nanpercentile(values, [0, 50, 100], axis=0)
    return telling, [low, median, high, high - low, len(values) - count]


def _is_among(row: np.ndarray, statistics: list[np.ndarray]) -> bool:
    """To the row's own decimals, in nearly all of its cells: a few columns may be ids."""
    filled = np.isfinite(row)
    decimals = next((d for d in range(6) if np.allclose(row[filled].round(d), row[filled], 0, 1e-9)), 6)
    hits = [(np.abs(row - statistic)[filled] <= 0.51 * 10.0**-decimals).sum() for statistic in statistics]
    return max(hits) >= max(2, 0.75 * filled.sum())


def _refuse_other_summaries(table: Table) -> None:
    """A subtotal, or a total that is out of date."""
    for column in table.columns[:2]:
        if column.worded and len(column.cells) < len(table.lines) / 2:
            continue  # labels that recur are responses
        for cell, label in column.labels.items():
            if _CALLED_A_SUMMARY.fullmatch(label) and column.counts[cell] < len(table.lines) / 10:
                row = int((column.codes == cell).argmax())
                raise InputError(
                    f"{table.place(row)} is labelled '{column.text(row)}', but does not hold the sums or "
                    "means of the other rows. Delete it or, if it is a person, change the label."
                )
