"""How a table fits the width of a printed page. Widths are counted in digits."""

import math
import unicodedata
from typing import NamedTuple

from simstudy.report.formats import Sheet

# The widths at which long cells may wrap. Below the last, a question is hard to read.
_WRAP_WIDTHS = (60, 50, 42, 35, 30, 26)
_RAGGEDNESS = 1.12  # lines that end between words are not full


class PageFit(NamedTuple):
    """The table's `panels`, in which a cell wraps if it is wider than `wrap`."""

    panels: list[Sheet]
    wrap: float

    def lines(self, text: str) -> int:
        width = printed_width(text)
        return 1 if width <= self.wrap else math.ceil(_RAGGEDNESS * width / self.wrap)


def printed_width(text: str) -> float:
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    """Roughly, in a proportional type."""
    if letter in " .,()[]-ijlrtfs":
        return 0.6
    if unicodedata.east_asian_width(letter) in "WF":
        return 2
    if letter.isupper() or letter in "mw%<":
        return 1.5
    return 1.05 if letter.isalpha() else 1


def column_widths(sheet: Sheet, gap: float, wrap: float = math.inf) -> list[float]:
    """Each with the gap beside it."""
    return [width + gap for width in sheet.column_widths(lambda text: min(printed_width(text), wrap), gap)]


def page_fit(sheet: Sheet, gap: float, page: float) -> PageFit:
    """Long cells wrap as far as they must. Only then is the table cut into panels."""
    for wrap in _WRAP_WIDTHS:
        if sum(column_widths(sheet, gap, wrap)) <= page:
            return PageFit([sheet], wrap)
    return PageFit(sheet.panels(lambda part: sum(column_widths(part, gap, wrap)), page), wrap)
