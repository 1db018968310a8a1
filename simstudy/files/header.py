"""Find where a table starts, below any titles, and what its columns are called."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from simstudy.errors import InputError
from simstudy.files.cells import UNCOMPUTED, Cell, Meaning, Row, meaning, tidy
from simstudy.files.header_wordings import header_wordings

Meanings = list[Meaning]
_COLUMNS_EXAMINED = 300  # enough to tell names from responses
# The share of a row's cells that look like names, in the first row of names and in a further one.
# The second is higher because a person may have written words for some responses.
_FIRST_NAMES, _FURTHER_NAMES = 0.5, 0.9
_NEARLY_AS_TELLING = 0.9  # an earlier row of names is preferred although a few of them repeat
_FEWEST_COMPARED = 3  # numbers in a row, and rows below it, to say that it is unlike them
_ROWS_WITH_A_RESPONSE = 3  # a text that so many rows have is a response, and no name
_USES_OF_A_CODE = 4  # where each value recurs this often, a column is categorical
_FEWEST_FOR_A_RANGE = 10  # measurements, to say that another lies outside them
_SELDOM_WHOLE = 1 / 5  # among measurements with fewer whole numbers, a row of them stands out
# The most responses that chance makes rise by equal steps, count up, or just rise.
_STEPPING, _COUNTING, _RISING = 3, 4, 5
_BEYOND_CHANCE = 7  # more than so many that count up are surely names, and rising fractions may be
_WIDEST_STEP_OF_CODES = 2


@dataclass(frozen=True)
class Header:
    """One name and one wording per column, empty where there is none. The data start after `rows` rows."""

    names: list[str]
    wordings: list[str]
    rows: int
    skipped: list[int]  # the lines of titles and of further names
    as_written: list[Cell] | None  # the row of names, which files that were joined repeat


def find_header(head: list[Row], has_header: bool | None, source: str) -> Header:
    """From a table's first rows. `has_header` is what the user has said, if anything."""
    table = [[meaning(cell) for cell in cells[:_COLUMNS_EXAMINED]] for _, cells in head]
    name_rows, start = _leading_rows(table)
    if has_header is False:
        start = name_rows[0] if name_rows else start
        name_rows = []
    elif not name_rows and start < len(head):
        place = f"{source}, line {head[start][0]}"
        if has_header or _numbers_the_columns(table[start], table[start + 1 :], place):
            name_rows, start = [start], start + 1
    body = [cells for _, cells in head[start:] if any(cell != "" for cell in cells)] or [head[-1][1]]
    width = Counter(map(len, body)).most_common(1)[0][0]
    leading_lines = [line for line, cells in head[:start] if any(map(tidy, cells))]
    if not name_rows:
        return Header([""] * width, [""] * width, start, leading_lines, None)

    # Qualtrics adds a row of its own records, such as {"ImportId": "QID1"}, which nobody knows as names.
    name_rows = [row for row in name_rows if not tidy(head[row][1][-1]).startswith("{")] or name_rows
    texts = [[tidy(cell) for cell in head[row][1]] for row in name_rows]
    best = _most_telling(texts)
    completed = _completed(texts, best)
    names = _aligned(completed, body, width)
    wordings = header_wordings(texts, completed, body) if len(texts) > 1 else [""] * len(completed)
    wordings = [""] * (len(names) - len(completed)) + wordings[: len(names)]
    names_line, as_written = head[name_rows[best]]
    skipped = [line for line in leading_lines if line != names_line]
    # A numeric header may equal a person's responses.
    return Header(names, wordings, start, skipped, as_written if _is_text(table[name_rows[best]]) else None)


def _is_text(row: Meanings) -> bool:
    return sum(isinstance(value, str) for value in row) > len(row) / 2


