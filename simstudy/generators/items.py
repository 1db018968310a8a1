"""Responses of correlated scales under the 2PL model, and its normal-ogive, guessing and graded forms.

P(response >= c) = guessing + (1 - guessing) * F(a * (theta - b - step_c)), where F is the logistic
function (with no 1.7) or the normal ogive. A binary item has the single step 0.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import ndtri

from simstudy.generators.distributions import ScaleType
from simstudy.numerics.jit import exp64, kernel
from simstudy.responses import MISSING, Responses

Link = Literal["logistic", "normal"]


@dataclass(frozen=True, eq=False)
class DataSet:
    """One simulated data set, with the parameters behind it."""

    responses: Responses
    theta: np.ndarray  # scales x persons
    discrimination: np.ndarray
    difficulty: np.ndarray


@dataclass(frozen=True)
class Population:
    """Everything that a data set is drawn from. Each scale measures one latent dimension."""

    scales: tuple[ScaleType, ...]
    lengths: tuple[int, ...]
    persons: int
    correlation: float
    link: Link = "logistic"
    guessing: float = 0.0
    categories: int = 2
    missing: float = 0.0

    @cached_property
    def dimensions(self) -> int:
        """The right answer. Perfectly correlated scales are one dimension; a scale of noise is none."""
        measured = sum(scale.discrimination.fixed != 0 for scale in self.scales)
        return min(measured, 1) if self.correlation == 1 else measured

    @cached_property
    def scale_of_item(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.scales)), self.lengths)

    @cached_property
    def steps(self) -> np.ndarray:
        """Category boundaries around an item's difficulty: equal shares of a standard normal."""
        return ndtri(np.arange(1, self.categories) / self.categories)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(f"item{number + 1}" for number in range(sum(self.lengths)))

    @cached_property
    def _mixing(self) -> np.ndarray:
        """The Cholesky factor of the latent correlations: theta2 = r * theta1 + sqrt(1 - r^2) * e."""
        size = len(self.scales)
        if self.correlation == 1:
            return np.outer(np.ones(size), np.eye(size)[0])
        return np.linalg.cholesky(self.correlation + (1 - self.correlation) * np.eye(size))

    def draw(self, rng: np.random.Generator) -> DataSet:
        # The order of these draws is part of every stored result.
        theta = self._mixing @ rng.standard_normal((len(self.scales), self.persons))
        parts = list(zip(self.scales, self.lengths, strict=True))
        b = np.concatenate([scale.difficulty.draw(rng, length) for scale, length in parts])
        a = np.concatenate([scale.discrimination.draw(rng, length) for scale, length in parts])
        chance = rng.random((len(a), self.persons))
        codes = _respond(
            chance, theta, self.scale_of_item, a, b, self.steps, self.guessing, self.link == "normal"
        )
        if self.missing:
            codes[rng.random(out=chance) < self.missing] = MISSING
        return DataSet(Responses(codes, self._names), theta, a, b)


@kernel
def _respond(
    chance: np.ndarray,
    theta: np.ndarray,
    scale_of_item: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    steps: np.ndarray,
    guessing: float,
    normal_ogive: bool,
) -> np.ndarray:
    codes = np.zeros(chance.shape, dtype=np.int8)
    for i in range(len(codes)):
        ability, u, code, slope = theta[scale_of_item[i]], chance[i], codes[i], a[i]
        for step in steps:
            location = b[i] + step
            if normal_ogive:
                for n in range(len(u)):
                    ogive = math.erfc(-slope * (ability[n] - location) / math.sqrt(2)) / 2
                    code[n] += u[n] < guessing + (1 - guessing) * ogive
            else:
                for n in range(len(u)):
                    code[n] += (u[n] - guessing) * (
                        1 + exp64(-slope * (ability[n] - location))
                    ) < 1 - guessing
    return codes
