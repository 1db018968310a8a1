"""The rows of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from simstudy.errors import InputError, option
from simstudy.files.cells import Row
from simstudy.files.text import read_text

MAX_BYTES = 1_000_000_000
_LINES_SNIFFED = 60  # enough to outnumber any titles
_SEPARATORS = "\t;|,"  # a comma last: beside another separator it is a decimal mark
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def text_rows(path: Path, sep: str | None) -> Iterator[Row]:
    """Every row that is not a blank line."""
    text = read_text(path, MAX_BYTES).rstrip("\x1a")  # DOS marks the end of a file so
    lines: Iterator[str] = (match[0] for match in _LINE.finditer(text))
    head = list(islice(lines, _LINES_SNIFFED))
    separator = _usual_separator(head) if sep is None else _SEPARATOR_NAMES.get(sep.casefold(), sep)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"{option('sep')} should be one character, tab or space, but is '{sep}'.")
    lines = chain(head, lines)
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    else:
        # A space after a closing quotation mark is harmless, but the strict reader would stop at it.
        padded = re.compile(f'" +(?=[{re.escape(separator)}\r\n]|$)')
        lines = (padded.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            if len(cells) > 1 or (cells and cells[0].strip()):
                yield start, cells  # type: ignore[misc]
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start}: {error}. Check the quotation marks there, or give {option('sep')}."
        ) from None


def _usual_separator(head: list[str]) -> str:
    """The separator that the lines have equally often or, if they are ragged, the one that most have."""
    unquoted = re.sub(r'"[^"]*"', "x", "".join(head))
    lines = [line for line in unquoted.splitlines() if line.strip()] or [""]
    if separator := _sniff("\n".join(lines)):
        return separator
    ((commonest, _),) = Counter(map(_sniff, reversed(lines))).most_common(1)
    return commonest or " "


def _sniff(sample: str) -> str | None:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample.replace("'", "").replace('"', ""), _SEPARATORS).delimiter
    except csv.Error:
        return None
