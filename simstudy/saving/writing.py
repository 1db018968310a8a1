"""Write files whole or not at all, and keep users' text as text in a spreadsheet."""

import csv
import io
import math
import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from simstudy.errors import InputError, RunError

PARTIAL = ".partial-"


def write_atomically(path: Path, content: bytes | str, durable: bool = True) -> None:
    """A reader sees the old file or the new one, whenever the process dies; if `durable`, the machine too.

    A file that is replaced keeps its permissions.
    """
    partial = path.with_name(f"{PARTIAL}{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.unlink(missing_ok=True)
            replaces = path.is_file()
            with open(partial, "xb", opener=_open_for_owner if replaces else None) as file:
                if replaces:
                    _copy_permissions(path, partial)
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


def _open_for_owner(path: str, flags: int) -> int:
    """A descriptor of a new file that nobody else can open before it has its permissions."""
    return os.open(path, flags, stat.S_IRUSR | stat.S_IWUSR)


def _copy_permissions(old: Path, new: Path) -> None:
    """The mode, the access list, and the group and owner as far as this user may give them."""
    status = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):  # some file systems, such as FAT, have no permissions to set
        shutil.copystat(old, new)
        if new.stat().st_gid != status.st_gid:  # what one group was allowed must not pass to another
            new.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)


def holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content


def write_new_files(folder: Path, files: Mapping[str, str], way_out: str) -> None:
    """Write all of them, or none if one would replace a file that says something else."""
    for name, text in files.items():
        if (folder / name).exists() and not holds(folder / name, text.encode()):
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
