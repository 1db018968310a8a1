"""How one item depends on known traits, fitted to just the persons who answered it.

The item's latent response is slopes . traits plus an error with variance 1.
"""

import math
from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from simstudy.fitting.ladder.descent import SLOPE_SD
from simstudy.fitting.posterior_modes import FAR, normal_stretch

_PRIOR_PRECISION = 1 / SLOPE_SD**2
_LONGEST_STEP = 0.5  # far from the solution, a full step of Newton's method can overshoot
_TAIL = 1e-12  # keeps a normal quantile finite


class ItemCurve(Protocol):
    """`traits` are factors x the persons who answered, except in `draw`. Each of them counts by a weight."""

    slopes: np.ndarray
    unit: float  # of the latent response, on the scale of a measurement

    def latent(self, traits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A draw of the latent responses behind the observed ones."""

    def refit(self, traits: np.ndarray) -> None:
        """Move the parameters towards their maximum likelihood."""

    def expected(self, traits: np.ndarray) -> np.ndarray:
        """Each person's mean response."""

    def stretches(self) -> np.ndarray:
        """2 x persons: between which each latent response lies."""

    def draw(self, traits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The responses of any persons."""


class StraightLine:
    """A measurement."""

    def __init__(self, values: np.ndarray, weights: np.ndarray, slopes: np.ndarray) -> None:
        self._values, self._weights, self.slopes = values, weights, slopes
        self._mean = np.average(values, weights=weights)
        self.unit = self._spread(values - self._mean) / math.sqrt(1 + slopes @ slopes)

    def latent(self, traits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return (self._values - self._mean) / self.unit

    def refit(self, traits: np.ndarray) -> None:
        design = np.vstack([np.ones(traits.shape[1]), traits])
        prior = np.diag([0, *[_PRIOR_PRECISION] * len(traits)])
        weighted = design * self._weights
        line = np.linalg.solve(weighted @ design.T + prior, weighted @ self._values)
        self._mean, self.unit = line[0], self._spread(self._values - line @ design)
        self.slopes = line[1:] / self.unit

    def expected(self, traits: np.ndarray) -> np.ndarray:
        return self._mean + self.unit * (self.slopes @ traits)

    def stretches(self) -> np.ndarray:
        return np.tile((self._values - self._mean) / self.unit, (2, 1))

    def draw(self, traits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.expected(traits) + self.unit * rng.standard_normal(traits.shape[1])

    def _spread(self, deviations: np.ndarray) -> float:
        return math.sqrt(np.average(deviations**2, weights=self._weights))


class Ogive:
    """Ordered categories."""

    unit = 1.0

    def __init__(self, values: np.ndarray, weights: np.ndarray, slopes: np.ndarray) -> None:
        self._levels, self._places = np.unique(values, return_inverse=True)
        self._weights, self.slopes = weights, slopes
        below = np.bincount(self._places, weights).cumsum()
        self._cuts = ndtri(below[:-1] / below[-1]) * math.sqrt(1 + slopes @ slopes)

    def latent(self, traits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        bounds = self._error_bounds(traits)
        low, high = ndtr(bounds)
        errors = ndtri((low + (high - low) * rng.random(len(low))).clip(_TAIL, 1 - _TAIL))
        return self.slopes @ traits + errors.clip(*bounds)

    def refit(self, traits: np.ndarray) -> None:
        """One step, with the curvature taken from the persons' own gradients."""
        _, at_low, at_high = normal_stretch(*self._error_bounds(traits))
        cuts = np.arange(len(self._cuts))[:, None]
        by_cut = at_high * (self._places == cuts) - at_low * (self._places == cuts + 1)
        gradients = np.vstack([(at_low - at_high) * traits, by_cut])
        weighted = gradients * self._weights
        slope = weighted.sum(axis=1)
        slope[: len(traits)] -= _PRIOR_PRECISION * self.slopes
        step = np.linalg.solve(weighted @ gradients.T + _PRIOR_PRECISION * np.eye(len(slope)), slope)
        step /= max(1, np.abs(step).max() / _LONGEST_STEP)
        self.slopes, self._cuts = self.slopes + step[: len(traits)], np.sort(self._cuts + step[len(traits) :])

    def expected(self, traits: np.ndarray) -> np.ndarray:
        return self._levels[0] + np.diff(self._levels) @ ndtr(self.slopes @ traits - self._cuts[:, None])

    def stretches(self) -> np.ndarray:
        edges = np.concatenate([[-FAR], self._cuts, [FAR]])
        return edges[[self._places, self._places + 1]]

    def draw(self, traits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        latent = self.slopes @ traits + rng.standard_normal(traits.shape[1])
        return self._levels[np.searchsorted(self._cuts, latent)]

    def _error_bounds(self, traits: np.ndarray) -> np.ndarray:
        """2 x persons: between which each person's error must lie."""
        return self.stretches() - self.slopes @ traits
