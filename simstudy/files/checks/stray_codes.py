"""Find a typing error or an undeclared missing code before it becomes a response."""

from collections.abc import Sequence

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import tidy
from simstudy.files.checks.far_codes import MOST_CODES, Strays, far_codes
from simstudy.files.checks.scale_ends import FEWEST_TO_JUDGE, End, ends_of_scales
from simstudy.files.coding import MOST_CATEGORIES, Item
from simstudy.files.rating_words import by_meaning, is_no_answer, may_be_no_answer
from simstudy.files.reading import Reading
from simstudy.files.table import Table
from simstudy.remarks import advised

_RARE, _UNCOMMON = 0.05, 0.1  # shares of the responses. Few studies lose more than a tenth
_FEWEST_RESPONSES = 10  # to say where their persons stand
_USUAL_ENDS = {-3, -2, 5, 7, 10}  # like 1, far more often a scale's end than a code for no answer
# In standard errors, how far a code's persons fall short of the scale's end for a refusal, and for a warning.
_CLEARLY, _PROBABLY = 3.5, 2.5
_POSSIBLY = 1  # for the warning of a rare 0
_NEARLY_AS_FAR = 0.7  # the reach that passes for full credit, since a rare code is measured roughly
# In standard errors: how far a third code has to fall short, to exceed 0 as full credit, and 1 below "wrong".
_THIRD_SHORT, _CREDIT_EARNED, _BELOW_WRONG = 2, 1.5, 3
_ORDINARY = 1 / 4  # a code with this share of some item's responses is one of its categories
_MOSTLY_WHOLE = 2 / 3  # of the items. With fewer, fractions are part of the scale
_FEWEST_IN_ORDER = 3  # labels, to show which way a scale runs
_MOST_NEGATIVES = 3  # more different ones are the lower half of a scale


def check_codes(items: list[Item], table: Table, reading: Reading, others: Sequence[Item] = ()) -> list[str]:
    """Refuse what the values show to be no response, and return warnings of what may be none.

    The advice leaves the responses of `others` alone.
    """
    numeric = [item for item in items if not item.labels and len(item.levels) > 1]

    def refuse(strays: Strays, reason: str, may_be_real: bool = False) -> None:
        if strays:
            raise _refusal(strays, reason, may_be_real, [*numeric, *others], table, reading)

    _refuse_labelled(numeric, table, reading)
    refuse(far_codes(numeric), "far from its others")
    refuse(_odd_fractions(numeric), "between whole numbers")
    refuse(_lone_negatives(numeric), "below an otherwise positive scale")
    warnings = []
    for end in ends_of_scales(numeric):
        strays = dict.fromkeys(end.items, end.codes)
        unearned = _is_rare_third_code(end, numeric) and not _is_earned(end)
        widespread = len(end.items) > len(numeric) / 2
        if unearned and (end.count < FEWEST_TO_JUDGE or widespread or end.falls_short(_THIRD_SHORT)):
            refuse(strays, "in an otherwise binary test", may_be_real=True)
        # Correlations alone never make an end point missing: its code and its rarity have to agree.
        usual = 1 in end.codes or _USUAL_ENDS.issuperset(end.codes)
        rare = end.share < _UNCOMMON and (end.outnumbered or end.codes[0] > max(_USUAL_ENDS))
        like_a_code = rare and not usual
        if like_a_code and end.count >= _FEWEST_RESPONSES and end.falls_short(_CLEARLY):
            refuse(
                strays, "which a few persons give wherever they stand on the other items", may_be_real=True
            )
        if _is_doubtful(end, unearned):
            declaring = _declaring(strays, numeric, table, reading) if like_a_code else None
            warnings.append(
                advised(
                    f"The code {' or '.join(map(tidy, sorted(end.codes)))} ({end.count:,} responses) is "
                    "taken as the end of the scale, though the other items do not bear that out.",
                    f"Only if your codebook has it as no response, give {option('missing', declaring)}.",
                )
            )
    return warnings


