"""From a YAML file or a mapping to a checked config, with the files and code that it names."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from simstudy.config.published import Cell, read_published
from simstudy.config.schema import Config
from simstudy.config.yaml_reader import Document, Place, place_text
from simstudy.errors import InputError
from simstudy.methods import UserMethod, explain


@dataclass(frozen=True)
class Request:
    """A study to run. `code_folder` is where the user's own methods are looked for, if it has any."""

    config: Config
    published: list[Cell]
    code_folder: str | None = None


def look_for_code_in(folder: str | None) -> None:
    # Last on the path, so that a stray file beside a config cannot stand in for a library.
    if folder and folder not in sys.path:
        sys.path.append(folder)


def load_request(source: str | PathLike[str] | Mapping[str, Any], **overrides: int | None) -> Request:
    document = None if isinstance(source, Mapping) else Document(Path(source))
    data = document.data if document else source
    given = {key: value for key, value in overrides.items() if value is not None}

    def error(place: Place, message: str) -> InputError:
        if place and place[0] in given:
            return InputError(f"--{place[0]} {message}")
        place = _as_written(place, data)
        return document.error(place, message) if document else InputError(f"{place_text(place)}: {message}")

    if not isinstance(data, Mapping):
        raise error((), "needs `key: value` entries. `simstudy init` writes a config to start from.")
    try:
        config = Config.model_validate({**data, **given})
    except ValidationError as invalid:
        raise error(*explain(invalid)) from None

    folder = document.path.parent if document else Path()
    own_code = [(place, method) for _, place, method in config.methods() if isinstance(method, UserMethod)]
    code_folder = str(folder.resolve()) if own_code else None
    look_for_code_in(code_folder)
    for place, method in own_code:
        try:
            method.function()
        except InputError as problem:
            raise error(place, str(problem)) from None
    published = []
    if config.tables and config.tables.published:
        file = folder / config.tables.published.file
        if not file.is_file():
            raise error(
                ("tables", "published", "file"),
                f"{file} does not exist. Put it there, or remove `published`.",
            )
        published = read_published(file, config.tables)
    return Request(config, published, code_folder)


def _as_written(place: Place, data: Any) -> Place:
    """Leave out the list positions where the user wrote a single value."""
    written: list[str | int] = []
    for part in place:
        if (isinstance(part, int) and not isinstance(data, list | tuple)) or part == "[key]":
            continue
        written.append(part)
        data = data[part] if isinstance(part, int) else data.get(part) if isinstance(data, Mapping) else None
    return tuple(written)
