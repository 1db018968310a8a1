"""A key as its user wrote it: a YAML file or a mapping, with names, ranges and patterns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simstudy.errors import InputError, listing, option, suggestion

BY_NAMES = "names"
FEWEST_ITEMS = 2  # one item cannot tell its factor from its error
_MINUS = "-\N{MINUS SIGN}\N{EN DASH}"  # a word processor turns the first into the others
_SECTIONS = ("scales", "dependent")
# Names that stand among the scales only by mistake, each with its way out.
_NOT_SCALES = {
    "dependent": "For pairs of items, remove its indent. If it is a scale, give it another name.",
    **dict.fromkeys(
        ("reversed", "reverse"), "Remove it, and put a minus before each reversed item in its own scale."
    ),
}
_SHAPE = 'Write it as:\n  scales:\n    Mood: [mood1, mood2, -mood3]\n    Sleep: ["sleep*"]'

Matcher = Callable[[str], list[str]]  # from a name, a range or a pattern to its columns


class KeyEntry(NamedTuple):
    """A name, a range or a pattern. `sign` is -1 for items that the file holds unreversed."""

    pattern: str
    sign: int


@dataclass(frozen=True)
class WrittenKey:
    """`source` is what messages call it."""

    source: str
    scales: dict[str, list[KeyEntry]]
    dependent: list[tuple[str, str]]

    @property
    def patterns(self) -> list[str]:
        return [entry.pattern for entries in self.scales.values() for entry in entries]

    @property
    def entries(self) -> dict[str, dict[str, list[str]]]:
        """The scales as a file would give them."""
        written = {
            name: [f"-{pattern}" if sign < 0 else pattern for pattern, sign in entries]
            for name, entries in self.scales.items()
        }
        return {"scales": written}

    def signs(self, items: list[str], matching: Matcher) -> np.ndarray:
        """Items x scales: 1 for an item of the scale, -1 for one that it reverses, and 0 for the others.

        `matching` gives the columns that an entry names. Those that are not among `items` are left out.
        """
        position = {name: number for number, name in enumerate(items)}
        signs = np.zeros((len(items), len(self.scales)))
        for scale, (name, entries) in enumerate(self.scales.items()):
            named = _directions(entries, matching)
            for item in named.keys() & position.keys():
                signs[position[item], scale] = named[item]
            _require_items(name, [item for item in named if item in position], list(named), self.source)
        _refuse_totals(signs != 0, list(self.scales), self.source)
        return signs


def read_key(given: object) -> WrittenKey:
    """From a path, or from a mapping of the same shape. The heading `scales` may be left out."""
    source, content = "The key", given
    if isinstance(given, str | PathLike):
        from simstudy.config.yaml_reader import Document  # few analyses need a YAML library

        source, content = str(given), Document(Path(given), as_text=True).data
    if not isinstance(content, Mapping) or not content:
        raise InputError(f"{source} lists no scales. {_SHAPE}")
    sections = {str(name).casefold(): value for name, value in content.items()}
    has_heading = "scales" in sections or any(isinstance(value, Mapping) for value in sections.values())
    if not has_heading:
        bare = {name: value for name, value in content.items() if str(name).casefold() != "dependent"}
        sections = {"scales": bare, "dependent": sections.get("dependent")}
    if unknown := next((name for name in sections if name not in _SECTIONS), None):
        raise InputError(f"{source} has the unknown section '{unknown}'. {suggestion(unknown, _SECTIONS)}")
    scales = sections.get("scales")
    if not isinstance(scales, Mapping) or not scales:
        raise InputError(f"{source} lists no scales. {_SHAPE}")
    if any(not str(name).strip() for name in scales):
        raise InputError(f"{source} has a scale without a name. Give it one.")
    for name in scales:
        if advice := _NOT_SCALES.get(str(name).casefold()):
            raise InputError(f"{source} has `{name}` among its scales. {advice}")
    entries = {str(name): _entries(items, f"{source}: scale {name}") for name, items in scales.items()}
    return WrittenKey(source, entries, _pairs(sections.get("dependent") or [], source))


def refuse_as_answers(key: object) -> None:
    """Raise `InputError` if a key of scales was given as the right options of multiple-choice items."""
    only = key[0] if isinstance(key, list | tuple) and len(key) == 1 else key
    is_file = isinstance(only, str | PathLike) and Path(only).suffix.lower() in (".yaml", ".yml", ".json")
    if is_file or isinstance(only, Mapping) or (isinstance(only, str) and only == BY_NAMES):
        raise InputError(
            f"{option('key')} takes the right options of multiple-choice items. A key that says which items "
            f"form which scales goes to {option('scales')}.",
            {"key": None, "scales": only},
        )


def _directions(entries: list[KeyEntry], matching: Matcher) -> dict[str, int]:
    """Each item's sign. The narrower entry holds, whichever comes first: `[-A1, "A*"]` reverses A1."""
    matched = [(matching(pattern), sign) for pattern, sign in entries]
    # Later entries overwrite earlier ones. Of two that are as wide, the one with a minus comes last.
    widest_first = sorted(matched, key=lambda entry: (len(entry[0]), entry[1]), reverse=True)
    return {item: sign for items, sign in widest_first for item in items}


