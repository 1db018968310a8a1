"""The numbers that answers in words stand for, as a codebook would give them."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from simstudy.files.cells import meaning, tidy
from simstudy.files.coding import Item, mostly_in
from simstudy.files.rating_words import by_meaning
from simstudy.files.reading import Reading

# If so many items skip the same inner label, it was not offered to them, as with no "neutral" in one block.
_FEWEST_ON_OWN_SCALE = 3


@dataclass(frozen=True)
class LabelScores:
    """The `items` that share a response scale, and the score of each of its labels, from low to high."""

    items: list[str]
    scores: dict[str, int]


def score_labels(items: list[Item], reading: Reading) -> tuple[list[Item], list[LabelScores]]:
    """The items with those scores as their levels, and the response scales.

    Ratings count from 1, and two labels are 0 and 1. A label has its score even in an item whose other
    labels were not all used.
    """
    waiting, scales = [item for item in items if item.labels], []
    users = Counter(item.labels for item in waiting)
    scored: dict[Item, Item] = {}
    while waiting:
        order = _fullest_order(waiting, reading)
        members = [item for item in waiting if _is_on(item.labels, order, users[item.labels])]
        used = [label for label in order if any(label in item.labels for item in members)]
        scores = {label: score for score, label in enumerate(used, start=0 if len(used) == 2 else 1)}
        for item in members:
            scored[item] = replace(item, levels=np.array([scores[label] for label in item.labels], float))
        scales.append(LabelScores([item.name for item in members], scores))
        waiting = [item for item in waiting if item not in scored]
    return [scored.get(item, item) for item in items], scales


def _fullest_order(items: list[Item], reading: Reading) -> list[str]:
    """The labels of the item with the most, and any others of its scale whose place is known."""
    longest = max((item.labels for item in items), key=len)
    labels = {label for item in items if mostly_in(item.labels, longest) for label in item.labels}
    declared = [
        label for label in dict.fromkeys(tidy(meaning(each)) for each in reading.order) if label in labels
    ]
    order = declared if len(declared) == len(labels) else by_meaning(sorted(labels)) or []
    return order if _is_on(longest, order, sum(i.labels == longest for i in items)) else list(longest)


def _is_on(labels: tuple[str, ...], order: list[str], users: int) -> bool:
    """Whether the labels, which so many items have, rise along this scale."""
    if not set(labels) <= set(order):
        return False
    steps = [order.index(higher) - order.index(lower) for lower, higher in pairwise(labels)]
    return min(steps) > 0 and (max(steps) == 1 or users < _FEWEST_ON_OWN_SCALE)
