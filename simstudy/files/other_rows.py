"""Rows at either end of a table that are not persons: summaries, question texts and footnotes."""

import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from itertools import product

import numpy as np

from simstudy.errors import InputError, listing
from simstudy.files.cells import tidy
from simstudy.files.header_wordings import header_wordings
from simstudy.files.table import Table
from simstudy.remarks import unpublished

_MOST_ROWS, _COLUMNS_EXAMINED = 12, 40  # no summary is longer, and these columns are enough to know one
_ROWS_EXAMINED = 100  # enough to show what responses look like
_LABEL_COLUMNS = 3  # a row's label is in one of the first, or in the last
_USES_OF_A_CODE, _MOST_CODES = 4, 20  # a column of responses has values that recur so often, and so few
_MANY_PERSONS = 20  # among fewer, one may have the sums of the others by chance
_SELDOM_SEEN = 0.3  # but not with values that others have in less than this share of the columns
_MOST_DECIMALS = 6  # more are as good as unrounded
_HALF_A_DIGIT = 0.51  # what rounding changes, with room for the program's own error
# Rounding has to be this many times finer than the SD, or the means would be any average person's responses.
_FINER, _FINER_IF_WHOLE = 4, 10
_MATCHING, _ODD = 0.75, 0.7  # shares of the columns, a few of which may be ids: in a summary, in an odd row
_MOST_SUBTOTALS = 0.1  # of the rows. A label that recurs more often is a response
# Only ever a reason to ask. What is left out is decided by the values.
_CALLED_A_SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|mean|average|summe|gesamt|mittelwert) ?:?")


def persons_only(table: Table, missing: Collection[object]) -> Table:
    """The table without such rows, and with a note of them. A row that may be one is refused."""
    rows = np.arange(len(table.lines))
    if texts := sorted({*_text_rows(table, rows), *_text_rows(table, rows[::-1])}):
        if texts[0] == 0 and table.unit == "row":  # a file of lines has had its header read
            table = _with_wordings(table, len(texts))
        table = _without(table, texts, "text, not a person")
    codes = [code for code in missing if isinstance(code, float)]
    # A spreadsheet's formula may or may not have passed over the missing codes.
    for step, ignored in product((-1, 1), ([], codes) if codes else ([],)):
        if summaries := _summaries(table, np.arange(len(table.lines))[::step], ignored):
            table = _without(table, sorted(summaries), "a summary of the columns, not a person")
    _refuse_labelled_summaries(table)
    _refuse_odd_outer_rows(table)
    return table


def _with_wordings(table: Table, text_rows: int) -> Table:
    """The table with wordings from its first row, where a data frame has a survey's second header row."""
    first, *body = (
        [column.text(row) if column.filled[column.codes[row]] else "" for column in table.columns]
        for row in range(min(len(table.lines), _ROWS_EXAMINED))
    )
    names = [column.name for column in table.columns]
    found = header_wordings([names, first], names, body[text_rows - 1 :])
    columns = [replace(c, wording=c.wording or text) for c, text in zip(table.columns, found, strict=True)]
    return replace(table, columns=columns)


def _without(table: Table, rows: list[int], reason: str) -> Table:
    return table.without(rows, unpublished(f"Skipped {table.unit} {listing(table.lines[rows])}: {reason}."))


