"""Minor factors: the many small influences that keep any model of a few factors from fitting exactly."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simstudy.methods import Options, Real, Whole, problem
from simstudy.model import ImpossibleModel
from simstudy.populations.rmsea import degrees_of_freedom, population_rmsea
from simstudy.populations.values import Share, draw

_TUCKER_COUNT = 50
_LIM_JAHNG_COUNT_A_FACTOR = 3


class MinorFactors(Options):
    """Tucker, Koopman & Linn's (1969), by `share` or by `rmsea`; or Lim & Jahng's (2019), by `variance`."""

    share: Share | None = None
    rmsea: Share | None = None
    variance: Share | None = None
    count: Whole | None = Field(default=None, ge=1, le=1_000)
    decay: Real = Field(default=0.1, ge=0, lt=1)

    example: ClassVar[str] = "{share: 0.2}"

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if [self.share, self.rmsea, self.variance].count(None) != 2:
            raise problem("give exactly one of share, rmsea and variance.")
        if self.variance is not None and self.decay != MinorFactors.model_fields["decay"].default:
            raise problem("goes with `share` or `rmsea`. With `variance`, the factors are alike.", "decay")
        return self

    def loadings(
        self, known: np.ndarray, unique: np.ndarray, dimensions: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Items x minor factors.

        `known` has the loadings on all other factors, made uncorrelated. `unique` is each item's variance
        that the major ones leave.
        """
        items = len(unique)
        if not (self.share or self.rmsea or self.variance):
            return np.zeros((items, 0))
        if self.variance:
            count = self.count or _LIM_JAHNG_COUNT_A_FACTOR * max(dimensions, 1)
            # U(-1, 1) has the variance 1/3.
            return rng.uniform(-1, 1, (items, count)) * np.sqrt(3 * draw(self.variance, rng) / count)
        count = self.count or _TUCKER_COUNT
        whole = rng.standard_normal((items, count)) * (1 - self.decay) ** np.arange(count)
        whole *= np.sqrt(unique / np.square(whole).sum(axis=1))[:, None]
        if self.share:
            return whole * np.sqrt(draw(self.share, rng))
        return whole * np.sqrt(_share_for(draw(self.rmsea, rng)[0], known, whole, dimensions))


def _share_for(target: float, known: np.ndarray, whole: np.ndarray, dimensions: int) -> float:
    """The share of the unique variance at which the best model of `dimensions` factors has this RMSEA."""
    if degrees_of_freedom(len(known), dimensions) <= 0:
        raise ImpossibleModel(f"{dimensions} factors of {len(known)} items have no RMSEA. Use more items.")
    common, minor = known @ known.T, whole @ whole.T
    left = 1 - common.diagonal()
    if left.min() < 1e-6:
        raise ImpossibleModel("an item has no unique variance, so there is no RMSEA. Use lower loadings.")

    @cache
    def excess(share: float) -> float:
        matrix = common + share * minor
        np.fill_diagonal(matrix, 1.0)
        return population_rmsea(matrix, dimensions, left) - target

    if excess(0.0) > 1e-6:
        raise ImpossibleModel(f"the RMSEA is {excess(0.0) + target:.3f} without minor factors. Ask for more.")
    if excess(0.0) >= 0:
        return 0.0
    most = float((left / minor.diagonal()).min())
    return _first_root(excess, most * np.array([0, 0.2, 0.5, 0.8, 0.99]), target)


def _first_root(excess: Callable[[float], float], shares: np.ndarray, target: float) -> float:
    from scipy.optimize import brentq

    for low, high in pairwise(shares):
        if excess(high) >= 0:
            return brentq(excess, low, high, xtol=1e-5)
    raise ImpossibleModel(f"the minor factors cannot raise the RMSEA to {target:g}. Ask for less.")
