"""The order of labels that the responses show."""

import re
from collections.abc import Sequence

import numpy as np

from simstudy.files.blocks import FEWEST_ITEMS
from simstudy.files.cells import meaning, tidy
from simstudy.files.checks.relations import sampled_rows
from simstudy.files.coding import MOST_CATEGORIES, Item

_ITEMS_EXAMINED = 40  # enough to order any scale, and the work grows with their square
_PARTS = 3  # an order is clear if so many separate parts of the persons each give it
_SOUNDS_LOW = re.compile(r"\b(n|dis|un|poor|low|bad)")  # only the direction depends on it


def observed_orders(items: list[Item], labels: list[str]) -> list[list[str]]:
    """The order that makes the items correlate most: among all persons, and then in each part of them."""
    if len(items) < FEWEST_ITEMS or len(labels) > MOST_CATEGORIES:
        return []
    rows = sampled_rows(items[0])
    given = [
        np.array([tidy(meaning(cell)) for cell in item.column.cells])[item.column.codes[rows]]
        for item in items[:_ITEMS_EXAMINED]
    ]
    chosen = np.array([np.equal.outer(labels, answers) for answers in given], dtype=float)
    parts = [chosen[:, :, part::_PARTS] for part in range(_PARTS)]
    return [_optimal_order(persons, labels) for persons in (chosen, *parts)]


def clear_order(orders: list[list[str]], without: str | None = None) -> list[str]:
    """The order on which they all agree, and any numbers among the labels too. Otherwise empty."""
    if not orders:
        return []
    order, *parts = [[label for label in found if label != without] for found in orders]
    if not order or any(part not in (order, order[::-1]) for part in parts):
        return []
    numbers = [value for value in map(meaning, order) if isinstance(value, float)]
    if numbers != sorted(numbers) or (not numbers and _SOUNDS_LOW.search(order[-1])):
        order.reverse()
    return order if numbers in (sorted(numbers), sorted(numbers, reverse=True)) else []


def inserted(label: str, order: list[str], observed: list[str]) -> list[str]:
    """The order with the label where it was observed, in whichever direction that runs."""
    if observed.index(order[0]) > observed.index(order[-1]):
        observed = observed[::-1]
    place = sum(other in order for other in observed[: observed.index(label)])
    return [*order[:place], label, *order[place:]]


def _optimal_order(chosen: np.ndarray, labels: Sequence[str]) -> list[str]:
    """From items x labels x persons indicators: by the scores that maximise the squared correlations."""
    items, _, persons = chosen.shape
    answered = chosen.sum(axis=1, keepdims=True)
    shares = chosen.sum(axis=2, keepdims=True) / np.maximum(answered.sum(axis=2, keepdims=True), 1)
    weights = np.sqrt(np.maximum(shares.mean(axis=0), 1e-9))
    residuals = ((chosen - shares * answered) / weights).reshape(items * len(labels), persons)
    tables = (residuals @ residuals.T).reshape(items, len(labels), items, len(labels))
    tables[np.arange(items), :, np.arange(items)] = 0
    scores = np.linalg.eigh(np.einsum("iajc,ibjc->ab", tables, tables))[1][:, -1] / weights[:, 0]
    return [labels[position] for position in np.argsort(scores)]
