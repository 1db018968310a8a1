"""The wordings of the items, from the further rows of a survey's header."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from simstudy.files.cells import Cell, Meaning, meaning

# What SurveyMonkey writes under a question that has no parts.
_PLACEHOLDERS = ("Response", "Open-Ended Response")
_CODE = re.compile(r"[\w.\[\]]*[\d_][\w.\[\]]*", re.ASCII)  # such as q1 or G01Q02[SQ001]: another name
_DENSE = 0.9  # of a row's cells: with fewer filled, each is a heading over several columns


def header_wordings(rows: list[list[str]], names: list[str], body: Sequence[Sequence[Cell]]) -> list[str]:
    """Each column's wording, or "". `rows` are those of the header, and `body` the first ones below it."""
    rows = [row for row in rows if len(row) == len(names)]
    rows = rows[:1] + [row for row in rows[1:] if not _may_be_a_person(row, rows[0], body)]
    if len(rows) > 1 and _has_headings(rows[0], rows[1]):
        headings: Iterable[str] = accumulate(rows[0], lambda heading, cell: cell or heading)
        return [_under_heading(*column) for column in zip(headings, rows[1], names, strict=True)]
    # A sparse row above the names is a title.
    rows = [row for number, row in enumerate(rows) if number or _is_dense(row)]
    rows.sort(key=lambda row: -len(set(row)))  # the statements before a question that they all share
    return [
        next((row[column] for row in rows if _adds_to(row[column], name)), "")
        for column, name in enumerate(names)
    ]


def _is_dense(row: list[str]) -> bool:
    return sum(map(bool, row)) >= _DENSE * len(row)


def _has_headings(upper: list[str], lower: list[str]) -> bool:
    """Whether questions span their parts, as in SurveyMonkey. Other columns then have only an upper name."""
    pairs = list(zip(upper, lower, strict=True))
    spans = any(not above and below for above, below in pairs[1:])
    return spans and any(above and below in ("", *_PLACEHOLDERS) for above, below in pairs)


def _under_heading(heading: str, part: str, name: str) -> str:
    """The question with its part, or "" where the name says it all."""
    has_part = part not in ("", *_PLACEHOLDERS)
    return f"{heading} - {part}" if has_part and _adds_to(heading, name) else ""


def _adds_to(text: str, name: str) -> bool:
    """Whether a text says more than the name, and is no placeholder, record or further code."""
    is_record = text.startswith("{") and "ImportId" in text
    return not (text in name or text in _PLACEHOLDERS or is_record or _CODE.fullmatch(text))


def _may_be_a_person(row: list[str], above: list[str], body: Sequence[Sequence[Cell]]) -> bool:
    """Whether a cell has the form of those below it: a number, an id, a date, an address or an answer."""
    for column, cell in enumerate(row):
        below = {meaning(cells[column]) for cells in body if len(cells) == len(row)} - {None}
        own = meaning(cell)
        is_tick_box = isinstance(own, str) and below == {own}  # it repeats its name
        if cell != above[column] and not is_tick_box and _form(own) in set(map(_form, below)):
            return True
    return False


def _form(value: Meaning) -> Meaning:
    """0 for any number. In a text, # stands for each word with a digit and @ for an e-mail address."""
    if not isinstance(value, str):
        return None if value is None else 0.0
    return " ".join("@" if "@" in word else "#" if re.search(r"\d", word) else word for word in value.split())
