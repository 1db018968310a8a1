"""Find a typing error or an undeclared missing code before it becomes a response."""

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import tidy
from simstudy.files.checks.far_codes import MOST_CODES, Strays, far_codes
from simstudy.files.checks.labels import NO_ANSWER
from simstudy.files.checks.scale_ends import End, ends_of_scales
from simstudy.files.coding import MOST_CATEGORIES, Item
from simstudy.files.reading import Reading
from simstudy.files.table import Table

_RARE = 0.05


def check_codes(items: list[Item], table: Table, reading: Reading) -> list[str]:
    """Refuse what the values show to be no response, and return warnings of what may be none."""
    numeric = [item for item in items if not item.labels and len(item.levels) > 1]

    def refuse(strays: Strays, reason: str) -> None:
        if strays:
            raise _refusal(strays, reason, numeric, table, reading)

    refuse(_labelled_no_answer(numeric), "which the file labels as no answer")
    refuse(far_codes(numeric), "far from its others")
    refuse(_odd_fractions(numeric), "between whole numbers")
    refuse(_lone_negatives(numeric), "below an otherwise positive scale")
    warnings = []
    for end in ends_of_scales(numeric):
        strays = dict.fromkeys(end.items, end.codes)
        unearned = _is_rare_third_code(end, numeric) and not _is_earned(end)
        if unearned and (end.count < 3 or 2 * len(end.items) > len(numeric) or end.falls_short(2)):
            refuse(strays, "in an otherwise binary test")
        if end.falls_short(3.5) and end.count >= 10:
            refuse(strays, "which persons give wherever they stand on the other items")
        rare_zero = end.codes == [0] and end.share < _RARE
        if len(end.codes) == 1 and end.falls_short(0 if unearned else 1 if rare_zero else 2.5):
            code = tidy(end.codes[0])
            warnings.append(
                f"The code {code} ({end.count:,} responses) is taken as the end of the scale, but does not "
                f"behave like it. If it is no response, give {option('missing', [*reading.missing, code])}."
            )
    return warnings


def _refusal(strays: Strays, reason: str, items: list[Item], table: Table, reading: Reading) -> InputError:
    codes = sorted({code for found in strays.values() for code in found})
    first = next(iter(strays))
    row = int(np.isin(first.values(), strays[first]).argmax())
    others = first.without(codes)
    usual = (
        listing(others.level_names, 12)
        if others.categorical
        else " to ".join(map(tidy, others.levels[[0, -1]]))
    )
    cause = f"{table.place(row)}: {first.name} has the value {tidy(first.values()[row])}, {reason} ({usual})."
    keep = f"If it is a real response, give {option('keep_codes', True)}."
    if len(codes) > MOST_CODES:
        return InputError(f"{cause} There are {len(codes)} such values: correct or delete their rows. {keep}")
    # A missing code holds for all columns.
    if users := [item.name for item in items if item not in strays and _responds_with(item, codes)]:
        return InputError(
            f"{cause} Correct or empty those cells: {option('missing')} would also remove the responses of "
            f"{listing(users, 3)}. {keep}"
        )
    counts = [sum(item.counts[item.levels == code].sum() for item in strays) for code in codes]
    found = listing(f"{tidy(code)} ({count:,})" for code, count in zip(codes, counts, strict=True))
    return InputError(
        f"{cause} Such values, with their counts: {found}. Correct a typing error, or declare a missing "
        f"code. {keep}",
        {"missing": [*reading.missing, *map(tidy, codes)]},
    )


def _responds_with(item: Item, codes: list[float]) -> bool:
    others = item.without(codes).levels
    return len(others) > 1 and any(others[0] < code < others[-1] and code in item.levels for code in codes)


def _labelled_no_answer(items: list[Item]) -> Strays:
    """Only at the ends of a scale: in the middle, "don't know" has its place."""
    strays = {}
    for item in items:
        marked = [code for code, label in item.value_labels.items() if NO_ANSWER.search(label)]
        if marked and len(real := item.without(marked).levels):
            strays[item] = [float(c) for c in marked if c in item.levels and not real[0] < c < real[-1]]
    return {item: codes for item, codes in strays.items() if codes}


def _odd_fractions(items: list[Item]) -> Strays:
    """A few. Where there are many, somebody has filled the gaps on purpose."""
    strays = {
        i: i.odd_fractions.tolist()
        for i in items
        if len(i.odd_fractions) and len(i.levels) <= MOST_CATEGORIES
    }
    whole = sum(not (item.levels % 1).any() for item in items)
    return strays if whole > 2 * len(items) / 3 and sum(map(len, strays.values())) <= MOST_CODES else {}


def _lone_negatives(items: list[Item]) -> Strays:
    """-1, or a few whole numbers like it, as the only negative values beside far larger positive ones."""
    holders = [item for item in items if len(item.levels) > 2 and item.levels[0] < 0]
    negatives = np.unique(np.concatenate([[], *(item.levels[item.levels < 0] for item in holders)]))
    if not 0 < len(negatives) <= 3 or (negatives % 1).any():
        return {}
    highest = max(item.levels[-1] for item in holders)
    if negatives.tolist() != [-1] and highest < -2 * negatives[0]:
        return {}
    return {item: item.levels[item.levels < 0].tolist() for item in holders}


def _is_rare_third_code(end: End, items: list[Item]) -> bool:
    """Whether a few responses are all that keeps a test from being binary."""
    binary = all(len(item.levels) <= 3 and np.sum(item.levels != end.codes[0]) <= 2 for item in items)
    ordinary = any(item.counts[item.levels == end.codes[0]].sum() > item.counts.sum() / 4 for item in items)
    return binary and not ordinary and (end.share < _RARE or end.count == 1)


def _is_earned(end: End) -> bool:
    """As full credit is. Below "wrong" it takes more, since weak persons also skip more."""
    if end.codes[0] == end.items[0].levels[0]:
        return end.reach > 1 + 3 * end.error
    return end.count > 2 and end.reach > max(0.7, 1.5 * end.error)
