"""Choose a table's items, or ask where it holds several questionnaires or columns that may be items."""

from collections import Counter, defaultdict
from itertools import groupby

from simstudy.errors import InputError, counted, listing, option
from simstudy.files.blocks import FEWEST_ITEMS, LARGE_BLOCK
from simstudy.files.checks.derived import find_derived
from simstudy.files.checks.design import is_named_weight
from simstudy.files.checks.far_codes import without_far_codes
from simstudy.files.coding import Item
from simstudy.files.ids import is_sparse_id, stem
from simstudy.files.membership import Membership, find_members
from simstudy.files.reading import Reading
from simstudy.files.response_scales import ResponseScale
from simstudy.files.table import Table
from simstudy.remarks import advised, remark, unpublished

# A test may have two formats, such as ratings and a true/false lie scale. More mark a whole survey.
_MOST_FORMATS = 2
# With this share of the items in runs shorter than a block, formats alternate, as only within one test.
_ALTERNATING = 0.25
_MOST_LISTED, _MOST_COMMANDS, _MOST_EXCLUDED = 6, 3, 6  # so that a refusal fits one screen

Questionnaires = dict[ResponseScale, list[Item]]


def choose_items(
    candidates: list[Item], table: Table, reading: Reading
) -> tuple[list[Item], list[str], list[str]]:
    """The candidates that are items, with notes and warnings. Constant ones stay, to be dropped by name."""
    varying = [item for item in without_far_codes(candidates) if len(item.levels) > 1]
    derived = find_derived(varying)
    # Among measurements, these two would pass for more of them.
    records = [item for item in varying if is_sparse_id(item) or is_named_weight(item.column)]
    found = find_members([item for item in varying if item not in derived and item not in records])
    notes, warnings = [], []
    if not found.items:
        found.items.update(found.scales)
        if len(found.items) > FEWEST_ITEMS:
            warnings.append(
                advised(
                    "No columns share a response scale or a name, so all were taken as items.",
                    f"Use {option('columns')} or {option('exclude')} if some are not.",
                )
            )
    items = [item for item in found.scales if item in found.items]
    others = [item for item in varying if item not in found.items and item not in derived]
    if not warnings:  # without a block, there are no questionnaires to tell apart
        warnings += _check_questionnaires(items, found, table, reading)
    if found.doubtful:
        raise _question(items, found.doubtful, others, table, reading)
    if derived:
        notes.append(
            unpublished(f"Left out {listing((f'{i.name} ({how})' for i, how in derived.items()), 4)}.")
        )
    if ticks := _ticks(candidates, items):
        notes.append(
            unpublished(f"Left out {_names(ticks)}: one value or blank, like a box that was ticked or not.")
        )
    if others:
        notes.append(
            remark(
                f"Left out {_names(others)}: outside the blocks of items ({_summary(items, table)}). "
                f"To add any, name all the items with {option('columns')}.",
                published=f"We did not count {_names(others)} among the items.",
            )
        )
    if found.admitted:
        warnings.append(
            advised(
                f"Taken as items, though the name, codes or correlations differ: {_names(found.admitted)}.",
                f"Use {option('exclude')} for what is not an item.",
            )
        )
    gone = {item.column for item in (*derived, *ticks, *others)}
    return [item for item in candidates if item.column not in gone], notes, warnings


def _ticks(candidates: list[Item], items: list[Item]) -> list[Item]:
    """Tick boxes beside a test. Among its items, or without one, they are left for a refusal."""
    stems = {stem(item.name) for item in items} - {None}
    ticks = [item for item in candidates if item.ticked and stem(item.name) not in stems]
    if len(items) <= FEWEST_ITEMS:
        return []
    have_stems = sum(stem(item.name) in stems for item in items) > len(items) / 2
    # Among items that are named by words, one may have a single code and some gaps.
    return [tick for tick in ticks if have_stems or tick.labels]


def _question(
    items: list[Item], doubtful: list[Item], others: list[Item], table: Table, reading: Reading
) -> InputError:
    """The refusal that offers the items without the doubtful columns, and with them."""
    columns = {item.column for item in doubtful}
    names = list(dict.fromkeys(column.name for column in table.columns if column in columns))
    # Excluding a column would make the next of the others a neighbour of the items, and doubtful in turn.
    excludable = len(doubtful) == len(others) and len(others) <= _MOST_EXCLUDED
    without = {"exclude": [*reading.exclude, *names]} if excludable else _choosing(items, table)
    return InputError(
        f"{table.source}: it is not clear whether to analyse {listing(names, _MOST_EXCLUDED)} with the items "
        f"({_summary(items, table)}). The name, the codes or the correlations set such a column apart.",
        without,
        {"to analyse them too": _choosing(items + doubtful, table)},
    )


