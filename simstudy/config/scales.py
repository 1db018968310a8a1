"""The design of a study without a `population`: the nine factors of correlated scales."""

import math
import re
from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, model_validator

from simstudy.config.levels import Levels
from simstudy.errors import suggestion
from simstudy.methods import Options, Real, Text, Whole, problem
from simstudy.populations import Scales
from simstudy.populations.distributions import ScaleType
from simstudy.populations.faults import Faults
from simstudy.populations.values import MAX_ITEMS


def _shares(scales: str, lengths: str) -> list[int]:
    """The scales' relative lengths."""
    if lengths == "equal":
        return [1] * len(type_names(scales))
    return [int(part) for part in lengths.split(":")]


def _scale_list(text: str) -> str:
    return "-".join(name.strip() for name in type_names(text))


def _lowest_terms(text: str) -> str:
    if text == "equal":
        return text
    if not re.fullmatch(r"[1-9]\d{0,3}( *: *[1-9]\d{0,3})+", text):
        raise ValueError("should be `equal`, or a ratio with one part per scale such as 2:1")
    parts = [int(part) for part in text.split(":")]
    return "equal" if len(set(parts)) == 1 else ":".join(str(part // math.gcd(*parts)) for part in parts)


# Adding 0.0 turns -0.0 into 0.0: equal levels must give equal seeds.
Number = Annotated[Real, AfterValidator(lambda value: value + 0.0)]
Rate = Annotated[Number, Field(ge=0, lt=1)]
Persons = Levels[Annotated[Whole, Field(ge=3, le=10_000_000)]]


class ScaleFactors(Options):
    scales: Levels[Annotated[Text, AfterValidator(_scale_list)]]
    persons: Persons
    items: Levels[Annotated[Whole, Field(ge=2, le=MAX_ITEMS)]]
    correlation: Levels[Annotated[Number, Field(gt=-1, le=1)]] = (0.0,)
    lengths: Levels[Annotated[Text, AfterValidator(_lowest_terms)]] = ("equal",)
    link: Levels[Literal["logistic", "normal"]] = ("logistic",)
    guessing: Levels[Rate] = (0.0,)
    categories: Levels[Annotated[Whole, Field(ge=2, le=12)]] = (2,)
    missing: Levels[Rate] = (0.0,)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key, levels in data.items() if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                way_out = "A factor of your own needs a `population` section that uses it."
                raise problem(f"unknown key '{key}'. {suggestion(key, cls.model_fields)} {way_out}", str(key))
            if isinstance(levels, dict):
                raise problem("only the levels of your own factors can be named. List the values.", key)
        return data

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for scales in self.scales:
            self._check_scales(scales)
        return self

    def _check_scales(self, scales: str) -> None:
        count = len(type_names(scales))
        if count > 1 and min(self.correlation) <= -1 / (count - 1):
            message = f"the {count} scales of {scales} cannot all correlate {min(self.correlation)}."
            raise problem(f"{message} Use more than {-1 / (count - 1):.3g}.", "correlation")
        for lengths, (index, items) in product(self.lengths, enumerate(self.items)):
            shares = _shares(scales, lengths)
            if len(shares) != count:
                raise problem(f"{lengths} does not fit {scales}. Give one part per scale.", "lengths")
            items_a_share, left_over = divmod(items, sum(shares))
            if left_over or items_a_share * min(shares) < 2:
                how = "equally" if lengths == "equal" else lengths
                message = (
                    f"{items} items do not divide {how} among the scales of {scales}, with at least 2 each."
                )
                raise problem(f"{message} Use a multiple of {sum(shares)}, or set `lengths`.", "items", index)


# Adding a factor changes no stored result, because seeds leave out those at their default.
# Format 1 hashed the correlation even at 0, so it is not among them.
DEFAULTS = {
    name: field.default[0]
    for name, field in ScaleFactors.model_fields.items()
    if not field.is_required() and name != "correlation"
}


def level_name(factor: str, written: Any) -> Any:
    """The level as the design reads it, so that 4:2 is 2:1 in a filter too; or a `ValidationError`."""
    return _level_reader(factor).validate_python(written)[0]


@cache
def _level_reader(factor: str) -> TypeAdapter[tuple[Any, ...]]:
    return TypeAdapter(ScaleFactors.model_fields[factor].rebuild_annotation())


def type_names(scales: Any) -> list[str]:
    """The scale types in a level of `scales`."""
    return scales.split("-")


def population(
    levels: Mapping[str, Any], scale_types: Mapping[str, ScaleType], faults: Faults = ()
) -> Scales:
    """That of the condition with these levels."""
    shares = _shares(levels["scales"], levels["lengths"])
    return Scales(
        scales=tuple(scale_types[name] for name in type_names(levels["scales"])),
        faults=faults,
        lengths=tuple(levels["items"] * share // sum(shares) for share in shares),
        **{name: levels[name] for name in ("correlation", "link", "guessing", "categories", "missing")},
    )
