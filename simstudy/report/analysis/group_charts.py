"""The figures of a comparison of groups, described once for the page and for a manuscript."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

from simstudy.analysis.groups import GroupComparison
from simstudy.report.analysis.group_sentences import means_title
from simstudy.report.analysis.words import clipped

_Z = NormalDist().inv_cdf(0.975)
_LABEL_WIDTH = 28
_MOST_WITH_INTERVALS = 2  # groups. More intervals in one row would hide each other
_TICKS = 3  # at most, on each side of 0


class Dot(NamedTuple):
    """`reach` is half its 95% interval, or 0 where none is drawn."""

    row: int
    value: float
    reach: float
    marked: bool
    group: str


@dataclass(frozen=True, eq=False)
class DotChart:
    """Differences from the first group, in labelled rows."""

    axis: str
    caption: str
    labels: list[str]
    dots: list[Dot]

    @cached_property
    def ticks(self) -> list[float]:
        """Round values on both sides of 0. The outer ones lie beyond every dot."""
        far = max([0.1, *(abs(dot.value) + dot.reach for dot in self.dots)])
        unit = 10 ** math.floor(math.log10(far / _TICKS))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times * _TICKS >= far)
        count = math.ceil(far / step)
        return [round(step * tick, 6) for tick in range(-count, count + 1)]

    def share(self, value: float) -> float:
        """Where a value lies across the axis, from 0 to 1."""
        return (value / self.ticks[-1] + 1) / 2


def item_chart(comparison: GroupComparison) -> DotChart:
    first, *others = comparison.titles
    z = _Z if len(comparison.titles) <= _MOST_WITH_INTERVALS else 0.0
    dots = [
        Dot(row, float(item.differences[group]), z * float(item.errors[group]), item.flagged, title)
        for row, item in enumerate(comparison.items)
        for group, title in enumerate(others, start=1)
        if item.differences is not None and item.errors is not None
    ]
    whose = f"{others[0]} less {first}, with 95% intervals" if z else f"each other group less {first}"
    caption = f"Each item's expected score at equal trait levels: {whose}. Items that differ are filled in."
    labels = [clipped(item.item, _LABEL_WIDTH) for item in comparison.items]
    return DotChart("Difference, in the item's SDs", caption, labels, dots)


def mean_chart(comparison: GroupComparison) -> DotChart:
    labels: list[str] = []
    dots = []
    for each in comparison.scales:
        for group, title in enumerate(comparison.titles[1:], start=1):
            mean, reach = float(each.factor_means[group]), _Z * float(each.mean_errors[group])
            dots.append(Dot(len(labels), mean, reach, each.comparable in ("yes", "by factor means"), title))
            labels.append(clipped(f"{each.scale}: {title}", _LABEL_WIDTH))
    unsafe = "" if all(dot.marked for dot in dots) else " Open dots cannot safely be compared."
    caption = f"{means_title(comparison)}, and their 95% intervals.{unsafe}"
    return DotChart(f"Difference from {clipped(comparison.titles[0], _LABEL_WIDTH)}", caption, labels, dots)
