"""YAML as people expect it: 1e3 is a number, `no` and 2:1 are text, and a repeated key is an error."""

import re
from pathlib import Path
from typing import Any

import yaml

from simstudy.errors import InputError
from simstudy.files.text import read_text

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
_MAX_DEPTH = 20

Place = tuple[str | int, ...]

_WHOLE = re.compile(r"[+-]?\d[\d_]{0,60}", re.ASCII)
_REAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


def place_text(place: Place) -> str:
    """A place as messages name it, such as `analysis.rules[2]`."""
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")


class _Builder:
    """Values from YAML's nodes, and the line of each. `source` names them in an error."""

    def __init__(self, source: Path | str, as_text: bool = False) -> None:
        self._source, self._as_text = source, as_text
        self._lines: dict[Place, int] = {}
        self._values = 0

    def error(self, place: Place, message: str) -> InputError:
        """The error about this place, with the line of the nearest place around it that the file has."""
        known = next((place[:n] for n in range(len(place), 0, -1) if place[:n] in self._lines), None)
        line = f", line {self._lines[known]}" if known else ""
        return InputError(f"{self._source}{line}: {place_text(place) or 'the config'}: {message}")

    def build(self, node: yaml.Node, place: Place) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(place) > _MAX_DEPTH:
            raise self.error(
                place[:1], f"over the limit of {MAX_VALUES:,} values, {_MAX_DEPTH} deep. Shorten it."
            )
        self._lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style or self._as_text else plain_value(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*place, index)) for index, item in enumerate(node.value)]
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(place, "a key must be a plain name.")
            self._lines[(*place, key.value)] = key.start_mark.line + 1
            if key.value in own:
                raise self.error((*place, key.value), "duplicate key: it appears twice. Keep one.")
            own[key.value] = self.build(value, (*place, key.value))
        if not isinstance(own.get("<<"), dict):  # `<<: $name` stays, for each condition to fill in
            return own
        inherited = own.pop("<<")
        return inherited | own


class Document(_Builder):
    """A file's values. With `as_text`, 007 and `true` stay as they are written."""

    def __init__(self, path: Path, as_text: bool = False) -> None:
        super().__init__(path, as_text)
        self.path = path
        try:
            root = yaml.compose(read_text(path, MAX_BYTES), Loader=yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            advice = "Check the brackets, and indent with spaces."
            raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}. {advice}") from None
        except (yaml.YAMLError, RecursionError):
            raise InputError(
                f"{path} is not YAML. For a study, `simstudy init` writes a config to start from."
            ) from None
        self.data = None if root is None else self.build(root, ())


def value_of(text: str) -> Any:
    """One value, such as an option on the command line. Text that is not YAML stays text."""
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return text
    return None if root is None else _Builder(f"'{text}'").build(root, ("option",))


def plain_value(text: str) -> Any:
    """What a text without quotes stands for: a number, a flag, None, or itself."""
    if _WHOLE.fullmatch(text):
        return int(text.replace("_", ""))
    return float(text) if _REAL.fullmatch(text) else _WORDS.get(text.lower(), text)
