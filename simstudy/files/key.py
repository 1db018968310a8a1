"""Multiple-choice answers: scoring them with a key, and noticing that they are not scored."""

import re
from collections import Counter

import numpy as np

from simstudy.errors import InputError, listing, option
from simstudy.files.cells import meaning, tidy
from simstudy.files.checks.relations import correlations, sampled_values, standardised
from simstudy.files.codes import count_codes
from simstudy.files.coding import Item
from simstudy.files.table import Table
from simstudy.remarks import advised, remark, unpublished
from simstudy.responses import MISSING

_CALLED_A_KEY = re.compile(r"\b(key|answers?|correct|solutions?|lösung|schlüssel|cl[eé]f?|clave|gabarito)\b")
_ITEMS_EXAMINED = 60  # enough to tell options from ratings
_FEWEST_WITH_OPTIONS = 3  # items: fewer have too few correlations to tell
# The least share of items whose most popular code is no end: at an end, both readings agree.
_INNER_MODES = 0.2
_EVIDENT = 5  # standard errors, by which the items have to correlate when they are scored


def _key_row(items: list[Item], table: Table, unscored: bool) -> int | None:
    """The first or last row, if it answers every item and is labelled as a key, or unlike the persons."""
    columns = {item.column for item in items}
    for row in (0, len(table.lines) - 1):
        if any(item.codes[row] == MISSING for item in items):
            continue
        for column in (column for column in table.columns if column not in columns):
            label = column.label(row)
            like_ids = len(column.cells) >= len(table.lines) / 2
            if label is None or not (like_ids and column.is_unique(row)):
                continue
            only_word = [text for text in column.labels.values() if not re.search(r"\d", text)] == [label]
            if _CALLED_A_KEY.search(label) or (unscored and only_word):
                return row
    return None


def refuse_unscored(items: list[Item], table: Table) -> None:
    """Refuse items that hold the chosen options, as a row with their key or their correlations show."""
    # Options count from 1, so 0, 1 and 2 are a binary item with a code for skipping it.
    options = [item for item in items if item.categorical and (item.labels or (item.levels > 2).any())]
    options = [item for item in options if len(item.levels) > 2]
    if len(options) < max(_FEWEST_WITH_OPTIONS, len(items) / 2):
        return
    unscored = _one_option_stands_out(options[:_ITEMS_EXAMINED])
    if (row := _key_row(items, table, unscored)) is not None:
        raise InputError(
            f"{table.place(row)} is the key of multiple-choice items, whose answers are not scored yet.",
            {"key": [item.column.text(row) for item in items]},
        )
    # Words that the items share are ratings, whose order is asked for later.
    words = Counter(label for item in options for label in item.labels if len(label) > 1)
    ratings = any(item.labels and item.in_order for item in options)
    shared_words = max(words.values(), default=0) > len(options) / 2
    if unscored and not (ratings or shared_words):
        raise InputError(
            f"{table.source} seems to hold the options chosen in multiple-choice items: their most "
            "popular options correlate more than their codes do. Give each item's right option "
            f"with {option('key')}, and any code for no answer with {option('missing')}. If the codes are "
            f"ordered responses, give {option('keep_codes', True)}."
        )


def _one_option_stands_out(items: list[Item]) -> bool:
    """Whether the items correlate best as right or wrong. Ratings correlate best as they are."""
    values = sampled_values(items)
    modes = np.array([item.levels[item.counts.argmax()] for item in items])
    inside = np.array([0 < item.counts.argmax() < len(item.levels) - 1 for item in items])
    # No key has one option right throughout, whereas the midpoint of ratings often is the most popular.
    if inside.mean() < _INNER_MODES or np.mean(modes == np.median(modes)) > 1 - _INNER_MODES:
        return False
    pairs = np.triu(inside[:, None] | inside, 1)

    def z_values(scores: np.ndarray) -> np.ndarray:
        matrix, persons = correlations(np.where(np.isnan(values), np.nan, scores))
        return (matrix * np.sqrt(persons))[pairs]

    as_coded, as_scored = z_values(values), z_values(values == modes[:, None])
    evident = as_scored.sum() / np.sqrt(pairs.sum()) > _EVIDENT
    # Persons who avoid both ends of ratings choose the most popular codes throughout.
    outer = np.array([np.isin(row, item.levels[[0, -1]]) for row, item in zip(values, items, strict=True)])
    as_style = z_values(outer)
    return bool(evident and np.mean(as_scored**2) > max(np.mean(as_coded**2), as_style.mean() ** 2))


