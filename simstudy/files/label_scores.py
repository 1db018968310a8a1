"""The numbers that answers in words stand for, as a codebook would give them."""

from dataclasses import dataclass, replace

import numpy as np

from simstudy.files.cells import meaning, tidy
from simstudy.files.coding import Item, mostly_in
from simstudy.files.rating_words import by_meaning
from simstudy.files.reading import Reading

# If so many items skip the same inner label, it was not offered to them, as with no "neutral" in one block.
_FEWEST_ON_OWN_SCALE = 3
_FEWEST_BESIDE_GAP = 30  # of their answers, on each side: beside fewer, a label can go unused by chance

Labels = tuple[str, ...]  # from low to high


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
    worded = [item for item in items if item.labels]
    orders = _orders(worded, reading)
    chosen = _choose_orders(worded, orders)
    scored, scales = {}, []
    for order in dict.fromkeys(chosen.values()):
        members = [item for item in worded if chosen[item] == order]
        used = [label for label in order if any(label in item.labels for item in members)]
        scores = {label: score for score, label in enumerate(used, start=0 if len(used) == 2 else 1)}
        for item in members:
            scored[item] = replace(item, levels=np.array([scores[label] for label in item.labels], float))
        scales.append(LabelScores([item.name for item in members], scores))
    return [scored.get(item, item) for item in items], scales


def _orders(items: list[Item], reading: Reading) -> list[Labels]:
    """The response scales that the items need, the longest first."""
    users: dict[Labels, list[Item]] = {}
    for item in items:
        users.setdefault(item.labels, []).append(item)
    orders = []
    while users:
        longest = max(users, key=len)
        order = _fullest_order(longest, list(users), reading)
        orders.append(order if _is_on(order, users[longest]) else longest)
        del users[longest]
        users = {labels: alike for labels, alike in users.items() if not _is_on(orders[-1], alike)}
    return orders


def _fullest_order(longest: Labels, others: list[Labels], reading: Reading) -> Labels:
    """These labels, and any others of their scale whose place is known. Empty if there is no such order."""
    labels = {label for each in others if mostly_in(each, longest) for label in each}
    declared = [
        label for label in dict.fromkeys(tidy(meaning(each)) for each in reading.order) if label in labels
    ]
    return tuple(declared if len(declared) == len(labels) else by_meaning(sorted(labels)) or ())


def _is_on(order: Labels, alike: list[Item]) -> bool:
    """Whether these items, which have the same labels, rise along this scale and were offered all of it."""
    steps = _steps(alike[0].labels, order)
    if steps is None:
        return False
    counts = np.sum([item.counts for item in alike], axis=0)
    is_clear_gap = (steps > 1) & (np.minimum(counts[:-1], counts[1:]) >= _FEWEST_BESIDE_GAP)
    return len(alike) < _FEWEST_ON_OWN_SCALE or not is_clear_gap.any()


def _steps(labels: Labels, order: Labels) -> np.ndarray | None:
    """The distances between the labels on this scale. None unless they rise along it."""
    if not set(labels) <= set(order):
        return None
    steps = np.diff([order.index(label) for label in labels])
    return steps if steps.min() > 0 else None


def _choose_orders(items: list[Item], orders: list[Labels]) -> dict[Item, Labels]:
    """Each item's scale: that on which it skips the fewest labels, and then that of its nearest neighbour."""
    best: dict[Labels, list[Labels]] = {}
    for labels in {item.labels for item in items}:
        spans = {order: steps.sum() for order in orders if (steps := _steps(labels, order)) is not None}
        shortest = min(spans.values())
        fitting = [order for order, span in spans.items() if span == shortest]
        best[labels] = [labels] if labels in fitting else fitting
    settled = {place: best[item.labels][0] for place, item in enumerate(items) if len(best[item.labels]) == 1}
    chosen = {}
    for place, item in enumerate(items):
        fitting = best[item.labels]
        if len(fitting) > 1:
            nearest = sorted(settled, key=lambda other: abs(other - place))
            fitting = [settled[other] for other in nearest if settled[other] in fitting] or fitting
        chosen[item] = fitting[0]
    return chosen
