"""Columns that are not items: background questions, a survey tool's records, ids with gaps.

Three things set a column apart: its name, its scale, and how little it correlates with the items.
The more the first two do, the more closely it has to correlate.
"""

import re
from collections import Counter
from itertools import compress
from statistics import NormalDist

import numpy as np

from simstudy.files.checks.relations import correlations, sampled_values
from simstudy.files.coding import Item
from simstudy.files.ids import stem

ALIKE, UNCLEAR, APART = 0, 1, 2
# By the name's distance (rows) and the scale's: the share of a typical item's correlation that is needed.
_NEEDED = np.array([[0.0, 0.0, 0.35], [0.0, 0.45, 0.6], [0.5, 0.6, 0.8]])


def find_foreign(items: list[Item], any_scale: bool) -> tuple[list[Item], list[Item]]:
    """Those that are not items, and those that stand apart but correlate as items do."""
    if len(items) < 3:
        return [], []
    measurements = np.zeros(len(items), dtype=bool) if any_scale else _measurements_among_categories(items)
    rest = [item for item, measured in zip(items, measurements, strict=True) if not measured]
    foreign, doubtful = _by_name_scale_and_correlation(rest) if len(rest) > 3 else ([], [])
    return [item for item in items if item not in rest or item in foreign], doubtful


def _measurements_among_categories(items: list[Item]) -> np.ndarray:
    """They would change the estimator for all, so they have to be named as the items are."""
    categorical = [item for item in items if item.categorical]
    series = Counter(_shape_of_name(item) for item in categorical if item.column.named and stem(item.name))
    if 2 * len(categorical) <= len(items) and max(series.values(), default=0) < max(4, len(items) / 4):
        return np.zeros(len(items), dtype=bool)
    most = 2 * np.median([len(item.levels) for item in categorical])
    return np.array(
        [not i.categorical and len(i.levels) > most and _shape_of_name(i) not in series for i in items]
    )


def _shape_of_name(item: Item) -> str | None:
    """Stricter than the stem: q1_time is not named as q1 is."""
    return re.sub(r"\d+", "#", item.name) if _is_numbered(item) else stem(item.name)


def _by_name_scale_and_correlation(items: list[Item]) -> tuple[list[Item], list[Item]]:
    scales = _scale_distances(items)
    names = _name_distances(items, scales)
    # A scale that many columns share is the test's second format.
    spans = [(item.levels[0], item.levels[-1]) for item in items]
    sharing = Counter(spans)
    second_format = np.array([sharing[span] >= max(3, len(items) / 5) for span in spans]) & (names < APART)
    scales = np.where(second_format, np.minimum(scales, UNCLEAR), scales)
    sizes = np.array([len(item.levels) for item in items])
    users = Counter(label for item in items for label in item.labels)
    own_labels = np.array([len(i.labels) > 2 and max(users[label] for label in i.labels) < 3 for i in items])
    foreign = np.array([_is_ordered_id(item) for item in items]) | (own_labels & (names > ALIKE))
    # An essay may have a name and a scale of its own, but it has more levels than the others, not fewer.
    foreign |= (names == APART) & (scales == APART) & (sizes < np.median(sizes[names == names.min()]) / 2)
    if _NEEDED[names, scales].any():
        foreign |= _unrelated(items, names, scales)
    if (names == ALIKE).any():
        foreign |= (names > ALIKE) & _in_a_foreign_series(items, foreign)
    if 2 * foreign.sum() > len(items) and not (names[foreign] == APART).all():
        return [], []
    # The ranges of graded items also differ by chance, as any do among few persons.
    other_format = (np.minimum(sizes, np.median(sizes)) == 2) & (len(items[0].codes) >= 50)
    doubtful = ~foreign & (scales == APART) & np.where(other_format, names > ALIKE, names == APART)
    return list(compress(items, foreign)), list(compress(items, doubtful))


def _in_a_foreign_series(items: list[Item], foreign: np.ndarray) -> np.ndarray:
    """D2 goes with D1 and D3, even if it happens to be on the items' scale."""
    stems = [stem(item.name) for item in items]
    members, gone = Counter(stems), Counter(compress(stems, foreign))
    return np.array([found is not None and 2 * gone[found] > members[found] for found in stems])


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
    on_scale = Counter(compress(stems, scales == ALIKE))
    numbered = np.array([_is_numbered(item) for item in items])
    in_series = np.array(
        [s is not None and members[s] > 1 and 2.5 * on_scale[s] >= members[s] for s in stems]
    )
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


def _unrelated(items: list[Item], names: np.ndarray, scales: np.ndarray) -> np.ndarray:
    values = sampled_values(items)
    matrix, persons = correlations(values)
    shrinkage = np.array([_shrinkage(item) for item in items])
    # Names outside the series vouch for each other only if they are enough to be a scale of their own.
    other_scale = (names == APART) & (scales == ALIKE)
    anchors = np.flatnonzero((names < APART) | (other_scale & (other_scale.sum() >= max(4, len(items) / 5))))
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
