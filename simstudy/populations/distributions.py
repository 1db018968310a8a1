"""The distributions that parameters are drawn from."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_serializer, model_validator

from simstudy.methods import Options, Real, problem

Number = Annotated[Real, Field(allow_inf_nan=False), Field(ge=-10_000, le=10_000)]
Location = Annotated[Real, Field(ge=-100, le=100)]
Spread = Annotated[Real, Field(ge=0, le=10)]


class MeanAndSd(Options):
    mean: Location
    sd: Spread


class Range(Options):
    low: Number
    high: Number

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.low > self.high:
            raise problem(f"the low end comes first. Write [{self.high:g}, {self.low:g}].")
        return self


class LogNormal(Options):
    median: Real = Field(gt=0, le=100)
    sigma: Spread


def _range_or_mean_and_sd(entry: Any) -> Any:
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return Range(low=entry[0], high=entry[1])
    for form in (Range, MeanAndSd):
        if isinstance(entry, form) or (isinstance(entry, dict) and entry.keys() & form.model_fields.keys()):
            return form.model_validate(entry)
    raise problem("needs `[low, high]` or `{mean: ..., sd: ...}`.")


class Distribution(Options):
    """Exactly one of the kinds. A bare number is short for `fixed`."""

    uniform: Annotated[Range | MeanAndSd, BeforeValidator(_range_or_mean_and_sd)] | None = None
    normal: MeanAndSd | None = None
    lognormal: LogNormal | None = None
    choice: Annotated[tuple[Number, ...], Field(min_length=1)] | None = None
    fixed: Location | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_number(cls, data: Any) -> Any:
        return {"fixed": data} if isinstance(data, int | float) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise problem("give exactly one of uniform, normal, lognormal, choice and fixed.")
        return self

    @model_serializer(mode="wrap")
    def _only_that_kind(self, serialize: Any) -> dict[str, Any]:
        return {kind: value for kind, value in serialize(self).items() if value is not None}

    @property
    def support(self) -> tuple[float, float]:
        """The lowest and the highest value that it can give."""
        if isinstance(self.uniform, Range):
            return self.uniform.low, self.uniform.high
        if self.uniform:
            half_width = math.sqrt(3) * self.uniform.sd
            return self.uniform.mean - half_width, self.uniform.mean + half_width
        if self.choice:
            return min(self.choice), max(self.choice)
        if self.fixed is not None:
            return self.fixed, self.fixed
        if self.lognormal:
            return 0, math.inf
        return -math.inf, math.inf

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        if self.uniform:
            return rng.uniform(*self.support, size)
        if self.normal:
            return rng.normal(self.normal.mean, self.normal.sd, size)
        if self.lognormal:
            return rng.lognormal(math.log(self.lognormal.median), self.lognormal.sigma, size)
        if self.choice:
            return np.array(self.choice)[rng.integers(len(self.choice), size=size)]
        return np.full(size, self.fixed, dtype=float)


class ScaleType(Options):
    """What the items of a scale are drawn from, in the `scales` population."""

    difficulty: Distribution
    discrimination: Distribution
