"""Short names for the draws that the training populations are made of."""

import math
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Chance(np.random.Generator):
    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, weights: Mapping[T, float]) -> T:
        """One of the keys, in proportion to its weight."""
        shares = np.array(list(weights.values()))
        return list(weights)[self.choice(len(shares), p=shares / shares.sum())]

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def count(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, the smaller ones more often."""
        return int(self.log_uniform(low, high + 1))
