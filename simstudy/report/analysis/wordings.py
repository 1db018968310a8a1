"""The items' wordings as tables show them: each item's own part, and once the question that they share."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from simstudy.analysis.result import Analysis
from simstudy.report.analysis.words import clipped, joined
from simstudy.report.formats import one_line
from simstudy.report.page_fit import printed_width

HEADING = "wording"
_LONGEST = 255  # letters, as in an SPSS label. A table's row has to fit a page
_SHORTEST_STEM = 14  # in digits' widths. A shorter one drowns nothing, and may be a part of the meaning
_NOTE_LINES, _LETTERS_A_LINE = 16, 70  # the notes have to leave room on the page for their table
_MOST_NAMED = 8
_NO_WORDING = "\N{EN DASH}"  # an empty label would stand for the one above it
# A question ends before a dash or a bracket, or after a sentence or a colon, in Western or Chinese type.
_END_OF_STEM = re.compile(r" [-\u2013\u2014] |(?<=[.?!:…])-| (?=\[)|(?<=[.?!:…]) |(?<=[。\uff1f\uff1a])")
_PART_FIRST = re.compile(r"\[(.+?)\] (.+)")  # as LimeSurvey labels an SPSS file


@dataclass(frozen=True)
class Wordings:
    """`own` has what is left of each item's wording, and `stems` the items of each shared question."""

    own: Mapping[str, str]
    stems: Mapping[str, list[str]]
    item_names: list[str]

    @classmethod
    def of(cls, analysis: Analysis) -> "Wordings":
        own = dict(analysis.item_wordings or {})
        parts_by_stem: dict[str, dict[str, str]] = defaultdict(dict)
        for name, wording in own.items():
            for stem, part in _splits(wording):
                parts_by_stem[stem].setdefault(name, part)
        stems: dict[str, list[str]] = {}
        taken: set[str] = set()
        room = _NOTE_LINES
        # First the stem that saves the most text.
        for stem, parts in sorted(parts_by_stem.items(), key=lambda s: -len(s[0]) * (len(s[1]) - 1)):
            free = {name: part for name, part in parts.items() if name not in taken}
            lines = 1 + min(len(stem), _LONGEST) // _LETTERS_A_LINE
            if len(free) > 1 and lines <= room and printed_width(stem) >= _SHORTEST_STEM:
                stems[stem] = list(free)
                room -= lines
                taken.update(free)
                own |= free
        shown = {name: _printable(part) for name, part in own.items() if part not in ("", name)}
        return cls(shown, stems, analysis.item_names)

    def beside(self, rows: list[list[str]]) -> list[list[str]]:
        """A table of items with a second column of wordings, if there are any."""
        return with_wordings(rows, self.own, _NO_WORDING)

    @property
    def notes(self) -> list[str]:
        in_order = sorted(self.stems.items(), key=lambda stem: self.item_names.index(stem[1][0]))
        return [f"The question for {self._listed(names)}: “{_printable(stem)}”" for stem, names in in_order]

    def _listed(self, names: list[str]) -> str:
        if names == self.item_names:
            return "all items"
        first = self.item_names.index(names[0])
        is_numbered_run = names == self.item_names[first : first + len(names)] and names[0][-1].isdigit()
        return f"{names[0]} to {names[-1]}" if is_numbered_run and names[2:] else joined(names, _MOST_NAMED)


def with_wordings(
    rows: list[list[Any]], wordings: Mapping[str, str] | None, none: str = ""
) -> list[list[Any]]:
    """The rows with each item's wording after its name. Without any wording they stay as they are."""
    if not wordings:
        return rows
    (first, *headings), *items = rows
    return [
        [first, HEADING, *headings],
        *([name, wordings.get(name, none), *cells] for name, *cells in items),
    ]


def _splits(wording: str) -> Iterator[tuple[str, str]]:
    """Each way to read it as a stem and the item's own part, which may be empty."""
    if match := _PART_FIRST.fullmatch(wording):
        yield match[2], match[1]
    for end in _END_OF_STEM.finditer(wording):
        part = wording[end.end() :].lstrip().removeprefix("- ")
        yield wording[: end.start()], part[1:-1] if re.fullmatch(r"\[[^\]]*\]", part) else part
    yield wording, ""


def _printable(text: str) -> str:
    return clipped(one_line(text), _LONGEST)
