"""Any table as LaTeX that needs only the booktabs package."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from simstudy.report.formats import Sheet, one_line

# Widths are counted in digits. A page of the article class holds 68 of them, and 90 in the small type.
_NORMAL_WIDTH, _SMALL_WIDTH = 68, 90
_NORMAL_GAP, _SMALL_GAP = 2.4, 1.4
_LINES_A_PAGE = 40
_ESCAPES = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "\u2020": r"\dag{}",
}


def latex(sheet: Sheet) -> str:
    """A wide table is set smaller, and then cut into panels. A long one is continued on further pages."""
    small = _width(sheet, _NORMAL_GAP) > _NORMAL_WIDTH
    panels = sheet.panels(lambda part: _width(part, _SMALL_GAP), _SMALL_WIDTH)
    pages: list[list[Sheet]] = [[]]
    for part in (part for panel in panels for part in _pages(panel)):
        if pages[-1] and sum(map(_lines, [*pages[-1], part])) > _LINES_A_PAGE:
            pages.append([])
        pages[-1].append(part)
    floats = [_float(sheet, parts, small, continued=number > 0) for number, parts in enumerate(pages)]
    return "% Needs \\usepackage{booktabs}\n" + "\\clearpage\n".join(floats)


def _escape(text: str) -> str:
    return "".join(_ESCAPES.get(letter, letter) for letter in one_line(text))


def _cell(text: str) -> str:
    return re.sub(r"^-(?=[\d.])", "$-$", _escape(text))


def _width(sheet: Sheet, gap: float) -> float:
    def size(text: str) -> float:
        return sum(0.6 if letter in " .,()-ijlrtfs" else 1.4 if letter.isupper() else 1 for letter in text)

    return sum(sheet.column_widths(size, gap)) + gap * len(sheet.header)


def _lines(sheet: Sheet) -> int:
    return len(sheet.rows) + len(sheet.groups) + 2


def _pages(sheet: Sheet) -> Iterator[Sheet]:
    """Each page's first row has the labels in force, even those that repeat."""
    count = max(1, -(-len(sheet.rows) // (_LINES_A_PAGE - len(sheet.groups) - 2)))
    size = max(1, -(-len(sheet.rows) // count))
    in_force = [""] * sheet.labels
    for start in range(0, max(1, len(sheet.rows)), size):
        rows = [list(row) for row in sheet.rows[start : start + size]]
        for number, row in enumerate(rows):
            in_force = [label or above for label, above in zip(row, in_force, strict=False)]
            if number == 0:
                row[: sheet.labels] = in_force
        yield replace(sheet, rows=rows)


def _float(sheet: Sheet, parts: Sequence[Sheet], small: bool, continued: bool) -> str:
    lines = [r"\begin{table}[htbp]", r"\centering"]
    if continued:
        lines += [r"\addtocounter{table}{-1}", rf"\caption[]{{{_escape(sheet.title)} (continued)}}"]
    else:
        lines.append(rf"\caption{{{_escape(sheet.title)}}}")
    if small:
        lines.append(r"\footnotesize\setlength{\tabcolsep}{3pt}")
    for part in parts:
        lines += [r"\par\medskip", r"\makebox[\linewidth]{%", *_tabular(part), "}"]
    lines += [rf"\par\smallskip{{\footnotesize {_escape(note)}\par}}" for note in sheet.notes]
    return "\n".join([*lines, r"\end{table}"]) + "\n"


def _tabular(sheet: Sheet) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{{'l' * sheet.labels}{'r' * (len(sheet.header) - sheet.labels)}}}"
    yield r"\toprule"
    for level in range(len(sheet.groups)):
        cells, rules = [], []
        for name, first, count in sheet.spans(level):
            spans_numbers = first >= sheet.labels
            cells.append(rf"\multicolumn{{{count}}}{{{'c' if spans_numbers else 'r'}}}{{{_cell(name)}}}")
            if name and spans_numbers:
                rules.append(rf"\cmidrule(lr){{{first + 1}-{first + count}}}")
        yield " & ".join(cells) + r" \\"
        yield " ".join(rules)
    yield " & ".join(map(_cell, sheet.header)) + r" \\"
    yield r"\midrule"
    for row in sheet.rows:
        yield " & ".join(map(_cell, row)) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}%"
