"""Each person's mean of a scale's items: the score whose reliability alpha and omega are."""

from dataclasses import dataclass

import numpy as np

from simstudy.analysis.sample import Sample
from simstudy.analysis.scoring import Scoring
from simstudy.files.coding import Item

TOTAL = "total"
_LEAST_ANSWERED = 0.5  # of a scale's items: the usual half rule of scoring manuals
# If so many responses, and such a share, are at a code and none beyond it, the response scale ends there.
_FULL_END_COUNT, _FULL_END_SHARE = 50, 0.05
_FULL_END_PER_ITEM = 10  # in a small sample, many items of a long scale miss its end by chance
_USUAL_STARTS = (0, 1)

Ends = tuple[float, float]  # the lowest and the highest code


@dataclass(frozen=True, eq=False)
class MeanScore:
    """`values` has one for each person. A reversed item was subtracted from its entry in `reflected_from`."""

    scale: str
    values: np.ndarray
    reflected_from: dict[str, float]


def mean_scores(sample: Sample, scoring: Scoring) -> list[MeanScore]:
    """Of each scale that has items, and then of their total if that is advised."""
    scales = [scale for scale in scoring.statistics.reliability if scale.items]
    # Each scale's name, and whether each of its items is reversed.
    keys = [(scale.factor, {name: name in scale.reversed for name in scale.items}) for scale in scales]
    if total := _key_of_total(keys, scoring):
        keys.append((TOTAL, total))
    return [_mean_score(name, key, sample, scoring.statistics.proportions) for name, key in keys]


def _key_of_total(keys: list[tuple[str, dict[str, bool]]], scoring: Scoring) -> dict[str, bool] | None:
    """None if no total of these scales is advised, or if two of them turn an item different ways."""
    hierarchy = scoring.hierarchy
    if len(keys) < 2 or not hierarchy or not hierarchy.total or scoring.keyed != (hierarchy.source == "key"):
        return None
    directions = dict.fromkeys(
        (name, is_reversed != (scale in hierarchy.reversed))
        for scale, key in keys
        for name, is_reversed in key.items()
    )
    total = dict(directions.keys())
    return total if len(total) == len(directions) else None


def _mean_score(scale: str, key: dict[str, bool], sample: Sample, is_binary_test: bool) -> MeanScore:
    items = [item for item in sample.items if item.name in key]
    ends = _response_scales(items, sample)
    is_alike = is_binary_test or (all(item.categorical for item in items) and len(set(ends.values())) == 1)
    sums, counts = np.zeros((2, len(sample.rows)))
    reflected_from = {}
    for item in items:
        values = item.values()[sample.rows]
        pivot = sum(ends[item])
        if is_binary_test:
            values, pivot = (values - item.levels[0]) / np.ptp(item.levels), 1.0
        if key[item.name]:
            values, reflected_from[item.name] = pivot - values, pivot
        sums += np.nan_to_num(values)
        counts += np.isfinite(values)
    # The items that were answered can stand in for the others only if all have the same units.
    needed = len(items) * (_LEAST_ANSWERED if is_alike else 1)
    return MeanScore(scale, sums / np.where(counts >= needed, counts, np.nan), reflected_from)


def _response_scales(items: list[Item], sample: Sample) -> dict[Item, Ends]:
    """The ends of each item's response scale, which its own answers need not reach."""
    of_labels = {
        name: (float(min(scale.scores.values())), float(max(scale.scores.values())))
        for scale in sample.label_scores
        for name in scale.items
    }
    ends = {item: of_labels.get(item.name) or _used(item) for item in items}
    ratings = [i for i in items if i.categorical and not i.labels and ends[i] not in ((0, 1), (1, 2))]
    if not ratings:
        return ends
    worded = [ends[item] for item in items if len(item.labels) > 2]
    codes = [code for pair in (*worded, *map(_used, ratings)) for code in pair]
    widest = min(codes), max(codes)
    shorter = [
        used
        for used in sorted(set(map(_used, ratings)), key=lambda pair: pair[1] - pair[0])
        if _is_whole_scale(used, widest, [item for item in ratings if _used(item) == used])
    ]
    for item in ratings:
        low, high = ends[item]
        ends[item] = next(each for each in (*shorter, widest) if each[0] <= low and high <= each[1])
    return ends


def _used(item: Item) -> Ends:
    return float(item.levels[0]), float(item.levels[-1])


def _is_whole_scale(used: Ends, widest: Ends, items: list[Item]) -> bool:
    """Whether these items stop short of the widest range because they offered no more, as 1-5 beside 1-7."""
    at_ends = np.sum([item.counts[[0, -1]] for item in items], axis=0)
    responses = sum(item.counts.sum() for item in items)
    full = at_ends >= max(_FULL_END_COUNT, _FULL_END_SHARE * responses, _FULL_END_PER_ITEM * len(items))
    return used[0] in (*_USUAL_STARTS, -used[1]) and bool(full[np.not_equal(used, widest)].all())
