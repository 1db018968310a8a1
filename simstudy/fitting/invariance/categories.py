"""The items and categories that all groups have in common. A threshold needs persons on both of its sides."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simstudy.responses import MISSING, Responses


class CommonItems(NamedTuple):
    """
    Attributes
    ----------
    responses
        To the items that are `usable`, with their categories numbered from 0 without gaps.
    usable, merged
        For each of the original items: whether it varies in every group, and whether it lost a category.
    gains
        For each threshold of the usable items, how much the score rises there. Empty for measurements.
    shortfalls
        Usable items x groups: how many answers one would have expected in a category that the group never
        used. It is 0 if the group used them all.
    """

    responses: Responses
    usable: np.ndarray
    merged: np.ndarray
    gains: np.ndarray
    shortfalls: np.ndarray


def common_measurements(responses: Responses, members: list[np.ndarray]) -> CommonItems:
    """Those that vary in every group. `members` are each group's persons."""
    usable = np.all([responses.take(persons).varying() for persons in members], axis=0)
    shortfalls = np.zeros((usable.sum(), len(members)))
    return CommonItems(responses.select(usable), usable, np.zeros_like(usable), np.empty(0), shortfalls)


def common_categories(responses: Responses, members: list[np.ndarray]) -> CommonItems:
    """A category that some group never used joins the next one, in all groups."""
    counts = np.zeros((responses.items, responses.counts.shape[1], len(members)))
    for group, persons in enumerate(members):
        own = responses.take(persons).counts
        counts[:, : own.shape[1], group] = own
    codes, gains = np.empty_like(responses.by_item), []
    usable, merged = np.zeros((2, responses.items), dtype=bool)
    for item, by_group in enumerate(counts):
        new, totals = _new_codes(by_group > 0), by_group.sum(axis=1)
        codes[item] = np.append(new, MISSING)[responses.by_item[item]]  # `MISSING` picks the last
        usable[item] = new[-1] > 0
        if usable[item]:
            merged[item] = new[-1] + 1 < np.count_nonzero(totals)
            scores = np.bincount(new, totals * np.arange(len(totals))) / np.bincount(new, totals)
            gains += np.diff(scores).tolist()
    shortfalls = np.zeros((responses.items, len(members)))
    for item in np.flatnonzero(merged).tolist():
        shortfalls[item] = [_shortfall(own, counts[item].sum(axis=1) - own) for own in counts[item].T]
    common = replace(responses, by_item=codes).select(usable)
    return CommonItems(common, usable, merged, np.array(gains), shortfalls[usable])


def _shortfall(own: np.ndarray, others: np.ndarray) -> float:
    """The most answers that an empty category would have if it stood to its nearest used one as it does in
    the other groups. Both arguments are counts by category."""
    used, empty = np.flatnonzero(own), np.flatnonzero(own == 0)
    nearest = used[np.abs(empty[:, None] - used).argmin(axis=1)]
    return float((own[nearest] * others[empty] / np.maximum(others[nearest], 1)).max(initial=0))


def _new_codes(used: np.ndarray) -> np.ndarray:
    """For each row of categories x groups: its code among the most categories that every group uses."""
    codes, complete = [], 0  # a code is complete once every group has been seen to use it
    seen = np.zeros(used.shape[1], dtype=bool)
    for by_group in used:
        codes.append(complete)
        seen |= by_group
        if seen.all():
            complete += 1
            seen[:] = False
    return np.minimum(codes, max(complete - 1, 0))
