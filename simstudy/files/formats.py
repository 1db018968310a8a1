"""Which reader a file goes to."""

from collections.abc import Iterator
from pathlib import Path

from simstudy.errors import InputError
from simstudy.files.cells import Row
from simstudy.files.delimited import text_rows
from simstudy.files.r_tables import r_rows

STATISTICAL_PACKAGES = (".sav", ".zsav", ".por", ".dta")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NOT_READ = {
    "a SAS file": (".sas7bdat", ".xpt"),
    "a MATLAB file": (".mat",),
    "a jamovi or JASP file": (".omv", ".jasp"),
    "a Numbers workbook": (".numbers",),
    "a Parquet or Arrow file": (".parquet", ".feather", ".arrow"),
    "a Python data file": (".pkl", ".pickle", ".npy", ".npz"),
    "a database": (".db", ".sqlite", ".mdb", ".accdb", ".h5"),
    "a JSON, XML or HTML file": (".json", ".jsonl", ".xml", ".html", ".htm"),
    "a document": (".pdf", ".doc", ".docx", ".odt", ".rtf", ".spv"),
    "a compressed file": (".zip", ".gz", ".bz2", ".xz", ".7z"),
}


def is_r_file(path: Path) -> bool:
    # R saves its workspace as ".RData", which is a name without a suffix.
    return path.name.lower().endswith((".rds", ".rda", ".rdata"))


def read_rows(path: Path, sheet: str | None, sep: str | None) -> Iterator[Row]:
    """The cells of a text file, a worksheet or an R file, before anything is known about their meaning."""
    suffix = path.suffix.lower()
    for kind, suffixes in _NOT_READ.items():
        if suffix in suffixes:
            raise InputError(f"{path} is {kind}, which is not read. Export the table as .csv or .xlsx.")
    if is_r_file(path):
        return r_rows(path, sheet)
    if suffix in _WORKBOOKS:
        from simstudy.files.workbook import worksheet_rows

        return worksheet_rows(path, sheet)
    return text_rows(path, sep)
