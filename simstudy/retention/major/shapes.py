"""How the persons are spread along a model's factors.

A trait spreads everybody out. A minority who ran out of time, or knew some answers, makes a factor too, but
one with a long tail. Hard items alone give a sum a tail, so that much is taken off.
"""

import math

import numpy as np

from simstudy.fitting.ladder import ScoreMoments
from simstudy.retention.major.structure import Structure

_TINY = 1e-12
_CELLS_AT_ONCE = 2_000_000
_DIRECTIONS = ("first_axis", "last_axis", "weakest", "most_skewed", "heaviest")
_MEASURES = ("skewness", "skewness_z", "from_items", "kurtosis")
_NAMES = [f"{direction}_{measure}" for direction in _DIRECTIONS for measure in _MEASURES]


class Shapes:
    """The third and fourth moments of weighted sums of one data set's standardised items."""

    def __init__(self, moments: ScoreMoments) -> None:
        self._moments = moments
        if moments.scores is None:
            return
        persons = moments.scores.shape[1]
        weights = np.ones(persons) if moments.weights is None else moments.weights
        self._total, self._shares = weights.sum(), weights / weights.sum()
        # Entry (i, j) is the mean of item i times the square of item j.
        self._with_squares, fourth = np.zeros_like(moments.matrix), np.zeros(moments.items)
        step = max(1, _CELLS_AT_ONCE // moments.items)
        for start in range(0, persons, step):
            scores = moments.scores[:, start : start + step]
            squares = scores * scores
            weighted = squares * self._shares[start : start + step]
            self._with_squares += scores @ weighted.T * self._total**1.5
            fourth += np.vecdot(squares, weighted) * self._total**2
        self._item_kurtosis = fourth - 3
        linear = moments.hermite[0]
        quadratic = moments.hermite[1] if len(moments.hermite) > 1 else np.zeros(moments.items)
        # Gaps shrink a product of three items less than they shrink two of its pairs.
        answered = moments.item_persons / moments.item_persons.max()
        self._bends = math.sqrt(2) * quadratic / linear**2 / np.sqrt(answered)
        self._others = moments.matrix * moments.paired

    def features(self, found: Structure) -> dict[str, float]:
        """Along the first and last principal axes, and along what is specific to three of the factors."""
        if self._moments.scores is None:
            return dict.fromkeys(_NAMES, 0.0)
        skewness, from_items, kurtosis = self.along(np.hstack([found.axes[:, [0, -1]], found.contrasts]))
        size = np.abs(skewness)
        z = size * math.sqrt(self._moments.persons / 6)  # a normal sample's skewness has the variance 6 / n
        # A sum's direction is arbitrary, so the items' part is signed by the rest; softly, lest it jump at 0.
        measures = np.array([size, z, from_items * np.tanh(10 * skewness), kurtosis])
        # The columns of `_DIRECTIONS`. The factors follow the two axes, with the weakest last.
        chosen = np.array([0, 1, -1, 2 + size[2:].argmax(), 2 + kurtosis[2:].argmax()])
        return dict(zip(_NAMES, np.arcsinh(2 * measures.T[chosen]).ravel().tolist(), strict=True))

    def along(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the sum under each column of `weights`: its skewness beyond what normal traits would give,
        what they would give, and its excess kurtosis beyond that of the single items.

        Only products of three different items count, so no item's own distribution matters.
        """
        sums = math.sqrt(self._total) * weights.T @ self._moments.scores
        squares, squared = sums * sums, weights * weights
        variances = squares @ self._shares + _TINY
        repeated = 3 * (weights * (self._with_squares @ squared)).sum(axis=0)
        repeated -= 2 * self._with_squares.diagonal() @ (squared * weights)
        third = (squares * sums) @ self._shares - repeated
        # To second order in the correlations: one item's bend, times its relations with two others.
        two_others = np.square(self._others @ weights) - np.square(self._others) @ squared
        expected = 3 * self._bends @ (weights * two_others)
        fourth = (squares * squares) @ self._shares - self._item_kurtosis @ (squared * squared)
        return (third - expected) / variances**1.5, expected / variances**1.5, fourth / variances**2 - 3
