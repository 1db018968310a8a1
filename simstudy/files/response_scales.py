"""The response scales that columns share."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from simstudy.errors import listing
from simstudy.files.coding import Item
from simstudy.files.ids import by_stem

# A tail is thin up to this share, or this many responses: a rare category, or a code that is checked later.
_THIN_SHARE, _THIN_COUNT = 0.1, 8
_THIN_AT_MOST = 1 / 3  # a larger share is no tail, however few the persons are
# A last category ends its scale if it has this share of the fullest one's responses, and this many.
# After a thinner one, the rest of the scale may just be unused.
_FULL_SHARE, _FULL_COUNT = 0.8, 10
# With fewer of them in one range, measurements have units of their own, and their ranges say nothing.
_SHARE_IN_ONE_RANGE = 0.7
_FEWEST_PERSONS = 50  # nor do they among fewer persons
# An item may leave this share of its scale unused at an end, after a category with this share of responses.
_MOST_UNUSED, _THIN_END = 0.25, 0.05
_STRAGGLERS = 2  # after a category with so few responses, it may leave any share unused
_LEAST_COVERAGE = 0.4  # of a scale: a column of 1 and 2 is not on one of 1 to 5, however rare its 2 is
# A family whose items agree on their ends, so many and such a share of them, has a scale of its own.
_FEWEST_AGREEING, _SHARE_AGREEING = 6, 0.85
_SHOWN = 20  # characters of a label, so that three fit a line


@dataclass(frozen=True)
class ResponseScale:
    """Labels, or the numbers from `low` to `high`."""

    low: float = -np.inf
    high: float = np.inf
    categorical: bool = True
    labels: frozenset[str] = frozenset()

    @classmethod
    def of(cls, item: Item) -> "ResponseScale":
        if item.labels:
            return cls(labels=frozenset(item.labels))
        return cls(item.levels[0], item.levels[-1], item.categorical)

    def __str__(self) -> str:
        if self.labels:
            return listing(sorted(label[:_SHOWN] for label in self.labels), 3)
        return f"{self.low:g} to {self.high:g}" if np.isfinite(self.low) else "measurements"

    @property
    def binary(self) -> bool:
        return len(self.labels) == 2 or self.high - self.low == 1

    def holds(self, item: Item) -> bool:
        """Whether the item's responses could have been given on this scale."""
        if self.labels or item.labels:
            return self._holds_labels(item)
        if np.isinf(self.low):
            return not item.categorical
        persons = item.counts.sum()
        outside = item.counts[(item.levels < self.low) | (item.levels > self.high)].sum()
        if outside > max(_THIN_SHARE * persons, min(_THIN_COUNT, _THIN_AT_MOST * persons)):
            return False
        covered = np.ptp(item.levels) >= _LEAST_COVERAGE * (self.high - self.low)
        if not self.categorical:
            return bool(covered)
        full = item.counts >= _FULL_COUNT
        if covered:
            full &= item.counts >= _FULL_SHARE * item.counts.max()
        starts_late = item.levels[0] > self.low and full[0]
        ends_early = item.levels[-1] < self.high and full[-1]
        return not (starts_late or ends_early)

    def fits(self, item: Item) -> bool:
        """Whether it also reaches both ends, or thins out just before them. Education, 1 to 5, does not."""
        if not self.holds(item) or (self.categorical and not item.categorical):
            return False
        if self.labels or not self.categorical:
            return True
        unused = np.abs(item.levels[[0, -1]] - (self.low, self.high))
        both_from_zero = self.low == 0 and item.levels[0] == 0
        if both_from_zero and {self.high, item.levels[-1]} == {1, 2}:
            return True  # full credit is rare, so some items have it and some do not
        outer = item.counts[[0, -1]]
        thin = outer <= max(_THIN_COUNT, _THIN_END * item.counts.sum())
        near = unused <= _MOST_UNUSED * (self.high - self.low)
        return bool(((unused == 0) | (thin & near) | (outer <= _STRAGGLERS)).all())

    def overlaps(self, item: Item) -> bool:
        """Whether its range meets the scale. For a scale of labels, whether it has categories."""
        if self.labels:
            return item.categorical
        return bool(item.levels[0] <= self.high and item.levels[-1] >= self.low)

    def _holds_labels(self, item: Item) -> bool:
        """Whether most of either's labels are the other's. "Yes, often" is no answer to a yes/no question."""
        shared = self.labels.intersection(item.labels or (*item.level_names, *item.stray_text))
        return len(shared) > 1 and 2 * len(shared) > min(len(self.labels), len(item.levels))


def shared_scales(items: list[Item]) -> dict[Item, ResponseScale]:
    """Each item's scale: the most widely used one that holds it, which may be its own."""
    measured = [item for item in items if not item.categorical and not item.labels]
    scales = dict.fromkeys(measured, _common_range(measured))
    scales |= {item: ResponseScale.of(item) for item in items if item not in scales}
    found: dict[Item, ResponseScale] = {}
    for scale, users in Counter(scales.values()).most_common():
        if users > 1 and any(scales[item] == scale and item not in found for item in items):
            found |= {item: scale for item in items if item not in found and scale.holds(item)}
    # A skewed item of a scale from 1 to 7 would pass for one from 1 to 5, but it stays with its family.
    for family in by_stem(items).values():
        ((scale, users),) = Counter(map(scales.__getitem__, family)).most_common(1)
        its_own = scale.categorical and users >= max(_FEWEST_AGREEING, _SHARE_AGREEING * len(family))
        prevails = users > len(family) / 2 and any(found.get(item) == scale for item in family)
        if its_own or prevails:
            found |= {item: scale for item in family if scale.holds(item)}
    return {item: found.get(item) or ResponseScale.of(item) for item in items}


def _common_range(measured: list[Item]) -> ResponseScale:
    """The range that most of the measurements share, as sliders do, or one without limits."""
    if measured and len(measured[0].codes) >= _FEWEST_PERSONS:
        low, high = np.median([item.levels[[0, -1]] for item in measured], axis=0)
        scale = ResponseScale(low, high, categorical=False)
        if np.mean([scale.holds(item) for item in measured]) >= _SHARE_IN_ONE_RANGE:
            return scale
    return ResponseScale(categorical=False)
