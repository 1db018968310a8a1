"""The data frame or matrix in an R file as a table, with the cells that write.csv would give it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from simstudy.errors import InputError, listing, suggestion
from simstudy.files.cells import Meaning, Row, tidy
from simstudy.files.r_objects import RValue, read_objects, unreadable
from simstudy.files.sheets import MOST_LISTED, which_sheet
from simstudy.files.table import (
    Column,
    Fields,
    Table,
    check_size,
    factorised,
    from_levels,
    labels_by_code,
    make_columns,
)
from simstudy.remarks import unpublished

_ROW_NAMES = "row names"
_NA_OF_INTEGER64 = np.iinfo(np.int64).min
_TIME_UNITS = {"Date": "datetime64[D]", "POSIXct": "datetime64[s]"}


def r_table(path: Path, name: str | None) -> Table:
    """The table called `name`, or else the only one. Row names of text become a first column."""
    objects = read_objects(path)
    try:
        name, chosen = _choose(objects, name, path)
        table = _as_table(chosen, str(path))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):  # parts that do not fit together
        raise unreadable(path) from None
    is_a_part = len(objects) > 1 or name not in objects
    return (
        replace(table, notes=[unpublished(f"Read the table {name}."), *table.notes]) if is_a_part else table
    )


def r_rows(path: Path, name: str | None) -> Iterator[Row]:
    """The names, if there are any, and then the rows."""
    table = r_table(path, name)
    columns = table.columns
    if any(column.named and column.name != _ROW_NAMES for column in columns):
        yield 0, ["" if column.name == _ROW_NAMES else column.name for column in columns]
    for row, line in enumerate(table.lines.tolist()):
        cells = (column.cells.item(column.codes[row]) for column in columns)
        yield line, ["" if cell != cell else cell for cell in cells]  # only NaN differs from itself


def _choose(objects: dict[str, RValue], name: str | None, path: Path) -> tuple[str, RValue]:
    """The name of the table to read, and that table."""
    tables = dict(found for each in objects.items() for found in _tables_in(*each))
    if not tables:
        held = f", only {listing(objects, MOST_LISTED)}" if any(objects) else ""
        raise InputError(
            f"{path} holds no data frame or matrix{held}. In R, save the responses with "
            "saveRDS(as.data.frame(...))."
        )
    if name is not None and name not in tables:
        if "" in tables:
            raise InputError(f"{path} holds one table, which has no name.", {"sheet": None})
        raise InputError(f"{path} has no table '{name}'. {suggestion(name, tables)}")
    if name is None and len(tables) > 1:
        raise which_sheet(path, list(tables), "tables")
    name = next(iter(tables)) if name is None else name
    return name, tables[name]


def _tables_in(name: str, value: RValue) -> Iterator[tuple[str, RValue]]:
    """The object, or the tables in a plain list, as `list$part`. A fitted model's parts are not offered."""
    if _is_frame(value) or _is_matrix(value):
        yield name, value
    elif value.kind == "list" and not value.texts("class"):
        for number, (own, part) in enumerate(_named(value), start=1):
            yield from _tables_in(f"{name}${own or number}".removeprefix("$"), part)


def _is_frame(value: RValue) -> bool:
    return value.kind == "list" and "data.frame" in value.texts("class")


def _is_matrix(value: RValue) -> bool:
    return value.kind not in ("list", "other") and len(value.numbers("dim")) == 2


def _named(value: RValue) -> Iterator[tuple[str, RValue]]:
    """A list's parts, each with its name or an empty one."""
    return zip(value.texts("names") or [""] * len(value.values), value.values, strict=True)


def _dimension_names(matrix: RValue, axis: int) -> list[str]:
    names = matrix.attributes["dimnames"].values[axis] if "dimnames" in matrix.attributes else None
    return names.values if names and names.kind == "text" else []


def _as_table(value: RValue, source: str) -> Table:
    names, parts, unread = [], [], []
    for name, part in _columns(value):
        if part is None:
            unread.append(name)
            continue
        names.append(tidy(name))
        parts.append(part)
        check_size(len(part["codes"]), len(parts), source)
    columns = make_columns(names, parts)
    if row_names := (value.texts("row.names") if _is_frame(value) else _dimension_names(value, 0)):
        columns.insert(0, Column(_ROW_NAMES, **factorised(np.array(row_names, dtype=object))))
    (rows,) = {len(column.codes) for column in columns} or {0}
    note = unpublished(f"Left out {listing(unread)}: neither numbers nor text.")
    return Table(source, columns, np.arange(1, rows + 1), "row", [note] if unread else [])


def _columns(table: RValue) -> Iterator[tuple[str, Fields | None]]:
    """Each column under its name, or None for one that cannot hold responses, such as a list."""
    if _is_matrix(table):
        rows, count = map(int, table.numbers("dim"))
        check_size(rows, count, table.source)
        for number, name in enumerate(_dimension_names(table, 1) or [""] * count):
            yield name, _fields(table, slice(number * rows, (number + 1) * rows))
        return
    # The package foreign keeps the labels on the frame. R leaves them as they are when columns are dropped.
    labels = table.attributes.get("variable.labels")
    wordings = dict(zip(labels.texts("names"), labels.values, strict=False)) if labels else {}
    for name, column in _named(table):
        if _is_frame(column) or _is_matrix(column):
            inner = list(_columns(column))
            for number, (own, part) in enumerate(inner, start=1):
                yield name if len(inner) == 1 else f"{name}.{own or number}", part
        elif column.kind in ("list", "other"):
            yield name, None
        else:
            wording = " ".join(column.texts("label")) or wordings.get(name, "")
            yield name, _fields(column, slice(None)) | {"wording": tidy(wording)}


def _fields(vector: RValue, rows: slice) -> Fields:
    """The fields of a `Column` for these rows of a vector. haven's missing codes are emptied."""
    values, classes = vector.values[rows], vector.texts("class")
    if "factor" in classes:
        levels = [tidy(level) for level in vector.texts("levels")]
        return from_levels(values - 1, levels) | {"ordered": "ordered" in classes}
    if vector.kind == "logical":
        return from_levels(values, ["FALSE", "TRUE"])
    if vector.kind == "text":
        missing = vector.texts("na_values")
        part = factorised(np.array(["" if text in missing else text for text in values], dtype=object))
    elif "integer64" in classes:  # whole numbers in the bits of doubles
        part = factorised([None if n == _NA_OF_INTEGER64 else str(n) for n in values.view(np.int64).tolist()])
    elif unit := next((_TIME_UNITS[name] for name in classes if name in _TIME_UNITS), None):
        part = factorised(np.where(np.isfinite(values), values, np.nan).astype(unit).astype(str))
    else:
        low, high = vector.numbers("na_range") or (np.nan, np.nan)
        declared = np.isin(values, vector.numbers("na_values")) | ((low <= values) & (values <= high))
        part = factorised(np.where(declared | np.isnan(values), np.nan, values))  # R has several NaNs
    return part | {"value_labels": _value_labels(vector)}


def _value_labels(vector: RValue) -> dict[Meaning, str]:
    """By their codes, as the packages haven and foreign keep them."""
    labels = vector.attributes.get("labels") or vector.attributes.get("value.labels")
    if labels is None or labels.kind not in ("number", "text"):
        return {}
    codes = labels.values.tolist() if labels.kind == "number" else labels.values
    return labels_by_code(zip(codes, labels.texts("names"), strict=False))
