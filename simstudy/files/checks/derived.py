"""Columns that were computed from others: copies, sums and means."""

import numpy as np

from simstudy.files.checks.relations import correlations, sampled_values, standardised
from simstudy.files.coding import Item
from simstudy.files.ids import stem
from simstudy.files.table import compacted
from simstudy.responses import MISSING

_UNEXPLAINED = 0.004  # a mean of ratings, rounded to one decimal, leaves about a third of this
_SPARE_PERSONS = 15


def find_copies(items: list[Item]) -> list[tuple[Item, Item]]:
    """Each column that orders the persons as an earlier one does, or in reverse, and that one."""
    if len(items) < 2:
        return []
    closeness = np.tril(np.abs(correlations(sampled_values(items, 500))[0]))
    copies = []
    for item, row in zip(items, closeness, strict=True):
        original = items[int((row >= row.max() - 1e-9).argmax())]
        if row.max() > 0.7 and _in_one_order(item, original):
            copies.append((item, original))
    return copies


def _in_one_order(first: Item, second: Item) -> bool:
    both = (first.codes != MISSING) & (second.codes != MISSING)
    ranks, others = (compacted(item.codes[both])[0].astype(int) for item in (first, second))
    if len(ranks) - np.bincount(ranks).max() < 10:
        return False  # so few could agree by chance
    return bool((ranks == others).all() or (ranks == others.max() - others).all())


def find_total(items: list[Item]) -> Item | None:
    """The column that is the sum of all the others."""
    widest = max(items, key=lambda item: np.ptp(item.levels), default=None)
    if widest is None or len(items) < 4 or len(widest.levels) < 3:
        return None
    total, rest = widest.values(), sum(np.nan_to_num(item.values()) for item in items if item is not widest)
    return widest if (np.isclose(total, rest) | np.isnan(total)).all() else None


def find_sums(items: list[Item]) -> list[Item]:
    """Sums and means of some other columns, whichever of those were reversed."""
    sizes = np.array([len(item.levels) for item in items])
    in_one_series = len({stem(item.name) or item.name for item in items}) == 1
    if len(items) < 4 or (in_one_series and sizes.max() <= np.median(sizes) + 1 <= 13):
        return []
    values = sampled_values(items)
    complete = values[:, ~np.isnan(values).any(axis=0)]
    # Without enough complete rows, a sum may still have counted a missing response as 0.
    values = complete if complete.shape[1] >= len(items) + _SPARE_PERSONS else np.nan_to_num(values)
    spare = values.shape[1] - len(items)
    eligible = (sizes > max(2, sizes.min())) | np.array([not item.categorical for item in items])
    if spare < _SPARE_PERSONS:
        return [items[number] for number in np.flatnonzero(eligible).tolist() if _sums_a_run(values, number)]
    scores = standardised(values)
    precision = np.linalg.inv(scores @ scores.T / spare + 1e-7 * np.eye(len(items)))
    eligible &= scores.any(axis=1)
    found = []
    # In standard units a sum weighs more than its parts, so the others explain it best.
    while (explained := precision.diagonal() * eligible).max() > 1 / _UNEXPLAINED:
        best = int(explained.argmax())
        eligible[best] = False
        weights = np.delete(-precision[best] / precision[best, best], best)
        if weights.max() > 0.02:  # shares of a whole explain each other too, with negative weights
            found.append(best)
            precision = precision - np.outer(precision[best], precision[best]) / precision[best, best]
    return [items[number] for number in sorted(found)] if 2 * len(found) <= len(items) else []


def _sums_a_run(values: np.ndarray, number: int) -> bool:
    """Whether a row is the sum of three or more neighbouring others. This needs few persons."""
    # One random mix of the persons stands for them all.
    mixed = values @ np.random.default_rng(0).random(values.shape[1])
    running = np.cumsum([0, *np.delete(mixed, number)])
    ends = np.flatnonzero(np.isin(running.round(6), (running[:-3] + mixed[number]).round(6)))
    return any(
        np.isclose(running[end] - running[: max(end - 2, 0)], mixed[number], 0, 1e-7).any() for end in ends
    )
