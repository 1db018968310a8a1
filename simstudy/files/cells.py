"""What one cell means."""

import math
import re
from collections.abc import Sequence

import numpy as np

Cell = str | float
Row = tuple[int, list[Cell]]  # the line number and the cells
Meaning = float | str | None

QUOTED = 40  # the characters of a cell that a message shows
UNCOMPUTED = "#uncomputed!"  # stands for a worksheet's formula that has no stored value
_MOST_DIGITS = 20  # of a number within a name, which is padded to that width for sorting
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "."}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)


def tidy(cell: object) -> str:
    """As text, without padding, invisible marks or typographic minus signs."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return " ".join(str(cell).replace("\u2212", "-").replace("\ufeff", "").replace("\u200b", "").split())


def natural_key(text: str) -> str:
    """A key by which q9 sorts before q10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(_MOST_DIGITS), text)


def meaning(cell: object) -> Meaning:
    """A number, a label in lower case, or None for a missing value."""
    if not math.isnan(number := _plain_number(cell)):
        return number
    text = tidy(cell).casefold()
    if text in _MISSING:
        return None
    digits = text.removesuffix("%").rstrip()
    if _NUMBER.fullmatch(digits) and math.isfinite(number := float(digits.replace(",", "."))):
        return number
    return text


def interpret(cells: Sequence[object]) -> tuple[np.ndarray, dict[int, str]]:
    """`meaning` for many cells: each one's number or NaN, and the labels by their position."""
    numbers = np.fromiter(map(_plain_number, cells), float, len(cells))
    labels = {}
    for position in np.flatnonzero(np.isnan(numbers)).tolist():
        value = meaning(cells[position])
        if isinstance(value, str):
            labels[position] = value
        elif value is not None:
            numbers[position] = value
    return numbers, labels


def _plain_number(cell: object) -> float:
    """The finite number that Python reads in it, or NaN."""
    try:
        number = float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return math.nan
    # Python also reads "inf" and "1_2" as numbers.
    return math.nan if math.isinf(number) or (isinstance(cell, str) and "_" in cell) else number
