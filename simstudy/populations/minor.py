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
_ROUNDING = 1e-6  # a unique variance or a difference of RMSEAs below this is none
# The share is looked for between these parts of the largest possible one, at which the matrix is singular.
_SEARCH_STEPS = np.array([0, 0.2, 0.5, 0.8, 0.99])
_SHARE_TOLERANCE = 1e-5

Excess = Callable[[float], float]  # of the RMSEA over its target, at a share of the unique variance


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
        at_full_share = rng.standard_normal((items, count)) * (1 - self.decay) ** np.arange(count)
        at_full_share *= np.sqrt(unique / np.square(at_full_share).sum(axis=1))[:, None]
        if self.share:
            return at_full_share * np.sqrt(draw(self.share, rng))
        share = self._share_for(draw(self.rmsea, rng)[0], known, at_full_share, dimensions)
        return at_full_share * np.sqrt(share)

    def for_trial(self) -> "MinorFactors":
        """A copy that is impossible in the same draws, but meets its `rmsea` only roughly."""
        return _RoughMinorFactors(**dict(self))

    def _share_for(self, target: float, known: np.ndarray, minor: np.ndarray, dimensions: int) -> float:
        """The share of the `minor` factors at which the best model of `dimensions` factors has this RMSEA."""
        items = len(known)
        if degrees_of_freedom(items, dimensions) <= 0:
            raise ImpossibleModel(f"{dimensions} factors of {items} items have no RMSEA. Use more items.")
        of_known, of_minor = known @ known.T, minor @ minor.T
        uniquenesses = 1 - of_known.diagonal()
        if uniquenesses.min() < _ROUNDING:
            raise ImpossibleModel("an item has no unique variance, so there is no RMSEA. Use lower loadings.")

        @cache
        def excess(share: float) -> float:
            matrix = of_known + share * of_minor
            np.fill_diagonal(matrix, 1.0)
            return population_rmsea(matrix, dimensions, uniquenesses) - target

        if excess(0.0) > _ROUNDING:
            without = excess(0.0) + target
            raise ImpossibleModel(f"the RMSEA is {without:.3f} without minor factors. Ask for more.")
        if excess(0.0) >= 0:
            return 0.0
        largest_share = float((uniquenesses / of_minor.diagonal()).min())
        for low, high in pairwise(largest_share * _SEARCH_STEPS):
            if excess(high) >= 0:
                return self._root(excess, low, high)
        raise ImpossibleModel(f"the minor factors cannot raise the RMSEA to {target:g}. Ask for less.")

    def _root(self, excess: Excess, low: float, high: float) -> float:
        from scipy.optimize import brentq  # slow to import, and every command loads this file

        return brentq(excess, low, high, xtol=_SHARE_TOLERANCE)


class _RoughMinorFactors(MinorFactors):
    """Each step towards the exact share fits a factor model, and a trial only asks whether there is one."""

    def _root(self, excess: Excess, low: float, high: float) -> float:
        return float(np.interp(0, [excess(low), excess(high)], [low, high]))
