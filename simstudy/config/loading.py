"""From a YAML file or a mapping to a checked config, with the files and code that it names."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticCustomError
from threadpoolctl import threadpool_limits

from simstudy.config.own_code import look_for_code_in
from simstudy.config.populations import own_modules
from simstudy.config.published import Cell, read_published
from simstudy.config.readiness import ready_to_run
from simstudy.config.schema import Config, explain_any
from simstudy.config.yaml_reader import Document, Place, place_text
from simstudy.errors import InputError, option
from simstudy.methods import UserMethod, problem

Source = str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """A study to run. `code_folder` is where the user's own methods are looked for, if it has any."""

    config: Config
    published: list[Cell]
    code_folder: str | None = None


def load_request(source: Source, **overrides: int | None) -> Request:
    """The study, ready to run, or an `InputError` that names the place. An override of None is none."""
    document = None if isinstance(source, Mapping) else Document(Path(source))
    data = document.data if document else source
    given = {key: value for key, value in overrides.items() if value is not None}
    try:
        if not isinstance(data, Mapping):
            raise problem("needs `key: value` entries. `simstudy init` writes a config to start from.")
        folder = document.path.parent if document else Path()
        return _request(Config.model_validate({**data, **given}), folder)
    except (ValidationError, PydanticCustomError) as error:
        place, message = explain_any(error)
    if place and place[0] in given:
        raise InputError(f"{option(str(place[0]))} {message}")
    place = _as_written(place, data)
    raise document.error(place, message) if document else InputError(f"{place_text(place)}: {message}")


def _request(config: Config, folder: Path) -> Request:
    modules = own_modules(config)
    code_folder = str(folder.resolve()) if modules else None
    look_for_code_in(code_folder, modules)
    for _, place, method in config.methods():
        try:
            if isinstance(method, UserMethod):
                method.load(folder)
        except InputError as error:
            raise problem(error.reason, *place) from None
    # On a busy machine, threads that wait for each other make a large population's trial many times slower.
    with threadpool_limits(1):
        config = ready_to_run(config, folder)
    if not (config.tables and config.tables.published and config.tables.published.file):
        return Request(config, [], code_folder)
    file = folder / config.tables.published.file
    if not file.is_file():
        raise problem(
            f"{file} does not exist. Put it there, or remove `file`.", "tables", "published", "file"
        )
    return Request(config, read_published(file, config, declared_only=True), code_folder)


def _as_written(place: Place, data: Any) -> Place:
    """The place, without the list positions where the user wrote a single value."""
    written: list[str | int] = []
    for part in place:
        is_single_value = isinstance(part, int) and not isinstance(data, list | tuple)
        if is_single_value or part == "[key]":  # pydantic's mark for an error in a key, not in its value
            continue
        written.append(part)
        if isinstance(part, int):
            data = data[part] if part < len(data) else None
        else:
            data = data.get(part) if isinstance(data, Mapping) else None
    return tuple(written)
