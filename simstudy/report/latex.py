"""Any table as LaTeX that needs only the booktabs package."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from simstudy.report.formats import Sheet, one_line
from simstudy.report.latex_text import escaped, needs_unicode_engine
from simstudy.report.page_fit import PageFit, page_fit, printed_width

# Widths are counted in digits. A page of the article class holds 68 of them, and 90 in the small type.
_NORMAL_WIDTH, _SMALL_WIDTH = 68, 90
_NORMAL_GAP, _SMALL_GAP = 2.4, 1.4
_LINES_A_PAGE = 40
_EMS_A_DIGIT = 0.53
_LONGEST_WORD = 12  # in a cell that wraps, a longer one may break
ENGINE_ADVICE = "Some letters here need XeLaTeX or LuaLaTeX, and a font that has them."


def latex(sheet: Sheet) -> str:
    """A wide table is set smaller, its long cells wrap, and then it is cut into panels. A long one is
    continued on further pages."""
    small = sum(PageFit([sheet]).column_widths(sheet, _NORMAL_GAP)) > _NORMAL_WIDTH
    fit = page_fit(sheet, _SMALL_GAP, _SMALL_WIDTH)
    pages: list[list[Sheet]] = [[]]
    for part in (part for panel in fit.panels for part in _pages(panel, fit)):
        if pages[-1] and sum(_lines(each, fit) for each in [*pages[-1], part]) > _LINES_A_PAGE:
            pages.append([])
        pages[-1].append(part)
    floats = [_float(sheet, parts, fit, small, continued=number > 0) for number, parts in enumerate(pages)]
    body = "\\clearpage\n".join(floats)
    advice = f"% {ENGINE_ADVICE}\n" if needs_unicode_engine(body) else ""
    return "% Needs \\usepackage{booktabs}\n" + advice + body


def _cell(text: str, fit: PageFit) -> str:
    if printed_width(text) <= fit.wrap:
        return re.sub(r"(^|\{\[\}|, )-(?=[\d.])", r"\1$-$", escaped(text))
    words = (re.findall(f".{{1,{_LONGEST_WORD}}}", word) for word in one_line(text).split(" "))
    # The penalty keeps a word whole if a line can hold it.
    breakable = " ".join(r"\penalty500{}".join(map(escaped, pieces)) for pieces in words)
    return rf"\parbox[t]{{{fit.wrap * _EMS_A_DIGIT:.1f}em}}{{\raggedright {breakable}\strut}}"


def _heading(text: str, fit: PageFit, side: str) -> str:
    lines = [_cell(line, fit) for line in fit.heading_lines(text)]
    return lines[0] if len(lines) == 1 else rf"\shortstack[{side}]{{{lines[0]}\strut\\{{}}{lines[1]}}}"


def _row_lines(sheet: Sheet, fit: PageFit) -> list[int]:
    return [max(map(fit.lines, row)) for row in sheet.rows]


def _header_lines(sheet: Sheet, fit: PageFit) -> int:
    return len(sheet.groups) + max(1 + fit.stacked, *map(fit.lines, sheet.header)) + 1


def _lines(sheet: Sheet, fit: PageFit) -> int:
    return sum(_row_lines(sheet, fit)) + _header_lines(sheet, fit)


def _pages(sheet: Sheet, fit: PageFit) -> Iterator[Sheet]:
    """Pages of about equal length. Each one's first row has the labels in force, even those that repeat."""
    heights, room = _row_lines(sheet, fit), max(1, _LINES_A_PAGE - _header_lines(sheet, fit))
    pages = max(1, math.ceil(sum(heights) / room))
    even = math.ceil(sum(heights) / pages)
    in_force, used = [""] * sheet.labels, 0
    rows: list[list[str]] = []
    for row, height in zip(sheet.rows, heights, strict=True):
        if rows and (used >= even or used + height > room):
            yield replace(sheet, rows=rows)
            rows, used = [], 0
        in_force = [label or above for label, above in zip(row, in_force, strict=False)]
        rows.append(list(row) if rows else [*in_force, *row[sheet.labels :]])
        used += height
    yield replace(sheet, rows=rows)


def _float(sheet: Sheet, parts: Sequence[Sheet], fit: PageFit, small: bool, continued: bool) -> str:
    lines = [r"\begin{table}[htbp]", r"\centering"]
    if continued:
        lines += [r"\addtocounter{table}{-1}", rf"\caption[]{{{escaped(sheet.title)} (continued)}}"]
    else:
        lines.append(rf"\caption{{{escaped(sheet.title)}}}")
    if small:
        lines.append(r"\footnotesize\setlength{\tabcolsep}{3pt}")
    for part in parts:
        lines += [r"\par\medskip", r"\makebox[\linewidth]{%", *_tabular(part, fit), "}"]
    lines += [rf"\par\smallskip{{\footnotesize {escaped(note)}\par}}" for note in sheet.notes]
    return "\n".join([*lines, r"\end{table}"]) + "\n"


def _tabular(sheet: Sheet, fit: PageFit) -> Iterator[str]:
    sides = "l" * sheet.labels + "r" * (len(sheet.header) - sheet.labels)
    yield rf"\begin{{tabular}}{{{sides}}}"
    yield r"\toprule"
    for level in range(len(sheet.groups)):
        cells, rules = [], []
        for name, first, count in sheet.spans(level):
            spans_numbers = first >= sheet.labels
            cells.append(rf"\multicolumn{{{count}}}{{{'c' if spans_numbers else 'r'}}}{{{_cell(name, fit)}}}")
            if name and spans_numbers:
                rules.append(rf"\cmidrule(lr){{{first + 1}-{first + count}}}")
        yield " & ".join(cells) + r" \\"
        yield " ".join(rules)
    yield (
        " & ".join(_heading(text, fit, side) for text, side in zip(sheet.header, sides, strict=True)) + r" \\"
    )
    yield r"\midrule"
    for row in sheet.rows:
        yield " & ".join(_cell(text, fit) for text in row) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}%"
