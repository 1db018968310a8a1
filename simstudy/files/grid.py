"""The cells of a text file or a worksheet, row by row, before anything is known about their meaning."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from simstudy.errors import InputError, listing, suggestion
from simstudy.files.text import read_text

MAX_BYTES = 1_000_000_000
Row = tuple[int, list[str]]  # the line number and the cells

_SEPARATORS = ("\t", ";", "|", ",")  # a comma last: with another separator present it is a decimal mark
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def read_rows(path: Path, sheet: str | None = None) -> Iterator[Row]:
    """Every row that is not a blank line."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".rds", ".rdata"):
        raise InputError(f"{path}: {suffix} files are not supported. Save it as .xlsx or .csv.")
    if suffix in (".xlsx", ".xlsm"):
        return _worksheet_rows(path, sheet)
    return _text_rows(path)


def _text_rows(path: Path) -> Iterator[Row]:
    lines = (match[0] for match in _LINE.finditer(read_text(path, MAX_BYTES).rstrip("\x1a")))
    head = list(islice(lines, 200))
    separator = _separator([line for line in head if line.strip()])
    reader = _reader(chain(head, lines), separator)
    start = 1
    try:
        for cells in reader:
            if len(cells) > 1 or (cells and cells[0].strip()):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {start}: {error}. Check the quotation marks there.") from None


def _reader(lines: Iterable[str], separator: str, strict: bool = True) -> "csv._reader":  # type: ignore[name-defined]
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    else:
        # A space after a closing quotation mark is harmless, but the strict reader would stop at it.
        padded = re.compile(f'" +(?=[{separator}\r\n]|$)')
        lines = (padded.sub('"', line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines, or white space if none splits half of them."""
    split = {}
    for separator in _SEPARATORS:
        try:
            split[separator] = sum(len(cells) > 1 for cells in _reader(lines, separator, strict=False))
        except csv.Error:
            split[separator] = 0
    # A title may hold a comma, so a line or two more do not outweigh the order of preference.
    enough = max(0.8 * max(split.values()), len(lines) / 2, 1)
    return next((separator for separator in _SEPARATORS if split[separator] >= enough), " ")


def _worksheet_rows(path: Path, name: str | None) -> Iterator[Row]:
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = {
                s.title: s for s in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            }
            for sheet in sheets.values():
                sheet.reset_dimensions()  # some programs record a wrong size
            if name is None:
                tables = [title for title, sheet in sheets.items() if _holds_table(sheet.values)]
                if len(tables) > 1:
                    raise InputError(
                        f"{path} has several sheets with data: {listing(tables)}. Choose one with --sheet."
                    )
                name = (tables or list(sheets))[0]
            if name not in sheets:
                raise InputError(f"{path} has no sheet '{name}'. {suggestion(name, sheets)}")
            width = 0
            for number, values in enumerate(sheets[name].values, start=1):
                # A worksheet does not store the empty cells at the end of a row.
                width = max(width, len(values))
                if width:
                    yield number, ["" if v is None else str(v) for v in values] + [""] * (width - len(values))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(
            f"Cannot read {path} as a workbook ({error}). Save it again as .xlsx or .csv."
        ) from None


def _holds_table(rows: Iterable[tuple[object, ...]]) -> bool:
    return sum(sum(value is not None for value in row) > 1 for row in islice(rows, 200)) > 2
