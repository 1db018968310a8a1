"""Columns that were computed from others: copies, sums and means."""

import numpy as np

from simstudy.files.coding import Item
from simstudy.files.ids import stem
from simstudy.files.relations import sampled_values, standardised
from simstudy.responses import MISSING

_UNEXPLAINED = 0.004  # a mean of ratings, rounded to one decimal, leaves about a third of this
_SPARE_PERSONS = 15


def find_copies(items: list[Item]) -> list[tuple[Item, Item]]:
    """Each column that orders the persons as an earlier one does, or in reverse, and that one."""
    seen: dict[bytes, Item] = {}
    copies = []
    for item in items:
        if item.counts.sum() - item.counts.max() < (10 if item.categorical else 15):
            continue  # so few could agree by chance
        mirrored = np.where(item.codes == MISSING, MISSING, len(item.levels) - 1 - item.codes)
        original = seen.setdefault(
            min(item.codes.tobytes(), mirrored.astype(item.codes.dtype).tobytes()), item
        )
        if original is not item:
            copies.append((item, original))
    return copies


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
    in_one_series = len({stem(item.name) for item in items}) == 1
    if len(items) < 4 or (in_one_series and sizes.max() <= np.median(sizes) + 1 <= 13):
        return []
    values = sampled_values(items)
    complete = values[:, ~np.isnan(values).any(axis=0)]
    # Without enough complete rows, a sum may still have counted a missing response as 0.
    values = complete if complete.shape[1] >= len(items) + _SPARE_PERSONS else np.nan_to_num(values)
    spare = values.shape[1] - len(items)
    if spare < _SPARE_PERSONS:
        return []
    scores = standardised(values)
    precision = np.linalg.inv(scores @ scores.T / spare + 1e-7 * np.eye(len(items)))
    eligible = (sizes > max(2, sizes.min())) | np.array([not item.categorical for item in items])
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
