"""The `scales` population: correlated scales under the 2PL model, or its ogive, guessing and graded forms.

P(response >= c) = guessing + (1 - guessing) * F(a * (theta - b - step_c)), where F is the logistic
function (with no 1.7) or the normal ogive. A binary item has the single step 0.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from scipy.special import ndtri

from simstudy.model import LOGISTIC_SD, FactorModel, Link, item_names
from simstudy.numerics.jit import exp64, kernel
from simstudy.populations.base import Columns, Population, Shape
from simstudy.populations.distributions import ScaleType
from simstudy.responses import MISSING, Responses


@dataclass(frozen=True, eq=False)
class _Layout:
    """What all the data sets of a population share."""

    scale_of_item: np.ndarray
    # The category boundaries around an item's difficulty: equal shares of a standard normal.
    steps: np.ndarray
    # The Cholesky factor of the latent correlations: theta2 = r * theta1 + sqrt(1 - r^2) * e.
    mixing: np.ndarray


class Scales(Population):
    """Each scale measures one latent dimension. A config's `design` sets and checks the fields."""

    method: Literal["scales"] = "scales"
    scales: tuple[ScaleType, ...]
    lengths: tuple[int, ...]
    correlation: float = 0.0
    link: Link = "logistic"
    guessing: float = 0.0
    categories: int = 2
    missing: float = 0.0

    citation: ClassVar[str] = "Debelak & Tran (2013)"

    @cached_property
    def discriminating(self) -> list[int]:
        """The positions of the scales that are not noise."""
        return [k for k, scale in enumerate(self.scales) if scale.discrimination.fixed != 0]

    @cached_property
    def dimensions(self) -> int:
        """The number of scales that are not noise. Perfectly correlated ones count as one."""
        count = len(self.discriminating)
        return min(count, 1) if self.correlation == 1 else count

    @cached_property
    def layout(self) -> _Layout:
        size = len(self.scales)
        if self.correlation == 1:
            mixing = np.outer(np.ones(size), np.eye(size)[0])
        else:
            mixing = np.linalg.cholesky(self.correlation + (1 - self.correlation) * np.eye(size))
        steps = ndtri(np.arange(1, self.categories) / self.categories)
        return _Layout(np.repeat(np.arange(size), self.lengths), steps, mixing)

    def shapes(self) -> list[Shape]:
        return [Shape(sum(self.lengths), self.categories)]

    def draw_clean(self, persons: int, rng: np.random.Generator) -> "ScalesSample":
        layout = self.layout
        # The order of these draws is part of every stored result.
        theta = layout.mixing @ rng.standard_normal((len(self.scales), persons))
        parts = list(zip(self.scales, self.lengths, strict=True))
        b = np.concatenate([scale.difficulty.draw(rng, length) for scale, length in parts])
        a = np.concatenate([scale.discrimination.draw(rng, length) for scale, length in parts])
        chance = rng.random((len(a), persons))
        codes = _respond(
            chance, theta, layout.scale_of_item, a, b, layout.steps, self.guessing, self.link == "normal"
        )
        del chance  # at the largest sizes it is most of the memory
        if self.missing:
            codes[rng.random(codes.shape) < self.missing] = MISSING
        return ScalesSample(self, Responses(codes, item_names(len(a))), theta, a, b)


@dataclass(eq=False)
class ScalesSample:
    """A `DataSet` in the parameters of item response theory."""

    population: Scales
    responses: Responses
    theta: np.ndarray  # scales x persons
    discrimination: np.ndarray
    difficulty: np.ndarray
    impossible_draws: int = 0

    @property
    def dimensions(self) -> int:
        return self.population.dimensions

    @property
    def traits(self) -> np.ndarray:
        return self.theta[self.population.discriminating[: self.dimensions]]

    @cached_property
    def model(self) -> FactorModel:
        """The same population: a * theta plus an error from F, standardised, and cut at a * (b + step)."""
        population, layout, a = self.population, self.population.layout, self.discrimination
        slope = a / np.hypot(a, LOGISTIC_SD if population.link == "logistic" else 1.0)
        loadings = slope[:, None] * (layout.scale_of_item[:, None] == population.discriminating)
        if len(population.discriminating) > self.dimensions:  # they correlate perfectly
            loadings = loadings.sum(axis=1, keepdims=True)
        return FactorModel(
            loadings,
            population.correlation + (1 - population.correlation) * np.eye(self.dimensions),
            np.sort(slope[:, None] * (self.difficulty[:, None] + layout.steps), axis=1),
            population.link,
            population.guessing,
            missing=population.missing,
        )

    def item_parameters(self) -> Columns:
        layout = self.population.layout
        columns: Columns = {"item": self.responses.names, "scale": layout.scale_of_item + 1}
        columns |= {"discrimination": self.discrimination, "difficulty": self.difficulty}
        columns["guessing"] = np.full(self.responses.items, self.population.guessing)
        if len(layout.steps) > 1:
            columns |= {f"boundary{n + 1}": self.difficulty + step for n, step in enumerate(layout.steps)}
        return columns

    def person_parameters(self) -> Columns:
        return {f"theta{k + 1}": scores for k, scores in enumerate(self.theta)}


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
    """Items x persons: how many of the item's boundaries each uniform `chance` lets its person pass."""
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
                    # The same comparison, multiplied through to spare a division.
                    inverse = 1 + exp64(-slope * (ability[n] - location))
                    code[n] += (u[n] - guessing) * inverse < 1 - guessing
    return codes
