"""Any table as plain text or Markdown. Labels and titles stay text in each."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

_TEXT_WIDTH = 120
# No XML may hold these, LaTeX stops at them, and a terminal obeys them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Sheet:
    """A table of text, ready to print.

    Attributes
    ----------
    header, rows
        One cell per column. An empty label repeats the one above it.
    labels
        How many of the leading columns are labels, and not numbers.
    groups
        Header rows above `header`, outermost first, with one cell per column. Equal neighbours become one
        spanning header.
    notes
        Lines under the table.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    groups: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()

    def spans(self, level: int) -> Iterator[tuple[str, int, int]]:
        """Each header of one row of `groups`, with its first column and its number of columns."""
        first = 0
        for (*_, text), columns in groupby(zip(*self.groups[: level + 1], strict=True)):
            size = len(list(columns))
            yield text, first, size
            first += size

    def flat_header(self) -> list[str]:
        """For formats without spanning headers."""
        return [" / ".join(filter(None, parts)) for parts in zip(*self.groups, self.header, strict=True)]

    def panels(self, width: Callable[["Sheet"], float], most: float) -> list["Sheet"]:
        """The fewest even parts that are narrow enough. Groups stay whole if they fit."""
        starts = list(range(self.labels, len(self.header)))
        by_group = [
            [first for _, first, _ in self.spans(level) if first >= self.labels]
            for level in range(len(self.groups))
        ]
        parts = [self]
        # Cuts between the outer groups are tried first, and those between any two columns last.
        for cuts in filter(None, (*by_group, starts)):
            fewest = min(len(cuts), int(width(self) // most) + 1)
            for count in range(fewest, len(cuts) + 1):
                edges = [*cuts[:: math.ceil(len(cuts) / count)], len(self.header)]
                parts = [self._part(range(start, stop)) for start, stop in pairwise(edges)]
                if all(width(part) <= most for part in parts):
                    return parts
        return parts

    def _part(self, columns: range) -> "Sheet":
        def cut(line: Sequence[str]) -> list[str]:
            return [*line[: self.labels], *line[columns.start : columns.stop]]

        return replace(
            self, header=cut(self.header), rows=list(map(cut, self.rows)), groups=list(map(cut, self.groups))
        )

    def column_widths(self, size: Callable[[str], float], gap: float) -> list[float]:
        """Columns widen where a spanning header needs it."""
        widths = [max(map(size, column)) for column in zip(self.header, *self.rows, strict=True)]
        for level in reversed(range(len(self.groups))):
            for text, first, count in self.spans(level):
                room = sum(widths[first : first + count]) + gap * (count - 1)
                widths[first + count - 1] += max(0, size(text) - room)
        return widths


def one_line(text: str) -> str:
    """With single spaces, and each control character as its code, such as `[U+0007]`."""
    return _CONTROLS.sub(lambda control: f"[U+{ord(control[0]):04X}]", " ".join(text.split()))


def aligned(lines: Sequence[Sequence[str]], labels: int = 1) -> str:
    """Columns of plain text: the first `labels` flush left, the others flush right."""
    return _text_panel(Sheet("", lines[0], lines[1:], labels)) if lines else ""


def text(sheet: Sheet) -> str:
    """A wide table is cut into panels, one below the other."""
    panels = sheet.panels(lambda part: sum(part.column_widths(len, 2)) + 2 * len(part.header), _TEXT_WIDTH)
    parts = [one_line(sheet.title), *map(_text_panel, panels), "\n".join(sheet.notes)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _text_panel(sheet: Sheet) -> str:
    widths = list(map(int, sheet.column_widths(len, 2)))
    lines = []
    for level in range(len(sheet.groups)):
        cells = []
        for name, first, count in sheet.spans(level):
            room = sum(widths[first : first + count]) + 2 * (count - 1)
            if first < sheet.labels or not name:
                cells.append(name.rjust(room))
            else:
                cells.append(f" {name} ".center(room, "-") if room > len(name) + 3 else name.center(room))
        lines.append(cells)
    for line in (sheet.header, *sheet.rows):
        lines.append(
            [c.ljust(widths[n]) if n < sheet.labels else c.rjust(widths[n]) for n, c in enumerate(line)]
        )
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def markdown(sheet: Sheet) -> str:
    def escape(text: str) -> str:
        text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    header, *rows = [list(map(escape, line)) for line in (sheet.flat_header(), *sheet.rows)]
    rule = [":--"] * sheet.labels + ["--:"] * (len(header) - sheet.labels)
    body = "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *rows))
    return f"**{escape(sheet.title)}**\n\n{body}" + "".join(f"\n{escape(note)}\n" for note in sheet.notes)
