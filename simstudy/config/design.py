"""The crossed factors of a study, and the conditions that they make."""

import math
import re
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from simstudy.config.levels import Levels
from simstudy.methods import Options, Real, Text, Whole, problem
from simstudy.model import Link
from simstudy.numerics import seeds
from simstudy.populations import Scales
from simstudy.populations.distributions import ScaleType

MAX_CONDITIONS = 20_000
MAX_CELLS = 50_000_000


class Condition(NamedTuple):
    scales: str
    persons: int
    items: int
    correlation: float
    lengths: str = "equal"
    link: Link = "logistic"
    guessing: float = 0.0
    categories: int = 2
    missing: float = 0.0

    @property
    def identity(self) -> dict[str, Any]:
        """The values that seeds are made from. Factors at their default are left out, so that adding a
        factor to simstudy changes no stored result."""
        return {name: v for name, v in self._asdict().items() if v != self._field_defaults.get(name)}

    @property
    def key(self) -> str:
        return f"{seeds.derive(self.identity):032x}"[:16]

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.identity.items())

    def population(self, scale_types: Mapping[str, ScaleType]) -> Scales:
        shares = _shares(self.scales, self.lengths)
        return Scales(
            scales=tuple(scale_types[name] for name in self.scales.split("-")),
            lengths=tuple(self.items * share // sum(shares) for share in shares),
            correlation=self.correlation,
            link=self.link,
            guessing=self.guessing,
            categories=self.categories,
            missing=self.missing,
        )


FACTORS = Condition._fields


def _shares(scales: str, lengths: str) -> list[int]:
    return [1] * len(scales.split("-")) if lengths == "equal" else [int(part) for part in lengths.split(":")]


def _scale_list(text: str) -> str:
    return "-".join(name.strip() for name in text.split("-"))


def _lowest_terms(text: str) -> str:
    if text == "equal":
        return text
    if not re.fullmatch(r"[1-9]\d{0,3}( *: *[1-9]\d{0,3})+", text):
        raise ValueError("should be `equal`, or a ratio with one part per scale such as 2:1")
    parts = [int(part) for part in text.split(":")]
    return "equal" if len(set(parts)) == 1 else ":".join(str(part // math.gcd(*parts)) for part in parts)


# Adding 0.0 turns -0.0 into 0.0: equal levels must give equal seeds.
Level = Annotated[Real, AfterValidator(lambda value: value + 0.0)]
Rate = Annotated[Level, Field(ge=0, lt=1)]


class Design(Options):
    scales: Levels[Annotated[Text, AfterValidator(_scale_list)]]
    persons: Levels[Annotated[Whole, Field(ge=3, le=10_000_000)]]
    items: Levels[Annotated[Whole, Field(ge=2, le=2_000)]]
    correlation: Levels[Annotated[Level, Field(gt=-1, le=1)]] = (0.0,)
    lengths: Levels[Annotated[Text, AfterValidator(_lowest_terms)]] = ("equal",)
    link: Levels[Link] = ("logistic",)
    guessing: Levels[Rate] = (0.0,)
    categories: Levels[Annotated[Whole, Field(ge=2, le=12)]] = (2,)
    missing: Levels[Rate] = (0.0,)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        size = math.prod(len(self.levels(factor)) for factor in FACTORS)
        if size > MAX_CONDITIONS:
            raise problem(f"{size:,} conditions are over the limit of {MAX_CONDITIONS:,}. Use fewer levels.")
        if max(self.persons) * max(self.items) > MAX_CELLS:
            raise problem(f"persons x items is over the limit of {MAX_CELLS:,}. Use fewer.", "persons")
        for scales in self.scales:
            self._check_scales(scales)
        return self

    def _check_scales(self, scales: str) -> None:
        count = len(scales.split("-"))
        if count > 1 and min(self.correlation) <= -1 / (count - 1):
            message = f"the {count} scales of {scales} cannot all correlate {min(self.correlation)}."
            raise problem(f"{message} Use more than {-1 / (count - 1):.3g}.", "correlation")
        for lengths, (index, items) in product(self.lengths, enumerate(self.items)):
            shares = _shares(scales, lengths)
            if len(shares) != count:
                raise problem(f"{lengths} does not fit {scales}. Give one part per scale.", "lengths")
            if items % sum(shares) or items * min(shares) < 2 * sum(shares):
                how = "equally" if lengths == "equal" else lengths
                message = (
                    f"{items} items do not divide {how} among the scales of {scales}, with at least 2 each."
                )
                raise problem(f"{message} Use a multiple of {sum(shares)}, or set `lengths`.", "items", index)

    def levels(self, factor: str) -> tuple[Any, ...]:
        return getattr(self, factor)

    def conditions(self) -> list[Condition]:
        return [Condition(*values) for values in product(*map(self.levels, FACTORS))]

    def factors_in_use(self) -> list[str]:
        """All but the optional factors that were left at their default."""
        return [
            factor for factor in FACTORS if self.levels(factor) != (Condition._field_defaults.get(factor),)
        ]

    def varied_factors(self) -> list[str]:
        return [factor for factor in FACTORS if len(self.levels(factor)) > 1]
