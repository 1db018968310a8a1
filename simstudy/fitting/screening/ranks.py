"""Measurements that are far from normal, read by their ranks.

Skewness and ceilings bend the relations between items, and one mistyped row can make a correlation of 0.9.
Either would pass for a factor. Ordered categories assume neither a straight line nor a scale.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from simstudy.moments import MOST_CATEGORIES, Moments
from simstudy.responses import Responses

# The share of an item's variance that a normal shape must fail to explain. A skewness of 1 reaches it, as
# does a ceiling with 15% of the persons.
_UNLIKE_NORMAL = 0.05
_BY_CHANCE = 5  # over the persons: the share that a normal item passes once in a thousand samples
# These categories keep 98% of a normal item's variance.
_SHARES_BELOW = ndtr(np.linspace(-2.5, 2.5, MOST_CATEGORIES - 1))


def far_from_normal(moments: Moments) -> np.ndarray:
    """Which items are continuous, and fail Shapiro and Francia's (1972) test by far."""
    data = moments.responses
    far = np.zeros(data.items, dtype=bool)
    if data.coded or data.grouped:  # the means of groups alone can give an item any shape
        return far
    quantiles = np.empty(0)
    for item in np.flatnonzero(~moments.margins.any(axis=1)):
        values = np.sort(data.by_item[item])[: int(moments.pair_persons[item, item])]
        if len(quantiles) != len(values):
            quantiles = ndtri((np.arange(len(values)) + 0.5) / len(values))
        explained = (values @ quantiles) ** 2 / (len(values) * values.var() * (quantiles @ quantiles))
        far[item] = 1 - explained > _UNLIKE_NORMAL + _BY_CHANCE / len(values)
    return far


def in_categories(responses: Responses, items: np.ndarray, among: Responses) -> Responses:
    """These responses, with each of the `items` as the category of its rank `among` those persons."""
    values = responses.by_item.copy()
    for item in np.flatnonzero(items):
        ordered = np.sort(among.by_item[item, among.answered[item]])
        answered = np.isfinite(values[item])
        ends = [np.searchsorted(ordered, values[item, answered], side) for side in ("left", "right")]
        midranks = np.mean(ends, axis=0)
        values[item, answered] = np.searchsorted(_SHARES_BELOW, midranks / len(ordered))
    return replace(responses, by_item=values)