def _is_doubtful(end: End, unearned: bool) -> bool:
    """Whether an end that is kept deserves a warning. The more it looks like a missing code, the sooner."""
    if len(end.codes) > 1:
        return 1 not in end.codes and end.falls_short(_CLEARLY)
    if end.codes == [1]:
        return False
    if end.codes == [-1] and end.lead < _PROBABLY:
        return True  # the commonest code for missing has to show that it is a response
    if unearned:
        return end.falls_short(errors=0)
    rare_zero = end.codes == [0] and end.share < _RARE
    return end.falls_short(_POSSIBLY if rare_zero else _PROBABLY)


def check_lone_column(item: Item, table: Table, reading: Reading, others: list[Item]) -> list[str]:
    """Refuse the codes that show without other columns on its scale, and return a warning of a rare -1.

    The advice spares the `others`.
    """
    if item.labels or len(item.levels) < 2:
        return []
    _refuse_labelled([item], table, reading)
    if strays := far_codes([item]) or _lone_negatives([item]):
        raise _refusal(strays, "apart from its others", False, [item, *others], table, reading)
    only_negative = len(item.levels) > 2 and item.levels[0] == -1 and item.levels[1] >= 0
    if not only_negative or item.counts[0] >= _UNCOMMON * item.counts.sum():
        return []
    declaring = _declaring({item: [-1]}, [item, *others], table, reading)
    return [
        f"The rare code -1 in {item.name} ({item.counts[0]:,} of {item.counts.sum():,}) is taken as a value. "
        f"If your codebook has it as no response, give {option('missing', declaring)}."
    ]


def _refusal(
    strays: Strays, reason: str, may_be_real: bool, items: list[Item], table: Table, reading: Reading
) -> InputError:
    """The refusal of these codes. If they `may_be_real` responses, that reading gets a command too."""
    codes = sorted({code for found in strays.values() for code in found})
    first = next(iter(strays))
    row = int(np.isin(first.values(), strays[first]).argmax())
    rest = first.without(strays[first])
    usual = (
        listing(rest.level_names, 12) if rest.categorical else " to ".join(map(tidy, rest.levels[[0, -1]]))
    )
    cause = f"{table.place(row)}: {first.name} has the value {tidy(first.values()[row])}, {reason} ({usual})."
    keep = f"If it is a real response, give {option('keep_codes', True)}."
    if len(codes) > MOST_CODES and len(strays) < len(items) / 2 and first.name not in reading.reserved:
        kept = [item.column for item in items if item not in strays and item.name not in reading.reserved]
        return InputError(
            f"{cause} There are {len(codes)} such values: correct them, or leave out "
            f"{listing((item.name for item in strays), 3)}. {keep}",
            {"columns": table.shorthand(kept)},
        )
    if len(codes) > MOST_CODES:
        return InputError(f"{cause} There are {len(codes)} such values: correct or empty their cells. {keep}")
    counts = [sum(item.counts[item.levels == code].sum() for item in strays) for code in codes]
    found = listing(f"{tidy(code)} ({count:,})" for code, count in zip(codes, counts, strict=True))
    reason = (
        f"{cause} Such values, with their counts: {found}. Correct a typing error, or declare a missing code."
    )
    fix = {"missing": _declaring(strays, items, table, reading)}
    if may_be_real:
        return InputError(reason, fix, {"if it is a real response": {"keep_codes": True}})
    return InputError(f"{reason} {keep}", fix)


def _declaring(strays: Strays, items: list[Item], table: Table, reading: Reading) -> list[str]:
    """The missing codes with these added: for their own columns alone, where others respond with them."""
    entries = list(reading.missing)
    for code in sorted({code for found in strays.values() for code in found}):
        if any(code not in strays.get(item, ()) and _responds_with(item, code) for item in items):
            holders = [item.column for item, codes in strays.items() if code in codes]
            entries += [f"{columns}={tidy(code)}" for columns in table.shorthand(holders)]
        else:
            entries.append(tidy(code))
    return entries