def _leading_rows(table: list[Meanings]) -> tuple[list[int], int]:
    """The rows that hold names, and the first row of data."""
    filled = [len(row) - row.count(None) for row in table]
    usual = sorted(filled)[len(filled) // 2]
    shares = _shares_of_names(table)
    name_rows: list[int] = []
    for row, share in enumerate(shares):
        if share is None:
            continue
        if share > (_FURTHER_NAMES if name_rows else _FIRST_NAMES):
            if filled[row] >= 2:
                name_rows.append(row)
        elif (
            filled[row] >= usual
            or not isinstance(table[row][0], str)
            or _are_full_enough(name_rows, filled, usual)
        ):
            break  # data. But a short line such as "Exported, 2026" may still come before the names
    if _are_full_enough(name_rows, filled, usual):
        return name_rows, name_rows[-1] + 1
    is_title = [
        share == 1 or (share is None and count < 2) for share, count in zip(shares, filled, strict=True)
    ]
    return [], is_title.index(False) if False in is_title else 0


def _are_full_enough(name_rows: list[int], filled: list[int], usual: int) -> bool:
    """Whether a row of names has at least half as many cells as is usual. A title has fewer."""
    return any(filled[row] >= usual / 2 for row in name_rows)


def _shares_of_names(table: list[Meanings]) -> list[float | None]:
    """For each row, the share of its cells that are text unlike the responses in their columns.

    Ids, free text and tick boxes tell nothing. A row with no other cell has the share None.
    """
    rows_with = Counter(value for row in table for value in set(row) if isinstance(value, str))
    recurring = {label for label, rows in rows_with.items() if rows >= _ROWS_WITH_A_RESPONSE} | {UNCOMPUTED}
    unlike = [
        [None if v is None else isinstance(v, str) and v not in recurring for v in row] for row in table
    ]
    lower_half = zip_longest(*unlike[len(unlike) // 2 :])
    free_text = {number for number, flags in enumerate(lower_half) if flags.count(True) > flags.count(False)}
    tick_boxes = {n for n, cells in enumerate(zip_longest(*table[len(table) // 2 :])) if _is_tick_box(cells)}
    silent = free_text | tick_boxes
    shares: list[float | None] = []
    for row in unlike:
        flags = [flag for number, flag in enumerate(row) if flag is not None and number not in silent]
        shares.append(sum(flags) / len(flags) if flags else None)
    if all(share is None for share in shares):
        return [1.0, *[0.0] * (len(table) - 1)]  # nothing but free text, under its names
    return shares


def _is_tick_box(cells: tuple[Meaning, ...]) -> bool:
    """Whether a column has one text or nothing. That text is often the column's name."""
    return len(set(cells)) == 2 and None in cells and any(isinstance(cell, str) for cell in cells)


def _most_telling(rows: list[list[str]]) -> int:
    """The first row that tells nearly as many columns apart as any."""
    distinct = [len(set(row) - {""}) for row in rows]
    return next(
        number for number, found in enumerate(distinct) if found >= _NEARLY_AS_TELLING * max(distinct)
    )


def _completed(rows: list[list[str]], best: int) -> list[str]:
    """The best row's names. Where one is empty, repeated or spans several columns, another row helps."""
    names = list(rows[best])
    others = [row for row in (*rows[best + 1 :], *reversed(rows[:best])) if len(row) == len(names)]
    for row in others:
        times, times_there = Counter(names), Counter(row)
        spans = [not after and bool(there) for after, there in zip(names[1:], row[1:], strict=True)] + [False]
        heading = ""
        for number, (name, there) in enumerate(zip(list(names), row, strict=True)):
            heading = there or heading
            repeated = bool(name) and times[name] > 1
            if there and times_there[there] == 1 and (not name or repeated or spans[number]):
                names[number] = there
            elif repeated and "" in row:
                names[number] = f"{heading} {name}".strip()
    return names


def _aligned(names: list[str], body: list[list[Cell]], width: int) -> list[str]:
    """The names, with an empty one above R's row names, and without empty ones beyond the table."""
    # A last column that is mostly empty holds notes in the margin, and shifts no name.
    if len(names) == width - 1 and 2 * sum(bool(tidy(cells[-1])) for cells in body) > len(body):
        first = [cells[0] for cells in body]
        if len(set(first)) == len(first):
            return ["", *names]  # R writes no name above its row names
    while len(names) > width and not names[-1]:
        names = names[:-1]
    return names


def _numbers_the_columns(row: Meanings, below: list[Meanings], place: str) -> bool:
    """Whether a row of numbers names the items (1, 2, 3, ... or 101, 205, ...). It asks if in doubt."""
    cells = {column: value for column, value in enumerate(row) if isinstance(value, float)}
    numbers = list(cells.values())
    if min(len(numbers), len(below)) < _FEWEST_COMPARED or len(set(numbers)) < len(numbers):
        return False
    whole = all(number.is_integer() for number in numbers)
    unlike = 0
    for column, value in cells.items():
        seen = [v for other in below for v in other[column : column + 1] if isinstance(v, float)]
        unlike += _stands_out(value, seen, in_whole_row=whole)
    steps = {after - before for before, after in pairwise(numbers)}
    counting = whole and steps == {1} and (numbers[0] in (0, 1) or len(numbers) > _COUNTING)
    mostly_unlike = unlike >= _FEWEST_COMPARED and unlike > len(numbers) / 2
    if mostly_unlike or (counting and (unlike or len(numbers) > _BEYOND_CHANCE)):
        return True
    stepping = len(numbers) > _STEPPING and len(steps) == 1 and min(steps) > _WIDEST_STEP_OF_CODES
    rising = _rises(row) and (whole or len(numbers) > _BEYOND_CHANCE) and not any(map(_rises, below))
    if counting or stepping or rising:
        raise InputError(
            f"{place} could be item numbers or a person's responses.",
            {"header": True},
            {"if it is a person": {"header": False}},
        )
    return False


def _stands_out(value: float, seen: list[float], in_whole_row: bool) -> bool:
    """Whether a number is unlike those below it: a new code, a far measurement, or whole among fractions."""
    if len(set(seen)) <= max(len(seen) / _USES_OF_A_CODE, 1):
        return value not in seen
    if len(seen) < _FEWEST_FOR_A_RANGE:
        return False
    span = max(seen) - min(seen)
    far = value < min(seen) - span or value > max(seen) + span
    among_fractions = sum(number.is_integer() for number in seen) < _SELDOM_WHOLE * len(seen)
    return far or (in_whole_row and among_fractions)


def _rises(row: Meanings) -> bool:
    numbers = [value for value in row if isinstance(value, float)]
    return len(numbers) > _RISING and all(before < after for before, after in pairwise(numbers))
