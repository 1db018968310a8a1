"""Each person's mean of a scale's items: the score whose reliability alpha and omega are."""

from dataclasses import dataclass

import numpy as np

from simstudy.analysis.sample import Sample
from simstudy.analysis.scoring import Scoring
from simstudy.files.coding import Item

TOTAL = "total"
_LEAST_ANSWERED = 0.5  # of a scale's items: the usual half rule of scoring manuals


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
    is_alike = _have_one_format(items)
    pivot_of_all = _lowest_plus_highest(items, sample)
    sums, counts = np.zeros((2, len(sample.rows)))
    reflected_from = {}
    for item in items:
        values = item.values()[sample.rows]
        pivot = pivot_of_all if is_alike else _lowest_plus_highest([item], sample)
        if is_binary_test:
            values, pivot = (values - item.levels[0]) / np.ptp(item.levels), 1.0
        if key[item.name]:
            values, reflected_from[item.name] = pivot - values, pivot
        sums += np.nan_to_num(values)
        counts += np.isfinite(values)
    # The items that were answered can stand in for the others only if all have the same units.
    needed = len(items) * (_LEAST_ANSWERED if is_alike else 1)
    return MeanScore(scale, sums / np.where(counts >= needed, counts, np.nan), reflected_from)


def _have_one_format(items: list[Item]) -> bool:
    """Whether all are binary, or all are ratings."""
    return all(item.categorical for item in items) and len({len(item.levels) > 2 for item in items}) == 1


def _lowest_plus_highest(items: list[Item], sample: Sample) -> float:
    """Of the codes that these items have, and of the labels that other items show them to have had."""
    names = {item.name for item in items}
    codes = [float(level) for item in items for level in item.levels[[0, -1]]]
    for scale in sample.label_scores:
        if not names.isdisjoint(scale.items):
            codes += scale.scores.values()
    return min(codes) + max(codes)