def split_key(key: tuple[str, ...], items: int) -> tuple[str, ...]:
    """One entry for each item, where ABDC stands for A, B, D, C."""
    return tuple(key[0]) if len(key) == 1 and len(key[0]) == items else key


def score(items: list[Item], key: tuple[str, ...], table: Table) -> tuple[list[Item], list[str], list[str]]:
    """The items as 0 and 1, with notes and warnings. A row that holds the key has no responses."""
    key = split_key(key, len(items))
    if len(key) != len(items):
        raise InputError(
            f"{option('key')} has {len(key)} entries, but {table.source} has {len(items)} items "
            f"({listing(item.name for item in items)}). Give one each, or choose with {option('columns')}. "
            f"A key of which items form which scales goes to {option('scales')}."
        )
    scored = [_scored(item, entry) for item, entry in zip(items, key, strict=True)]
    never_chosen = [f"{e} in {item.name}" for item, e in zip(scored, key, strict=True) if 1 not in item.codes]
    found = count_codes(items, np.arange(len(table.lines)))
    entries = listing((f"{item.name}: {entry}" for item, entry in zip(items, key, strict=True)), 3)
    notes = [
        remark(
            f"Scored with the key ({entries}). "
            f"The answers were {listing((f'{c} ({n:,})' for c, n in found.items()), 12)}.",
            published="The answers were scored as right or wrong by the test's key.",
        )
    ]
    row = _key_row(items, table, unscored=True)
    if row is not None and all(item.codes[row] == 1 for item in scored):
        notes.append(unpublished(f"Skipped {table.unit} {table.lines[row]}: the key, not a person."))
        for item in scored:
            item.codes[row] = MISSING
    elif len(items) == len(table.columns) and all(item.codes[0] == 1 for item in scored):
        notes.append(
            unpublished(
                f"Kept {table.unit} {table.lines[0]}, which has every item right. If it is the key, "
                "delete it."
            )
        )
    warnings: list[str] = []
    if never_chosen:
        warnings.append(advised(f"Nobody chose {listing(never_chosen, 4)}.", f"Check {option('key')}."))
    if miskeyed := _against_the_rest(scored):
        warnings.append(
            advised(
                f"Possibly miskeyed: {listing(miskeyed)}. Persons with the keyed answer do worse on the "
                "other items.",
                f"Check {option('key')}.",
            )
        )
    if odd := _no_options(items, key):
        warnings.append(
            advised(
                f"{listing(odd)} counted as a wrong answer.",
                f"If it means no answer, give {option('missing', odd)}.",
            )
        )
    return [item.without(item.levels[item.counts == 0]) for item in scored], notes, warnings


def _against_the_rest(scored: list[Item]) -> list[str]:
    """The names of the items that correlate negatively with the sum of the others."""
    scores = standardised(sampled_values(scored))
    with_rest = (scores * (scores.sum(axis=0) - scores)).sum(axis=1)
    return [item.name for item, covariance in zip(scored, with_rest, strict=True) if covariance < 0]


def _scored(item: Item, entry: str) -> Item:
    """The item as 1 for the keyed answer, and 0 for any other."""
    column, wanted = item.column, meaning(entry)
    answers = [meaning(cell) for cell in column.cells]
    right = np.array([answer == wanted for answer in answers])[column.codes]
    if not item.labels:
        right |= item.values() == wanted  # an answer such as "2 - Paris"
    in_words = np.array([answer in item.stray_text for answer in answers])[column.codes]
    codes = np.where((item.codes != MISSING) | in_words, right, MISSING)
    return Item(column, codes.astype(np.int8), np.array([0.0, 1.0]))


def _no_options(items: list[Item], key: tuple[str, ...]) -> list[str]:
    """Answers that are never right, and lie outside the run of options from 1."""
    numbers = {level for item in items if not item.labels for level in item.levels.tolist()}
    options = 1
    while options in numbers:
        options += 1
    odd = [tidy(number) for number in sorted(numbers) if not 0 < number < options]
    odd += sorted({word for item in items for word in item.stray_text})
    return [answer for answer in odd if meaning(answer) not in map(meaning, key)]
