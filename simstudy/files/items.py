"""From a user's data to its items, or to one refusal that settles all that is wrong with it."""

from collections import Counter
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import UNCOMPUTED
from simstudy.files.checks import shapes
from simstudy.files.checks.derived import find_derived
from simstudy.files.checks.design import design_warnings
from simstudy.files.checks.far_codes import without_far_codes
from simstudy.files.checks.labels import check_labels
from simstudy.files.checks.stray_codes import check_codes, check_lone_column
from simstudy.files.coding import Item, check_decimal_marks, code_item, ordered_by_meaning
from simstudy.files.declared_orders import without_accidental_orders
from simstudy.files.ids import find_ids
from simstudy.files.key import refuse_unscored, score, split_key
from simstudy.files.long import refuse_long, widened
from simstudy.files.matrix import may_be_a_matrix, refuse_matrix
from simstudy.files.missing import with_own_codes_blank
from simstudy.files.other_rows import persons_only
from simstudy.files.questionnaires import choose_items
from simstudy.files.reading import Reading
from simstudy.files.sources import from_data, read_table
from simstudy.files.table import MAX_ITEMS, Column, Table
from simstudy.remarks import remark, unpublished
from simstudy.responses import MISSING

_MOST_ROUNDS = 8  # each settles one kind of fault
_MOST_REASONS, _MOST_NAMED = 4, 6  # so that a refusal fits one screen


@dataclass(frozen=True, eq=False)
class Selection:
    """A table's items and ids, the names of all other columns, and what the user is told of them."""

    table: Table
    items: list[Item]
    ids: list[Column]
    left_out: list[str]
    notes: list[str]
    warnings: list[str]


def select_items(data: Any, reading: Reading) -> Selection:
    """The items of a path, a data frame or an array, or one refusal with all the keywords that it needs."""
    table = _load(data, reading)
    try:
        return _select(table, reading)
    except InputError as first:
        raise _whole_refusal(first, table, reading) from None


def _whole_refusal(first: InputError, table: Table, reading: Reading) -> InputError:
    """One refusal in place of `first` and of those that following its advice would meet."""
    fix, later = _settled(table, reading, first.fix)
    errors = [first, *later]
    unsettled = [error.reason for error in later if not error.fix]
    alternatives = {}
    # Only the first question gets its other readings. Each keeps what was settled before it.
    if question := next((error for error in errors if error.alternatives), None):
        before = errors[: errors.index(question)]
        earlier = {keyword: value for error in before for keyword, value in error.fix.items()}
        for when, other in question.alternatives.items():
            alternatives[when], more = _settled(table, reading, earlier | other)
            errors += [error for error in more if not _is_included(error.fix, fix)]
    reasons = list(dict.fromkeys(error.reason for error in errors if error.reason not in unsettled))
    reasons = reasons[: _MOST_REASONS - len(unsettled)]
    reasons += [f"{reason}\nThe command leaves this last point for you to settle." for reason in unsettled]
    return InputError("\n".join(reasons), fix, alternatives)


def _is_included(keywords: dict[str, Any], fix: dict[str, Any]) -> bool:
    return keywords.items() <= fix.items()


def _settled(table: Table, reading: Reading, fix: dict[str, Any]) -> tuple[dict[str, Any], list[InputError]]:
    """The fix with those of the refusals that would follow it, and those refusals."""
    errors: list[InputError] = []
    while fix and len(errors) < _MOST_ROUNDS:
        try:
            _select(table, reading.changed(fix))
            break
        except InputError as error:
            errors.append(error)
            if _is_included(error.fix, fix):
                break
            fix = fix | error.fix
    return fix, errors


def _load(data: Any, reading: Reading) -> Table:
    is_file = isinstance(data, str | PathLike)
    try:
        table = (
            read_table(Path(data), reading.header, reading.sheet, reading.sep) if is_file else from_data(data)
        )
    except InputError:
        refuse_matrix(data, reading)
        raise
    if may_be_a_matrix(table):
        refuse_matrix(data, reading)
    if not table.columns or not len(table.lines):
        raise InputError(f"{table.source} is empty. It needs one row per person and one column per item.")
    if not reading.long:
        table = persons_only(table, reading.missing_meanings)
    return without_accidental_orders(table)


def _select(table: Table, reading: Reading) -> Selection:
    if reading.long:
        table = widened(table, reading)
        everything = tuple(column.name for column in table.columns)
        reading = replace(reading, ids=(everything[0], *reading.ids), columns=reading.columns or everything)
    elif not reading.columns:
        refuse_long(table)
        shapes.refuse_fixed_width(table)
        shapes.refuse_frequencies(table)
    table = with_own_codes_blank(table, reading.missing)
    columns, ids = _candidates_and_ids(table, reading)
    candidates = ordered_by_meaning(_coded(columns, table, reading), reading)
    warnings = shapes.check_orientation(candidates, table, chosen=bool(reading.columns))
    items, notes, doubts = _items_among(candidates, table, reading)
    if ids:
        note = f"Left out {listing(c.name for c in ids)}: an id, a row number or free text, not an item."
        notes.insert(0, unpublished(note))
    taken = {item.column for item in items}
    left_out = [column.name for column in (*ids, *columns) if column not in taken]
    warnings += doubts + design_warnings(taken, ids, table, reading)
    _refuse_unreadable(items, table, reading)
    shapes.refuse_ticks(items, table)
    _refuse_repeated_names(items, table)
    if reading.key:
        items, remarks, doubts = score(items, reading.key, table)
    else:
        remarks, doubts = _check_responses(items, table, reading)
    return Selection(table, items, ids, left_out, notes + remarks, warnings + doubts)


