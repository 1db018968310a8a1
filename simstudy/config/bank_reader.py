"""From a response file and its key to an item bank, by the reader that `analyze` uses."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from simstudy.config.key_file import WrittenKey
from simstudy.errors import SPELLING, InputError, counted, listing
from simstudy.files.coding import Item
from simstudy.files.items import answered, select_items
from simstudy.files.reading import Reading
from simstudy.populations.item_bank import MEASURED, ItemBank
from simstudy.populations.real import ReadingOptions
from simstudy.responses import MISSING, Responses

_WITHOUT_KEY = "all"  # the one scale of a file that has no key


def read_bank(path: Path, key: WrittenKey | None, options: ReadingOptions) -> ItemBank:
    """The bank, or an `InputError` whose advice is in the words of a config."""
    spelling = SPELLING.set(_as_setting)
    try:
        return _read(path, key, Reading.of(**dict(options)))
    except InputError as error:
        advises_columns = any("columns" in fix for fix in (error.fix, *error.alternatives.values()))
        if key and advises_columns:
            raise InputError(f"{error.reason} To leave a column out, take it out of the key.") from None

        def spelled(fix: Mapping[str, object]) -> str:
            settings = options.model_dump(exclude_defaults=True) | dict(fix)
            return f"reading: {_as_yaml({name: v for name, v in settings.items() if v is not None})}"

        raise InputError(error.advised("In `population`, write", spelled)) from None
    finally:
        SPELLING.reset(spelling)


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _as_setting(keyword: str, value: object) -> str:
    """An option of the reader, as a message to the writer of a config names it."""
    if keyword == "scales":
        return "`scales`"
    if keyword not in ReadingOptions.model_fields:  # a study does not have it
        return f"`analyze --{keyword}`" if value is None else f"`analyze --{keyword} {value}`"
    return f"`reading: {{{keyword}: {'...' if value is None else _as_yaml(value)}}}`"


def _as_yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _read(path: Path, key: WrittenKey | None, reading: Reading) -> ItemBank:
    if key and reading.columns:
        raise InputError("`scales` chooses the items, so `reading` takes no `columns`. Remove them.")
    if key:
        reading = replace(reading, columns=tuple(key.patterns), in_table_order=True)
    selection = select_items(path, reading)
    table = selection.table
    items = [item for item in selection.items if len(item.levels) > 1]
    names = [item.name for item in items]
    if len(items) < 2:
        raise InputError(f"{table.source} has {counted(len(items), 'varying item')}. It needs at least 2.")
    signs = np.ones((len(items), 1))
    if key:
        signs = key.signs(names, lambda entry: [column.name for column in table.matching([entry])])
    rows = np.flatnonzero(answered(items))
    notes = [*table.notes, *selection.notes, *selection.warnings]
    if constant := [item.name for item in selection.items if item not in items]:
        notes.append(f"Dropped {listing(constant)}: the responses do not vary.")
    if empty := len(table.lines) - len(rows):
        notes.append(f"Left out {counted(empty, 'row')} with no response.")
    responses, categories = _coded(items, rows, signs != 0)
    return ItemBank(
        responses,
        categories,
        tuple(key.scales) if key else (_WITHOUT_KEY,),
        signs.astype(np.int8),
        table.lines[rows],
        file_digest(path),
        tuple(f"{path.name}: {note}" for note in notes),
    )


def _coded(items: list[Item], rows: np.ndarray, members: np.ndarray) -> tuple[Responses, np.ndarray]:
    """These rows' responses, and each item's number of categories. `members` is items x scales."""
    coded = all(item.categorical for item in items)
    values = np.empty((len(items), len(rows)), dtype=np.int8 if coded else float)
    categories = np.full(len(items), MEASURED)
    for number, item in enumerate(items):
        if not item.categorical:
            values[number] = item.values()[rows]
            continue
        first_scale = members[number].argmax()
        offered = _offered(item, [items[other] for other in np.flatnonzero(members[:, first_scale])])
        # A missing response has the code -1, and so takes the last entry.
        codes = [*map(offered.index, item.level_names), MISSING if coded else np.nan]
        values[number] = np.array(codes)[item.codes[rows]]
        categories[number] = len(offered)
    return Responses(values, tuple(item.name for item in items)), categories


def _offered(item: Item, scale: list[Item]) -> list[str]:
    """The item's answers, with any that nobody chose: those of a fuller item of its scale, if it has most.

    Merged categories and careless answers then mean the same in all the items.
    """
    own = item.level_names
    if len(own) <= 2:  # two answers are a format of their own
        return own
    for other in sorted(scale, key=lambda other: -len(other.levels)):
        has_most = other.categorical and len(own) < len(other.levels) < 2 * len(own)
        if has_most and [name for name in other.level_names if name in own] == own:
            return other.level_names
    return own
