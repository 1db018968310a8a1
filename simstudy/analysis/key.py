"""Which of an analysis's items form which scales, and in which direction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, takewhile

import numpy as np

from simstudy.config.key_file import FEWEST_ITEMS, Matcher, WrittenKey
from simstudy.errors import InputError, listing, option
from simstudy.files.ids import stem
from simstudy.fitting.confirmatory.pattern import Form
from simstudy.models import Confirmatory, Fit


@dataclass(frozen=True, eq=False)
class Key:
    """
    Attributes
    ----------
    signs
        Items x scales: 1 for an item of the scale, -1 for one that it reverses, and 0 for the others.
    dependent
        The pairs of items, by position, whose errors may correlate.
    """

    items: list[str]
    scales: list[str]
    signs: np.ndarray
    dependent: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of_factors(cls, fit: Fit) -> "Key":
        """Each item on the factor on which it loads most. A factor may be left with one item, or none."""
        signs = np.zeros(fit.loadings.shape)
        signs[np.arange(len(signs)), fit.main_factors] = np.where(fit.main_loadings < 0, -1, 1)
        return cls(list(fit.evidence.names), fit.names, signs)

    @cached_property
    def first_scales(self) -> np.ndarray:
        """The first scale that lists each item."""
        return (self.signs != 0).argmax(axis=1)

    def members(self, scale: int) -> np.ndarray:
        return np.flatnonzero(self.signs[:, scale])

    def model(self, form: Form) -> Confirmatory:
        """The key as a config states it: items count from 1, and a reversed one has a minus."""
        numbered = self.signs.astype(int) * np.arange(1, len(self.items) + 1)[:, None]
        scales = {name: tuple(numbered[self.members(k), k].tolist()) for k, name in enumerate(self.scales)}
        pairs = tuple((first + 1, second + 1) for first, second in self.dependent)
        return Confirmatory(form=form, scales=scales, dependent=pairs)


def testable_key(fit: Fit) -> Key:
    """The key of the factors. The item of a factor that has only one goes to its next best factor."""
    while True:
        key = Key.of_factors(fit)
        sizes = np.count_nonzero(key.signs, axis=0)
        if sizes.min() >= FEWEST_ITEMS:
            return key
        kept = np.arange(fit.count) != sizes.argmin()
        fit = replace(fit, names=list(compress(fit.names, kept)), loadings=fit.loadings[:, kept])


def resolved_key(written: WrittenKey, items: list[str], matching: Matcher) -> Key:
    """The written key, for these `items`.

    `matching` gives the columns that an entry names. Those that are not among `items` are left out.
    """
    position = {name: number for number, name in enumerate(items)}
    signs = written.signs(items, matching)
    pairs = {_pair(pair, position, matching, written.source) for pair in written.dependent}
    return Key(items, list(written.scales), signs, tuple(sorted(pairs)))


def key_by_names(items: list[str], correlations: np.ndarray) -> Key:
    """Items that share a stem form a scale. Those that run against most of it count as reversed."""
    families: dict[str, list[int]] = {}
    for number, name in enumerate(items):
        families.setdefault(stem(name) or name, []).append(number)
    if alone := [items[members[0]] for members in families.values() if len(members) < FEWEST_ITEMS]:
        raise InputError(
            f"{option('scales', 'names')} groups items by the stems of their names, and no other item has "
            f"the stem of {listing(alone)}. Write a key, or leave such items out with {option('exclude')}."
        )
    signs, titles = np.zeros((len(items), len(families))), []
    for scale, (shared, members) in enumerate(families.items()):
        signs[members, scale] = _directions(correlations[np.ix_(members, members)])
        title = _title([items[member] for member in members])
        titles.append(title if title and title not in titles else shared)
    return Key(items, titles, signs)


def _directions(correlations: np.ndarray) -> np.ndarray:
    """1 or -1 for each item, by the first principal component. Most get 1 or, in a tie, the first does."""
    _, components = np.linalg.eigh(np.nan_to_num(correlations))
    directions = np.where(components[:, -1] < 0, -1, 1)
    return directions * (np.sign(directions.sum()) or directions[0])


def _title(names: Sequence[str]) -> str:
    """What the names start with, without the item's number and what sets that off."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return re.sub(r"[\W_]*\d*$", "", "".join(letters[0] for letters in shared), count=1)


def _pair(pair: tuple[str, str], position: dict[str, int], matching: Matcher, source: str) -> tuple[int, int]:
    """The positions of a dependent pair's items, the lower first."""
    names = [name for entry in pair for name in matching(entry)]
    if len(set(names)) != 2 or len(names) != 2:
        raise InputError(f"{source}: the dependent pair [{', '.join(pair)}] should name two different items.")
    if outside := [name for name in names if name not in position]:
        raise InputError(
            f"{source}: {outside[0]} is in a dependent pair, but it is in no scale or does not vary. Add it "
            "to a scale, or remove the pair."
        )
    first, second = sorted(position[name] for name in names)
    return first, second
