"""The distributions that item parameters are drawn from."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_serializer, model_validator

from simstudy.methods import Options, Real, problem

Location = Annotated[Real, Field(ge=-100, le=100)]
Spread = Annotated[Real, Field(ge=0, le=10)]


class Moments(Options):
    mean: Location
    sd: Spread


class LogNormal(Options):
    median: Real = Field(gt=0, le=100)
    sigma: Spread


class Distribution(Options):
    """Exactly one of the four kinds. A bare number is short for `fixed`."""

    uniform: Moments | None = None
    normal: Moments | None = None
    lognormal: LogNormal | None = None
    fixed: Location | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_number(cls, data: Any) -> Any:
        return {"fixed": data} if isinstance(data, int | float) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise problem("give exactly one of uniform, normal, lognormal and fixed.")
        return self

    @model_serializer(mode="wrap")
    def _only_that_kind(self, serialize: Any) -> dict[str, Any]:
        return {kind: value for kind, value in serialize(self).items() if value is not None}

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        if self.uniform:
            reach = math.sqrt(3) * self.uniform.sd
            return rng.uniform(self.uniform.mean - reach, self.uniform.mean + reach, size)
        if self.normal:
            return rng.normal(self.normal.mean, self.normal.sd, size)
        if self.lognormal:
            return rng.lognormal(math.log(self.lognormal.median), self.lognormal.sigma, size)
        return np.full(size, self.fixed, dtype=float)


class ScaleType(Options):
    difficulty: Distribution
    discrimination: Distribution
