"""Responses in words: text among numbers, labels for no answer, and the order of the others."""

import re
from collections import Counter
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import QUOTED, meaning, tidy
from simstudy.files.checks.label_order import clear_order, inserted, observed_orders
from simstudy.files.coding import MOST_CATEGORIES, Item, mostly_in
from simstudy.files.rating_words import by_meaning, is_no_answer, is_two_sided, may_be_no_answer
from simstudy.files.reading import Reading
from simstudy.files.table import Table
from simstudy.remarks import unpublished

_MOST_MISSING_WORDS = 6  # more different words among numbers are responses, not codes
_FEWEST_TO_FOLD = 4  # labels: of three, every other order has the two ends side by side
_FEWEST_BESIDE_ODD = 3  # labels: any two are in order
_DIP = 0.6  # inside a scale, a label with less than this share of either neighbour's count is out of place


def check_labels(items: list[Item], table: Table, reading: Reading) -> list[str]:
    """Refuse words that have no place on a scale. Return a note of each order that was taken by meaning."""
    unsettled = [i for i in items if i.stray_text or (not i.in_order and len(i.labels) > 2)]
    declared = set(map(meaning, reading.order))
    if no_answers := [word for word in _labels_of(unsettled) if is_no_answer(word) and word not in declared]:
        raise _no_answer_refusal(no_answers, unsettled, table, reading)
    # A declared order has to put "don't know" somewhere, which is usually at an end.
    ordered = [item for item in items if item.column.ordered and len(item.labels) > 2]
    ends = dict.fromkeys(label for item in ordered for label in (item.labels[0], item.labels[-1]))
    no_answers = [word for word in ends if is_no_answer(word) and word not in declared]
    if no_answers and not reading.keep_codes:
        raise _no_answer_refusal(no_answers, ordered, table, reading)
    if unsettled:
        raise _refusal(unsettled, items, table, reading)
    by_words = [i for i in items if len(i.labels) > 2 and not (i.column.ordered or declared >= set(i.labels))]
    notes = []
    while by_words:
        alike = _on_its_scale(max(by_words, key=lambda item: len(item.labels)), by_words)
        by_words = [item for item in by_words if item not in alike]
        order = by_meaning(_labels_of(alike)) or list(alike[0].labels)
        _refuse_contradicted(order, alike, table, reading)
        note = f"Ordered the labels by their meaning: {' < '.join(order)}. See {option('order')}."
        notes.append(unpublished(note))  # a manuscript gives each label's score
    return notes


def _no_answer_refusal(words: list[str], items: list[Item], table: Table, reading: Reading) -> InputError:
    """The refusal that declares the words missing. A scale without a middle may have one of them there."""
    rest = by_meaning([label for label in _labels_of(items) if label not in words]) or []
    may_be_the_middle = rest and len(words) == 1 and len(rest) % 2 == 0
    order = _in_the_middle(words[0], rest) if may_be_the_middle else []
    return InputError(
        f"{_first_place(words, items, table)}, which is no answer.",
        {"missing": [*reading.missing, *_as_written(words, items)]},
        {"if it is the middle of the scale": _ordering(order, reading)},
    )


