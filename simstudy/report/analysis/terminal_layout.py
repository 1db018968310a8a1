"""Sections and tables that keep within the terminal's width."""

import re
import shutil
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from simstudy.report.analysis.tables import Rows
from simstudy.report.analysis.wordings import HEADING, Wordings
from simstudy.report.analysis.words import clipped
from simstudy.report.formats import Sheet, aligned

Table = list[str]  # its lines, which are never wrapped

NAME_WIDTH = 30
_NARROWEST, _WIDEST = 80, 100  # columns. Longer lines of prose are hard to follow
_INDENT = _GAP = "  "
_LEAST_WORDING = 16  # columns: in fewer, a wording that is cut says too little
# A line does not break inside `p < 0.001`, `O4 (0.31)`, `and 1 item` or `--factors 4`.
_KEPT_TOGETHER = re.compile(r" [<=] | (?=\([\w.-]+\))|(?<=and )\d+ |--[a-z-]+ ")
_FIXED_SPACE = "\N{NO-BREAK SPACE}"


def section(title: str, parts: Sequence[str | Table] = ()) -> str:
    """The title, and under it the sentences and tables. What runs over a line is indented further."""
    lines = _wrapped(title, "")
    for part in parts:
        if isinstance(part, str):
            lines += _wrapped(part, _INDENT) or [""]
        else:
            lines += [(_INDENT + line).rstrip() for line in part]
    return "\n".join(lines)


def _wrapped(text: str, indent: str) -> list[str]:
    tied = _KEPT_TOGETHER.sub(lambda words: words[0].replace(" ", _FIXED_SPACE), text)
    lines = textwrap.wrap(
        tied,
        _width(),
        initial_indent=indent,
        subsequent_indent=2 * _INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace(_FIXED_SPACE, " ") for line in lines]


def _terminal_columns() -> int:
    return shutil.get_terminal_size(fallback=(_WIDEST, 0)).columns


def _width() -> int:
    return min(max(_terminal_columns(), _NARROWEST), _WIDEST)


def fits(lines: Table) -> bool:
    return max(map(cell_len, lines)) <= _width() - len(_INDENT)


def table(rows: Rows) -> Table:
    """However wide it is. A last column of flags is flush left."""
    flags = [row[-1] for row in rows] if rows[0][-1] == "flags" else []
    lines = aligned([row[:-1] for row in rows] if flags else rows).splitlines()
    if not flags:
        return lines
    return [f"{line:{len(lines[0])}}{_GAP}{flag}".rstrip() for line, flag in zip(lines, flags, strict=True)]


def panels(rows: Rows) -> Table:
    """A table that is cut into parts, one below the other, if it is too wide."""
    parts = Sheet("", rows[0], rows[1:]).panels(
        lambda part: max(map(cell_len, _lines_of(part))), _width() - len(_INDENT)
    )
    return [line for part in parts for line in _lines_of(part)]


def _lines_of(sheet: Sheet) -> Table:
    return table([list(row) for row in (sheet.header, *sheet.rows)])


def with_short_names(rows: Rows) -> Rows:
    return [[clipped(cell, NAME_WIDTH) for cell in row] for row in rows]


def without(rows: Rows, headings: Sequence[str]) -> Rows:
    return [
        [cell for heading, cell in zip(rows[0], row, strict=True) if heading not in headings] for row in rows
    ]


def item_table(rows: Rows, optional: Sequence[str], wordings: Wordings) -> Table | None:
    """A row for each item. The `optional` columns go in turn until it fits. None if it never does."""
    names, rows = [row[0] for row in rows[1:]], with_short_names(rows)
    for dropped in range(len(optional) + 1):
        lines = table(without(rows, optional[:dropped]))
        if fits(lines):
            return _with_wordings(lines, names, wordings)
    return None


def _with_wordings(lines: Table, names: list[str], wordings: Wordings) -> Table:
    """The wordings after the names, in the room that the terminal's line has left. No line is added."""
    texts = [HEADING, *(wordings.own.get(name, "") for name in names)]
    room = _terminal_columns() - len(_INDENT + _GAP) - max(map(cell_len, lines))
    needed = max(map(cell_len, texts))
    if not wordings.own or room < min(needed, _LEAST_WORDING):
        return lines
    width = min(room, needed)
    cut = [text if cell_len(text) <= width else set_cell_size(text, width - 3) + "..." for text in texts]
    edge = max(len(clipped(name, NAME_WIDTH)) for name in ["item", *names])
    return [
        f"{line[:edge]:{edge}}{_GAP}{set_cell_size(text, width)}{line[edge:]}".rstrip()
        for line, text in zip(lines, cut, strict=True)
    ]
