"""Bytes to text."""

from pathlib import Path

from charset_normalizer import from_bytes

from simstudy.errors import InputError


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1) if path.stat().st_size <= limit else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if content is None or len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 10**6:,} MB. Use a smaller file.")
    return content


def read_text(path: Path, limit: int) -> str:
    match = from_bytes(
        read_bytes(path, limit), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return str(match)
