"""The user's own factors: their levels, and the `$name` that puts a level into the population."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue, model_validator
from pydantic_core import PydanticSerializationError, to_jsonable_python

from simstudy.config.columns import RESERVED
from simstudy.config.levels import as_list
from simstudy.config.scales import Persons
from simstudy.config.yaml_reader import MAX_VALUES, Place, plain_value
from simstudy.errors import listing, suggestion
from simstudy.methods import problem
from simstudy.populations.distributions import Distribution

Name = str | int | float
_LONGEST_NAME = 100
_FACTOR = re.compile(r"[^\W\d][\w-]*")
_REFERENCE = re.compile(r"\$([\w-]+)((?:\.[\w-]+)*)")
_MERGE = "<<"
# Levels inside levels may go deeper than a file does, but must stay far from Python's limit on recursion.
_DEEPEST = 100


def as_json(value: Any) -> Any:
    """The value in the types of JSON. A config given from Python may hold tuples and numpy values."""
    try:
        return to_jsonable_python(value, fallback=lambda array: array.tolist())
    except (AttributeError, PydanticSerializationError):
        raise problem("can hold only numbers, text, lists and `key: value` entries.") from None


def level_name(value: Any) -> Name:
    """What a level is called in rows and tables. Text that spells a number is that number."""
    if value is None:
        return "none"
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False).replace('"', "")
    number = plain_value(value.strip()) if isinstance(value, str) else value
    if type(number) not in (int, float):
        return value
    return number + 0  # -0.0 is 0.0: equal levels must give equal seeds


def _named_levels(written: Any) -> dict[Name, JsonValue]:
    """A factor's levels by name, from `name: value` entries or from a list of bare values."""
    written = as_json(written)
    if isinstance(written, dict) and written:
        named_like_distributions = written.keys() <= Distribution.model_fields.keys()
        if named_like_distributions and any(isinstance(value, list) for value in written.values()):
            raise problem(
                f"`{next(iter(written))}` would be the name of a level here. Name a distribution, as in "
                "`{drawn: {uniform: [0.3, 0.6]}}`, or give the level another name."
            )
        entries: list[tuple[str | int, Any, Any]] = [(name, name, value) for name, value in written.items()]
    else:
        entries = [(index, value, value) for index, value in enumerate(as_list(written))]
    levels: dict[Name, JsonValue] = {}
    for place, label, value in entries:
        name = level_name(label)
        if name in levels:
            raise problem(f"duplicate: {name} appears twice. Remove one.", place)
        if not 0 < len(str(name).strip()) <= _LONGEST_NAME:
            message = f"a level needs a name of 1 to {_LONGEST_NAME} characters."
            raise problem(f"{message} Name the levels, as in `{{low: ..., high: ...}}`.", place)
        levels[name] = value
    return levels


class OwnFactors(BaseModel):
    """`persons`, and any others."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[Any, BeforeValidator(_named_levels)]]

    persons: Persons

    @model_validator(mode="before")
    @classmethod
    def _names_fit(cls, data: Any) -> Any:
        for name, levels in data.items() if isinstance(data, dict) else ():
            if not _FACTOR.fullmatch(str(name)) or len(name) > _LONGEST_NAME:
                raise problem("a factor's name is a letter, then letters, digits, - or _.", str(name))
            if name.casefold() in RESERVED:
                raise problem(f"the results have a column '{name}' already. Rename the factor.", name)
            if name == "persons" and isinstance(levels, dict):
                raise problem("only the levels of your own factors can be named. List the values.", name)
        return data


class Filler:
    """Replaces each `$name` by a condition's value, and notes which factors were `used`.

    `values` has None for a factor that the condition's design lacks.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._open: list[str] = []
        self._filled: dict[str, Any] = {}

    @property
    def used(self) -> set[str]:
        return set(self._filled)

    def fill(self, template: Any) -> Any:
        """The population's section, unless its references multiply it beyond the limit on values."""
        section = self._fill(template, ("population",))
        size = _size(section, {})
        # A config that is given from Python may be over the limit as it is written.
        if size > MAX_VALUES and size > _size([template, dict(self._values)], {}):
            raise problem(
                f"with each $name filled in, it is over the limit of {MAX_VALUES:,} values. Shorten it.",
                "population",
            )
        return section

    def _fill(self, template: Any, place: Place) -> Any:
        """The template filled in. A null's key is left out, and the entries of `<<` join their neighbours."""
        if len(place) > _DEEPEST:
            raise problem(f"with each $name filled in, it is over {_DEEPEST} deep. Flatten it.", *place[:2])
        if isinstance(template, str) and template.startswith("$"):
            return self._look_up(template, place)
        if isinstance(template, list):
            if not any(isinstance(entry, str | list | dict) for entry in template):
                return template  # such as a row of a large matrix
            return [self._fill(entry, (*place, index)) for index, entry in enumerate(template)]
        if not isinstance(template, dict):
            return template
        filled = {key: self._fill(value, (*place, key)) for key, value in template.items()}
        filled = {key: value for key, value in filled.items() if value is not None}
        merged = filled.pop(_MERGE, [])
        for entries in merged if isinstance(merged, list) else [merged]:
            if entries is None:
                continue
            if not isinstance(entries, dict):
                raise problem("needs a level with `key: value` entries.", *place, _MERGE)
            if twice := entries.keys() & filled.keys():
                levels = listing(as_list(template[_MERGE]))
                raise problem(f"a level of {levels} sets it too. Keep one.", *place, min(twice))
            filled = entries | filled
        return filled

    def _look_up(self, reference: str, place: Place) -> Any:
        """What `$factor` or `$factor.part` stands for."""
        match = _REFERENCE.fullmatch(reference)
        if not match:
            raise problem(f"'{reference[:60]}' must be a factor's name alone, such as $loading.", *place)
        factor, parts = match[1], match[2].split(".")[1:]
        if factor not in self._values:
            known = [f"${name}" for name in self._values]
            way_out = suggestion(f"${factor}", known) if known else "Add it under `design`."
            raise problem(f"${factor} is not one of your own factors. {way_out}", *place)
        if factor in self._open:
            raise problem(
                f"${factor} refers to itself, through {listing(self._open)}. Break the loop.", *place
            )
        # Filled once and shared, so that references to references cost nothing until they are counted.
        if factor not in self._filled:
            self._open.append(factor)
            self._filled[factor] = self._fill(self._values[factor], place)
            self._open.pop()
        value, written = self._filled[factor], self._values[factor]
        for part in parts:
            if value is None:
                break
            # A key whose value is null is only in the level as it is written.
            written = written if isinstance(written, dict) else {}
            if not isinstance(value, dict) or part not in value | written:
                message = f"a level of {factor} has no `{part}`. Give it one; null leaves the key out."
                raise problem(message, *place)
            value, written = value.get(part), written.get(part)
        return value


def _size(value: Any, known: dict[int, int]) -> int:
    """The number of values in it. A part that is shared counts each time, but is walked only once."""
    if not isinstance(value, list | dict):
        return 1
    if id(value) not in known:
        parts = value.values() if isinstance(value, dict) else value
        known[id(value)] = 1 + sum(_size(part, known) for part in parts)
    return known[id(value)]
