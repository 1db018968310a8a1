"""Values that a gap cuts off from an item's others."""

import re
from collections import Counter

import numpy as np

from simstudy.files.cells import tidy
from simstudy.files.coding import Item

Strays = dict[Item, list[float]]
MOST_CODES = 5  # more different stray values are no codes for missing
_TYPICAL_CODE = re.compile(r"-?(9+[5-9]?|8{2,}|7{2,}|6{3,}|9+\.9+)|-[1-9]")
_OFTEN = 5  # where a value has this many responses, its neighbour seldom has none
_ABRUPT = 20  # after a value with this many responses, an empty one is no thinning tail
_GAP, _WIDE_GAP = 1.5, 2.5  # in steps of the scale: one category is skipped, or two are
_ENOUGH_RESPONSES = 50  # to show where an item's values end
_SPANS_AMONG_FEW = 3  # with fewer, a code has to lie this many times their range away
_MOST_TRIMMED = 1 / 4  # of the values at each end of a measurement, which may be codes


def far_codes(items: list[Item]) -> Strays:
    """The far codes of each item that has any."""
    graded = [item for item in items if len(item.levels) > 2]
    runs = {item: _main_run(item) for item in graded if not item.evenly_spaced}
    runs = {item: run for item, run in runs.items() if run != slice(0, len(item.levels))}
    if not runs:
        return {}
    levels, positions = np.unique(np.concatenate([item.levels for item in items]), return_inverse=True)
    counts = np.bincount(positions, np.concatenate([item.counts for item in items]))
    mostly_binary = len(graded) < len(items) / 2
    outside = {item: np.delete(item.levels, run).tolist() for item, run in runs.items()}
    # An item that spans a scale which most others fill has merely left some categories unused.
    filled = Counter(tuple(item.levels[runs.get(item, slice(None))][[0, -1]]) for item in graded)
    (((low, high), users),) = filled.most_common(1)
    is_usual_scale = users > len(items) / 2
    for item in runs:
        if is_usual_scale and low in item.levels and high in item.levels:
            outside[item] = [code for code in outside[item] if not low <= code <= high]
    codes = {
        code
        for item, run in runs.items()
        for code in outside[item]
        if _far_in_its_item(code, item, run, mostly_binary) or _far_in_all(code, item, run, levels, counts)
    }
    found = {item: [code for code in outside[item] if code in codes] for item in runs}
    return {item: strays for item, strays in found.items() if strays}


def without_far_codes(items: list[Item]) -> list[Item]:
    strays = far_codes([item for item in items if not item.labels and len(item.levels)])
    return [item.without(strays[item]) if item in strays else item for item in items]


def _main_run(item: Item) -> slice:
    """The longest run of levels without a gap. Of equal ones, that with the smallest codes from 0."""
    levels, steps = item.levels, np.diff(item.levels)
    if item.categorical:
        skips_zero = (levels[:-1] == -levels[1:]) & (levels[0] < levels[:-1])  # as -3 to 3 may
        gaps = (steps > _GAP * item.step) & ~(skips_zero & (steps == 2 * item.step))
    else:
        trimmed = min(MOST_CODES, int(_MOST_TRIMMED * len(levels)))
        gaps = steps > np.ptp(levels[trimmed : len(levels) - trimmed]) / 2
    bounds = [0, *(np.flatnonzero(gaps) + 1).tolist(), len(levels)]
    runs = map(slice, bounds, bounds[1:])
    return max(runs, key=lambda run: (run.stop - run.start, levels[run.start] >= 0, -abs(levels[run.start])))


def _far_in_its_item(code: float, item: Item, run: slice, mostly_binary: bool) -> bool:
    """Whether the item alone shows the code to be far, for the others may be on other scales."""
    others = item.levels[item.levels != code]
    main, enough = item.levels[run], item.counts.sum() >= _ENOUGH_RESPONSES
    distance = np.abs(others - code).min()
    if enough and item.counts[item.levels == code][0] >= _OFTEN:
        least = _WIDE_GAP * item.step if item.categorical else np.ptp(main) / 2
        return bool(np.abs(main - code).min() > least)
    if item.categorical:
        return bool(enough and mostly_binary and len(others) == 2 and np.ptp(others) < distance)
    spans = 1 if enough else _SPANS_AMONG_FEW
    return bool(_TYPICAL_CODE.fullmatch(tidy(code)) and distance > spans * np.ptp(main))


def _far_in_all(code: float, item: Item, run: slice, levels: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a wide gap is left on the way to the code when all items are pooled."""
    main = item.levels[run]
    side = 1 if code > main[-1] else -1
    start, edge = main[::side][[0, -1]]
    # The positions of the pooled levels from the main run's edge out to the code.
    way = np.flatnonzero((side * levels >= side * edge) & (side * levels <= side * code))[::side]
    gaps = np.abs(np.diff(levels[way]))
    gap, before_gap = gaps.max(), way[gaps.argmax()]
    span, step = abs(levels[before_gap] - start), item.step
    if gap < _GAP * step:
        return False
    typical = bool(_TYPICAL_CODE.fullmatch(tidy(code)))
    recurs, abrupt = counts[way[-1]] >= _OFTEN, counts[before_gap] >= _ABRUPT
    if not item.categorical:
        return bool(gap > span / 2 and (typical or recurs))
    if code == 1 and not recurs:
        return False  # the lowest point of a scale that most persons answer at the top
    cut_off = abrupt and (recurs or typical or gap > _WIDE_GAP * step)
    return bool(gap >= span or cut_off or (typical and (recurs or gap > span / 2)))
