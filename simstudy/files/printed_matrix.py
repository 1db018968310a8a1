"""Find the matrix in a table as programs and journals print it."""

import math
import re
from dataclasses import dataclass

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import QUOTED, Cell, Row, meaning, tidy
from simstudy.remarks import unpublished

SHAPE = "A matrix needs one row per item, in full or as one triangle, with its diagonal."
_DASH = re.compile(r"[-\u2013\u2014]+")
_BRACKETED = re.compile(r"[(\[]0?[.,]\d+[)\]]")  # a reliability, where it is on the diagonal
_FOOTNOTE_MARKS = re.compile(r"(?<=\d) ?[*†‡]+$|(?<=[.,]\d\d) ?([a-c]|ns)$")
_MOST_EXTRAS = 6  # rows or columns of means, SDs and the like


@dataclass(frozen=True)
class _Line:
    """`values` has NaN for an empty cell, and infinity for a dash or a reliability."""

    number: int
    labels: list[str]
    values: list[float]
    slip: str | None  # text among the values


@dataclass(frozen=True, eq=False)
class PrintedMatrix:
    """`values` has NaN where nothing is printed."""

    values: np.ndarray
    lines: list[int]
    row_names: list[str]
    column_names: list[str]
    notes: list[str]
    starred: bool


def find_matrix(rows: list[Row], source: str) -> PrintedMatrix:
    """The square of entries, without the titles, labels and further statistics around it."""
    rows = [(number, cells) for number, cells in rows if any(map(tidy, cells))]
    margin = min((next(n for n, cell in enumerate(cells) if tidy(cell)) for _, cells in rows), default=0)
    lines = [_parsed(number, cells[margin:]) for number, cells in rows]
    numeric = [n for n, line in enumerate(lines) if _holds_entries(line)]
    if len(numeric) > 2 and _numbers_the_columns(lines[numeric[0]], len(numeric) - 1):
        del numeric[0]
    if len(numeric) < 2:
        raise InputError(f"{source} holds no matrix. {SHAPE}")
    body, notes = _correlation_lines([lines[n] for n in numeric])
    for line in body:
        if line.slip:
            raise InputError(
                f"{source}, line {line.number}: '{line.slip[:QUOTED]}' is not a number. Correct it."
            )
    # Without its diagonal, a triangle's first or last row is only a label.
    before = [line for line in lines[: numeric[0]][-1:] if len(line.labels) == 1 and not line.values]
    after = [line for line in lines[numeric[-1] + 1 :][:1] if len(line.labels) == 1 and not line.values]
    candidates = [body, before + body, body + after] if body[0].labels else [body]
    body = next((candidate for candidate in candidates if _unit_diagonal(_grid(candidate))), body)
    values, has_extras = _square(body, source)
    if has_extras:
        notes.append(
            unpublished("Left out the numbers beside or below the correlations, such as means and SDs.")
        )
    size = len(values)
    above = [cells for number, cells in rows if number < body[0].number]
    header = [tidy(cell) for cell in above[-1] if tidy(cell)][-size:] if above else []
    names_columns = len(header) == size and not _counts_up([meaning(name) for name in header])
    labels = [" ".join(line.labels) for line in body[:size]]
    return PrintedMatrix(
        values,
        lines=[line.number for line in body],
        row_names=labels if all(labels) else [],
        column_names=header if names_columns else [],
        notes=notes,
        starred=any(str(cell).endswith("*") for _, cells in rows for cell in cells),
    )


def _square(body: list[_Line], source: str) -> tuple[np.ndarray, bool]:
    """The entries around the diagonal, and whether other numbers stand beside or below them."""
    grid = _grid(body)
    diagonal = _unit_diagonal(grid)
    offset, size = diagonal or (_numbering_columns(body), len(body))
    beyond, columns = grid[:size, offset + size :], grid.shape[1] - offset
    too_few = columns < (size - 1 if diagonal else size)
    too_many = np.isfinite(beyond).any() and not (diagonal and _are_extras(beyond))
    if too_few or too_many:
        raise InputError(
            f"{source} has {size} rows of numbers, but {columns} columns. {SHAPE} For responses, drop "
            f"{option('matrix')}."
        )
    values = np.full((size, size), np.nan)
    block = grid[:size, offset : offset + size]
    values[:, : block.shape[1]] = np.where(np.isinf(block), np.nan, block)
    if diagonal:
        np.fill_diagonal(values, 1.0)
    return values, bool(offset > _numbering_columns(body) or size < len(body) or np.isfinite(beyond).any())


