"""A correlation or covariance matrix from a file or an array."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.errors import InputError, option
from simstudy.files.formats import read_rows
from simstudy.files.printed_matrix import SHAPE, find_matrix
from simstudy.files.reading import Reading
from simstudy.files.table import MAX_ITEMS, Table

_ROUNDING = 1e-6  # what a program's output may miss symmetry or 1 by
_ROWS_FOR_AN_ITEM = 4  # SPSS prints three, and a blank may follow
_MOST_TITLES, _MOST_LABELS = 20, 10  # rows and columns around the numbers
_MOST_FROM_SPSS = 400  # rows: nobody prints a larger matrix with its p and N
_LARGEST_ENTRY = 1e3  # that can be smoothed: an estimate may leave -1 to 1, but not by more
_LOWEST_RELIABILITY = 0.5  # that a paper would print
_ROUNDED_EIGENVALUE = -0.05  # covariances with two decimals have none that is lower


@dataclass(frozen=True, eq=False)
class NamedMatrix:
    """Correlations. The notes say what was done to get them."""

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
        return read_matrix(Path(data), bounded=True, sheet=reading.sheet, sep=reading.sep)
    return from_array(data, bounded=True)


def may_be_a_matrix(table: Table) -> bool:
    """Whether a table is about square, or three times as long as SPSS prints it, and has fractions."""
    rows, columns = len(table.lines), len(table.columns)
    from_spss = rows < min(_ROWS_FOR_AN_ITEM * columns, _MOST_FROM_SPSS)
    fractions = any(column.labels or (column.numbers % 1 > 0).any() for column in table.columns[-2:])
    return fractions and (rows <= columns + _MOST_LABELS or from_spss)


def refuse_matrix(data: Any, reading: Reading) -> None:
    """Refuse data that were given as responses, but can be read as a matrix with fractions."""
    if isinstance(data, str | PathLike) and not Path(data).is_file():
        return  # a pipe cannot be read twice
    try:
        matrix = load_matrix(data, Reading(sheet=reading.sheet, sep=reading.sep))
    except InputError:
        return
    if len(matrix.names) > 2 and (matrix.values % 1).any():
        source = data if isinstance(data, str | PathLike) else "The data"
        raise InputError(
            f"{source} looks like a matrix of correlations or covariances. Put its number of persons for N.",
            {"matrix": True, "persons": "N"},
        )


def from_array(data: Any, bounded: bool) -> NamedMatrix:
    try:
        values = np.array(data, dtype=float, order="C")
    except (TypeError, ValueError):
        raise InputError(f"The matrix holds something other than numbers. {SHAPE}") from None
    if values.ndim != 2 or values.shape[0] != values.shape[1] or not 0 < len(values) <= MAX_ITEMS:
        raise InputError(
            f"The matrix must be square, with up to {MAX_ITEMS:,} items, but has shape {values.shape}."
        )
    names = tuple(map(str, getattr(data, "columns", _numbered(len(values)))))
    matrix = NamedMatrix(values, names)
    return _checked(_as_correlations(matrix) if bounded else matrix, bounded, lambda row: "The matrix")


def read_matrix(path: Path, bounded: bool, sheet: str | None = None, sep: str | None = None) -> NamedMatrix:
    """With `bounded`, covariances become correlations, and a correlation beyond -1 or 1 is an error."""
    rows = list(islice(read_rows(path, sheet, sep), _ROWS_FOR_AN_ITEM * MAX_ITEMS))
    width = max((len(cells) for _, cells in rows), default=0)
    if len(rows) > _ROWS_FOR_AN_ITEM * width + _MOST_TITLES or width > MAX_ITEMS + _MOST_LABELS:
        raise InputError(
            f"{path} has too many rows or columns for a matrix of up to {MAX_ITEMS:,} items. For responses, "
            f"drop {option('matrix')}."
        )
    printed = find_matrix(rows, str(path))
    by_row, by_column = printed.row_names, printed.column_names
    if by_row != by_column and sorted(by_row) == sorted(by_column):
        raise InputError(f"{path} lists its rows and its columns in different orders. Put both in one order.")
    names = by_row or by_column or _numbered(len(printed.values))
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two items of the same name. Give each its own.")
    values = np.where(np.isnan(printed.values), printed.values.T, printed.values)
    matrix = NamedMatrix(values, tuple(names), tuple(printed.notes))
    if bounded and not printed.starred:  # stars mark significant correlations
        matrix = _as_correlations(matrix)
    return _checked(matrix, bounded, lambda row: f"{path}, line {printed.lines[row]}")


def _numbered(size: int) -> list[str]:
    return [f"V{number + 1}" for number in range(size)]


def _checked(matrix: NamedMatrix, bounded: bool, place: Callable[[int], str]) -> NamedMatrix:
    """The matrix, exactly symmetric and with ones on its diagonal. `place` names where a row stands."""

    def refuse(wrong: np.ndarray, fault: str) -> None:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            said = fault.format(here=values[row, column], there=values[column, row])
            raise InputError(f"{place(row)}: the entry for {names[row]} and {names[column]} {said}.")

    values, names = matrix.values, matrix.names
    refuse(~np.isfinite(values), "is missing. Fill it in")
    refuse(
        np.diag(np.abs(values.diagonal() - 1) > _ROUNDING),
        "is {here:g}, not 1. Put 1 on the diagonal of correlations, also in place of reliabilities or SDs, "
        "and add it to a triangle that has none. Multiply covariances this small by 10",
    )
    refuse(
        np.abs(values - values.T) > _ROUNDING,
        "is not symmetric: {here:g} on one side, {there:g} on the other. Correct one",
    )
    limit = 1 + _ROUNDING if bounded else _LARGEST_ENTRY
    refuse(np.abs(values) > limit, "is {here:g}, outside -1 to 1. Correct it")
    values = (values + values.T) / 2
    np.fill_diagonal(values, 1.0)
    return replace(matrix, values=values)


def _as_correlations(matrix: NamedMatrix) -> NamedMatrix:
    """Rescale covariances. Correlations with a slip, reliabilities or no diagonal are left to be refused."""
    values, variances = matrix.values, matrix.values.diagonal()
    mostly_ones = np.mean(np.abs(variances - 1) <= _ROUNDING) > 0.5
    if not np.isfinite(values).all() or variances.min() <= 0 or mostly_ones:
        return matrix
    scaled = values / np.sqrt(np.outer(variances, variances))
    if variances.max() <= 1:
        two_decimals = np.allclose(variances.round(2), variances, 0, 1e-9)
        like_reliabilities = two_decimals and variances.min() >= _LOWEST_RELIABILITY
        if like_reliabilities or np.linalg.eigvalsh(scaled)[0] < _ROUNDED_EIGENVALUE:
            return matrix
    note = "The diagonal is not 1, so the entries were taken as covariances, and turned into correlations."
    return NamedMatrix(scaled, matrix.names, (*matrix.notes, note))
