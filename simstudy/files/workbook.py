"""The rows of a worksheet."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from simstudy.errors import InputError, suggestion
from simstudy.files.cells import UNCOMPUTED, Cell, Row
from simstudy.files.sheets import which_sheet
from simstudy.files.text import read_bytes

MAX_UNPACKED_BYTES = 500_000_000
# Tables of responses unpack to 5 to 30 times their size. Far more comes from filling whole columns.
_MOST_GROWTH, _ALWAYS_UNPACKED_BYTES = 100, 20_000_000
_FAR_ROW = 50_000  # up to here, a rectangle of empty cells costs little
_SPARSE = 0.1  # of the rows up to the last value: with fewer in use, that value is astray
_ROWS_EXAMINED = 200  # a sheet's table starts within them
_PLACE = re.compile(rb' r="([A-Z]+)(\d+)"')
_ENDS_OF_VALUES = (b"</v>", b"</is>", b"</f>")  # a cell that is only coloured has none
_NO_STORED_VALUE = re.compile(rb"(?:</f>|<f\b[^>]*/>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")


def worksheet_rows(path: Path, name: str | None) -> Iterator[Row]:
    """Every row that holds a value."""
    content = io.BytesIO(read_bytes(path, MAX_UNPACKED_BYTES))
    try:
        archive = zipfile.ZipFile(content) if zipfile.is_zipfile(content) else None
        if archive:
            _check_unpacked_size(archive, path)
            _check_spread(archive, path)
        content.seek(0)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(content), name, path)
        uncomputed = _uncomputed_cells(archive, sheet.name) if archive else {}
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(
            f"Cannot read {path} as a workbook ({error}). Copy the table to a new one, or save it as .csv."
        ) from None
    if sheet.start is None:
        return
    margin = sheet.start[1]
    width = max([sheet.width, *(max(columns) + 1 - margin for columns in uncomputed.values())])
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows, start=1):
        if values.count("") == len(values):
            continue
        cells = [value if type(value) in (float, str) else _as_text(value) for value in values]
        cells += [""] * (width - len(cells))
        for column in uncomputed.get(number, ()):
            if column >= margin:
                cells[column - margin] = UNCOMPUTED
        yield number, cells


def _as_text(value: object) -> Cell:
    return value.value if isinstance(value, CellError) else str(value)


def _check_unpacked_size(archive: zipfile.ZipFile, path: Path) -> None:
    unpacked = sum(part.file_size for part in archive.infolist())
    packed = sum(part.compress_size for part in archive.infolist())
    limit = min(MAX_UNPACKED_BYTES, max(_ALWAYS_UNPACKED_BYTES, _MOST_GROWTH * packed))
    if unpacked > limit:
        raise InputError(
            f"{path} unpacks to {unpacked / 1e6:,.0f} MB, and the limit for a workbook of its size is "
            f"{limit / 1e6:,.0f} MB. Save the table as .csv."
        )


def _check_spread(archive: zipfile.ZipFile, path: Path) -> None:
    """Refuse a value far below the others: calamine holds the rectangle of all, which takes gigabytes."""
    for part in archive.infolist():
        if part.filename.startswith("xl/worksheets/") and part.file_size < _ALWAYS_UNPACKED_BYTES:
            xml = archive.read(part)
            last_value = max(map(xml.rfind, _ENDS_OF_VALUES))
            last = _PLACE.search(xml, max(xml.rfind(b"<c ", 0, last_value), 0))
            if last and int(last[2]) > _FAR_ROW and xml.count(b"<row") < _SPARSE * int(last[2]):
                raise InputError(
                    f"{path} has a value in cell {last[1].decode()}{int(last[2])}, far below all others. "
                    "Delete it."
                )


def _choose_sheet(book: CalamineWorkbook, name: str | None, path: Path) -> CalamineSheet:
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is not None and name not in names:
        raise InputError(f"{path} has no sheet '{name}'. {suggestion(name, names)}")
    sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in names if name in (None, n)]
    tables = [sheet for sheet in sheets if _holds_table(sheet)] or sheets[:1]
    if len(tables) != 1:
        raise which_sheet(path, [sheet.name for sheet in tables], "sheets with data")
    return tables[0]


def _holds_table(sheet: CalamineSheet) -> bool:
    """Whether more than two of its first rows have several values."""
    rows = islice(sheet.iter_rows(), _ROWS_EXAMINED) if sheet.start else ()
    return sum(len(row) - row.count("") > 1 for row in rows) > 2


def _uncomputed_cells(archive: zipfile.ZipFile, name: str) -> dict[int, list[int]]:
    """The formulas without a stored value, as their columns from 0 under their rows from 1.

    Programs write such formulas, and calamine reads them as empty.
    """
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return {}
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{part}"))
        for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    found: dict[int, list[int]] = {}
    for formula in _NO_STORED_VALUE.finditer(xml) if b"<f" in xml else ():
        opening = xml[xml.rfind(b"<c ", 0, formula.start()) : formula.end()]
        place = _PLACE.search(opening)
        stores_empty_text = b't="str"' in opening and b"<v" in opening
        if place and not stores_empty_text:
            column = sum(
                (letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(place[1]))
            )
            found.setdefault(int(place[2]), []).append(column - 1)
    return found
