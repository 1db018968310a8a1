"""Columns that are not items: background questions, a survey tool's records, ids with gaps.

Three things set a column apart: its name, its scale, and how little it correlates with the items.
The more the first two do, the more closely it has to correlate.
"""

from collections import Counter
from statistics import NormalDist

import numpy as np

from simstudy.files.coding import Item
from simstudy.files.ids import stem
from simstudy.files.relations import correlations, sampled_values

ALIKE, UNCLEAR, APART = 0, 1, 2
# By the name's distance (rows) and the scale's: the share of a typical item's correlation that is needed.
_NEEDED = np.array([[0.0, 0.0, 0.35], [0.0, 0.45, 0.6], [0.5, 0.6, 0.8]])


def find_foreign(items: list[Item]) -> tuple[list[Item], list[Item]]:
    """Those that are not items, and those that stand apart but correlate as items do."""
    if len(items) < 4:
        return [], []
    scales = _scale_distances(items)
    names = _name_distances(items, scales)
    foreign = np.array([_is_ordered_id(item) for item in items]) | _of_another_kind(items, names)
    if _NEEDED[names, scales].any():
        foreign |= _unrelated(items, names, scales)
    if 2 * foreign.sum() > len(items) and not (names[foreign] == APART).all():
        return [], []
    doubtful = ~foreign & (scales == APART) & (names > ALIKE)
    return [items[n] for n in np.flatnonzero(foreign)], [items[n] for n in np.flatnonzero(doubtful)]


def _scale_distances(items: list[Item]) -> np.ndarray:
    """From the scale that most columns are on. Where there is none, no column stands apart."""
    worded = np.array([bool(item.labels) for item in items])
    categorical = np.array([item.categorical for item in items])
    kinds = np.where(worded, 2, categorical)
    # Where names form a series, the items are among those, however many other columns there are.
    stems = Counter(stem(item.name) for item in items)
    in_series = np.array([stem(item.name) is not None and stems[stem(item.name)] > 2 for item in items])
    voters = in_series if 3 * in_series.sum() >= len(items) else np.ones(len(items), dtype=bool)
    usual_kind = kinds == np.bincount(kinds[voters]).argmax()
    voters &= usual_kind
    if worded[voters].all():
        users = Counter(label for item in items for label in item.labels)
        shared = [np.mean([users[label] > 2 for label in item.labels or [""]]) > 0.5 for item in items]
        return np.where(shared, ALIKE, APART)
    ranges = np.array([item.levels[[0, -1]] for item in items])
    if categorical[voters].all():
        usual = np.array(Counter(map(tuple, ranges[voters])).most_common(1)[0][0])
    else:
        usual = np.median(ranges[voters], axis=0)
    shared_part = np.minimum(ranges[:, 1], usual[1]) - np.maximum(ranges[:, 0], usual[0])
    overlap = shared_part / (np.maximum(ranges[:, 1], usual[1]) - np.minimum(ranges[:, 0], usual[0]))
    if not categorical[voters].all() and np.mean(overlap[voters] > 0.4) < 0.7:
        return np.where(usual_kind, ALIKE, APART)
    far = worded | (overlap <= np.where(usual_kind, 0.49 if categorical[voters].all() else 0.3, 0.6))
    return np.where(far, APART, np.where(categorical & (overlap < 1), UNCLEAR, ALIKE))


def _name_distances(items: list[Item], scales: np.ndarray) -> np.ndarray:
    stems = [stem(item.name) if item.column.named else None for item in items]
    members = Counter(stems)
    on_scale = {found for found, scale in zip(stems, scales, strict=True) if scale == ALIKE}
    numbered = np.array([_is_numbered(item) for item in items])
    in_series = np.array([s is not None and members[s] > 1 and s in on_scale for s in stems])
    in_series &= numbered | np.array([members[s] > 2 for s in stems])
    if 3 * in_series.sum() < len(items):
        return np.full(len(items), UNCLEAR)
    return np.where(in_series, ALIKE, np.where(numbered, UNCLEAR, APART))


def _is_ordered_id(item: Item) -> bool:
    """Whole numbers that differ in every row, in rising order or too densely for chance."""
    persons = item.counts.sum()
    if len(item.levels) < max(15, 0.95 * persons) or item.labels or (item.levels % 1).any():
        return False
    rising = np.mean(np.diff(item.codes[item.codes >= 0]) > 0) > 0.9
    return bool(rising or np.ptp(item.levels) < min(persons / 30, 10) * persons)


def _of_another_kind(items: list[Item], names: np.ndarray) -> np.ndarray:
    """Outside the items' series of names: measurements among categories, or labels of their own."""
    users = Counter(label for item in items for label in item.labels)
    own_labels = [len(i.labels) > 2 and max(map(users.__getitem__, i.labels)) < 3 for i in items]
    categorical = np.array([item.categorical for item in items])
    most = np.median([len(item.levels) for item in items])
    wide = np.array([len(item.levels) > 2 * most for item in items]) & ~categorical
    return (np.array(own_labels) & (names > ALIKE)) | (wide & (names == APART) & (categorical.mean() > 0.5))


def _unrelated(items: list[Item], names: np.ndarray, scales: np.ndarray) -> np.ndarray:
    values = sampled_values(items)
    matrix, persons = correlations(values)
    shrinkage = np.array([_shrinkage(item) for item in items])
    anchors = np.flatnonzero((names < APART) | (scales == ALIKE))
    # The second closest item, since two status columns may well go together.
    ranking = np.argsort(-(np.abs(matrix) * np.sqrt(persons))[:, anchors], axis=1)
    each, partner = np.arange(len(items)), anchors[ranking[:, min(1, len(anchors) - 1)]]
    shrunk_by = shrinkage * shrinkage[partner]
    closeness = np.abs(matrix[each, partner]) / shrunk_by
    error = 1 / np.sqrt(persons[each, partner]) / shrunk_by
    needed = _NEEDED[names, scales] * np.median(closeness[names + scales == (names + scales).min()])
    by_chance = NormalDist().inv_cdf(1 - 0.25 / len(anchors)) * error
    # A numbered name has the benefit of the doubt. A name outside the series has to show that it belongs.
    doubt = np.where([_is_numbered(item) for item in items] | (names == ALIKE) | (scales < APART), error, 0)
    return np.where(names == APART, closeness < np.maximum(needed, by_chance), closeness + doubt < needed)


def _is_numbered(item: Item) -> bool:
    return any(character.isdigit() for character in item.name)


def _shrinkage(item: Item) -> float:
    """The correlation of an item with the normal variable behind it, so that a hard item is no outsider."""
    if not item.categorical:
        return 1.0
    shares, normal = item.counts / item.counts.sum(), NormalDist()
    heights = [normal.pdf(normal.inv_cdf(below)) for below in np.cumsum(shares)[:-1]]
    variance = shares @ (item.levels - shares @ item.levels) ** 2
    return float(heights @ np.diff(item.levels) / np.sqrt(variance))
