"""A correlation matrix from a file or an array: full or one triangle, with or without labels."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.errors import InputError, option
from simstudy.files.cells import meaning, tidy
from simstudy.files.grid import Row, read_rows
from simstudy.files.items import MAX_ITEMS
from simstudy.files.reading import Reading

_DASHES = {"-", "--", "\u2013", "\u2014"}  # journals print these on the diagonal
_ROUNDING = 1e-6
_SHAPE = "A matrix needs one row per item, in full or as one triangle, with 1 on the diagonal."


@dataclass(frozen=True, eq=False)
class NamedMatrix:
    values: np.ndarray
    names: tuple[str, ...]
    notes: tuple[str, ...] = ()


def load_matrix(data: Any, reading: Reading) -> NamedMatrix:
    """From a path, a data frame or an array."""
    if reading != Reading(header=reading.header, sheet=reading.sheet, sep=reading.sep):
        raise InputError(
            f"Options that choose columns or codes need the responses. With {option('matrix')}, drop them."
        )
    if isinstance(data, str | PathLike):
        return read_matrix(Path(data), True, reading.sheet, reading.sep)
    return from_array(data, bounded=True)


def from_array(data: Any, bounded: bool) -> NamedMatrix:
    try:
        values = np.array(data, dtype=float, order="C")
    except (TypeError, ValueError):
        raise InputError(f"The matrix holds something other than numbers. {_SHAPE}") from None
    if values.ndim != 2 or values.shape[0] != values.shape[1] or not 0 < len(values) <= MAX_ITEMS:
        raise InputError(
            f"The matrix must be square, with up to {MAX_ITEMS:,} items, but has shape {values.shape}."
        )
    names = tuple(map(str, getattr(data, "columns", _numbered(len(values)))))
    return _checked(NamedMatrix(values, names), bounded, lambda row: "The matrix")


def read_matrix(path: Path, bounded: bool, sheet: str | None = None, sep: str | None = None) -> NamedMatrix:
    """With `bounded`, an entry beyond -1 or 1 is an error."""
    rows = [(line, _trimmed(cells)) for line, cells in islice(read_rows(path, sheet), 3 * MAX_ITEMS)]
    rows = [row for row in rows if row[1]]
    numeric = [n for n, (_, cells) in enumerate(rows) if _is_matrix_row(cells)]
    if len(numeric) < 2:
        raise InputError(f"{path} holds no matrix. {_SHAPE}")
    above, body = rows[: numeric[0]], rows[numeric[0] : numeric[-1] + 1]
    if (
        _counts_up(body[0][1])
        and len(body[0][1]) > 1
        and _number(body[0][1][-1]) in (len(body) - 1, len(body) - 2)
    ):
        above, body = body[:1], body[1:]  # the columns are headed 1, 2, 3, ...
    if len(body) > MAX_ITEMS:
        raise InputError(
            f"{path} has more than {MAX_ITEMS:,} rows, the limit for a matrix. For responses, drop --matrix."
        )
    labels = _take_labels(body)
    header = [tidy(cell) for cell in above[-1][1][-len(body) :]] if above else []
    header = header if len(header) == len(body) and all(header) else []
    if labels and header and labels != header and sorted(labels) == sorted(header):
        raise InputError(f"{path} lists its rows and its columns in different orders. Put both in one order.")
    names = next((n for n in (labels, header) if n and not _counts_up(n)), _numbered(len(body)))
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two items of the same name. Give each its own.")
    matrix = NamedMatrix(_values(body, path), tuple(names))
    return _checked(matrix, bounded, lambda row: f"{path}, line {body[row][0]}")


def _numbered(size: int) -> list[str]:
    return [f"V{number + 1}" for number in range(size)]


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not tidy(cells[-1]):
        cells.pop()
    return cells


def _number(cell: str) -> float | str | None:
    return 1.0 if cell.strip() in _DASHES else meaning(cell.strip().rstrip("*"))


def _is_matrix_row(cells: list[str]) -> bool:
    """Numbers, after a label at most. One slip in a long row does not make it a title."""
    values = [value for value in map(_number, cells) if value is not None]
    numbers = sum(isinstance(value, float) for value in values)
    return numbers > 0 and (numbers > len(values) / 2 or (len(values) == 2 and values[1] == 1))


def _counts_up(cells: list[str]) -> bool:
    values = [value for value in map(_number, cells) if value is not None]
    return any(values == list(range(first, first + len(values))) for first in (0, 1))


def _take_labels(body: list[Row]) -> list[str]:
    """Remove any empty margin and the row labels from the rows, and return the labels."""
    while not any(tidy(cells[0]) for _, cells in body):
        for _, cells in body:
            del cells[0]
    first = [tidy(cells[0]) for _, cells in body]
    worded = sum(isinstance(_number(cell), str) for cell in first) > len(first) / 2
    if not worded and not (_counts_up(first) and all(len(cells) > len(body) for _, cells in body[-1:])):
        return []
    for _, cells in body:
        del cells[0]
    return first


def _values(body: list[Row], path: Path) -> np.ndarray:
    size = len(body)
    values = np.full((size, size), np.nan)
    upper_without_gaps = [len(cells) for _, cells in body] == list(range(size, 0, -1))
    for row, (line, cells) in enumerate(body):
        if len(cells) > size:
            raise InputError(
                f"{path}, line {line} has {len(cells)} values, but there are {size} rows. {_SHAPE}"
            )
        for column, cell in enumerate(cells, start=row * upper_without_gaps):
            number = None if cell.strip() in _DASHES and column != row else _number(cell)
            if isinstance(number, str):
                raise InputError(f"{path}, line {line}: '{tidy(cell)[:40]}' is not a number. Correct it.")
            values[row, column] = np.nan if number is None else number
    if max(len(cells) for _, cells in body) < size:
        raise InputError(f"{path} has {size} rows but fewer columns. {_SHAPE} For responses, drop --matrix.")
    return np.where(np.isnan(values), values.T, values)


def _checked(matrix: NamedMatrix, bounded: bool, place: Callable[[int], str]) -> NamedMatrix:
    values, names = matrix.values, matrix.names
    finite = np.where(np.isfinite(values), values, 0.0)
    faults = [
        (~np.isfinite(values), "is missing. Fill it in"),
        (
            np.diag(np.abs(finite.diagonal() - 1) > _ROUNDING),
            "is {here:g}, not 1. Give correlations, with their diagonal",
        ),
        (
            np.abs(finite - finite.T) > _ROUNDING,
            "is not symmetric: {here:g} on one side, {there:g} on the other. Correct one",
        ),
        (np.abs(finite) > (1 + _ROUNDING if bounded else 1e3), "is {here:g}, outside -1 to 1. Correct it"),
    ]
    for wrong, message in faults:
        for row, column in np.argwhere(wrong)[:1]:
            wording = message.format(here=values[row, column], there=values[column, row])
            raise InputError(f"{place(row)}: the entry for {names[row]} and {names[column]} {wording}.")
    values = (values + values.T) / 2
    np.fill_diagonal(values, 1.0)
    return NamedMatrix(values, names)
