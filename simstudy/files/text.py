"""Bytes to text."""

from pathlib import Path

from bs4 import UnicodeDammit

from simstudy.errors import InputError


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # 0 for a pipe, whose length shows only in reading
            content = file.read((size or limit) + 1) if size <= limit else b""
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if max(size, len(content)) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 10**6:,} MB. Use a smaller file.")
    return content


def read_text(path: Path, limit: int) -> str:
    content = read_bytes(path, limit) or b"\n"  # the library logs a complaint about no bytes at all
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return text
