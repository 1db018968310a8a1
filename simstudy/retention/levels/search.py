"""The distinct groups of items in a model that holds every detectable dimension."""

import numpy as np

from simstudy.fitting.harris_kaiser import harris_kaiser
from simstudy.retention.levels.groups import Groups

FEWEST_ITEMS = 3  # two are a dependent pair
# So many of a group's items must load this much on what is specific to it. A bystander that a dependent
# pair has drawn in does not.
SPECIFIC_LOADING = 0.2
# Closer groups are one: it is the usual limit of discriminant validity, and diffuse misfit reaches it.
HIGHEST_CORRELATION = 0.85
# Diffuse misfit can halve a weak group. The halves are then less than this share as far apart as the other
# groups are from their nearest, and what parts them is within this many times the typical residual.
_UNUSUALLY_CLOSE, _LIKE_MISFIT = 0.55, 3.5
_FEWEST_TO_COMPARE = 5  # groups: the two, and three that show what is usual
_LEAST_UNIQUENESS = 0.2  # caps an item's weight, so that a Heywood case cannot lead the rotation
_MOST_MOVES = 10  # rounds in which items change groups; two or three are usual


def distinct_groups(loadings: np.ndarray, linearity: np.ndarray) -> Groups:
    """At most one group for each factor. `linearity` is each item's correlation with its latent response."""
    groups = Groups.by_largest(loadings, _cluster_pattern(loadings * linearity[:, None]))
    while True:
        groups = _settled(groups)
        if groups.count == 1:
            return groups
        fewer = _without_worst(groups)
        if fewer is None:
            return groups
        groups = fewer


def _cluster_pattern(loadings: np.ndarray) -> np.ndarray:
    """The loadings on standardised factors, one for each cluster, in units of the items' errors."""
    uniqueness = np.maximum(1 - (loadings**2).sum(axis=1), _LEAST_UNIQUENESS)
    rotated = harris_kaiser(loadings / np.sqrt(uniqueness)[:, None])
    return rotated.pattern * np.sqrt(rotated.covariances.diagonal())


def _settled(groups: Groups) -> Groups:
    """The groups once every item is in the one whose axis is nearest."""
    for _ in range(_MOST_MOVES):
        before, groups = groups, Groups.by_largest(groups.loadings, groups.structure)
        if np.array_equal(before.members, groups.members):
            break
    return groups


def _without_worst(groups: Groups) -> Groups | None:
    """One group fewer, or None if every group is large enough, distinct, and has a part of its own."""
    sizes = groups.holds.sum(axis=0)
    # For each group, its own items' loadings on what is specific to it, from the largest.
    ranked = -np.sort(-groups.specific * groups.holds * groups.signs[:, None], axis=0)
    if sizes.min() < FEWEST_ITEMS:
        smallest = np.lexsort((ranked[0], sizes))[0]  # of equally small ones, the weakest
        return _dissolved(groups, smallest)
    closeness = np.triu(np.abs(groups.pair_correlations), 1)
    closest = divmod(int(closeness.argmax()), groups.count)
    if closeness.max() > HIGHEST_CORRELATION or _parted_by_misfit(groups, *closest):
        return groups.joined(*closest)
    last_needed = ranked[FEWEST_ITEMS - 1]
    if last_needed.min() < SPECIFIC_LOADING:
        return _dissolved(groups, int(last_needed.argmin()))
    return None


def _parted_by_misfit(groups: Groups, first: int, second: int) -> bool:
    """Whether these two groups are far closer than any others, and differ by no more than diffuse misfit."""
    if groups.count < _FEWEST_TO_COMPARE:
        return False
    pair = [first, second]
    distances = 1 - np.abs(groups.pair_correlations) + np.eye(groups.count)  # no group is its own nearest
    usual = np.median(np.delete(distances.min(axis=1), pair))
    if distances[first, second] > _UNUSUALLY_CLOSE * usual:
        return False
    holds = groups.holds[:, pair]
    strengths = (np.square(groups.structure[:, pair]) * holds).sum(axis=0)
    # The eigenvalue of their contrast. That of unstructured residuals grows with the root of the items.
    contrast = distances[first, second] * 2 * strengths.prod() / strengths.sum()
    return bool(contrast < _LIKE_MISFIT * np.sqrt(holds.sum() * np.square(groups.residuals).mean()))


def _dissolved(groups: Groups, group: int) -> Groups:
    """The other groups, with this one's items in the nearest of them."""
    return Groups.by_largest(groups.loadings, np.delete(groups.structure, group, axis=1))
