"""The narrow level: whether the factors split cleanly into facets."""

from dataclasses import dataclass

import numpy as np

from simstudy.retention.levels.groups import Groups
from simstudy.retention.levels.wording import without_wording

# Facets explain most of what their factors leave among their own items. Diffuse misfit has many directions,
# of which a split catches one.
CLEAN_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class NestedGroups:
    """`parents` has each group's factor. The groups have their factors' order and direction."""

    groups: Groups
    parents: np.ndarray


@dataclass(frozen=True, eq=False)
class Split:
    """`facets` is None unless the factors split cleanly. `by_wording` is whether one splits by direction."""

    facets: NestedGroups | None = None
    by_wording: bool = False


def split_of(factors: Groups, found: Groups) -> Split:
    """What the groups that were `found` in a larger model say of the verdict's `factors`."""
    placed = _placed(factors, found)
    parent_of_item = placed.parents[placed.groups.members]
    unworded = without_wording(placed.groups, parent_of_item)
    facets = NestedGroups(unworded, parent_of_item[unworded.first_items])
    every_factor_has_one = len(np.unique(facets.parents)) == factors.count
    some_factor_splits = unworded.count > factors.count
    clean = every_factor_has_one and some_factor_splits and _explained_share(facets) >= CLEAN_SHARE
    return Split(facets if clean else None, by_wording=unworded.count < found.count)


def _placed(factors: Groups, found: Groups) -> NestedGroups:
    """Each group under the factor that holds most of its items, with an item weighing by its loading."""
    weights = np.abs(found.structure) * found.holds
    parents = (weights.T @ factors.holds).argmax(axis=1)
    towards_parent = (found.holds.T * found.signs) @ factors.structure
    turns = np.where(towards_parent[np.arange(found.count), parents] < 0, -1.0, 1.0)
    order = np.lexsort((found.first_items, parents))
    groups = Groups(found.loadings, np.argsort(order)[found.members], found.signs * turns[found.members])
    return NestedGroups(groups, parents[order])


def _explained_share(facets: NestedGroups) -> float:
    """The share of the squared residuals within the factors that split, which their facets remove."""
    whole = split = 0.0
    for factor in np.flatnonzero(np.bincount(facets.parents) > 1):
        parts = facets.groups.of_items(facets.parents[facets.groups.members] == factor)
        as_one = Groups(parts.loadings, np.zeros_like(parts.members), parts.signs)
        whole += np.square(as_one.residuals).sum()
        split += np.square(parts.residuals).sum()
    return 1 - split / whole