def _responds_with(item: Item, code: float) -> bool:
    """Whether the item has the code, and no gap sets it apart from its others."""
    if item.labels or code not in item.levels:
        return False
    if len(item.levels) <= 2:
        return len(item.levels) == 1 or item.step == 1
    return code not in far_codes([item]).get(item, ())


def _refuse_labelled(items: list[Item], table: Table, reading: Reading) -> None:
    """Refuse an outer code whose value label means no answer. In the middle, "don't know" has its place."""
    found: dict[str, tuple[Item, float]] = {}
    for item in items:
        marked = {code: label for code, label in item.value_labels.items() if is_no_answer(label)}
        marked |= _odd_top_label(item, marked)
        real = item.without(marked).levels
        for code, label in marked.items():
            if code in item.levels and len(real) and not real[0] < code < real[-1]:
                found.setdefault(label, (item, code))
    if found:
        label, (item, code) = next(iter(found.items()))
        row = int((item.values() == code).argmax())
        raise InputError(
            f"{table.place(row)}: {item.name} has the value {tidy(code)}, whose label reads as no answer "
            f"('{label}').",
            {"missing": [*reading.missing, *found]},
            {"if it is a real response": {"keep_codes": True}},
        )


def _odd_top_label(item: Item, marked: dict[float, str]) -> dict[float, str]:
    """The highest code if its label, such as "never used it", does not continue the others' meaning."""
    codes = sorted(item.value_labels.keys() - marked.keys())
    words = [item.value_labels[code].casefold() for code in codes]
    odd = len(words) > _FEWEST_IN_ORDER and may_be_no_answer(words[-1]) and not by_meaning(words)
    return {codes[-1]: item.value_labels[codes[-1]]} if odd and by_meaning(words[:-1]) == words[:-1] else {}


def _odd_fractions(items: list[Item]) -> Strays:
    """A few, in a test of mostly whole numbers. Where there are many, somebody has filled the gaps."""
    graded = [item for item in items if len(item.levels) <= MOST_CATEGORIES]
    strays = {item: item.odd_fractions.tolist() for item in graded if len(item.odd_fractions)}
    whole = sum(not (item.levels % 1).any() for item in items)
    few = sum(map(len, strays.values())) <= MOST_CODES
    return strays if few and whole > _MOSTLY_WHOLE * len(items) else {}


def _lone_negatives(items: list[Item]) -> Strays:
    """A few whole numbers as the only negative values, where the positive ones reach twice as far."""
    holders = [item for item in items if len(item.levels) > 2 and item.levels[0] < 0]
    negatives = np.unique(np.concatenate([[], *(item.levels[item.levels < 0] for item in holders)]))
    if not len(negatives) or len(negatives) > _MOST_NEGATIVES or (negatives % 1).any():
        return {}
    if max(item.levels[-1] for item in holders) < -2 * negatives[0]:
        return {}
    return {item: item.levels[item.levels < 0].tolist() for item in holders}


def _is_rare_third_code(end: End, items: list[Item]) -> bool:
    """Whether a few responses, in no item a quarter, are all that keeps a test from being binary."""
    binary = all(np.sum(item.levels != end.codes[0]) <= 2 for item in items)
    ordinary = any(
        item.counts[item.levels == end.codes[0]].sum() > _ORDINARY * item.counts.sum() for item in items
    )
    return binary and not ordinary and (end.share < _RARE or end.count == 1)


def _is_earned(end: End) -> bool:
    """Whether a third code's persons stand where a real response would put them."""
    if end.codes[0] == end.items[0].levels[0]:
        # Weak persons also skip more, so below "wrong" it takes clear evidence.
        return end.reach > 1 + _BELOW_WRONG * end.error
    return end.count >= FEWEST_TO_JUDGE and end.reach > max(_NEARLY_AS_FAR, _CREDIT_EARNED * end.error)