def _check_questionnaires(items: list[Item], found: Membership, table: Table, reading: Reading) -> list[str]:
    """Refuse several questionnaires. Return a warning for two formats that may be one test."""
    parts = _questionnaires(items, found.scales, reading.any_scale)
    if len(parts) < 2:
        return []
    described = [f"{_summary(part, table)}, {scale}" for scale, part in parts.items()]
    one_estimator = reading.any_scale or len({scale.categorical for scale in parts}) == 1
    two_formats = len(parts) <= _MOST_FORMATS and one_estimator
    if two_formats and len(items) == len(found.scales):
        # A few items in another format, amid the rest or numbered through with it, are no questionnaire.
        fewer = min(parts.values(), key=len)
        amid = items[0] not in fewer and items[-1] not in fewer
        if len(fewer) < LARGE_BLOCK and (amid or len({item.name_shape for item in items}) == 1):
            return []
        return [
            advised(
                f"Items on two response scales were analysed as one test: {'; '.join(described)}.",
                f"If they are two questionnaires, choose one with {option('columns')}.",
            )
        ]
    readings = {
        f"for {_spelled(part, table)}": _choosing(part, table)
        for part in list(parts.values())[:_MOST_COMMANDS]
    }
    together = {"for all of them as one test": _choosing(items, table)}
    (first, fix), *others = (together | readings if two_formats else readings | together).items()
    listed = "".join(f"\n  {line}" for line in described[:_MOST_LISTED])
    if len(parts) > _MOST_LISTED:
        listed += f"\n  and {len(parts) - _MOST_LISTED} more"
    raise InputError(
        f"{table.source} seems to hold several questionnaires. The first command is {first}.{listed}",
        fix,
        dict(others),
    )


def _questionnaires(items: list[Item], scales: dict[Item, ResponseScale], any_scale: bool) -> Questionnaires:
    """The items of each scale that has a section of its own, categories first and then the largest."""
    categories = [item for item in items if scales[item].categorical]
    # Measurements change the estimator for all, so they are part of a test only if named exactly like it.
    shapes = {item.name_shape for item in categories}
    apart = [i for i in items if not (scales[i].categorical or any_scale or i.name_shape in shapes)]
    if len(categories) < FEWEST_ITEMS or len(apart) < FEWEST_ITEMS:
        apart = []
    rest = [item for item in items if item not in apart]
    sections = [list(section) for _, section in groupby(rest, scales.__getitem__)]
    alternating = sum(len(s) for s in sections if len(s) < FEWEST_ITEMS) >= _ALTERNATING * len(rest)
    # The tasks of one test are numbered through, whatever their codes for right and their maximum scores.
    points = all(scales[item].binary or scales[item].low == 0 for item in rest)
    scored = points and len({stem(item.name) for item in rest}) == 1
    parts: Questionnaires = defaultdict(list)
    commonest = Counter(scales[item] for item in rest).most_common(1)[0][0] if rest else ResponseScale()
    with_section = {scales[section[0]] for section in sections if len(section) >= FEWEST_ITEMS}
    for section in sections:
        own = scales[section[0]] in with_section and not (alternating or scored)
        parts[scales[section[0]] if own else commonest] += section
    for item in apart:
        parts[scales[item]].append(item)
    by_size = sorted(parts, key=lambda scale: -len(parts[scale]))
    first = [scale for scale in by_size if scale.categorical and len(parts[scale]) >= LARGE_BLOCK]
    return {scale: parts[scale] for scale in first + by_size}


def _choosing(items: list[Item], table: Table) -> dict[str, object]:
    """The keyword that chooses these items."""
    return {"columns": table.shorthand([item.column for item in items])}


def _spelled(items: list[Item], table: Table) -> str:
    return listing(table.shorthand([item.column for item in items]), 3)


def _summary(items: list[Item], table: Table) -> str:
    return f"{_spelled(items, table)}, {counted(len(items), 'item')}"


def _names(items: list[Item]) -> str:
    return listing(item.name for item in items)
