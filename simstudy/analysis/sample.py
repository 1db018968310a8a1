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
from simstudy.files.ids import find_ids
from simstudy.files.items import Selection, answered, read_outcome, select_items
from simstudy.files.label_scores import LabelScores, score_labels
from simstudy.files.reading import Reading
from simstudy.files.sampling_columns import read_clusters, read_weights
from simstudy.files.table import Column, Table, by_first_appearance
from simstudy.remarks import unpublished
from simstudy.responses import Responses

_FEWEST_PERSONS, _FEWEST_ITEMS = 3, 2  # that can have a correlation
# The most categories that an estimator takes, and the estimator for more.
_CATEGORY_LIMITS = {"tetrachoric": (2, "polychoric"), "polychoric": (30, "pearson")}


@dataclass(frozen=True, eq=False)
class Sample:
    """The persons and items of an analysis.

    Attributes
    ----------
    items, dropped
        The selected items that vary, and the names of the others.
    rows
        The table's row of each person.
    responses
        What the estimator reads.
    scores
        The same responses with the distances between their levels kept, and less the means of any groups.
    named_id
        The first id column that the user named. One that was only detected is never shown.
    """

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
    label_scores: list[LabelScores]
    named_id: Column | None
    compared: GroupLabels | None


def make_sample(data: Any, reading: Reading, choices: SampleChoices) -> Sample:
    """The sample in a path, a data frame or an array."""
    reading = _reading_for(choices, reading)
    selection = select_items(data, reading)
    table = selection.table
    notes, warnings = [*table.notes, *selection.notes], list(selection.warnings)

    rows = np.flatnonzero(answered(selection.items))
    if empty := len(table.lines) - len(rows):
        notes.append(f"Left out {counted(empty, 'row')} with no response.")
    groups = weights = clusters = None
    if choices.weights:
        weights, doubts = read_weights(table, reading, choices.weights, rows)
        rows, weights = rows[weights > 0], weights[weights > 0]
        warnings += doubts
    if choices.cluster:
        clusters, doubts = read_clusters(table, reading, choices.cluster, rows, weights)
        warnings += doubts
        selection = _with_cluster_as_id(selection, reading, table.column(choices.cluster))
    if choices.group:
        rows, groups = _by_group(table, reading, choices.group, rows, notes)

    items = [item for item in selection.items if len(item.levels) > 1]
    if items and (choices.group or choices.weights):  # either may have left rows out
        items = list(compress(items, replace(measured(items, rows), groups=groups).varying()))
    dropped = [item.name for item in selection.items if item not in items]
    if dropped:
        where = " within groups" if choices.group else ""
        # A manuscript has its own sentence on them.
        notes.append(unpublished(f"Dropped {listing(dropped)}: the responses do not vary{where}."))
    _refuse_too_few(table, len(rows), len(items), groups)
    items, label_scores = score_labels(items, reading)

    estimator = _estimator(items, choices, table, notes)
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
        table=table,
        selection=selection,
        items=items,
        rows=rows,
        responses=responses,
        scores=scores,
        estimator=estimator,
        dropped=dropped,
        outcome=outcome,
        notes=notes,
        warnings=warnings + doubts,
        codes=count_codes(items, rows),
        label_scores=label_scores,
        named_id=next(iter(table.matching(reading.ids)), None),
        compared=compared,
    )


def _reading_for(choices: SampleChoices, reading: Reading) -> Reading:
    """The same reading, told which columns have another role than that of an item."""
    roles = (choices.group, choices.outcome, choices.weights, choices.cluster, choices.compare)
    return replace(
        reading,
        reserved=tuple(name for name in roles if name),
        any_scale=choices.estimator == "pearson",
        weighted=bool(choices.weights),
        clustered=bool(choices.cluster),
    )


def _refuse_too_few(table: Table, persons: int, items: int, groups: np.ndarray | None) -> None:
    further_groups = 0 if groups is None else groups.max()  # the mean of each costs a person
    if items < _FEWEST_ITEMS or persons - further_groups < _FEWEST_PERSONS:
        raise InputError(
            f"{table.source} has {counted(persons, 'person')} and {counted(items, 'varying item')}. "
            f"It needs at least {_FEWEST_PERSONS} and {_FEWEST_ITEMS}."
        )


def _with_cluster_as_id(selection: Selection, reading: Reading, cluster: Column) -> Selection:
    """An id stays beside the scores when it also names the clusters, as with a person's several waves."""
    table = selection.table
    if cluster not in (*table.matching(reading.ids), *find_ids(table)):
        return selection
    return replace(selection, ids=sorted({*selection.ids, cluster}, key=table.columns.index))


def centred(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Less the mean of each person's group."""
    seen = np.isfinite(values)
    means = np.bincount(groups, np.where(seen, values, 0)) / np.maximum(np.bincount(groups, seen), 1)
    return values - means[groups]


def _by_group(
    table: Table, reading: Reading, name: str, rows: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that share a group with another, sorted by it, and each one's group from 0.

    What it leaves out is added to `notes`.
    """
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


def _estimator(items: list[Item], choices: SampleChoices, table: Table, notes: list[str]) -> Estimator:
    estimator = choices.build_estimator(_estimator_name(items, choices, table, notes))
    if choices.group and isinstance(estimator, UserEstimator):
        raise InputError("Your own estimator cannot take out the means of groups.", {"estimator": None})
    if choices.weights and isinstance(estimator, UserEstimator):
        raise InputError("Your own estimator cannot take weights.", {"estimator": None})
    return estimator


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
    """Raise `InputError` if an item has more values than this estimator takes."""
    if estimator not in _CATEGORY_LIMITS:
        return
    most, other = _CATEGORY_LIMITS[estimator]
    for item in items:
        if len(item.levels) > most:
            raise InputError(
                f"{table.source}: {item.name} has {len(item.levels):,} different values "
                f"({listing(item.level_names, 5)}), and {estimator} "
                f"correlations take at most {most}. Correct it, leave it out, or use {other}."
            )
