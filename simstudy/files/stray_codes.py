"""Find a typing error or an undeclared missing code before it becomes a category."""

from collections import Counter

import numpy as np

from simstudy.errors import InputError, listing
from simstudy.files.coding import Item
from simstudy.files.table import Table

_SENTINELS = {9, 99, 999, 9999, 99999, 77, 88, 97, 98, 777, 888, 997, 998}


def refuse_stray_codes(items: list[Item], table: Table) -> None:
    numeric = [item for item in items if not item.labels and len(item.levels) > 1]
    categorical = [item for item in numeric if item.categorical]
    users = Counter(level for item in categorical for level in item.levels)
    common = {level for level, count in users.items() if count > len(categorical) / 3}
    suspects = _rare_third_codes(categorical)
    if [level for level in users if level < 0] == [-1]:
        # A lone -1 below the other codes is a missing code more often than a category.
        suspects |= {item.name: 0 for item in categorical if len(item.levels) > 2 and item.levels[0] == -1}
    for item in numeric:
        level = _beyond_a_gap(item, users, common) if item.categorical else _far_sentinel(item)
        level = suspects.get(item.name) if level is None else level
        if level is not None:
            value = f"{item.levels[level]:g}"
            others = np.delete(item.levels, level)
            usual = (
                listing(f"{v:g}" for v in others) if item.categorical else f"{others[0]:g} to {others[-1]:g}"
            )
            raise InputError(
                f"{table.place(item.first_row_of(level))}: {item.name} has the value {value}, "
                f"but otherwise {usual}. Correct it, or declare it as a missing code with --missing {value}. "
                "If it is a real response, add --keep-codes."
            )


def _beyond_a_gap(item: Item, users: Counter[float], common: set[float]) -> int | None:
    """A code cut off from the item's others, as in 0, 1, 9. A category that merely went unused is no gap."""
    if item.evenly_spaced:
        return None
    levels, steps = item.levels, np.diff(item.levels)
    step = steps.min()
    for gap in np.flatnonzero(steps > 1.5 * step):
        skipped = round(steps[gap] / step) - 1
        between = levels[gap] + step * np.arange(1, min(skipped, 20) + 1)
        if set(between) <= common or (skipped == 1 and between[0] in users):
            continue
        low, high = item.counts[: gap + 1], item.counts[gap + 1 :]
        # The odd side has fewer codes or, with as many, fewer responses.
        return int(gap + 1 if (len(high), high.sum()) <= (len(low), low.sum()) else gap)
    return None


def _rare_third_codes(items: list[Item]) -> dict[str, int]:
    """Where a few responses are all that keeps a test from being binary."""
    wider = [item for item in items if len(item.levels) > 2]
    rare = all(np.sort(item.counts)[:-2].sum() <= max(1, 0.02 * item.counts.sum()) for item in wider)
    return (
        {item.name: int(item.counts.argmin()) for item in wider}
        if rare and 2 * len(wider) <= len(items)
        else {}
    )


def _far_sentinel(item: Item) -> int | None:
    """A 999 or the like, further from the other measurements than they are from each other."""
    levels = item.levels
    for end, rest in ((len(levels) - 1, levels[:-1]), (0, levels[1:])):
        if abs(levels[end]) in _SENTINELS and np.abs(levels[end] - rest).min() > np.ptp(rest) / 2:
            return end
    return None
