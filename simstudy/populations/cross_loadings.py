"""Cross-loadings, added to a simple structure."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.methods import Options, Real
from simstudy.populations.values import Value, draw, nearest_count


class CrossLoadings(Options):
    """A `share` of the items, evenly spaced, also load on the next factor, on a random one, or on all."""

    loadings: Value
    share: Real = Field(default=1.0, ge=0, le=1)
    factors: Literal["next", "random", "all"] = "next"

    example: ClassVar[str] = "{loadings: 0.3, share: 0.25}"

    def add_to(self, loadings: np.ndarray, own_factor: np.ndarray, rng: np.random.Generator) -> None:
        """Write them into `loadings`, which is items x factors. With one factor there are none."""
        items, factors = loadings.shape
        count = nearest_count(self.share, items)
        if factors < 2 or not count:
            return
        chosen = np.arange(1, count + 1) * items // count - 1  # the last of each of `count` equal runs
        # How far the other factor lies after the item's own. The first follows the last.
        if self.factors == "all":
            chosen, steps = chosen.repeat(factors - 1), np.tile(np.arange(1, factors), count)
        elif self.factors == "random":
            steps = rng.integers(1, factors, count)
        else:
            steps = np.ones(count, dtype=int)
        loadings[chosen, (own_factor[chosen] + steps) % factors] = draw(self.loadings, rng, len(chosen))
