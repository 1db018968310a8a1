"""Any tabular input as named columns."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simstudy.errors import InputError, listing, suggestion
from simstudy.files.cells import meaning, tidy
from simstudy.files.grid import Row, read_rows
from simstudy.files.header import find_start

MAX_COLUMNS = 5_000
MAX_CELLS = 120_000_000
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "mittelwert"}


@dataclass(frozen=True, eq=False)
class Column:
    """Row n holds `cells[codes[n]]`, so each distinct cell is interpreted once."""

    name: str
    codes: np.ndarray
    cells: Sequence[object]
    ordered: bool = False  # the cells are labels in their own, declared order

    def as_written(self) -> list[object]:
        return [self.cells[code] for code in self.codes]


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` has each row's place in the source, in the `unit` that its user counts in."""

    source: str
    columns: list[Column]
    lines: np.ndarray
    unit: str
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def column(self, name: str) -> Column:
        matches = [c for c in self.columns if c.name == name]
        matches = matches or [c for c in self.columns if c.name.casefold() == tidy(name).casefold()]
        if not matches:
            raise InputError(
                f"{self.source} has no column '{name}'. {suggestion(name, (c.name for c in self.columns))}"
            )
        return matches[0]


def read_table(path: Path, header: bool | None = None, sheet: str | None = None) -> Table:
    if path.suffix.lower() in (".sav", ".zsav", ".por", ".dta"):
        return from_data(_statistical_package(path), str(path))
    return _from_rows(read_rows(path, sheet), str(path), header)


def from_data(data: Any, source: str = "The data") -> Table:
    """A data frame, or anything that numpy reads as persons x items."""
    if not isinstance(data, pd.DataFrame):
        try:
            data = pd.DataFrame(data) if isinstance(data, dict) or np.ndim(data) == 2 else None
        except ValueError:
            data = None
        if data is None:
            raise InputError("The data must be a table with one row per person and one column per item.")
        if isinstance(data.columns, pd.RangeIndex):
            data.columns = [""] * data.shape[1]
    _check_size(len(data), len(data.columns), source)
    columns = []
    for name, (_, series) in zip(_names(list(map(str, data.columns)), source), data.items(), strict=True):
        ordered = isinstance(series.dtype, pd.CategoricalDtype) and bool(series.dtype.ordered)
        codes, values = pd.factorize(series, sort=ordered)
        cells = [*values.tolist(), ""]
        columns.append(
            Column(name, (codes % len(cells)).astype(np.min_scalar_type(len(cells))), cells, ordered)
        )
    return Table(source, columns, np.arange(1, len(data) + 1), "row")


def _statistical_package(path: Path) -> pd.DataFrame:
    """The numeric codes behind the value labels, with the file's own missing codes applied."""
    import pyreadstat

    read: Any = {".dta": pyreadstat.read_dta, ".por": pyreadstat.read_por}.get(
        path.suffix.lower(), pyreadstat.read_sav
    )
    try:
        about = read(str(path), metadataonly=True)[1]
        _check_size(about.number_rows or 0, about.number_columns, str(path))
        return read(str(path))[0]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"Cannot read {path} ({error}). Check the file, or export it as .csv.") from None


def _check_size(rows: int, columns: int, source: str) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} is over the limit of {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. "
            "Use one row per person, and fewer persons or items."
        )


def _names(header: list[str], source: str) -> list[str]:
    names = [tidy(name) or f"V{number}" for number, name in enumerate(header, start=1)]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(
            f"{source} has more than one column named {listing(repeated)}. Give each its own name."
        )
    return names


def _from_rows(rows: Iterator[Row], source: str, has_header: bool | None) -> Table:
    head = []
    for row in islice(rows, 200):
        _check_size(1, len(row[1]), source)
        head.append(row)
    if not head:
        raise InputError(f"{source} is empty. It needs one row per person and one column per item.")
    start = find_start(head, has_header, source)
    body = head[start.data :]
    if not body:
        raise InputError(f"{source} has no rows below its header. It needs one row per person.")
    width = Counter(len(cells) for _, cells in body if any(cells)).most_common(1)
    header = _header(
        None if start.header is None else head[start.header][1], body, width[0][0] if width else 1
    )
    skipped = [
        line for line, cells in head[: start.data if start.header is None else start.header] if any(cells)
    ]

    vocabulary: defaultdict[str, int] = defaultdict(count().__next__)
    codes, lines = array("I"), array("q")
    for line, cells in chain(body, rows):
        if cells[0].strip(" :").casefold() in _SUMMARY_ROWS or (
            len(cells) != len(header) and _is_remark(cells)
        ):
            skipped.append(line)
            continue
        if len(cells) != len(header):
            cells = _fitted(cells, len(header), f"{source}, line {line}")
        codes.extend(map(vocabulary.__getitem__, cells))
        lines.append(line)
        _check_size(len(lines), len(header), source)
    words = np.array(list(vocabulary), dtype=object)
    columns = []
    for number, name in enumerate(_names(header, source)):
        local, used = pd.factorize(np.frombuffer(codes, dtype=np.uint32)[number :: len(header)])
        if tidy(header[number]) or any(meaning(word) is not None for word in words[used]):
            columns.append(Column(name, local.astype(np.min_scalar_type(len(used))), words[used].tolist()))
    notes = [f"Skipped line {listing(skipped)}: a title, a note or a total, not a person."] if skipped else []
    return Table(source, columns, np.array(lines), "line", notes)


def _header(names: list[str] | None, body: list[Row], width: int) -> list[str]:
    if names is None:
        return [""] * width
    if len(names) == width - 1 and any(len(cells) == width and cells[-1].strip() for _, cells in body):
        first = [cells[0] for _, cells in body]
        if len(set(first)) == len(first):
            return ["", *names]  # R writes no name above its row names
    while len(names) > width and not names[-1].strip():
        names = names[:-1]
    return names


def _is_remark(cells: list[str]) -> bool:
    """A comment or a footnote: a short row with no number in it, that opens with # or with a phrase."""
    first = cells[0].strip()
    return first.startswith("#") or (len(cells) == 1 and isinstance(meaning(first), str) and " " in first)


def _fitted(cells: list[str], width: int, place: str) -> list[str]:
    if any(cell.strip() for cell in cells[width if len(cells) > width else 0 :]):
        raise InputError(
            f"{place} has {len(cells)} values where the table has {width} columns. "
            "Correct or delete that line; write a missing response as NA."
        )
    return (cells + [""] * width)[:width]
