"""Find where a table starts: below any title, and with or without a row of names."""

from collections import Counter
from dataclasses import dataclass

from simstudy.errors import InputError
from simstudy.files.cells import meaning
from simstudy.files.grid import Row

Meanings = list[float | str | None]


@dataclass(frozen=True)
class Start:
    """Positions in the list of leading rows."""

    header: int | None
    data: int


def find_start(rows: list[Row], has_header: bool | None, source: str) -> Start:
    """Titles and names are the leading rows whose cells are unlike those below them."""
    table = [[meaning(cell) for cell in cells] for _, cells in rows]
    filled = [sum(value is not None for value in row) for row in table]
    usual = sorted(filled)[len(filled) // 2]
    labels = _recurring_labels(table)
    words = [[isinstance(v, str) and v not in labels for v in row if v is not None] for row in table]
    # Titles and names are mostly words. A person's row has an id or two at most.
    wording = [not flags or sum(flags) > len(flags) / 2 for flags in words]
    header = None
    for position in range(len(table)):
        if wording[position] and filled[position] >= (
            max(2, usual / 2) if header is None else filled[header]
        ):
            header = position
        elif not wording[position] and (
            header is not None or not words[position][0] or filled[position] >= usual
        ):
            break  # a short line such as "Exported, 2026" may still come before the names
    if header is not None:
        return Start(None, header) if has_header is False else Start(header, header + 1)
    position = next((n for n, worded in enumerate(wording) if not worded), len(table) - 1)
    if has_header is None:
        has_header = _numbers_the_columns(
            table[position], table[position + 1 :], f"{source}, line {rows[position][0]}"
        )
    return Start(position, position + 1) if has_header else Start(None, position)


def _recurring_labels(table: list[Meanings]) -> set[str]:
    """Text that is a response, not a name: it comes back in row after row."""
    rows_with = Counter(value for row in table for value in set(row) if isinstance(value, str))
    return {label for label, rows in rows_with.items() if rows > 2}


def _numbers_the_columns(row: Meanings, below: list[Meanings], place: str) -> bool:
    """Whether a row of numbers names the items (1, 2, 3, ... or 101, 205, ...)."""
    cells = {column: value for column, value in enumerate(row) if isinstance(value, float)}
    numbers = list(cells.values())
    if len(numbers) < 3 or len(set(numbers)) < len(numbers) or not all(n.is_integer() for n in numbers):
        return False
    seen = {column: {other[column] for other in below if column < len(other)} for column in cells}
    unlike = [
        len(seen[column]) <= len(below) / 4 and value not in seen[column] for column, value in cells.items()
    ]
    counting = numbers[0] in (0, 1) and numbers == [numbers[0] + step for step in range(len(numbers))]
    if sum(unlike) > len(numbers) / 2 or (counting and (any(unlike) or len(numbers) > 7)):
        return True
    if counting:
        raise InputError(
            f"{place} could be item numbers or a person's responses. Say which: --header or --no-header."
        )
    return False