def _text_rows(table: Table, inwards: np.ndarray) -> list[int]:
    """Outer rows that have no number, and text that no other row has in a column of responses."""
    found = []
    few_valued = [c for c in table.columns if not c.worded or len(c.cells) < len(inwards) / _USES_OF_A_CODE]
    common = {label for c in few_valued for cell, label in c.labels.items() if c.counts[cell] > 1}
    for row in inwards[: min(_MOST_ROWS, len(inwards) // 2)].tolist():
        labels = [c.label(row) for c in few_valued if c.filled[c.codes[row]]]
        if None in labels or common.intersection(labels):
            break
        if labels:
            found.append(row)
    return found


def _summaries(table: Table, inwards: np.ndarray, ignored: list[float]) -> list[int]:
    """The largest block of outer rows in which each is a statistic of all the rows beyond the block."""
    columns = [column for column in table.columns if not column.worded][-_COLUMNS_EXAMINED:]
    if len(columns) < 2:
        return []
    values = np.array([column.values()[inwards] for column in columns]).T
    outer = np.flatnonzero(np.isfinite(values).sum(axis=1) > 1)[:_MOST_ROWS]
    labelled = [_has_own_label(table, inwards[row]) for row in outer]
    # The block ends before the first row that has no label, and mostly values that others have too.
    unique = [np.mean((values == values[row]).sum(axis=0) == 1) > 0.5 for row in outer]
    candidates = next((n for n in range(len(outer)) if not labelled[n] and not unique[n]), len(outer))
    for size in range(min(candidates, (len(values) - 1) // 2), 0, -1):
        beyond = values[outer[size - 1] + 1 :]
        beyond = np.where(np.isin(beyond, ignored), np.nan, beyond)
        if _is_summary(values[outer[:size]], labelled[:size], beyond):
            return inwards[outer[:size]].tolist()
    return []


def _has_own_label(table: Table, row: int) -> bool:
    """Whether the row has a text without a digit, which no other row has."""
    for column in table.columns[:_LABEL_COLUMNS] + table.columns[-1:]:
        label = column.label(row)
        if label and column.is_unique(row) and not re.search(r"\d", label):
            return True
    return False


def _is_summary(block: np.ndarray, labelled: list[bool], persons: np.ndarray) -> bool:
    """Whether each row of the block is a statistic of the persons. `labelled` rows need less evidence."""
    with warnings.catch_warnings(action="ignore"):  # of columns without a number
        count, mean = np.isfinite(persons).sum(axis=0), np.nanmean(persons, axis=0)
        variance = np.nanvar(persons, axis=0)
        unbiased = variance * (count / (count - 1))
        spread, deviation = np.sqrt([variance, unbiased])
        total = mean * count
        quiz_mean = total / len(persons)  # a quiz counts an unanswered question as 0
        error = deviation / np.sqrt(count)
        moments = [count, total, mean, quiz_mean, 100 * mean, variance, unbiased, spread, deviation, error]
        many = len(persons) >= _MANY_PERSONS
        novel = [many or (persons == row).any(axis=0).mean() < _SELDOM_SEEN for row in block]
        telling = [
            new and _equals_a_statistic(row, moments, spread) for row, new in zip(block, novel, strict=True)
        ]
        if not any(telling):
            return False
        low, median, high = np.nanpercentile(persons, [0, 50, 100], axis=0)
    # A person may well have the columns' minima or medians, so those count only beside a label.
    # So does whatever comes after a row of means.
    others = [low, median, high, high - low, len(persons) - count]
    return all(
        telling[n] or (labelled[n] and (any(telling[n:]) or _equals_a_statistic(row, others, spread)))
        for n, row in enumerate(block)
    )


def _equals_a_statistic(row: np.ndarray, statistics: list[np.ndarray], spread: np.ndarray) -> bool:
    """Whether nearly all of the row equals one of the statistics, to the row's own decimals."""
    filled, varies = np.isfinite(row), spread > 0
    exact = (d for d in range(_MOST_DECIMALS) if np.allclose(row[filled].round(d), row[filled], 0, 1e-9))
    decimals = next(exact, _MOST_DECIMALS)
    rounding = _HALF_A_DIGIT * 10.0**-decimals
    tolerance = np.where(rounding * (_FINER if decimals else _FINER_IF_WHOLE) < spread, rounding, 1e-9)
    hits = [((np.abs(row - statistic) <= tolerance) & varies).sum() for statistic in statistics]
    return max(hits) >= max(2, _MATCHING * (filled & varies).sum())


def _refuse_labelled_summaries(table: Table) -> None:
    """Refuse a row that is still called a total: a subtotal, or a total that is out of date."""
    for column in table.columns[:2]:
        if column.worded and len(column.cells) < len(table.lines) / 2:
            continue  # labels that recur are responses
        for cell, label in column.labels.items():
            rare = column.counts[cell] < _MOST_SUBTOTALS * len(table.lines)
            if rare and _CALLED_A_SUMMARY.fullmatch(label):
                row = int((column.codes == cell).argmax())
                raise InputError(
                    f"{table.place(row)} is labelled '{column.text(row)}', but does not hold the sums or "
                    "means of the other rows. Delete it or, if it is a person, change the label."
                )


def _refuse_odd_outer_rows(table: Table) -> None:
    """Refuse a row whose codes nobody else has: some other statistic, or the items' numbers."""
    rows = len(table.lines)
    columns = [
        column for column in table.columns if len(column.cells) <= min(_MOST_CODES, rows / _USES_OF_A_CODE)
    ]
    for row in (0, rows - 1):
        own = [c.numbers[c.codes[row]] for c in columns if c.is_unique(row)]
        own = [number for number in own if not np.isnan(number)]
        if len(set(own)) > 2 and len(own) > _ODD * len(columns):
            raise InputError(
                f"{table.place(row)} has values that no other row has ({listing(map(tidy, own), 4)}), so it "
                "does not look like a person. Delete it."
            )
