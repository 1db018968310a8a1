"""The response files and keys that a config's populations name.

Each is read once, by the process that reads the config. The stored config gets the keys, and the files'
names without the folders that lie outside the config's.
"""

import json
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from simstudy.config.design import Design
from simstudy.config.key_file import BY_NAMES, WrittenKey, read_key
from simstudy.config.populations import bank_name, sections_of
from simstudy.config.schema import Config
from simstudy.errors import InputError
from simstudy.methods import problem
from simstudy.populations.item_bank import ItemBank
from simstudy.populations.real import RealData


def with_real_data(config: Config, folder: Path) -> Config:
    """The config with the files read that it names, and with their names as they may be stored."""
    written = _real_populations(config)
    if not written:
        return config
    paths = [path for each in written for path in (each.data, each.scales) if isinstance(path, str)]
    names = _stored_names(paths)
    key_files = dict.fromkeys(each.scales for each in written if isinstance(each.scales, str))
    moved = {path: name for path, name in names.items() if name != path}
    _refuse_paths_as_levels(config.design, moved)
    config = config.changed(
        population=_renamed(config.population, moved),
        design=_renamed(config.design.written(), moved),
        scale_keys={names[path]: _key(path, folder).entries for path in key_files},
    )
    files = {name: folder / Path(path).expanduser() for path, name in names.items()}
    banks: dict[str, ItemBank] = {}
    for population in _real_populations(config):
        if bank_name(population) not in banks:
            try:
                banks[bank_name(population)] = bank_of(config, population, files[population.data])
            except InputError as error:
                raise problem(error.reason, "population", "data") from None
    return config.with_banks(banks)


def bank_of(config: Config, population: RealData, file: Path) -> ItemBank:
    """The population's bank, read from this file with the config's own copy of the key."""
    from simstudy.config.bank_reader import read_bank  # most studies need no reader

    scales = config.scale_keys[population.scales] if isinstance(population.scales, str) else population.scales
    key = None if scales is None else read_key(scales)
    return read_bank(file, key, population.reading)


def notes_on_real_data(config: Config) -> list[str]:
    """What the reader has left out of the files, or has doubts about."""
    return list(dict.fromkeys(note for bank in config.banks.values() for note in bank.notes))


def _real_populations(config: Config) -> list[RealData]:
    found = []
    for section in sections_of(config):
        if isinstance(section, dict) and "data" in section:
            # The check of each population reports these, with their place.
            with suppress(ValidationError, PydanticCustomError):
                found.append(RealData.model_validate(section))
    return found


def _key(path: str, folder: Path) -> WrittenKey:
    try:
        if path == BY_NAMES:
            raise InputError(
                "a study's truth needs a written key. `simstudy analyze FILE --scales names --export DIR` "
                "writes one as scales.yaml."
            )
        return read_key(folder / Path(path).expanduser())
    except InputError as error:
        raise problem(error.reason, "population", "scales") from None


def stored_name(path: str) -> str:
    """What a stored study calls the file: a path that leaves the config's folder may name its user."""
    parts = PurePath(path)
    is_outside = parts.anchor or path.startswith("~") or ".." in parts.parts
    return parts.name if is_outside else path


def _stored_names(paths: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for path in dict.fromkeys(paths):
        name = stored_name(path)
        if name in names.values():
            message = f"names two files {name}, which a stored study could not tell apart. Rename one."
            raise problem(message, "population")
        names[path] = name
    return names


def _refuse_paths_as_levels(design: Design, paths: dict[str, str]) -> None:
    # A level without a name of its own is called by its JSON, in which a backslash is doubled.
    escaped = [json.dumps(path, ensure_ascii=False)[1:-1] for path in paths]
    for factor in design.factors:
        for level in design.levels(factor):
            if level in paths or any(path in str(level) for path in escaped):
                raise problem(
                    "a level's name goes into every row, so it cannot hold a path of this machine. Name the "
                    "levels, as in `{first: ..., second: ...}`.",
                    "design",
                    factor,
                )


def _renamed(written: Any, names: dict[str, str]) -> Any:
    """A part of a config, with each of these texts replaced wherever it is a value."""
    if isinstance(written, dict):
        return {key: _renamed(value, names) for key, value in written.items()}
    if isinstance(written, list):
        return [_renamed(entry, names) for entry in written]
    return names.get(written, written) if isinstance(written, str) else written