def _items_among(
    candidates: list[Item], table: Table, reading: Reading
) -> tuple[list[Item], list[str], list[str]]:
    """The items, with notes and warnings. What the user has named, or has given a key for, is taken."""
    if len(split_key(reading.key, len(candidates))) == len(candidates):
        return candidates, [], []
    if not reading.columns:
        return choose_items(candidates, table, reading)
    derived = find_derived([item for item in without_far_codes(candidates) if len(item.levels) > 1])
    found = listing((f"{item.name} is {how}" for item, how in derived.items()), 4)
    fact = f"{found}. That can add a dimension"
    return candidates, [], [remark(f"{fact}: leave it out.", published=f"{fact}.")] if derived else []


def _candidates_and_ids(table: Table, reading: Reading) -> tuple[list[Column], list[Column]]:
    """The columns that may be items, and the ids."""
    chosen = table.matching(reading.columns)
    if reading.in_table_order:
        chosen.sort(key=table.columns.index)
    barred = {*table.matching(reading.exclude), *map(table.column, reading.reserved)}
    ids = {*table.matching(reading.ids), *(set(find_ids(table)) - set(chosen))} - barred
    candidates = [column for column in chosen or table.columns if column not in barred and column not in ids]
    return candidates, [column for column in table.columns if column in ids]


def _coded(columns: list[Column], table: Table, reading: Reading) -> list[Item]:
    if len(columns) < 2:
        raise InputError(
            f"{table.source} has {len(columns)} item column(s), and at least 2 are needed. Give each item "
            f"its own column: digits that are run together need separating, and {option('sep')} names an "
            "unusual separator."
        )
    if len(columns) > MAX_ITEMS:
        raise InputError(
            f"{table.source} has {len(columns):,} items; the limit is {MAX_ITEMS:,}. Choose with "
            f"{option('columns')} or, if the items are in rows, transpose the table."
        )
    return [code_item(column, reading) for column in columns]


def _refuse_unreadable(items: list[Item], table: Table, reading: Reading) -> None:
    for item in items:
        check_decimal_marks(item.column, table)
    if uncomputed := [item.column for item in items if UNCOMPUTED in item.column.labels.values()]:
        column = uncomputed[0]
        row = next(row for row in range(len(column.codes)) if column.label(row) == UNCOMPUTED)
        leaving_out = option(
            "exclude", [*reading.exclude, *(other.name for other in uncomputed[:_MOST_NAMED])]
        )
        raise InputError(
            f"{table.place(row)}: column {column.name} has a formula without a stored value. Open the "
            f"workbook in a spreadsheet program and save it, or leave such columns out with {leaving_out}."
        )


def _refuse_repeated_names(items: list[Item], table: Table) -> None:
    names = Counter(item.name for item in items if len(item.levels) > 1)
    if repeated := [name for name, times in names.items() if times > 1]:
        raise InputError(
            f"{table.source} has more than one column named {listing(repeated)}. Give each item its own "
            f"name, or leave them out with {option('exclude')}."
        )


def _check_responses(items: list[Item], table: Table, reading: Reading) -> tuple[list[str], list[str]]:
    """Notes on how the labels were scored, and warnings of doubtful codes."""
    if not reading.keep_codes:
        refuse_unscored(without_far_codes(items), table)
    notes = check_labels(items, table, reading)
    if arbitrary := [f"{item.name} ('{item.labels[1]}')" for item in items if not item.in_order]:
        notes.append(
            unpublished(
                f"Scored as 1, which sets the signs of the loadings: {listing(arbitrary, 4)}. "
                f"See {option('order')}."
            )
        )
    reserved = [code_item(table.column(name), reading) for name in reading.reserved]
    return notes, [] if reading.keep_codes else check_codes(items, table, reading, reserved)


def read_outcome(selection: Selection, reading: Reading, name: str) -> tuple[Item, list[str]]:
    """A column beside the items, and warnings of its codes, which are checked as an item's are."""
    table = selection.table
    (outcome,) = ordered_by_meaning([code_item(table.column(name), reading)], reading)
    check_decimal_marks(outcome.column, table)
    check_labels([outcome], table, reading)
    return outcome, [] if reading.keep_codes else check_lone_column(outcome, table, reading, selection.items)


def all_as_items(data: Any) -> tuple[Table, list[Item]]:
    """Every column as it is, for a caller that has prepared them."""
    declared, reading = from_data(data), Reading()
    table = without_accidental_orders(declared)
    items = _coded(table.columns, table, reading)
    _refuse_unreadable(items, table, reading)
    _refuse_repeated_names(items, table)
    categoricals = {column.name for column in declared.columns if column.ordered}
    for item in items:
        lacks_order = len(item.labels) > 2 and not item.in_order
        if lacks_order and item.name in categoricals:
            raise InputError(
                f"{table.source}: the categories of column {item.name} are in the alphabet's order, or in "
                "another than those of the other columns. List them from lowest to highest or, if they "
                "already are, give numbers."
            )
        if item.stray_text or lacks_order:
            raise InputError(
                f"{table.source}: column {item.name} has the text {listing(item.stray_text or item.labels)}. "
                "Give numbers with NaN for a missing response, two labels, or an ordered categorical."
            )
    return table, items


def wordings_of(items: list[Item]) -> dict[str, str] | None:
    """The wordings by the items' names. None if no item has one, or if all have the same."""
    found = {item.name: item.column.wording for item in items if item.column.wording not in ("", item.name)}
    tell_apart = len(set(found.values())) > 1 or len(found) == 1
    return found if tell_apart else None


def answered(items: list[Item]) -> np.ndarray:
    """How many of the items each row has a response to."""
    return sum((item.codes != MISSING for item in items), np.zeros(len(items[0].codes), dtype=int))
