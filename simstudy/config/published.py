"""A file of published results: one row per cell, with its table, its levels and its value."""

from itertools import islice, zip_longest
from pathlib import Path

from simstudy.config.columns import METHOD_KEYS, RATES
from simstudy.config.schema import Config
from simstudy.config.table_specs import TableSpec
from simstudy.errors import InputError, suggestion
from simstudy.files.cells import meaning, tidy
from simstudy.methods import Options

MAX_ROWS = 100_000
_OTHER_NAMES = {"mean_error": "bias", "mean_absolute_error": "mae"}
_NO_FACTOR = ("overall", "all")
# The columns that give a factor's name and its level. No factor can have a name in brackets.
_BY, _LEVEL = "(by)", "(level)"


class Cell(Options):
    """`levels` holds one level of each key, or several that the cell pools. A rate's `value` is a percent."""

    table: str
    measure: str
    value: float
    levels: dict[str, tuple[str | int | float, ...]]


def read_published(path: Path, config: Config, declared_only: bool = False) -> list[Cell]:
    """The file's cells. With `declared_only`, a config that shows tables must show each that they name."""
    from simstudy.files.formats import read_rows

    rows = [(line, list(map(tidy, row))) for line, row in islice(read_rows(path, None, None), MAX_ROWS + 1)]
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows, the limit for published values.")
    # A title may stand above the header.
    start = next((n for n, (_, row) in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    names = _column_names(rows[start][1] if rows else [], config, path)
    cells: dict[tuple[object, ...], Cell] = {}
    for line, row in rows[start + 1 :]:
        try:
            if texts := {name: text for name, text in zip_longest(names, row) if text}:
                cell = _cell(texts, config, declared_only)
                if cells.setdefault((cell.table, cell.measure, *cell.levels.items()), cell) is not cell:
                    raise InputError("this cell appears twice. Keep one.")
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not cells:
        raise InputError(f"{path} has no published values under its header.")
    return list(cells.values())


def _column_names(written: list[str], config: Config, path: Path) -> list[str]:
    """What each column of the header holds. A factor called `value` or `level`, say, takes that column."""
    known = {name: name for name in ("table", "measure", "percent", "")}
    known |= {"value": "percent", "method": "rule", "by": _BY, "level": _LEVEL}
    known |= {key.casefold(): key for key in config.table_keys}
    for name in written:
        if name.casefold() not in known:
            raise InputError(f"{path}: unknown column '{name}'. {suggestion(name, filter(None, known))}")
    names = [known[name.casefold()] for name in written]
    if "percent" not in names:
        raise InputError(f"{path} has no column 'percent' or 'value'. Add one.")
    for name in filter(None, names):
        if names.count(name) > 1:
            raise InputError(f"{path} has two columns for the {name}. Keep one.")
    return names


def _cell(texts: dict[str, str], config: Config, declared_only: bool) -> Cell:
    if not all(texts):
        raise InputError(
            "a value stands outside the named columns. Put quotes around one that holds a comma."
        )
    table = texts.get("table", "published")
    shown = config.tables.show if config.tables else {}
    if declared_only and shown and table not in shown:
        raise InputError(f"the config shows no table '{table}'. {suggestion(table, shown)}")
    spec = shown.get(table)
    by = texts.get(_BY, _NO_FACTOR[0])
    if by.casefold() not in _NO_FACTOR:
        if by not in config.table_keys or _LEVEL not in texts:
            raise InputError(f"`by` needs a factor, and its `level`. {suggestion(by, config.table_keys)}")
        texts = texts | {by: texts[_LEVEL]}
    levels = {key: _levels(key, texts[key], config) for key in config.table_keys if key in texts}
    measure = _measure(texts, spec, config)
    if spec and spec.measure == measure:
        for key in (*spec.rows, *spec.columns):
            if key not in levels:
                raise InputError(f"table {table} needs a value for {key}. Add it.")
    value = meaning(texts.get("percent", "").removesuffix("%"))
    if not isinstance(value, float) or (measure in RATES and not 0 <= value <= 100):
        wanted = "a percent from 0 to 100" if measure in RATES else "a number"
        raise InputError(f"the value should be {wanted}, but is '{texts.get('percent', '')}'.")
    return Cell(table=table, measure=measure, value=value, levels=levels)


def _measure(texts: dict[str, str], spec: TableSpec | None, config: Config) -> str:
    written = texts.get("measure", spec.measure if spec else "correct")
    known = _OTHER_NAMES | {name.casefold(): name for name in (*RATES, *config.means)}
    if written.casefold() not in known:
        raise InputError(f"'{written}' is not a rate or a mean of this study. {suggestion(written, known)}")
    return known[written.casefold()]


def _levels(key: str, text: str, config: Config) -> tuple[str | float, ...]:
    """The levels that a text names: `2,4,6` is three, but `0,4` is one where the design has 0.4."""
    if key in METHOD_KEYS:
        return (text,)
    number = meaning(text)
    for whole in (text, number):
        if key in config.design.factors and (level := config.design.find_level(key, whole)) is not None:
            return (level,)
    return tuple(part.strip() for part in text.split(","))
