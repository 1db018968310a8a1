"""What a stored study is: its config, and the definition of everything that its rows depend on."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

import simstudy
from simstudy.config.published import Cell
from simstudy.config.schema import Config
from simstudy.errors import InputError, listing

FORMAT = 1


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
            if stored["format"] != FORMAT:
                raise InputError(
                    f"{place} has store format version {stored['format']}, but simstudy "
                    f"{simstudy.__version__} knows only version {FORMAT}. Upgrade simstudy."
                )
            config = Config.model_validate(stored["config"])
            return cls(
                config, list(stored["published"]), dict(stored["definitions"]), list(stored["environments"])
            )
        except InputError:
            raise
        except ValidationError:
            raise InputError(
                f"{place} holds a config that this simstudy cannot read. Upgrade simstudy."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{place} is damaged or is not simstudy's. Restore it, or use a new folder."
            ) from None

    def serialise(self) -> str:
        stored = {
            "format": FORMAT,
            "config": self.config.model_dump(mode="json", exclude_none=True),
            "definitions": self.definitions,
            "environments": self.environments,
            "published": self.published,
        }
        return json.dumps(stored, indent=1) + "\n"

    def followed_by(self, newer: "Manifest", refusal: str) -> "Manifest":
        """The manifest once `newer`'s rows join these. {} in `refusal` takes the keys that differ."""
        if differences := list(conflicts(self.definitions, newer.definitions)):
            raise InputError(refusal.replace("{}", listing(differences, most=20)))
        environments = self.environments + [e for e in newer.environments if e not in self.environments]
        return replace(newer, definitions=self.definitions | newer.definitions, environments=environments)


def conflicts(stored: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """Each key that both define, but differently."""
    for name in new:
        if name in stored:
            yield from _differences(name, stored[name], new[name])


def _differences(key: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for part in old | new:
            yield from _differences(f"{key}.{part}", old.get(part), new.get(part))
    elif old != new:
        yield f"{key} ({json.dumps(old)} against {json.dumps(new)})"
