"""Columns that were computed from others: copies, recodes, sums and means."""

import numpy as np

from simstudy.files.blocks import FEWEST_ITEMS
from simstudy.files.checks.relations import correlations, sampled_values, standardised
from simstudy.files.coding import MOST_CATEGORIES, Item
from simstudy.files.ids import stem
from simstudy.files.table import compacted
from simstudy.responses import MISSING

_UNEXPLAINED = 0.004  # a mean of ratings, rounded to one decimal, leaves about a third of this
_SPARE_PERSONS = 15  # beyond the number of columns: with fewer, any column is nearly a sum of the others
_ROWS_SCREENED, _SCREEN = 500, 0.6  # a copy or a recode shows in few rows, by a correlation above this
_FEWEST_DIFFERING = 10  # persons off the most common response: fewer could agree by chance
_FEWEST_FOR_A_RECODE = 100  # among fewer persons, an item can split a finer one cleanly by chance
_DETERMINED = 0.75  # of a copy's responses have an original, although its gaps may have been filled
_LEAST_WEIGHT = 0.02  # of a sum's largest part, in standard units


def find_derived(items: list[Item]) -> dict[Item, str]:
    """Each computed column, with the words that say how."""
    found = {copy: f"a copy of {source.name}, perhaps reversed or recoded" for copy, source in _copies(items)}
    sums = _sums([item for item in items if item not in found])
    return found | dict.fromkeys(sums, "a sum or mean of other columns")


def _copies(items: list[Item]) -> list[tuple[Item, Item]]:
    """Each column that an earlier one's responses determine, in their order or in reverse, and that one."""
    if len(items) < 2:
        return []
    closeness = np.tril(np.abs(correlations(sampled_values(items, _ROWS_SCREENED))[0]))
    copies = []
    for item, row in zip(items, closeness, strict=True):
        original = items[int((row >= row.max() - 1e-9).argmax())]  # the first of equally close ones
        if row.max() > _SCREEN and _follows(item, original):
            copies.append((item, original))
    return copies


def _follows(copy: Item, original: Item) -> bool:
    """Whether the original's response fixes the copy's, and keeps or reverses its order."""
    both = (copy.codes != MISSING) & (original.codes != MISSING)
    if both.sum() < _DETERMINED * copy.counts.sum():
        return False
    ranks, sources = (compacted(item.codes[both])[0].astype(int) for item in (copy, original))
    if len(ranks) - np.bincount(ranks, minlength=1).max() < _FEWEST_DIFFERING:
        return False
    recode = np.zeros(sources.max() + 1, dtype=int)
    recode[sources] = ranks
    steps = np.diff(recode)
    may_join_categories = len(ranks) >= _FEWEST_FOR_A_RECODE and original.categorical
    monotone = (steps >= 0).all() or (steps <= 0).all()
    return bool((recode[sources] == ranks).all() and monotone and (may_join_categories or steps.all()))


def _sums(items: list[Item]) -> list[Item]:
    """Sums and means of some other columns, whichever of those were reversed."""
    if len(items) <= FEWEST_ITEMS:
        return []
    sizes = np.array([len(item.levels) for item in items])
    in_one_series = len({stem(item.name) or item.name for item in items}) == 1
    on_one_scale = sizes.max() <= min(np.median(sizes), MOST_CATEGORIES) + 1
    if in_one_series and on_one_scale:
        return []
    values = sampled_values(items)
    complete = values[:, ~np.isnan(values).any(axis=0)]
    # Without enough complete rows, a sum may still have counted a missing response as 0.
    values = complete if complete.shape[1] >= len(items) + _SPARE_PERSONS else np.nan_to_num(values)
    spare = values.shape[1] - len(items)
    if spare < _SPARE_PERSONS:
        return []
    # A sum has more values than its parts.
    eligible = (sizes > max(2, sizes.min())) | np.array([not item.categorical for item in items])
    scores = standardised(values)
    # Its diagonal is 1 over each column's unexplained share. The ridge lets an exact sum be inverted.
    precision = np.linalg.inv(scores @ scores.T / spare + 1e-7 * np.eye(len(items)))
    eligible &= scores.any(axis=1)
    found = []
    # In standard units a sum weighs more than its parts, so the others explain it best.
    while (explained := precision.diagonal() * eligible).max() > 1 / _UNEXPLAINED:
        best = int(explained.argmax())
        eligible[best] = False
        weights = np.delete(-precision[best] / precision[best, best], best)
        # Shares of a whole explain each other too, but with negative weights on parts that disagree.
        if weights.max() > _LEAST_WEIGHT or (weights**2).sum() < 1:
            found.append(best)
            # Take the sum out, so that it does not explain its own parts.
            precision = precision - np.outer(precision[best], precision[best]) / precision[best, best]
    return [items[number] for number in sorted(found)] if len(found) <= len(items) / 2 else []
