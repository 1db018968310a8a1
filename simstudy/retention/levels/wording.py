"""Groups that only part a scale's positively loading items from its negatively loading ones."""

from itertools import combinations

import numpy as np

from simstudy.retention.levels.groups import Groups

# A scale is parted by wording if this share of its items run as most of their group does. It allows one
# stray item in six.
_SORTED_SHARE = 0.8


def without_wording(groups: Groups, scales: np.ndarray) -> Groups:
    """The groups with every split by direction undone.

    `scales` has the factor that each item's group lies under. The groups must face as their factors do.
    """
    sorted_scales = [scale for scale in np.unique(scales) if _is_sorted(groups.of_items(scales == scale))]
    while pair := _closest_opposites(groups, scales, sorted_scales):
        groups = groups.joined(*pair)
    return groups


def _leanings(groups: Groups) -> np.ndarray:
    """For each group, from -1 if all its items load negatively to 1 if none does."""
    return groups.signs @ groups.holds / groups.holds.sum(axis=0)


def _is_sorted(groups: Groups) -> bool:
    """Whether the groups of one scale sort its items by direction."""
    return bool((groups.signs == np.sign(_leanings(groups))[groups.members]).mean() >= _SORTED_SHARE)


def _closest_opposites(
    groups: Groups, scales: np.ndarray, sorted_scales: list[int]
) -> tuple[int, int] | None:
    """The two closest groups of one scale that differ by wording, or None.

    Among many facets with mixed items, two can be opposed by chance. So where the scale as a whole is not
    sorted, the two must have no stray item and be nearest to each other.
    """
    leanings, parents = _leanings(groups), scales[groups.first_items]
    closeness = np.abs(groups.pair_correlations) - np.eye(groups.count)
    nearest = closeness.argmax(axis=1)

    def opposed(first: int, second: int) -> bool:
        if parents[first] != parents[second] or leanings[first] * leanings[second] >= 0:
            return False
        if parents[first] in sorted_scales:
            return True
        pure = leanings[first] * leanings[second] == -1
        return bool(pure and nearest[first] == second and nearest[second] == first)

    pairs = [pair for pair in combinations(range(groups.count), 2) if opposed(*pair)]
    return max(pairs, key=lambda pair: closeness[pair], default=None)
