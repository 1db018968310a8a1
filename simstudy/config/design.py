"""A study's factors, crossed in one design or in several, and the conditions that they make."""

import math
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from simstudy.config import scales
from simstudy.config.levels import as_list
from simstudy.config.own_factors import Name, OwnFactors, as_json, level_name
from simstudy.errors import InputError, listing, suggestion
from simstudy.methods import problem
from simstudy.numerics import seeds

MAX_CONDITIONS = 20_000
MAX_FACTORS = 100  # every condition holds a level of each, and every row a column
_BEYOND_INT32 = 2**31  # stored rows hold whole numbers in 32 bits

Level = Name | None  # None where a condition's design lacks the factor
Crossing = dict[str, dict[Name, Any]]  # each factor's levels: their names, and what they stand for

_SCALE_DESIGNS = TypeAdapter(Annotated[tuple[scales.ScaleFactors, ...], BeforeValidator(as_list)])
_OWN_DESIGNS = TypeAdapter(Annotated[tuple[OwnFactors, ...], BeforeValidator(as_list)])


@dataclass(frozen=True, eq=False, slots=True)
class Condition:
    """One level of each factor.

    Attributes
    ----------
    levels, values
        The levels' names, and what they stand for.
    identity
        What seeds are made from. It does not depend on the design's other levels.
    key
        A hash of the identity.
    """

    levels: dict[str, Level]
    values: dict[str, Any]
    identity: Any
    key: str

    @property
    def persons(self) -> int:
        return self.values["persons"]


