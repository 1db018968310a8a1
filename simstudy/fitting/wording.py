"""Scales whose items face both ways, in a model that also holds response styles.

Agreeing with every item of a scale, whichever way it is worded, moves all its items alike. So in the model's
space the scale lies on a line that misses the origin: item i is at a_i u + b, with the trait u, the signed
loadings a, and the style b (after Maydeu-Olivares & Coffman, 2006). A model without that idea takes the two
ends of the line for two factors.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simstudy.fitting.harris_kaiser import harris_kaiser
from simstudy.fitting.ladder import Ladder
from simstudy.numerics.eigen import eigenpairs

_FEWEST_EACH_WAY = 2  # one reversed item cannot show a style
_SALIENT = 0.2  # a weaker loading has no direction to speak of
_LEAST_ALIGNED = 0.15  # a style that leaves the two halves less alike is as strong as the trait
_OPPOSED = -0.1  # the correlation that a model gives two items which face opposite ways
_PAIRS_TRIED = 4  # of scales, for each joining
_COST_OF_STYLE = 0.25  # any two groups fit one line, so the smaller style is preferred
_ROUNDS = 3  # of moving the items to their nearest lines


class Line(NamedTuple):
    """`trait` has unit length. `style` is at right angles to it, and 0 unless the items face both ways."""

    trait: np.ndarray
    style: np.ndarray


@dataclass(frozen=True, eq=False)
class WordedScales:
    """The items of a factor model, sorted into scales that each lie on a line.

    Attributes
    ----------
    loadings
        Items x uncorrelated factors.
    weights
        Each item's precision: what a loading of 1 is, in units of the item's error.
    members
        Each item's scale, numbered from 0 without gaps.
    styled
        Whether a scale may have a style.
    """

    loadings: np.ndarray
    weights: np.ndarray
    members: np.ndarray
    styled: bool

    @classmethod
    def of(cls, ladder: Ladder, factors: int) -> "WordedScales":
        """At most one scale for each factor, and no style."""
        loadings, linearity = ladder.rung(factors).loadings, ladder.moments.hermite[0]
        weights = linearity / np.sqrt(1 - np.square(loadings).sum(axis=1) * linearity**2)
        members = _clusters(loadings * weights[:, None], factors)
        return cls(loadings, weights, members, styled=False)._settled()

    @property
    def count(self) -> int:
        return int(self.members.max()) + 1

    @cached_property
    def lines(self) -> Line:
        """The lines of all scales: `trait` and `style` are each scales x factors."""
        lines = [self._line(self.members == scale) for scale in range(self.count)]
        return Line(*(np.array(part) for part in zip(*lines, strict=True)))

    @cached_property
    def along(self) -> np.ndarray:
        """Each item's loading on its scale's trait."""
        return np.vecdot(self.loadings, self.lines.trait[self.members])

    @cached_property
    def residuals(self) -> np.ndarray:
        """Items x factors: how far each item lies off its scale's line, in units of its error."""
        trait, style = (part[self.members] for part in self.lines)
        return (self.loadings - self.along[:, None] * trait - style) * self.weights[:, None]

    @cached_property
    def styles(self) -> np.ndarray:
        """Items x factors: the style of each item's scale, in the same units."""
        return self.lines.style[self.members] * self.weights[:, None]

    @cached_property
    def each_way(self) -> np.ndarray:
        """Scales x 2: how many items load saliently with the trait, and how many against it."""
        sides = (self.along > _SALIENT, self.along < -_SALIENT)
        return np.column_stack([np.bincount(self.members, side) for side in sides])

    def with_scales(self, count: int) -> "WordedScales | None":
        """These scales, joined until `count` are left. None if they cannot be, or if no style results."""
        scales = WordedScales(self.loadings, self.weights, self.members, styled=True)
        while scales.count > count:
            joined = [scales._joined(*pair) for pair in scales._closest_pairs()]
            if not joined:
                return None
            best = min(joined, key=lambda each: each._cost)._settled()
            # A strong style sorts the items by direction, across the scales, and no joining undoes that.
            centred = (self.loadings - self.loadings.mean(axis=0)) * self.weights[:, None]
            afresh = scales._with_members(_clusters(centred, scales.count - 1))._settled()
            scales = afresh if afresh.count == scales.count - 1 and afresh._cost < best._cost else best
        return scales if scales.count == count and scales.styles.any() else None

    def content_first(self) -> np.ndarray:
        """The loadings, turned so that the styles lie in the columns beyond one for each scale."""
        axes = np.linalg.svd(self.styles, full_matrices=False)[2]
        return self.loadings @ axes[::-1].T

    @property
    def _cost(self) -> float:
        return float(np.square(self.residuals).sum() + _COST_OF_STYLE * np.square(self.styles).sum())

    def _line(self, own: np.ndarray) -> Line:
        """The best line through the `own` items. Without a style it passes through the origin."""
        loadings, weights = self.loadings[own], self.weights[own]
        trait = _first_axis(loadings, weights)
        along = loadings @ trait
        if not self.styled or min((along > _SALIENT).sum(), (along < -_SALIENT).sum()) < _FEWEST_EACH_WAY:
            return Line(trait * np.copysign(1, along.sum()), np.zeros_like(trait))
        centre = weights**2 @ loadings / (weights @ weights)
        trait = _first_axis(loadings - centre, weights)
        return Line(trait * np.copysign(1, centre @ trait), centre - (centre @ trait) * trait)

    def _closest_pairs(self) -> list[tuple[int, int]]:
        """The pairs of scales with the most alike traits. Two that each face one way must be opposed."""
        cosines, one_way = self.lines.trait @ self.lines.trait.T, self.each_way.min(axis=1) == 0
        closeness = np.triu(np.where(np.outer(one_way, one_way), -cosines, np.abs(cosines)), 1)
        closest = np.argsort(-closeness, axis=None, kind="stable")[:_PAIRS_TRIED]
        return [divmod(int(place), self.count) for place in closest if closeness.flat[place] > _LEAST_ALIGNED]

    def _joined(self, first: int, second: int) -> "WordedScales":
        return self._with_members(np.where(self.members == second, first, self.members))

    def _settled(self) -> "WordedScales":
        """With each item on the nearest line."""
        scales = self
        for _ in range(_ROUNDS):
            offsets = scales.loadings[:, None, :] - scales.lines.style
            distances = np.square(offsets).sum(axis=2) - np.vecdot(offsets, scales.lines.trait) ** 2
            nearest = distances.argmin(axis=1)
            if np.array_equal(nearest, scales.members):
                break
            scales = scales._with_members(nearest)
        return scales

    def _with_members(self, members: np.ndarray) -> "WordedScales":
        return WordedScales(
            self.loadings, self.weights, np.unique(members, return_inverse=True)[1], self.styled
        )


def faces_both_ways(loadings: np.ndarray) -> bool:
    """Whether enough items oppose others for a scale to have a style."""
    opposed = (loadings @ loadings.T < _OPPOSED).any(axis=1)
    return bool(opposed.sum() >= 2 * _FEWEST_EACH_WAY)


def _clusters(points: np.ndarray, count: int) -> np.ndarray:
    """Each item's cluster, numbered from 0 without gaps."""
    return np.unique(np.abs(harris_kaiser(points, count).pattern).argmax(axis=1), return_inverse=True)[1]


def _first_axis(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = points * weights[:, None]
    return eigenpairs(weighted.T @ weighted)[1][0]
