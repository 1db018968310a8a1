"""Settings that are a number or a distribution, and lists of them."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from simstudy.methods import Whole, problem
from simstudy.populations.distributions import Distribution, Number, Range

MAX_ITEMS = 2_000
_NUMBER = TypeAdapter(Number)
Drawn = float | Distribution


def _number_or_distribution(entry: Any) -> Drawn:
    if isinstance(entry, list | tuple):
        raise problem("needs a number, or a distribution such as `{uniform: [low, high]}`, but is a list.")
    if not isinstance(entry, dict | Distribution):
        return _NUMBER.validate_python(entry)
    distribution = Distribution.model_validate(entry)
    return distribution if distribution.fixed is None else distribution.fixed


def support(value: Drawn) -> tuple[float, float]:
    """The lowest and the highest number that it can give."""
    return value.support if isinstance(value, Distribution) else (value, value)


def is_positive(value: Drawn) -> bool:
    """Whether all that can be drawn is above 0."""
    low, high = support(value)
    is_lognormal = (low, high) == (0, np.inf)
    return low > 0 or is_lognormal


def _is_share(value: Drawn) -> Drawn:
    low, high = support(value)
    if low < 0 or high >= 1:
        raise problem("should be from 0 to below 1: a number, or a `uniform` or `choice` within that range.")
    return value


def _is_portion(value: Drawn) -> Drawn:
    low, high = support(value)
    if low < 0 or high > 1:
        raise problem("should be from 0 to 1: a number, or a `uniform` or `choice` within that range.")
    return value


def whole_from(lowest: int, highest: int) -> AfterValidator:
    """Restricts a `Value` to whole numbers. A `uniform` then includes both of its ends."""

    def check(value: Drawn) -> Drawn:
        written: tuple[float, ...] = support(value)  # a number, or the ends of a range
        if isinstance(value, Distribution) and not isinstance(value.uniform, Range):
            written = value.choice or ()  # the other kinds give fractions
        if not written or not all(lowest <= number <= highest and number % 1 == 0 for number in written):
            raise problem(
                f"should be a whole number from {lowest} to {highest:,}, or `{{uniform: [low, high]}}` or "
                "`{choice: [...]}` of such."
            )
        return value

    return AfterValidator(check)


def by_depth(*forms: Any) -> BeforeValidator:
    """Reads an entry as the first form, a list as the second, and a list of lists as the third.

    Pydantic would try them all, and report the errors of the forms that the user did not mean.
    """
    readers: list[Callable[[Any], Any]] = [
        TypeAdapter(form, config={"defer_build": True}).validate_python for form in forms
    ]

    def read(entry: Any) -> Any:
        depth = 0
        if isinstance(entry, list | tuple):
            depth = 2 if any(isinstance(part, list | tuple) for part in entry) else 1
        return readers[min(depth, len(readers) - 1)](entry)

    return BeforeValidator(read)


# `Drawn`, `Several` and `Rows` are what a setting holds. The annotated types also read it from a config.
Several = Drawn | tuple[Drawn, ...]
Rows = tuple[tuple[Drawn, ...], ...]
Value = Annotated[Drawn, BeforeValidator(_number_or_distribution)]
Values = Annotated[Several, by_depth(Value, tuple[Value, ...])]
ValueTable = Annotated[Several | Rows, by_depth(Value, tuple[Value, ...], tuple[tuple[Value, ...], ...])]
Share = Annotated[Value, AfterValidator(_is_share)]
Shares = Annotated[Several, by_depth(Share, tuple[Share, ...])]
Portion = Annotated[Value, AfterValidator(_is_portion)]  # unlike a `Share`, it may be the whole
Count = Annotated[Value, whole_from(0, MAX_ITEMS)]
Length = Annotated[Value, whole_from(2, MAX_ITEMS)]
Lengths = Annotated[Several, by_depth(Length, tuple[Length, ...])]
Numbers = Annotated[tuple[Annotated[Whole, Field(ge=1)], ...], Field(min_length=1)]  # of items or scales


def one_or_several(written: Any) -> list[Any]:
    """The entries of a list, or the one entry. A null is a level of a design that leaves its entry out."""
    entries = written if isinstance(written, list | tuple) else [written]
    return [entry for entry in entries if entry is not None]


def is_rows(setting: Any) -> bool:
    """Whether it is a list of lists."""
    return isinstance(setting, tuple) and bool(setting) and isinstance(setting[0], tuple)


def draw(setting: Any, rng: np.random.Generator, size: int = 1) -> np.ndarray:
    """`size` draws of one value, or one draw of each value in a list."""
    if isinstance(setting, tuple):
        return np.array(
            [v.draw(rng, 1)[0] if isinstance(v, Distribution) else v for v in setting], dtype=float
        )
    return setting.draw(rng, size) if isinstance(setting, Distribution) else np.full(size, setting)


def draw_whole(setting: Several, rng: np.random.Generator, size: int = 1) -> np.ndarray:
    """As `draw`, for a setting restricted by `whole_from`."""
    if isinstance(setting, tuple):
        return np.array([draw_whole(value, rng)[0] for value in setting], dtype=int)
    if isinstance(setting, Distribution) and setting.uniform:
        low, high = setting.support
        return rng.integers(int(low), int(high), size, endpoint=True)
    return draw(setting, rng, size).astype(int)


def nearest_count(share: float, total: int) -> int:
    """That share of the total, with a half rounded up."""
    return int(share * total + 0.5)


def require_one_each(setting: Any, count: int | None, what: str, *place: str) -> None:
    """Refuse a list that has not one entry for each of `count` things. None is a count that is drawn."""
    if isinstance(setting, tuple) and len(setting) != count:
        if count is None:
            raise problem(f"cannot be a list, as the number of {what} is drawn. Give one value.", *place)
        raise problem(f"lists {len(setting)} for {count} {what}. Give one each, or one for all.", *place)
