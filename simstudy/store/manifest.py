"""What a stored study is: its config, and the definition of everything that its rows depend on."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import ValidationError

import simstudy
from simstudy.config.published import Cell
from simstudy.config.schema import FAMILIES, Config
from simstudy.errors import InputError
from simstudy.store.migration import from_format_1

FORMAT = 2


@dataclass(frozen=True)
class Manifest:
    """`config` is the latest run's. `definitions` also covers what earlier runs stored."""

    config: Config
    published: list[Cell]
    definitions: dict[str, Any]
    environments: list[dict[str, str]]

    @classmethod
    def parse(cls, content: bytes, place: str) -> "Manifest":
        try:
            stored = json.loads(content)
            if stored["format"] == 1:
                stored = from_format_1(stored)
            if stored["format"] != FORMAT:
                raise InputError(
                    f"{place} has store format version {stored['format']}, but simstudy "
                    f"{simstudy.__version__} knows only versions up to {FORMAT}. Upgrade simstudy."
                )
            return cls(
                Config.model_validate(stored["config"]),
                [Cell.model_validate(cell) for cell in stored["published"]],
                {key: _with_new_options(key, value) for key, value in stored["definitions"].items()},
                list(stored["environments"]),
            )
        except InputError:
            raise
        except ValidationError:
            raise InputError(
                f"{place} holds a config that this simstudy cannot read. Upgrade simstudy."
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{place} is damaged or is not simstudy's. Restore it, or use a new folder."
            ) from None

    def serialise(self) -> str:
        stored = {
            "format": FORMAT,
            "config": self.config.model_dump(mode="json", exclude_none=True),
            "definitions": self.definitions,
            "environments": self.environments,
            "published": [cell.model_dump() for cell in self.published],
        }
        return json.dumps(stored, indent=1) + "\n"

    def followed_by(self, newer: "Manifest") -> "Manifest":
        """The manifest once `newer`'s rows join these. The two must have no `conflicts`."""
        environments = self.environments + [e for e in newer.environments if e not in self.environments]
        return replace(newer, definitions=self.definitions | newer.definitions, environments=environments)


def method_key(kind: str, name: str) -> str:
    """Where a method stands among the definitions."""
    return f"measures.{name}" if kind == "measure" else f"analysis.{kind}s.{name}"


def data_key(file: str) -> str:
    """Where the digest of a response file stands among the definitions."""
    return f"data.{file}"


def _with_new_options(key: str, definition: Any) -> Any:
    """The stored definition, with the default of each option that its method has gained since."""
    for kind, family in FAMILIES.items():
        if key.startswith(method_key(kind, "")) and definition["method"] in family.members:
            defaults = family.members[definition["method"]].model_construct()
            return defaults.model_dump(mode="json", exclude={"label"}) | definition
    return definition


class Conflict(NamedTuple):
    """`part` is the option of the definition `key` that differs, if it has options."""

    key: str
    part: tuple[str, ...]
    stored: Any
    new: Any

    @property
    def text(self) -> str:
        stored, new = ("not set" if value is None else json.dumps(value) for value in (self.stored, self.new))
        return f"{'.'.join([self.key, *self.part])} ({stored} against {new})"


def conflicts(stored: dict[str, Any], new: dict[str, Any]) -> list[Conflict]:
    """Whatever both define, but differently."""
    return [found for key in new if key in stored for found in _differences(key, (), stored[key], new[key])]


def _differences(key: str, part: tuple[str, ...], old: Any, new: Any) -> Iterator[Conflict]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            # Format 1 knew a user's function by its `version` alone.
            source_unknown = (*part, name) == ("source",) and not (name in old and name in new)
            if not source_unknown:
                yield from _differences(key, (*part, name), old.get(name), new.get(name))
    elif old != new:
        yield Conflict(key, part, old, new)
