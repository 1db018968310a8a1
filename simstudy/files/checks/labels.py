"""Responses in words: text among numbers, and labels whose order is not known."""

import re
from collections.abc import Iterable

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import meaning, tidy
from simstudy.files.checks.relations import sampled_rows
from simstudy.files.coding import MOST_CATEGORIES, Item
from simstudy.files.reading import Reading
from simstudy.files.table import Table

# What a label says can be known only from its words. Other wordings are left to the tests on the values.
NO_ANSWER = re.compile(
    r"(?i)(do ?n.?t|do not|can.?t|cannot|can not) (know|say|choose|tell|remember)|^\?+$|^d/?k$|refus"
    r"|^n\.?/?a\.?$|no (answer|response|opinion)|not (applicable|answered|asked|reached|administered|stated)"
    r"|does ?n.?t apply|does not apply|prefer not|rather not say|declined|^(missing|skipped|omitted)"
    r"|wei(ß|ss) (ich )?nicht|keine an(gabe|twort)|verweigert|sai[st] pas|^nsp$|sans réponse|no s(é|abe)\b"
    r"|no contesta|^ns/nc$|não s(ei|abe)|non s[oa]\b|weet (ik )?niet|ve[td] (ej|inte|ikke)|nie wiem|не знаю"
)
_MOST_MISSING_WORDS = 6


def check_labels(items: list[Item], table: Table, reading: Reading) -> None:
    unsettled = [i for i in items if i.stray_text or (not i.in_order and len(i.labels) > 2)]
    if not unsettled:
        return
    words = _distinct(word for item in unsettled for word in (*item.stray_text, *item.labels))
    if no_answers := [word for word in words if NO_ANSWER.search(word) and word not in reading.order]:
        raise InputError(
            f"{_first_place(no_answers, unsettled, table)}, which is no answer.",
            {"missing": [*reading.missing, *no_answers]},
        )
    first = unsettled[0]
    alike = [item for item in unsettled if set(_all_labels(item)) & set(_all_labels(first))]
    order = _suggested_order(alike)
    strays = _distinct(word for item in unsettled for word in item.stray_text)
    if first.stray_text and not (len(strays) == 2 and {*order[:1], *order[-1:]} == set(strays)):
        # Text with a digit is a mistyped number, such as 1,234.5.
        may_be_codes = len(strays) <= _MOST_MISSING_WORDS and not re.search(r"\d", "".join(strays))
        raise InputError(
            f"{_first_place(strays, unsettled, table)} among numbers. Write it as a plain number, or declare "
            f"it with {option('missing')}.",
            {"missing": [*reading.missing, *strays]} if may_be_codes else None,
        )
    labels = _distinct(label for item in alike for label in _all_labels(item))
    reason = f"{table.source}: column {first.name} has the labels {listing(_all_labels(first))}"
    if all(len(label) == 1 and label.isalpha() for label in labels):
        raise InputError(
            f"{reason}. If these are the options of multiple-choice items, give the right ones with "
            f"{option('key')}. If they are ordered, list them from low to high with {option('order')}."
        )
    reason += f", and their order is not known. {option('order')} lists them from low to high"
    if not order:
        raise InputError(f"{reason}, and {option('exclude')} leaves a column out.")
    earlier = [label for label in reading.order if tidy(meaning(label)) not in order]
    raise InputError(
        f"{reason}. The responses suggest the order below, or its reverse: check it, and move any label "
        f"that is no answer to {option('missing')}.",
        {"order": [*earlier, *order]},
    )


def _distinct(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(words))


def _all_labels(item: Item) -> list[str]:
    return [*item.level_names, *item.stray_text]


def _first_place(words: list[str], items: list[Item], table: Table) -> str:
    for item in items:
        if cells := [cell for cell, label in item.column.labels.items() if label in words]:
            row = int(np.isin(item.column.codes, cells).argmax())
            return f"{table.place(row)}: column {item.name} has '{item.column.text(row)[:40]}'"
    return table.source


def _suggested_order(items: list[Item]) -> list[str]:
    """The labels by the scores that make the items correlate most, with either sign. Empty if unclear."""
    labels = _distinct(label for item in items for label in _all_labels(item))
    if len(items) < 3 or len(labels) > MOST_CATEGORIES:
        return []
    rows = sampled_rows(items[0])
    chosen = []
    for item in items[:40]:
        given = np.array([tidy(meaning(cell)) for cell in item.column.cells])[item.column.codes[rows]]
        chosen.append(np.equal.outer(labels, given))
    indicators = np.array(chosen, dtype=float)  # items x labels x persons
    answered = indicators.sum(axis=1, keepdims=True)
    shares = indicators.sum(axis=2, keepdims=True) / np.maximum(answered.sum(axis=2, keepdims=True), 1)
    weights = np.sqrt(np.maximum(shares.mean(axis=0), 1e-9))
    residuals = ((indicators - shares * answered) / weights).reshape(-1, len(rows))
    tables = (residuals @ residuals.T).reshape(len(chosen), len(labels), len(chosen), len(labels))
    tables[np.arange(len(chosen)), :, np.arange(len(chosen))] = 0
    scores = np.linalg.eigh(np.einsum("iajc,ibjc->ab", tables, tables))[1][:, -1] / weights[:, 0]
    order = [labels[position] for position in np.argsort(scores)]
    numbers = [value for value in map(meaning, order) if isinstance(value, float)]
    if numbers != sorted(numbers) or (not numbers and _sounds_low(order[-1])):
        order.reverse()
    return order if numbers in (sorted(numbers), sorted(numbers, reverse=True)) else []


def _sounds_low(label: str) -> bool:
    return bool(re.search(r"\b(n|dis|un|poor|low|bad)", label))
