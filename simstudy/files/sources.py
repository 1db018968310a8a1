"""A file, a data frame or an array as a table."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import Cell, Row, meaning, tidy
from simstudy.files.formats import STATISTICAL_PACKAGES, is_r_file, read_rows
from simstudy.files.header import find_header
from simstudy.files.r_tables import r_table
from simstudy.files.table import (
    Fields,
    Table,
    check_size,
    compacted,
    factorised,
    labels_by_code,
    make_columns,
)
from simstudy.remarks import unpublished
from simstudy.responses import Responses

_HEAD = 100  # rows: enough to hold the titles and the names, and to show what responses look like


def read_table(
    path: Path, header: bool | None = None, sheet: str | None = None, sep: str | None = None
) -> Table:
    if path.suffix.lower() in STATISTICAL_PACKAGES:
        return _from_package(path)
    if is_r_file(path):
        return r_table(path, sheet)
    return _from_rows(read_rows(path, sheet, sep), str(path), header)


def from_data(data: Any, source: str = "The data") -> Table:
    """A data frame, a mapping of columns, a model's sample, or what numpy reads as persons x items."""
    if isinstance(data, Responses):
        data = dict(zip(data.names, data.as_floats(), strict=True))
    try:
        if isinstance(data, Mapping) or hasattr(data, "columns"):
            named = [(tidy(name), values) for name, values in _columns_of(data)]
        else:
            named = [("", values) for values in _as_array(data).T]
        (rows,) = {len(values) for _, values in named}
    except (TypeError, ValueError):
        raise InputError(
            "The data must be a table with one row per person and one column per item."
        ) from None
    check_size(rows, len(named), source)
    columns = make_columns([name for name, _ in named], [factorised(values) for _, values in named])
    return Table(source, columns, np.arange(1, rows + 1), "row")


def _columns_of(data: Any) -> list[tuple[object, Any]]:
    pairs = list(data.items()) if hasattr(data, "items") else [(name, data[name]) for name in data.columns]
    # pandas numbers the columns that it was given no names for.
    unnamed = type(getattr(data, "columns", None)).__name__ == "RangeIndex"
    return [("" if unnamed else name, values) for name, values in pairs]


def _as_array(data: Any) -> np.ndarray:
    return np.ma.filled(data.astype(float), np.nan) if hasattr(data, "mask") else np.asarray(data)


def _from_package(path: Path) -> Table:
    """The numeric codes behind the value labels, with the file's own missing codes applied."""
    import pyreadstat

    readers: dict[str, Any] = {".dta": pyreadstat.read_dta, ".por": pyreadstat.read_por}
    read = readers.get(path.suffix.lower(), pyreadstat.read_sav)
    try:
        about = read(str(path), metadataonly=True, output_format="dict")[1]
        check_size(about.number_rows or 0, about.number_columns, str(path))
        try:
            data = read(str(path), output_format="dict")[0]
        except (OverflowError, ValueError):  # a date beyond the calendar
            data = read(str(path), output_format="dict", disable_datetime_conversion=True)[0]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"Cannot read {path} ({error}). Check the file, or export it as .csv.") from None
    parts = []
    for name, values in data.items():
        numeric = set(map(type, values)) <= {int, float, type(None)}
        part = factorised(np.array(values, dtype=float) if numeric else values)
        wording = tidy(about.column_names_to_labels.get(name) or "")
        value_labels = labels_by_code(about.variable_value_labels.get(name, {}).items())
        parts.append(part | {"value_labels": value_labels, "wording": wording})
    rows = len(parts[0]["codes"]) if parts else 0
    return Table(str(path), make_columns(list(data), parts), np.arange(1, rows + 1), "row")


def _from_rows(rows: Iterator[Row], source: str, has_header: bool | None) -> Table:
    head = []
    for row in islice(rows, _HEAD):
        check_size(1, len(row[1]), source)
        head.append(row)
    if not head:
        raise InputError(f"{source} is empty. It needs one row per person and one column per item.")
    header = find_header(head, has_header, source)
    width, skipped = len(header.names), list(header.skipped)
    vocabulary: defaultdict[Cell, int] = defaultdict(count().__next__)
    codes, lines = array("I"), array("q")
    for line, cells in chain(head[header.rows :], rows):
        if cells == header.as_written or (len(cells) != width and _is_remark(cells)):
            skipped.append(line)
            continue
        if len(cells) != width:
            cells = _fitted(cells, width, f"{source}, line {line}")
        codes.extend(map(vocabulary.__getitem__, cells))
        lines.append(line)
        check_size(len(lines), width, source)
    if not lines:
        raise InputError(f"{source} has no rows below its header. It needs one row per person.")
    cells_by_code = np.array(list(vocabulary), dtype=object)
    by_column = np.frombuffer(codes, dtype=np.uint32).reshape(-1, width).T
    parts: list[Fields] = []
    for column_codes, wording in zip(by_column, header.wordings, strict=True):
        own_codes, used = compacted(np.ascontiguousarray(column_codes))
        parts.append({"codes": own_codes, "cells": cells_by_code[used], "wording": wording})
    columns = [column for column in make_columns(header.names, parts) if column.named or column.filled.any()]
    note = unpublished(f"Skipped line {listing(skipped)}: a title, a note or more names.")
    return Table(source, columns, np.array(lines), "line", [note] if skipped else [])


def _is_remark(cells: list[Cell]) -> bool:
    """Whether it is a comment, which opens with #, or a footnote: a phrase with one separator at most."""
    first = tidy(cells[0])
    phrase = len(cells) <= 2 and " " in first and all(isinstance(meaning(cell), str) for cell in cells)
    return first.startswith("#") or phrase


def _fitted(cells: list[Cell], width: int, place: str) -> list[Cell]:
    """A row of another width, in this one. Only empty cells are cut off, and only an empty row is padded."""
    unplaced = cells[width:] if len(cells) > width else cells
    if any(map(tidy, unplaced)):
        raise InputError(
            f"{place} has {len(cells)} values where the table has {width} columns. Correct or delete that "
            f"line, and write a missing response as NA. If the separator was mistaken, give {option('sep')}. "
            "A fixed-width file needs saving as .csv."
        )
    return (cells + [""] * width)[:width]
