"""Facets: uncorrelated group factors within each factor, which give a population two levels."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from simstudy.methods import Options, problem
from simstudy.model import FactorModel, ImpossibleModel
from simstudy.populations.distributions import Distribution
from simstudy.populations.values import Length, Share, draw, draw_whole, support


class Facets(Options):
    """Each factor has `count` facets of `items` items. `verdict` is the level that plain rules should find.

    With `spaced`, a facet's loadings fall evenly over their `uniform` range. Each facet's strongest item has
    the `cross_loading` on the next facet, and its other loadings shrink so that it keeps its communality.
    """

    count: Length
    items: Length
    loadings: Share
    verdict: Literal["broad", "narrow"]
    spaced: bool = False
    cross_loading: Share = 0.0

    example: ClassVar[str] = "{count: 3, items: 4, loadings: 0.4, verdict: broad}"

    @model_validator(mode="after")
    def _loadings_fit(self) -> Self:
        if support(self.loadings)[0] <= 0:
            raise problem("should be above 0, or a facet would not be one.", "loadings")
        if self.spaced and not (isinstance(self.loadings, Distribution) and self.loadings.uniform):
            raise problem("needs a range of `loadings`, such as {uniform: [0.3, 0.5]}.", "spaced")
        return self

    @property
    def length_range(self) -> tuple[float, float]:
        """The fewest and the most items of a factor."""
        counts, items = support(self.count), support(self.items)
        return counts[0] * items[0], counts[1] * items[1]

    def draw_lengths(self, factors: int, rng: np.random.Generator) -> list[np.ndarray]:
        """For each factor, its facets' numbers of items."""
        return [draw_whole(self.items, rng, count) for count in draw_whole(self.count, rng, factors)]

    def draw_loadings(
        self, upper: FactorModel, lengths: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The loadings on the `upper` model's factors, and items x facets, for facets of these lengths."""
        general, facets = upper.loadings.copy(), np.zeros((upper.items, len(lengths)))
        cross_loadings = draw(self.cross_loading, rng, len(lengths))
        low, high = support(self.loadings)
        for facet, (first, length) in enumerate(zip(lengths.cumsum() - lengths, lengths, strict=True)):
            own = np.linspace(high, low, length) if self.spaced else draw(self.loadings, rng, length)
            facets[first : first + length, facet] = own
            strongest = first + own.argmax()
            communality = upper.communalities[strongest] + own.max() ** 2
            kept = 1 - cross_loadings[facet] ** 2 / communality
            if kept <= 0:
                raise ImpossibleModel(
                    "a facet's cross_loading takes all of its item's communality. Lower it."
                )
            general[strongest] *= np.sqrt(kept)
            facets[strongest] *= np.sqrt(kept)
            facets[strongest, (facet + 1) % len(lengths)] = cross_loadings[facet]
        return general, facets