def _in_the_middle(label: str, order: list[str]) -> list[str]:
    return [*order[: len(order) // 2], label, *order[len(order) // 2 :]]


def _refusal(unsettled: list[Item], items: list[Item], table: Table, reading: Reading) -> InputError:
    """The refusal of labels without an order, with the likeliest way to read them."""
    first = max(unsettled, key=lambda item: len(item.labels))
    alike = _on_its_scale(first, items if first.labels else unsettled)
    labels = _labels_of(alike)
    orders = observed_orders(alike, labels)
    suggested = clear_order(orders)
    strays = list(dict.fromkeys(word for item in unsettled for word in item.stray_text))
    if anchored := _anchored(labels, orders):
        return InputError(
            f"{_first_place(_words(labels), alike, table)} among numbers. Two such words may name the ends "
            "of the scale: check their order.",
            _ordering(anchored, reading),
            {"if they are no answer": {"missing": [*reading.missing, *_as_written(_words(labels), alike)]}},
        )
    if first.stray_text:
        # Text with a digit is a mistyped number, such as 1,234.5.
        may_be_codes = len(strays) <= _MOST_MISSING_WORDS and not re.search(r"\d", "".join(strays))
        return InputError(
            f"{_first_place(strays, unsettled, table)} among numbers. Write it as a plain number, or declare "
            f"it with {option('missing')}.",
            {"missing": [*reading.missing, *_as_written(strays, unsettled)]} if may_be_codes else None,
        )
    reason = f"{table.source}: column {first.name} has the labels {listing(_labels_of([first]))}"
    if all(len(label) == 1 and label.isalpha() for label in labels):
        return InputError(
            f"{reason}. If these are the options of multiple-choice items, give the right ones with "
            f"{option('key')}. If they are ordered, list them from low to high with {option('order')}."
        )
    if error := _odd_label_refusal(orders, alike, table, reading):
        return error
    reason += ", and their order is not known"
    if fix := _ordering(suggested, reading):
        return InputError(f"{reason}. The responses give the order below, or its reverse: check it.", fix)
    if fix := _ordering(_by_their_numbers(labels), reading):
        return InputError(f"{reason}. Their numbers give the order below: check it.", fix)
    reason += f". List them from low to high with {option('order')}"
    if len(alike) < len(items) / 2:
        rest = [item.column for item in items if item not in alike]
        return InputError(f"{reason}, or leave such columns out.", {"columns": table.shorthand(rest)})
    return InputError(f"{reason} or, for multiple-choice items, give {option('key')}.")


def _words(labels: list[str]) -> list[str]:
    return [label for label in labels if isinstance(meaning(label), str)]


def _anchored(labels: list[str], orders: list[list[str]]) -> list[str]:
    """The order of a scale whose ends alone have words, such as never, 2, 3, 4, always. Otherwise empty."""
    words = _words(labels)
    numbers = sorted(set(labels).difference(words), key=float)
    if len(words) != 2 or len(numbers) < 2 or not orders:
        return []
    observed = orders[0]
    if observed.index(numbers[0]) > observed.index(numbers[-1]):
        observed = observed[::-1]
    low, high = sorted(words, key=observed.index)
    at_the_ends = (observed[0], observed[-1]) == (low, high)
    leaves_room_for_1 = numbers[0] == "2"
    return [low, *numbers, high] if at_the_ends or leaves_room_for_1 else []


def _by_their_numbers(labels: list[str]) -> list[str]:
    """The order of labels that differ in their numbers alone, such as A1, A2 or "0 days", "1-2 days"."""
    if len(labels) > MOST_CATEGORIES:  # so many are ids
        return []
    numbers = {int(match[0]): label for label in labels if (match := re.search(r"\d+", label))}
    forms = {re.sub(r"\d[\d\W]*", "#", label) for label in labels}
    return [numbers[n] for n in sorted(numbers)] if len(numbers) == len(labels) and len(forms) == 1 else []


def _counts(items: list[Item]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for item in items:
        counts.update(dict(zip(item.level_names, item.counts.tolist(), strict=True)))
    return counts


def _is_dip(label: str, order: list[str], counts: Counter[str]) -> bool:
    """Whether a label inside the order is much rarer than both its neighbours."""
    if label not in order[1:-1]:
        return False
    place = order.index(label)
    return counts[label] < _DIP * min(counts[order[place - 1]], counts[order[place + 1]])


def _odd_labels(labels: list[str], orders: list[list[str]], counts: Counter[str]) -> tuple[list[str], ...]:
    """The labels without which the others have an order, and that order. Both are empty if there are none."""
    rarest_first = sorted(labels, key=counts.__getitem__)
    hedges = [label for label in rarest_first if may_be_no_answer(label)]
    any_one = rarest_first if len(labels) > _FEWEST_BESIDE_ODD else []
    for odd in (*([label] for label in hedges + any_one), hedges):
        if odd != labels and (rest := by_meaning([label for label in labels if label not in odd])):
            return odd, rest
    dips = [label for label in any_one if all(_is_dip(label, order, counts) for order in orders)]
    if len(dips) == 1 and (rest := clear_order(orders, dips[0])):
        return dips, rest
    return [], []


def _odd_label_refusal(
    orders: list[list[str]], items: list[Item], table: Table, reading: Reading
) -> InputError | None:
    """The refusal that offers odd labels as no answer and as points of the scale, the likelier first."""
    counts = _counts(items)
    odd, rest = _odd_labels(_labels_of(items), orders, counts) if orders else ([], [])
    if not odd:
        return None
    order = rest
    for label in odd:
        order = inserted(label, order, orders[0])
    reason = f"{_first_place(odd, items, table)}, which may be a point of the scale or no answer."
    as_missing = {"missing": [*reading.missing, *_as_written(odd, items)]}
    as_point = _ordering(order, reading)
    has_middle = len(rest) % 2 == 1
    rare = _is_dip(odd[0], _in_the_middle(odd[0], rest), counts)
    # "Not sure" is the middle of a scale that has none, and "never used it" is not.
    hedge = may_be_no_answer(odd[0]) and (has_middle or not is_two_sided(rest))
    # Persons who skip whole sections put their label at an end too, but they scramble the others.
    observed = clear_order(orders) if hedge else orders[0]
    extended = ([*odd, *rest], [*rest, *odd])
    complete = hedge and len(rest) > _FEWEST_BESIDE_ODD
    is_an_end = (observed in extended or observed[::-1] in extended) and not complete
    if len(odd) > 1 or ((rare or hedge) and not is_an_end):
        return InputError(reason, as_missing, {"if it is a point of the scale": as_point})
    return InputError(reason, as_point, {"if it is no answer": as_missing})


def _is_by_extremity(observed: list[str], order: list[str]) -> bool:
    """Whether it runs from both ends to the middle, as a response style makes it among unrelated items."""
    distances = [abs(order.index(label) - (len(order) - 1) / 2) for label in observed]
    return len(order) >= _FEWEST_TO_FOLD and sorted(distances) in (distances, distances[::-1])


def _refuse_contradicted(order: list[str], items: list[Item], table: Table, reading: Reading) -> None:
    """Refuse the order of meaning if the responses clearly give another."""
    suggested = clear_order(observed_orders(items, _labels_of(items)))
    differs = set(suggested) == set(order) and suggested not in (order, order[::-1])
    if differs and not _is_by_extremity(suggested, order):
        raise InputError(
            f"{table.source}: by their meaning the labels of {items[0].name} run {listing(order, 12)}, but "
            "the responses give another order.",
            _ordering(order, reading),
            {"for the order of the responses": _ordering(suggested, reading)},
        )


def _ordering(order: list[str], reading: Reading) -> dict[str, object]:
    """The keyword that adds this order to those given, with which it may share labels. Empty if none can."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    given = [tidy(meaning(label)) for label in reading.order]
    for lower, higher in (*pairwise(given), *pairwise(order)):
        sorter.add(higher, lower)
    try:
        merged = list(sorter.static_order()) if set(given) & set(order) else given + order
    except CycleError:
        return {}
    return {"order": merged} if order else {}


def _labels_of(items: Iterable[Item]) -> list[str]:
    return list(dict.fromkeys(label for item in items for label in (*item.level_names, *item.stray_text)))


def _on_its_scale(first: Item, items: list[Item]) -> list[Item]:
    """Those of the items that have most of their labels from `first`."""
    own = set(_labels_of([first]))
    return [item for item in items if mostly_in(_labels_of([item]), own)]


def _as_written(words: list[str], items: list[Item]) -> list[str]:
    written = {label: tidy(i.column.cells[cell]) for i in items for cell, label in i.column.labels.items()}
    return [written[word] for word in words]


def _first_place(words: list[str], items: list[Item], table: Table) -> str:
    """The opening of a message: where one of the words first stands, and how it is written."""
    for item in items:
        if cells := [cell for cell, label in item.column.labels.items() if label in words]:
            row = int(np.isin(item.column.codes, cells).argmax())
            return f"{table.place(row)}: column {item.name} has '{item.column.text(row)[:QUOTED]}'"
    return table.source
