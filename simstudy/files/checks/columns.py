"""Say which columns should not be among the items, all at once."""

from simstudy.errors import InputError, listing, option
from simstudy.files.checks.derived import find_copies, find_sums
from simstudy.files.checks.far_codes import far_codes
from simstudy.files.checks.foreign import find_foreign
from simstudy.files.coding import Item
from simstudy.files.reading import Reading
from simstudy.files.table import Table

_MOST_EXCLUDED = 6


def check_columns(items: list[Item], table: Table, reading: Reading) -> tuple[list[str], list[str]]:
    """Refuse columns that are no items. Return notes on doubtful ones, and warnings of chosen ones."""
    strays = far_codes([item for item in items if not item.labels and len(item.levels)])
    usable = [item.without(strays[item]) if item in strays else item for item in items]
    usable = [item for item in usable if len(item.levels) > 1]
    copies = find_copies(usable)
    reasons = [f"{copy.name} is a copy of {original.name}, or its reverse" for copy, original in copies[:4]]
    out = [copy for copy, _ in copies]
    if sums := find_sums([item for item in usable if item not in out]):
        reasons.append(f"{_names(sums)} can be computed from other columns, as a sum or a mean")
        out += sums
    if reading.columns:
        return [], [f"{reason}. That can add a dimension: leave it out." for reason in reasons]
    foreign, doubtful = find_foreign([item for item in usable if item not in out], reading.any_scale)
    if foreign:
        reasons.append(f"name, scale or weak correlations set {_names(foreign)} apart")
    if out + foreign:
        names = {item.name for item in out + foreign}
        raise InputError(
            f"{table.source}: not every column seems to be an item: {'; '.join(reasons)}. "
            f"To keep any of them, name all the items with {option('columns')}.",
            _leaving_out([item.name for item in items if item.name in names], items, table, reading),
        )
    if not doubtful:
        return [], []
    return [
        f"Taken as items, though on another scale than most: {_names(doubtful)}. Use {option('exclude')} "
        "for what is not an item."
    ], []


def _names(items: list[Item]) -> str:
    return listing(item.name for item in items)


def _leaving_out(names: list[str], items: list[Item], table: Table, reading: Reading) -> dict[str, object]:
    """The items as one range, where that is shorter than the list of all else."""
    kept = [item.column for item in items if item.name not in names and len(item.levels) > 1]
    if len(names) > _MOST_EXCLUDED and kept:
        span = f"{kept[0].name}:{kept[-1].name}"
        first = table.columns.index(kept[0])
        if span.count(":") == 1 and table.columns[first : first + len(kept)] == kept:
            return {"columns": [span]}
    return {"exclude": [*reading.exclude, *dict.fromkeys(names)]}