def _value(cell: Cell) -> float | str:
    """Its number without footnote marks, NaN if empty, infinity for a dash or reliability, or its text."""
    value = meaning(cell)
    if not isinstance(value, str):
        return math.nan if value is None else value
    if _DASH.fullmatch(value) or _BRACKETED.fullmatch(value):
        return math.inf
    number = meaning(_FOOTNOTE_MARKS.sub("", value).replace("\u2013", "-").removeprefix("<"))
    return number if isinstance(number, float) else tidy(cell)


def _parsed(number: int, cells: list[Cell]) -> _Line:
    """A row as its leading labels and its values."""
    values = list(map(_value, cells))
    while isinstance(values[-1], float) and math.isnan(values[-1]) and len(values) > 1:
        values.pop()
    start = 0
    for position, value in enumerate(values):
        if isinstance(value, str):
            start = position + 1
        elif not math.isnan(value) and (position or not value.is_integer()):
            break  # a whole number in the first cell may belong to the label, as in "1. Anxiety"
    slips = [value for value in values[start:] if isinstance(value, str)]
    numbers = [math.nan if isinstance(value, str) else value for value in values[start:]]
    labels = [tidy(cell) for cell in cells[:start] if tidy(cell)]
    return _Line(number, labels, numbers, listing(slips, 1) if slips else None)


def _holds_entries(line: _Line) -> bool:
    """Whether it has an entry, or several beside a slip: a title may have one number among its words."""
    entries = sum(not math.isnan(value) for value in line.values)
    return entries > (1 if line.slip else 0)


def _counts_up(values: list) -> bool:
    return len(values) > 1 and any(values == list(range(first, first + len(values))) for first in (0, 1))


def _numbers_the_columns(line: _Line, rows_below: int) -> bool:
    """Whether a first line of numbers is the header: it counts up, or has a code for each row."""
    values = [value for value in line.values if not math.isnan(value)]
    item_codes = len(set(values)) == len(values) == rows_below and all(v.is_integer() for v in values)
    return item_codes or _counts_up(values)


def _numbering_columns(body: list[_Line]) -> int:
    """How many columns only number the rows: 1 or 0."""
    firsts = [line.values[0] for line in body if line.values and line.values[0].is_integer()]
    return int(len(set(firsts)) == len(body) and len(body[-1].values) > len(body))


def _correlation_lines(body: list[_Line]) -> tuple[list[_Line], list[str]]:
    """The lines of correlations, with a note if there were others.

    SPSS prints the significance and the N below each row, and names the statistic beside the item.
    """
    statistics = [line.labels[-1] if line.labels else None for line in body]
    times = statistics.count(statistics[0])
    if statistics[0] is None or times < 2 or len(body[0].labels) < 2 or len(body) < 2 * times:
        return body, []
    kept = [
        _Line(line.number, line.labels[-2:-1], line.values, line.slip)
        for line, statistic in zip(body, statistics, strict=True)
        if statistic == statistics[0]
    ]
    return kept, [f"Read the rows '{statistics[0]}', and left out those between them."]


def _grid(body: list[_Line]) -> np.ndarray:
    """The values, padded with NaN. An upper triangle that starts at the left is moved to its diagonal."""
    lengths = [len(line.values) for line in body]
    upper_without_gaps = lengths == list(range(len(body), 0, -1))
    grid = np.full((len(body), max(lengths)), np.nan)
    for row, line in enumerate(body):
        start = row if upper_without_gaps else 0
        grid[row, start : start + len(line.values)] = line.values
    return grid


def _unit_diagonal(grid: np.ndarray) -> tuple[int, int] | None:
    """The column where a diagonal of ones, dashes or blanks starts, and its length."""
    padded = np.pad(grid, ((0, 0), (0, 1)), constant_values=np.nan)
    for offset in range(min(_MOST_EXTRAS, grid.shape[1])):
        diagonal = padded.diagonal(offset)
        marked = np.isinf(diagonal) | (np.abs(diagonal - 1) < 1e-6)
        size = len(marked) if marked.all() else int(marked.argmin())
        below = grid[size:, offset:]
        if size > 1 and len(below) <= _MOST_EXTRAS and (len(below) != 1 or _are_extras(below)):
            if not np.isfinite(below[:, size:]).any() and len(below) < size:
                return offset, size
        elif len(diagonal) == len(grid) > 2 and (marked | np.isnan(diagonal)).all():
            # Above a lower triangle every diagonal is blank, so the numbers beside this one have to differ.
            block = slice(offset, offset + len(grid))
            beside = np.delete(grid, block, axis=1)
            like_means = (np.abs(beside) > 1).mean(axis=0).max(initial=0) > 0.5
            if (like_means or not np.isfinite(beside).any()) and not _are_extras(grid[:, block]):
                return offset, len(grid)
    return None


def _are_extras(values: np.ndarray) -> bool:
    """Whether they are means or the like, which have a value that no correlation has."""
    return bool((np.abs(values[np.isfinite(values)]) > 1).any())