@dataclass(frozen=True)
class Design:
    """`own` says that the factors are the user's, and not those of the `scales` population."""

    crossings: tuple[Crossing, ...]
    own: bool

    @classmethod
    def parse(cls, written: Any, own: bool) -> "Design":
        sections = (_OWN_DESIGNS if own else _SCALE_DESIGNS).validate_python(written)
        crossings = tuple(_crossing(dict(section)) for section in sections)
        factors = len({factor for crossing in crossings for factor in crossing})
        if factors > MAX_FACTORS:
            raise problem(f"{factors:,} factors are over the limit of {MAX_FACTORS}. Use fewer.")
        size = sum(math.prod(map(len, crossing.values())) for crossing in crossings)
        if size > MAX_CONDITIONS:
            raise problem(f"{size:,} conditions are over the limit of {MAX_CONDITIONS:,}. Use fewer levels.")
        design = cls(crossings, own)
        design.conditions()  # refuses two meanings of one condition
        return design

    def written(self) -> Any:
        """As a config would give it."""
        sections = [
            {factor: _written_levels(levels) for factor, levels in crossing.items()}
            for crossing in self.crossings
        ]
        return sections[0] if len(sections) == 1 else sections

    def joined(self, other: "Design") -> "Design":
        """The conditions of both."""
        kept: list[Crossing] = []
        for crossing in (*self.crossings, *other.crossings):
            if not any(_covers(earlier, crossing) for earlier in kept):
                kept = [earlier for earlier in kept if not _covers(crossing, earlier)]
                kept.append(crossing)
        return Design.parse(Design(tuple(kept), self.own).written(), self.own)

    @cached_property
    def factors(self) -> dict[str, type]:
        """Each factor, with the one type that its levels take in rows and tables."""
        names = dict.fromkeys(factor for crossing in self.crossings for factor in crossing)
        return {
            factor: _common_type(name for crossing in self.crossings for name in crossing.get(factor, ()))
            for factor in names
        }

    @cached_property
    def _levels(self) -> dict[str, tuple[Level, ...]]:
        return {
            factor: tuple(dict.fromkeys(condition.levels[factor] for condition in self._conditions))
            for factor in self.factors
        }

    def levels(self, factor: str) -> tuple[Level, ...]:
        return self._levels[factor]

    def find_level(self, factor: str, written: Any) -> Name | None:
        """The level that a filter, a command or a file means, if the design has it."""
        try:
            name = level_name(written) if self.own else scales.level_name(factor, written)
        except ValidationError:
            return None
        known = [level for level in self.levels(factor) if level is not None]
        exact = [level for level in known if level == name or (self.own and level_name(level) == name)]
        in_any_case = [level for level in known if str(level).casefold() == str(name).casefold()]
        found = exact or in_any_case
        return found[0] if len(found) == 1 else None

    def find_condition(self, levels: Mapping[str, Any]) -> Condition:
        """The one condition with these levels, or with the key `condition`. An empty level means that the
        condition's design lacks the factor."""
        found = list(self._conditions)
        for factor, written in as_json(dict(levels)).items():
            if factor == "condition":
                found = [condition for condition in found if condition.key == written]
                continue
            if factor not in self.factors:
                raise InputError(f"'{factor}' is not a factor. {suggestion(factor, self.factors)}")
            level = self.find_level(factor, written)
            asks_for_lack = written in ("", None) and None in self.levels(factor)
            if level is None and not asks_for_lack:
                known = listing(level for level in self.levels(factor) if level is not None)
                raise InputError(f"The design has no {factor}={written}. Choose from: {known}.")
            found = [condition for condition in found if condition.levels[factor] == level]
        if len(found) != 1:
            example = (found or self._conditions)[0].levels
            named = [f"{f}={'' if example[f] is None else example[f]}" for f in self.varied_factors()]
            raise InputError(f"{len(found)} conditions match. Name one, for example: {shlex.join(named)}")
        return found[0]

    def conditions(self) -> tuple[Condition, ...]:
        return self._conditions

    def conditions_of(self, crossing: Crossing) -> Iterator[Condition]:
        for names in product(*crossing.values()):
            yield self._condition(dict(zip(crossing, names, strict=True)), crossing)

    def factors_in_use(self) -> list[str]:
        """All but the optional factors that were left at their default."""
        return [f for f in self.factors if not all(self._is_default(f, level) for level in self.levels(f))]

    def varied_factors(self) -> list[str]:
        return [factor for factor in self.factors if len(self.levels(factor)) > 1]

    def describe(self, condition: Condition) -> str:
        """Its levels as `factor=level` words, without those at their default."""
        levels = condition.levels.items()
        return " ".join(
            f"{factor}={level}" for factor, level in levels if not self._is_default(factor, level)
        )

    def _is_default(self, factor: str, level: Level) -> bool:
        """Whether a condition with this level is the same as one without the factor."""
        return level is None or (not self.own and level == scales.DEFAULTS.get(factor))

    @cached_property
    def _conditions(self) -> tuple[Condition, ...]:
        """A condition that several designs share counts once."""
        found: dict[str, Condition] = {}
        for number, crossing in enumerate(self.crossings):
            for condition in self.conditions_of(crossing):
                if found.setdefault(condition.key, condition).values != condition.values:
                    raise problem(
                        f"an earlier design has {self.describe(condition)} too, with other values. "
                        "Rename a level, or add a factor that tells the designs apart.",
                        number,
                    )
        return tuple(found.values())

    def _condition(self, names: dict[str, Name], crossing: Crossing) -> Condition:
        levels: dict[str, Level] = dict.fromkeys(self.factors)
        levels |= {factor: _typed(name, self.factors[factor]) for factor, name in names.items()}
        values = dict.fromkeys(self.factors) | {factor: crossing[factor][n] for factor, n in names.items()}
        identity: Any
        if self.own:
            # Tagged, so that it is never a condition of scales; in floats, so that 1 and 1.0 are one level.
            as_floats = {f: name if isinstance(name, str) else float(name) for f, name in names.items()}
            identity = ["own", as_floats]
        else:
            identity = {f: name for f, name in names.items() if not self._is_default(f, name)}
        return Condition(levels, values, identity, short_digest(identity))


def short_digest(value: Any) -> str:
    """16 hexadecimal digits that stand for this JSON value."""
    return f"{seeds.derive(value):032x}"[:16]


def _crossing(section: Mapping[str, Any]) -> Crossing:
    return {
        factor: levels if isinstance(levels, dict) else {level: level for level in levels}
        for factor, levels in section.items()
    }


def _written_levels(levels: dict[Name, Any]) -> Any:
    if all(name == value for name, value in levels.items()):
        return list(levels.values())
    return {str(name): value for name, value in levels.items()}


def _covers(outer: Crossing, inner: Crossing) -> bool:
    """Whether `outer` has every condition of `inner`."""
    return outer.keys() == inner.keys() and all(
        name in outer[factor] and outer[factor][name] == value
        for factor, levels in inner.items()
        for name, value in levels.items()
    )


def _common_type(names: Iterable[Name]) -> type:
    """The widest of their types."""
    types = {float if isinstance(name, int) and abs(name) >= _BEYOND_INT32 else type(name) for name in names}
    return next(kind for kind in (str, float, int) if kind in types)


def _typed(name: Name, kind: type) -> Name:
    """The name in its factor's common type. As text, 1.0 is 1."""
    if kind is str and isinstance(name, float):
        return str(name).removesuffix(".0")
    return kind(name)
