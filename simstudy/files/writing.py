"""Write files whole or not at all, and keep users' text as text in a spreadsheet."""

import csv
import io
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from simstudy.errors import InputError, RunError

PARTIAL = ".partial-"


def write_atomically(path: Path, content: bytes | str, durable: bool = True) -> None:
    """A reader sees the old file or the new one, whenever the process dies; if `durable`, the machine too."""
    partial = path.with_name(f"{PARTIAL}{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(
            f"Cannot write {path}: {error.strerror}. Fix that and run the same command again."
        ) from None


def write_new_files(folder: Path, files: Mapping[str, str], way_out: str) -> None:
    """Write all of them, or none if one would replace a file that says something else."""
    for name, text in files.items():
        if (folder / name).exists() and not (
            (folder / name).is_file() and (folder / name).read_bytes() == text.encode()
        ):
            raise InputError(f"{folder / name} already exists, and nothing was written. {way_out}")
    for name, text in files.items():
        write_atomically(folder / name, text)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return buffer.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else float(value)
    # A spreadsheet would run text that starts like a formula.
    if isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + value
    return value
