"""What the text of one cell means."""

import math
import re

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "."}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)


def tidy(text: str) -> str:
    """Without padding, invisible marks or typographic minus signs."""
    return " ".join(text.replace("\u2212", "-").replace("\ufeff", "").replace("\u200b", "").split())


def meaning(cell: object) -> float | str | None:
    """A number, a label in lower case, or None for a missing value."""
    if isinstance(cell, float):
        return None if math.isnan(cell) else cell if math.isfinite(cell) else str(cell)
    text = tidy(str(cell)).casefold()
    if text in _MISSING:
        return None
    if _NUMBER.fullmatch(text) and math.isfinite(number := float(text.replace(",", "."))):
        return number
    return text
