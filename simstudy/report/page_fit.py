"""How a table fits the width of a printed page. Widths are counted in digits."""

import math
import unicodedata
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from simstudy.report.formats import Sheet

# The widths at which long cells may wrap. Below the last, a question is hard to read.
_WRAP_WIDTHS = (60, 50, 42, 35, 30, 26)
# Short wordings can still be read in a narrower column, as long as none takes more lines than this.
_NARROW_WIDTHS, _MOST_NARROW_LINES = (22, 18), 4
_RAGGEDNESS = 1.12  # lines that end between words are not full


class PageFit(NamedTuple):
    """The table's `panels`, in which a cell wraps if it is wider than `wrap`.

    If it is `stacked`, a heading of several words may take two lines.
    """

    panels: list[Sheet]
    wrap: float = math.inf
    stacked: bool = False

    def heading_lines(self, heading: str) -> list[str]:
        """Broken, if at all, where the wider line is narrowest. One that has to wrap is left to do so."""
        words = heading.split()
        if not self.stacked or len(words) < 2 or printed_width(heading) > self.wrap:
            return [heading]
        breaks = ([" ".join(words[:cut]), " ".join(words[cut:])] for cut in range(1, len(words)))
        return min(breaks, key=lambda lines: max(map(printed_width, lines)))

    def column_widths(self, sheet: Sheet, gap: float) -> list[float]:
        """Each with the gap beside it."""
        header = [max(self.heading_lines(heading), key=printed_width) for heading in sheet.header]
        widths = replace(sheet, header=header).column_widths(
            lambda text: min(printed_width(text), self.wrap), gap
        )
        return [width + gap for width in widths]

    def lines(self, text: str) -> int:
        width = printed_width(text)
        return 1 if width <= self.wrap else math.ceil(_RAGGEDNESS * width / self.wrap)


@lru_cache(maxsize=4096)  # each layout that is tried measures the same cells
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


def page_fit(sheet: Sheet, gap: float, page: float) -> PageFit:
    """Headings and long cells wrap as far as they must. Only then is the table cut into panels."""
    longest = max((cell for row in (sheet.header, *sheet.rows) for cell in row), key=printed_width)
    narrow = [wrap for wrap in _NARROW_WIDTHS if PageFit([], wrap).lines(longest) <= _MOST_NARROW_LINES]
    for wrap in (*_WRAP_WIDTHS, *narrow):
        for stacked in (False, True):
            fit = PageFit([sheet], wrap, stacked)
            if sum(fit.column_widths(sheet, gap)) <= page:
                return fit
    fit = PageFit([], _WRAP_WIDTHS[-1], stacked=True)
    return fit._replace(panels=sheet.panels(lambda part: sum(fit.column_widths(part, gap)), page))
