"""From a table to the persons, items and estimator of an analysis."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from simstudy.analysis.choices import SampleChoices
from simstudy.config.automatic import suited_estimator
from simstudy.correlations import Estimator
from simstudy.correlations.skip_logic import with_skipped_pairs
from simstudy.correlations.user import UserEstimator
from simstudy.errors import InputError, counted, listing, option
from simstudy.files.codes import CodeCounts, count_codes
from simstudy.files.coding import Item, measured, ranked
from simstudy.files.compared_groups import GroupLabels, read_groups
from simstudy.files.items import Selection, answered, read_outcome, select_items
from simstudy.files.reading import Reading
from simstudy.files.sampling_columns import read_clusters, read_weights
from simstudy.files.table import Column, Table, by_first_appearance
from simstudy.responses import Responses

_MOST_POLYCHORIC_CATEGORIES = 30


@dataclass(frozen=True, eq=False)
class Sample:
    """`items` are those that vary, and `rows` the table's rows behind the persons. `responses` go to the
    estimator; `scores` are the same responses with the distances between their levels kept, and less the
    means of any groups."""

    table: Table
    selection: Selection
    items: list[Item]
    rows: np.ndarray
    responses: Responses
    scores: Responses
    estimator: Estimator
    dropped: list[str]
    outcome: Item | None
    notes: list[str]
    warnings: list[str]
    codes: CodeCounts
    named_id: Column | None
    compared: GroupLabels | None = None


def make_sample(data: Any, reading: Reading, choices: SampleChoices) -> Sample:
    """From a path, a data frame or an array."""
    roles = (choices.group, choices.outcome, choices.weights, choices.cluster, choices.compare)
    reserved = tuple(name for name in roles if name)
    reading = replace(reading, reserved=reserved, any_scale=choices.estimator == "pearson")
    reading = replace(reading, weighted=bool(choices.weights), clustered=bool(choices.cluster))
    selection = select_items(data, reading)
    table = selection.table
    notes = [*table.notes, *selection.notes]
    rows = np.flatnonzero(answered(selection.items))
    if empty := len(table.lines) - len(rows):
        notes.append(f"Left out {counted(empty, 'row')} with no response.")
    groups = weights = clusters = None
    warnings = list(selection.warnings)
    if choices.weights:
        weights, doubts = read_weights(table, reading, choices.weights, rows)
        rows, weights = rows[weights > 0], weights[weights > 0]
        warnings += doubts
    if choices.cluster:
        clusters, doubts = read_clusters(table, choices.cluster, rows)
        warnings += doubts
    if choices.group:
        rows, groups = _by_group(table, reading, choices.group, rows, notes)
    items = [item for item in selection.items if len(item.levels) > 1]
    if items and (choices.group or choices.weights):  # either may have left rows out
        items = list(compress(items, replace(measured(items, rows), groups=groups).varying()))
    dropped = [item.name for item in selection.items if item not in items]
    if dropped:
        where = " within groups" if choices.group else ""
        notes.append(f"Dropped {listing(dropped)}: the responses do not vary{where}.")
    if len(items) < 2 or len(rows) - (0 if groups is None else groups[-1]) < 3:
        raise InputError(
            f"{table.source} has {counted(len(rows), 'person')} and {counted(len(items), 'varying item')}. "
            "It needs at least 3 and 2."
        )

    estimator = choices.build_estimator(_estimator_name(items, choices, table, notes))
    if choices.group and isinstance(estimator, UserEstimator):
        raise InputError("Your own estimator cannot take out the means of groups.", {"estimator": None})
    if choices.weights and isinstance(estimator, UserEstimator):
        raise InputError("Your own estimator cannot take weights.", {"estimator": None})
    scores = with_skipped_pairs(replace(measured(items, rows), groups=groups))
    compared = read_groups(table, reading, choices.compare, rows) if choices.compare else None
    scores = replace(
        scores, weights=weights, clusters=clusters, compared=compared.codes if compared else None
    )
    responses = scores
    if estimator.method != "pearson" and not scores.coded:
        responses = replace(scores, by_item=ranked(items, rows).by_item)
    if groups is not None:
        scores = replace(scores, by_item=np.stack([centred(row, groups) for row in scores.as_floats()]))
    outcome, doubts = read_outcome(selection, reading, choices.outcome) if choices.outcome else (None, [])
    return Sample(
        table,
        selection,
        items,
        rows,
        responses,
        scores,
        estimator,
        dropped,
        outcome,
        notes,
        warnings + doubts,
        count_codes(items, rows),
        next(iter(table.matching(reading.ids)), None),
        compared,
    )


def centred(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Less the mean of each person's group."""
    seen = np.isfinite(values)
    means = np.bincount(groups, np.where(seen, values, 0)) / np.maximum(np.bincount(groups, seen), 1)
    return values - means[groups]


def _by_group(
    table: Table, reading: Reading, name: str, rows: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that share a group with another, sorted by it, and each one's group from 0."""
    column = table.column(name)
    codes = column.partition(reading.missing_meanings)[rows]
    if ungrouped := int((codes < 0).sum()):
        notes.append(f"Left out {counted(ungrouped, 'row')} with no {column.name}.")
    rows, codes = rows[codes >= 0], codes[codes >= 0]
    if not len(rows):
        raise InputError(f"{table.source}: column {column.name} is empty. Choose another {option('group')}.")
    # A person alone has no standing within a group, and would get the scores of an average one.
    alone = np.bincount(codes)[codes] == 1
    if alone.all():
        raise InputError(
            f"{table.source}: no two persons have the same {column.name}, so nothing varies within groups. "
            f"Choose another {option('group')}."
        )
    if alone.any():
        notes.append(f"Left out {counted(int(alone.sum()), 'row')} whose {column.name} nobody else has.")
    rows, codes = rows[~alone], codes[~alone]
    groups = by_first_appearance(codes)[0]
    order = np.argsort(groups, kind="stable")
    groups = groups[order]
    count = groups[-1] + 1
    notes.append(
        f"Removed the means of {counted(count, 'group')} of {column.name}, which leaves the worth of "
        f"{counted(len(rows) - count + 1, 'person')}."
    )
    return rows[order], groups


def _estimator_name(items: list[Item], choices: SampleChoices, table: Table, notes: list[str]) -> str:
    if choices.estimator:
        check_categories(items, choices.estimator, table)
        return choices.estimator
    continuous = [item for item in items if not item.categorical]
    if 0 < len(continuous) < len(items):
        names = listing(item.name for item in continuous)
        notes.append(f"All correlations are Pearson's, because of the many values of {names}.")
    return suited_estimator(None if continuous else max(len(item.levels) for item in items)).method


def check_categories(items: list[Item], estimator: str, table: Table) -> None:
    most, other = {
        "tetrachoric": (2, "polychoric"),
        "polychoric": (_MOST_POLYCHORIC_CATEGORIES, "pearson"),
    }.get(estimator, (np.inf, ""))
    for item in items:
        if len(item.levels) > most:
            raise InputError(
                f"{table.source}: {item.name} has {len(item.levels):,} different values "
                f"({listing(item.level_names, 5)}), and {estimator} "
                f"correlations take at most {most}. Correct it, leave it out, or use {other}."
            )
