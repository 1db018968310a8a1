"""A file of published percentages: one row per cell, with its table, its levels and its `percent`."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from simstudy.config.table_specs import KEYS, METHOD_KEYS, RATES, Tables, parse_levels
from simstudy.errors import InputError, suggestion
from simstudy.files.cells import meaning, tidy
from simstudy.methods import explain

Cell = dict[str, Any]


def read_published(path: Path, tables: Tables) -> list[Cell]:
    from simstudy.files.table import read_table

    source = read_table(path, header=True)
    columns = {column.name.casefold(): column.as_written() for column in source.columns}
    known = ("table", "percent", "measure", *KEYS)
    for name in columns.keys() - set(known):
        raise InputError(f"{path}: unknown column '{name}'. {suggestion(name, known)}")
    for name in {"table", "percent"} - columns.keys():
        raise InputError(f"{path} has no column '{name}'. Add it.")
    cells, seen = [], set()
    for row, values in enumerate(zip(*columns.values(), strict=True)):
        if texts := {name: tidy(str(v)) for name, v in zip(columns, values, strict=True) if tidy(str(v))}:
            cell = _cell(texts, tables, source.place(row))
            identity = tuple(value for key, value in cell.items() if key != "percent")
            if identity in seen:
                raise InputError(f"{source.place(row)}: this cell appears twice. Keep one.")
            seen.add(identity)
            cells.append(cell)
    return cells


def _cell(texts: dict[str, str], tables: Tables, place: str) -> Cell:
    name, percent = texts.get("table", ""), meaning(texts.get("percent", "").removesuffix("%"))
    if name not in tables.show:
        raise InputError(f"{place}: the config shows no table '{name}'. {suggestion(name, tables.show)}")
    spec = tables.show[name]
    if spec.measure not in RATES or texts.get("measure", spec.measure).casefold() != spec.measure:
        raise InputError(
            f"{place}: table {name} measures `{spec.measure}`. Compare a rate with the same rate."
        )
    if not isinstance(percent, float) or not 0 <= percent <= 100:
        raise InputError(
            f"{place}: percent should be a number from 0 to 100, but is '{texts.get('percent', '')}'."
        )
    for key in {*spec.rows, *spec.columns} - texts.keys():
        raise InputError(f"{place}: table {name} needs a value for {key}. Add it.")
    cell: Cell = {"table": name, "percent": percent}
    for key in (key for key in KEYS if key in texts):
        try:
            (cell[key],) = parse_levels(
                key, texts[key] if key in (*METHOD_KEYS, "scales") else meaning(texts[key])
            )
        except ValidationError as error:
            raise InputError(f"{place}: {key} {explain(error)[1]}") from None
    return cell
