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
from simstudy.files.table import MAX_ITEMS

_ROUNDING = 1e-6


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
        return read_matrix(Path(data), True, reading.sheet, reading.sep)
    return from_array(data, bounded=True)


def refuse_matrix(data: Any, reading: Reading) -> None:
    """For data that were given as responses."""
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
    return _checked(NamedMatrix(values, names), bounded, lambda row: "The matrix")


def read_matrix(path: Path, bounded: bool, sheet: str | None = None, sep: str | None = None) -> NamedMatrix:
    """With `bounded`, covariances become correlations, and a correlation beyond -1 or 1 is an error."""
    rows = list(islice(read_rows(path, sheet, sep), 4 * MAX_ITEMS))
    width = max((len(cells) for _, cells in rows), default=0)
    if len(rows) > 4 * width + 20 or width > MAX_ITEMS + 10:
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
    return _checked(matrix, bounded, lambda row: f"{path}, line {printed.lines[row]}")


def _numbered(size: int) -> list[str]:
    return [f"V{number + 1}" for number in range(size)]


def _checked(matrix: NamedMatrix, bounded: bool, place: Callable[[int], str]) -> NamedMatrix:
    def refuse(wrong: np.ndarray, fault: str) -> None:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            wording = fault.format(here=given[row, column], there=given[column, row])
            raise InputError(f"{place(row)}: the entry for {names[row]} and {names[column]} {wording}.")

    given, names = matrix.values, matrix.names
    refuse(~np.isfinite(given), "is missing. Fill it in")
    if bounded and _holds_covariances(given):
        deviations = np.sqrt(given.diagonal())
        note = (
            "The diagonal is not 1, so the entries were taken as covariances, and turned into correlations."
        )
        matrix = replace(matrix, values=given / np.outer(deviations, deviations), notes=(*matrix.notes, note))
    values = matrix.values
    refuse(
        np.diag(np.abs(values.diagonal() - 1) > _ROUNDING),
        "is {here:g}, not 1. Put 1 on the diagonal of correlations, also in place of reliabilities or SDs, "
        "and add it to a triangle that has none",
    )
    refuse(
        np.abs(values - values.T) > _ROUNDING,
        "is not symmetric: {here:g} on one side, {there:g} on the other. Correct one",
    )
    refuse(np.abs(values) > (1 + _ROUNDING if bounded else 1e3), "is {here:g}, outside -1 to 1. Correct it")
    values = (values + values.T) / 2
    np.fill_diagonal(values, 1.0)
    return replace(matrix, values=values)


def _holds_covariances(values: np.ndarray) -> bool:
    """Not correlations with a slip, with reliabilities on the diagonal, or without their diagonal."""
    variances = values.diagonal()
    if (variances <= 0).any() or np.mean(np.abs(variances - 1) <= _ROUNDING) > 0.5:
        return False
    scaled = values / np.sqrt(np.outer(variances, variances))
    as_in_print = np.allclose(values.round(3), values, rtol=0, atol=1e-9)
    if as_in_print and variances.max() <= 1:
        return bool(variances.max() < 0.4 and np.linalg.eigvalsh(scaled)[0] > 0)
    return bool(np.abs(scaled).max() <= 1 + _ROUNDING)