def _refuse_totals(members: np.ndarray, scales: list[str], source: str) -> None:
    """Refuse a scale that only joins others: it has no factor of its own. `members` is items x scales."""
    for scale, own in enumerate(members.T):
        lies_within = ~members[~own].any(axis=0)
        parts = [other for other in np.flatnonzero(lies_within) if other != scale]
        if np.array_equal(members[:, parts].any(axis=1), own):
            raise InputError(
                f"{source}: scale {scales[scale]} has just the items of "
                f"{listing([scales[part] for part in parts])}. Remove it: the summary judges the total "
                f"anyway, and {option('model', 'second_order')} or {option('model', 'bifactor')} gives it "
                "a factor."
            )


def _require_items(scale: str, usable: list[str], named: list[str], source: str) -> None:
    if len(usable) >= FEWEST_ITEMS:
        return
    has = f"only the item {usable[0]}" if usable else "no item"
    lost = [name for name in named if name not in usable]
    why = f", since {listing(lost, 4)} cannot be used (left out, or without variance)" if lost else ""
    raise InputError(
        f"{source}: scale {scale} has {has}{why}. A scale needs at least two: add one, or remove the scale."
    )


def _entries(items: Any, place: str) -> list[KeyEntry]:
    if isinstance(items, str):
        items = [word for word in items.split(",") if word.strip()]
    if items is None:
        items = []
    if isinstance(items, Mapping) or not hasattr(items, "__iter__"):
        raise InputError(f"{place} needs a list of items. {_SHAPE}")
    entries = []
    for item in items:
        if isinstance(item, Mapping | list | tuple) or not str(item).strip().lstrip(_MINUS):
            raise InputError(
                f'{place} has the entry {item!r}. Give a name, a pattern or a range such as "q1:q5", with no '
                "space after its colon or its minus."
            )
        text = str(item).strip()
        entries.append(KeyEntry(text[1:].strip(), -1) if text[0] in _MINUS else KeyEntry(text, 1))
    if not entries:
        raise InputError(f"{place} has no items. List at least two, or remove the scale.")
    return entries


def _pairs(pairs: Any, source: str) -> list[tuple[str, str]]:
    listed = isinstance(pairs, list | tuple)
    if listed and len(pairs) == 2 and all(isinstance(name, str) for name in pairs):
        pairs = [pairs]
    if not listed or any(not isinstance(pair, list | tuple) or len(pair) != 2 for pair in pairs):
        raise InputError(f"{source}: `dependent` needs pairs of items, as in [[q1, q2], [q5, q6]].")
    return [(str(first).lstrip(_MINUS), str(second).lstrip(_MINUS)) for first, second in pairs]
