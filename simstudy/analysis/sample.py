"""From a table to the persons, items and estimator of an analysis."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simstudy.analysis.choices import SampleChoices
from simstudy.correlations import Estimator
from simstudy.errors import InputError, listing
from simstudy.files.codes import CodeCounts, count_codes
from simstudy.files.coding import Item, code_item, meanings
from simstudy.files.items import Selection, answered, measured, ranked, select_items
from simstudy.files.reading import Reading
from simstudy.files.stray_codes import refuse_stray_codes
from simstudy.files.table import Table, from_data, read_table
from simstudy.responses import Responses

_MOST_POLYCHORIC_CATEGORIES = 30


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` are the table's rows behind the persons. `responses` go to the estimator; `scores` are the
    same responses with the distances between their levels kept."""

    table: Table
    selection: Selection
    rows: np.ndarray
    responses: Responses
    scores: Responses
    estimator: Estimator
    dropped: list[str]
    outcome: np.ndarray | None
    groups: np.ndarray | None
    notes: list[str]
    warnings: list[str]
    codes: CodeCounts


def make_sample(data: Any, reading: Reading, choices: SampleChoices) -> Sample:
    """From a path, a data frame or an array."""
    is_file = isinstance(data, str | PathLike)
    table = read_table(Path(data), reading.header, reading.sheet) if is_file else from_data(data)
    reading = replace(reading, reserved=[name for name in (choices.group, choices.outcome) if name])
    _refuse_matrix(table)
    selection = select_items(table, reading)
    notes = [*table.notes, *selection.notes]
    rows = np.flatnonzero(answered(selection.items))
    if empty := len(table.lines) - len(rows):
        notes.append(f"Left out {empty:,} row(s) with no response.")
    groups = None
    if choices.group:
        rows, groups = _by_group(table, reading, choices.group, rows, notes)
    varying = [_varies(item, rows, groups) for item in selection.items]
    items = [item for item, varies in zip(selection.items, varying, strict=True) if varies]
    dropped = [item.name for item, varies in zip(selection.items, varying, strict=True) if not varies]
    if dropped:
        notes.append(
            f"Dropped {listing(dropped)}: the responses do not vary{' within groups' * bool(choices.group)}."
        )
    if len(items) < 2 or len(rows) - (0 if groups is None else groups[-1]) < 3:
        raise InputError(
            f"{table.source} has {len(rows)} person(s) and {len(items)} item(s) that vary. "
            "It needs at least 3 and 2."
        )

    estimator = choices.build_estimator(_estimator_name(items, choices, table, notes))
    scores = measured(items, rows)
    if groups is not None:
        bounds = np.searchsorted(groups, np.arange(groups[-1] + 2))
        scores = Responses(
            np.stack([centred(row, groups) for row in scores.as_floats()]), scores.names, bounds
        )
    responses = scores if estimator.method == "pearson" or scores.coded else ranked(items, rows)
    outcome = _outcome(table, reading, choices.outcome)[rows] if choices.outcome else None
    codes = count_codes(items, rows)
    return Sample(
        table, selection, rows, responses, scores, estimator, dropped, outcome, groups, notes, [], codes
    )


def centred(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Less the mean of each person's group."""
    seen = np.isfinite(values)
    means = np.bincount(groups, np.where(seen, values, 0)) / np.maximum(np.bincount(groups, seen), 1)
    return values - means[groups]


def _refuse_matrix(table: Table) -> None:
    size = len(table.lines)
    if 2 < size <= len(table.columns) <= size + 1:
        columns = table.columns[-size:]
        diagonal = (meanings(column, ())[column.codes[row]] for row, column in enumerate(columns))
        fractions = any(isinstance(value, float) and 0 < abs(value) < 1 for value in meanings(columns[0], ()))
        if fractions and all(value == 1 for value in diagonal):
            raise InputError(f"{table.source} looks like a correlation matrix. Add --matrix --persons N.")


def _by_group(
    table: Table, reading: Reading, name: str, rows: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a group, sorted by it, and each one's group from 0."""
    column = table.column(name)
    codes = pd.factorize(np.array(meanings(column, reading.missing_meanings), dtype=object))[0][
        column.codes[rows]
    ]
    if ungrouped := int((codes < 0).sum()):
        notes.append(f"Left out {ungrouped:,} row(s) with no {column.name}.")
    order = np.argsort(codes, kind="stable")[ungrouped:]
    if not len(order):
        raise InputError(f"{table.source}: column {column.name} is empty. Choose another --group.")
    groups = pd.factorize(codes[order])[0]
    notes.append(f"Removed the means of {groups[-1] + 1:,} group(s) of {column.name}.")
    return rows[order], groups


def _varies(item: Item, rows: np.ndarray, groups: np.ndarray | None) -> bool:
    if groups is None or len(item.levels) < 2:
        return len(item.levels) > 1
    return bool((np.abs(centred(item.values()[rows], groups)) > 1e-10 * np.ptp(item.levels)).any())


def _estimator_name(items: list[Item], choices: SampleChoices, table: Table, notes: list[str]) -> str:
    if choices.group:
        if choices.estimator not in (None, "pearson"):
            raise InputError(
                "With group means removed, responses are no longer categories. Use --estimator pearson."
            )
        return "pearson"
    if choices.estimator:
        check_categories(items, choices.estimator, table)
        return choices.estimator
    continuous = [item.name for item in items if not item.categorical]
    wider = [item.name for item in items if len(item.levels) > 2]
    if continuous and 2 * len(continuous) < len(items):
        raise InputError(
            f"{table.source}: {listing(continuous)} has many values, but other columns are categories. "
            f"Leave out what is not an item (--exclude {continuous[0]}), or use --estimator pearson for all."
        )
    if not continuous and 0 < 2 * len(wider) < len(items):
        notes.append(
            f"Most items are binary, but not {listing(wider)}. Use --exclude for what is not an item."
        )
    return "pearson" if continuous else "polychoric" if wider else "tetrachoric"


def check_categories(items: list[Item], estimator: str, table: Table) -> None:
    most, other = {
        "tetrachoric": (2, "polychoric"),
        "polychoric": (_MOST_POLYCHORIC_CATEGORIES, "pearson"),
    }.get(estimator, (np.inf, ""))
    for item in items:
        if len(item.levels) > most:
            raise InputError(
                f"{table.source}: {item.name} has {len(item.levels):,} different values "
                f"({listing(item.labels or (f'{level:g}' for level in item.levels), 5)}), and {estimator} "
                f"correlations take at most {most}. Correct it, leave it out, or use {other}."
            )


def _outcome(table: Table, reading: Reading, name: str) -> np.ndarray:
    column = table.column(name)
    item = code_item(column, meanings(column, reading.missing_meanings), table, reading.order)
    if not reading.keep_codes and not item.categorical:
        refuse_stray_codes([item], table)
    return item.values()
