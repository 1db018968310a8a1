"""What the verdict sees when it asks whether one more of a model's factors is a response style.

Unlike the first question, this one depends on the direction in which the file holds the items.
"""

import math

import numpy as np

from simstudy.fitting.ladder import Ladder
from simstudy.fitting.wording import WordedScales
from simstudy.retention.major.descriptions import Features, log_effect

_TINY = 1e-6
_NEARLY_ALL = 0.8  # of a half's items: so many must be in one of the key's scales for the key to count
_MOST_PERSONS = 5_000  # are enough for a kurtosis


class Styles:
    """The readings of one model as fewer and fewer scales."""

    def __init__(self, ladder: Ladder, factors: int) -> None:
        self._moments, self._factors, self._rung = ladder.moments, factors, ladder.rung(factors)
        self._plain = WordedScales.of(ladder, factors)
        self._readings: dict[int, WordedScales | None] = {0: self._plain}
        weighted = self._plain.loadings * self._plain.weights[:, None]
        signals, axes = np.linalg.eigh(weighted.T @ weighted)
        # In these units, a squared residual times the persons is about what it adds to a chi-square.
        self._as_misfit = axes * np.sqrt(np.maximum(signals, 0) / (1 + signals))

    def reading(self, styles: int) -> WordedScales | None:
        """The scales that are left if so many of the factors are styles. None if they cannot be."""
        if styles not in self._readings:
            before = self.reading(styles - 1) if styles < self._factors else None
            self._readings[styles] = before and before.with_scales(self._factors - styles)
        return self._readings[styles]

    def features(self, styles: int) -> Features | None:
        """Those of the step from one style fewer to so many. None if there is no such reading."""
        scales, before = self.reading(styles), self.reading(styles - 1)
        if scales is None or before is None:
            return None
        parts = {
            "sample": self._sample(styles),
            "fit": self._fit(scales, before),
            "styles": self._styles(scales, styles),
            "joined": self._joined(scales, before),
            "next": self._next(styles),
        }
        return {
            f"{part}.{name}": float(value) for part, values in parts.items() for name, value in values.items()
        }

    def support_in(self, key: np.ndarray, styles: int) -> int:
        """1 if the scale that this reading joins is one in the key, -1 if its halves are two, or else 0."""
        scales, before = self.reading(styles), self.reading(styles - 1)
        assert scales is not None and before is not None
        own = scales.members == _joined_scale(scales, before)[0]
        forward = _scale_in_key(key[own & (scales.along > 0)])
        backward = _scale_in_key(key[own & (scales.along <= 0)])
        if forward is None or backward is None:
            return 0
        return 1 if forward == backward else -1

    def _sample(self, styles: int) -> Features:
        moments, scales = self._moments, self._factors - styles
        # Beside much misfit, two groups that correlate only moderately are real scales.
        misfit = self._rung.chi / max(self._rung.degrees_of_freedom, 1)
        return {
            "persons": math.log(moments.persons),
            "misfit": math.log(misfit + 0.2),
            "misfit_effect": log_effect(misfit, moments.persons),
            "items_each": math.log(moments.items / scales),
            "scales": math.log(scales),
            "styles": math.log(styles),
            "styles_each": styles / scales,
            "linearity": np.median(moments.hermite[0] ** 2),
        }

    def _misfit(self, scales: WordedScales) -> float:
        return self._moments.persons * np.square(scales.residuals @ self._as_misfit).sum()

    def _fit(self, scales: WordedScales, before: WordedScales) -> Features:
        """How far the items lie from their scales' lines, in this reading and beside the earlier ones."""
        freedom = max((self._moments.items - self._factors) * (self._factors - 1), 1)
        now, earlier, plain = (self._misfit(each) for each in (scales, before, self._plain))
        off_line, styled = np.square(scales.residuals).sum(), np.square(scales.styles).sum()
        return {
            "misfit": math.log(now / freedom + 0.2),
            "over_before": math.log((now + 1) / (earlier + 1)),
            "over_plain": math.log((now + 1) / (plain + 1)),
            "surprise": math.asinh((now - earlier) / math.sqrt(2 * freedom)),
            "effect": math.log(math.sqrt(off_line / self._moments.items) + 0.01),
            "share_explained": styled / (styled + off_line + _TINY),
        }

    def _styles(self, scales: WordedScales, styles: int) -> Features:
        """How large the scales' styles are, how well they agree, and how far they are from the traits."""
        trait, style = scales.lines
        sizes = np.linalg.norm(style, axis=1)
        both_ways = sizes > 0
        directions = style[both_ways] / sizes[both_ways, None]
        spreads = np.append(np.linalg.svd(scales.styles, compute_uv=False), 0.0)
        # What the model holds beyond the traits must be the styles, and nothing else.
        beyond = np.linalg.svd(trait)[2][scales.count :]
        points = scales.loadings * scales.weights[:, None]
        content = np.linalg.svd(trait, compute_uv=False)
        agreement = directions @ directions.T
        return {
            "both_ways": both_ways.mean(),
            "both_ways_left": min(both_ways.sum() - styles, 4),
            "smallest": sizes[both_ways].min(),
            "median": np.median(sizes[both_ways]),
            "largest": sizes.max(),
            "last": math.log(spreads[styles - 1] + 0.05),
            "after_last": math.log(spreads[styles] + 0.05),
            "agreement": (agreement.sum() - len(agreement)) / max(agreement.size - len(agreement), 1),
            "with_traits": np.abs(directions @ trait.T).max(),
            "unexplained": np.linalg.norm(scales.residuals @ beyond.T, 2)
            / (np.linalg.svd(points @ beyond.T, compute_uv=False)[-1] + _TINY),
            "least_trait": content[-1],
            "closest_traits": np.abs(np.triu(trait @ trait.T, 1)).max(),
        }

    def _joined(self, scales: WordedScales, before: WordedScales) -> Features:
        """The length, balance and style of the scale that this step has joined."""
        scale, larger_part = _joined_scale(scales, before)
        own = scales.members == scale
        trait, style = scales.lines.trait[scale], scales.lines.style[scale]
        along, size = scales.along[own], np.linalg.norm(style)
        strength = np.abs(along).mean()
        in_larger_part = before.members[own] == larger_part
        others = np.delete(scales.lines.trait, scale, axis=0)
        return {
            "items": math.log(own.sum()),
            "fewer_way": math.log1p(scales.each_way[scale].min()),
            "balance": scales.each_way[scale].min() / own.sum(),
            # A half if the two parts were just the items of either direction, and 0 if unrelated to that.
            "sorted": abs(np.mean(in_larger_part == (along > 0)) - 0.5),
            "strength": strength,
            "unequal": np.abs(along).std(),
            "size": size,
            # The correlation of the halves that face opposite ways, once one is reversed.
            "halves": (strength**2 - size**2) / (strength**2 + size**2 + _TINY),
            "residual": math.log(math.sqrt(np.square(scales.residuals[own]).mean()) + 0.01),
            "trait_with_others": np.abs(others @ trait).max(initial=0),
            "style_with_others": np.abs(others @ style).max(initial=0),
            "style_shared": (np.delete(scales.lines.style, scale, axis=0) @ style).max(initial=0)
            / (size**2 + 0.001),
            "tails": self._tails(scales, own),
        }

    def _next(self, styles: int) -> Features:
        """Part of `_joined` for the next step, or zeros. Scales that split alike show a style together."""
        further, scales = self.reading(styles + 1), self.reading(styles)
        found = self._joined(further, scales) if further and scales else {}
        return {name: found.get(name, 0.0) for name in ("items", "balance", "halves", "style_shared")}

    def _tails(self, scales: WordedScales, own: np.ndarray) -> float:
        """The log of how much heavier the style's tails are than the trait's. Few persons misread."""
        if self._moments.scores is None:
            return 0.0
        along, scores = scales.along[own], self._moments.scores[own, :_MOST_PERSONS]
        # The weights of the style: equal ones, less what they share with the trait's.
        contrast = 1 - along * along.sum() / (along @ along + _TINY)
        squares = np.square(np.array([contrast, along]) @ scores)
        # The kurtosis of each sum.
        style, trait = (np.square(squares).mean(axis=1) + _TINY**4) / (squares.mean(axis=1) + _TINY**2) ** 2
        return math.log(style / trait)


def _joined_scale(scales: WordedScales, before: WordedScales) -> tuple[int, int]:
    """The scale that a step has joined, and the scale `before` that is its larger part.

    A step moves single items too, so it is the scale that has most items from a second of those before.
    """
    shared = np.zeros((scales.count, before.count + 1))
    np.add.at(shared, (scales.members, before.members), 1)
    scale = int(np.sort(shared, axis=1)[:, -2].argmax())
    return scale, int(shared[scale].argmax())


def _scale_in_key(keyed: np.ndarray) -> int | None:
    """The key's scale that holds nearly all of these items, if one does."""
    scales, counts = np.unique(keyed, return_counts=True)
    return int(scales[counts.argmax()]) if len(keyed) and counts.max() >= _NEARLY_ALL * len(keyed) else None
