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
    """

    responses: Responses
    usable: np.ndarray
    merged: np.ndarray
    gains: np.ndarray


def common_measurements(responses: Responses, members: list[np.ndarray]) -> CommonItems:
    usable = np.all([responses.take(persons).varying() for persons in members], axis=0)
    return CommonItems(responses.select(usable), usable, np.zeros_like(usable), np.empty(0))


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
        codes[item] = np.append(new, MISSING)[responses.by_item[item]]
        usable[item] = new[-1] > 0
        if usable[item]:
            merged[item] = new[-1] + 1 < np.count_nonzero(totals)
            scores = np.bincount(new, totals * np.arange(len(totals))) / np.bincount(new, totals)
            gains += np.diff(scores).tolist()
    return CommonItems(replace(responses, by_item=codes).select(usable), usable, merged, np.array(gains))


def _new_codes(used: np.ndarray) -> np.ndarray:
    """For each row of categories x groups: its code among the most categories that every group uses."""
    codes, complete, seen = [], 0, np.zeros(used.shape[1], dtype=bool)
    for by_group in used:
        codes.append(complete)
        seen |= by_group
        if seen.all():
            complete += 1
            seen[:] = False
    return np.minimum(codes, max(complete - 1, 0))
