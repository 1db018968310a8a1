r"""Tests for a covariance between two items' errors, in a fitted rung.

A residual alone would mislead: the loadings bend to absorb a dependent pair, most of all in a short scale,
and then innocent pairs misfit. The score test (modification index) allows for that. With implied moments C
and loadings L,

.. math:: Q = C^{-1} - C^{-1} L (L' C^{-1} L)^{-1} L' C^{-1}

leaves out every change that other loadings could make. Pair (i, j) has the score (Q (P - C) Q)_ij, and
shares the information Q_ik Q_jl + Q_il Q_jk with pair (k, l). An item's unique variance is the pair (i, i).

Pairs are the columns of an array of two rows.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from simstudy.fitting.ladder import ScoreMoments
from simstudy.fitting.ladder.descent import fit
from simstudy.fitting.reliability import true_score_moments

_CANDIDATES = 2000  # the most promising pairs: testing every one would cost the items' fourth power
_UNIDENTIFIED = 1e-3  # of a pair's information, once the other parameters have taken their share
_LONGEST_STEP, _SETTLED, _STEPS = 0.1, 0.005, 15  # of Newton's method, in correlations
_SMALLEST_EIGENVALUE = 1e-6  # of the moments less the pairs' own covariances
_IDENTIFIED = 1e-8  # the least eigenvalue of the information, scaled to a unit diagonal
_RIDGE, _TINY = 1e-9, 1e-12  # keep an unidentified parameter from dividing by zero

ZScores = dict[tuple[int, int], float]


class FreedPairs:
    """A factor model in which some pairs have a covariance of their own. At first none has.

    Attributes
    ----------
    sizes
        Items x items: the correlations of the items' residuals, which are what the factors leave.
    """

    def __init__(self, moments: ScoreMoments, slopes: np.ndarray) -> None:
        self._moments, self._slopes = moments, slopes
        self._own = np.zeros_like(moments.matrix)  # the free pairs' covariances
        self._parameters = np.tile(np.arange(moments.items), (2, 1))  # the pairs (i, i), then the free ones
        self._linearise()

    def score_tests(self, critical: float, smallest: float) -> ZScores:
        """The pairs whose z is above `critical`, and whose size would reach `smallest` if they were free.

        A pair must pass by itself, and again once every clearer one is allowed for.
        """
        noise = self._noise()
        pairs = self._candidates(noise)
        inverse_root = _inverse_root(self._information(self._parameters, self._parameters))
        shared = inverse_root @ self._information(self._parameters, pairs)
        scores = self._scores[*pairs] - (inverse_root @ self._scores[*self._parameters]) @ shared
        # Each pair's `whole` information, and what is `left` once the parameters have taken their share.
        whole = self._q[pairs[0], pairs[0]] * self._q[pairs[1], pairs[1]] + self._q[*pairs] ** 2
        left = whole - (shared**2).sum(axis=0)
        found: ZScores = {}
        alone = None
        while len(scores):
            information = np.where(left > _UNIDENTIFIED * whole, left, np.inf)
            z = scores / np.sqrt(information * noise[*pairs])
            too_small = np.abs(scores / information) < smallest * self._scale[*pairs]
            z[(np.abs(z) <= critical) | too_small] = 0
            if alone is None:
                alone = z
            # A pair counts only in the direction in which it passed by itself.
            best = int((z * np.sign(alone)).argmax())
            if z[best] * alone[best] <= 0:
                break
            found[int(pairs[0, best]), int(pairs[1, best])] = float(z[best])
            # A step of Cholesky's factorisation takes the new parameter's share from all the others.
            root = np.sqrt(left[best])
            row = (self._information(pairs[:, [best]], pairs)[0] - shared[:, best] @ shared) / root
            scores = scores - row * scores[best] / root
            left, shared = left - row**2, np.vstack([shared, row])
        return found

    def free(self, pairs: Iterable[tuple[int, int]]) -> None:
        """Fit again: Newton's steps in the covariances, with the loadings fitted to what these leave."""
        moments = self._moments
        self._parameters = np.column_stack([self._parameters, *pairs])
        first, second = self._parameters[:, moments.items :]
        if not len(first):
            return
        for number in range(_STEPS):
            inverse_root = _inverse_root(self._information(self._parameters, self._parameters))
            step = (inverse_root.T @ (inverse_root @ self._scores[*self._parameters]))[moments.items :]
            longest = np.abs(step / moments.overlap[first, second]).max()
            if number > 0 and longest < _SETTLED:
                break
            change = np.zeros_like(self._own)
            change[first, second] = change[second, first] = step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
            rest = moments.matrix - self._own - change
            # A weakly identified pair can wander off, and an indefinite matrix has no best fit.
            if np.linalg.eigvalsh(rest)[0] < _SMALLEST_EIGENVALUE:
                break
            self._own += change
            if len(self._slopes):
                self._slopes = fit(replace(moments, matrix=rest), self._slopes)
            self._linearise()

    def wald_tests(self) -> ZScores:
        """The z of each pair that is free. One that the model cannot identify has a z of 0."""
        items, information = self._moments.items, self._information(self._parameters, self._parameters)
        pairs = self._parameters[:, items:]
        ridged = information + np.diag(_RIDGE * information.diagonal() + _TINY)
        left = 1 / np.linalg.inv(ridged).diagonal()[items:]
        left[left < _UNIDENTIFIED * information.diagonal()[items:]] = 0
        z = self._own[*pairs] * np.sqrt(left / self._noise()[*pairs])
        return {
            (first, second): value for first, second, value in zip(*pairs.tolist(), z.tolist(), strict=True)
        }

    def _noise(self) -> np.ndarray:
        """Each pair's sampling variance per unit of information. For normal items that is 1 / n."""
        directions = self._q / self._lengths[:, None]
        return self._moments.variances(directions) / (1 + 2 * (directions / self._lengths) ** 2)

    def _candidates(self, noise: np.ndarray) -> np.ndarray:
        """The pairs with the largest rough z, which allows for no other parameter."""
        pairs = np.array(np.nonzero(np.triu(self._moments.paired)))
        scaled_scores = self._scores / np.outer(self._lengths, self._lengths)
        promise = np.abs(scaled_scores[*pairs]) / np.sqrt(noise[*pairs])
        return pairs[:, np.argsort(-promise, kind="stable")[:_CANDIDATES]]

    def _information(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """These pairs x those pairs: the information that each two share."""
        (i, j), (k, m), q = these[:, :, None], those, self._q
        return q[i, k] * q[j, m] + q[i, m] * q[j, k]

    def _linearise(self) -> None:
        """Renew Q, the scores and `sizes` at the present slopes and covariances."""
        moments = self._moments
        loadings = (self._slopes / np.sqrt(1 + (self._slopes**2).sum(axis=0))).T
        true = true_score_moments(loadings, moments.hermite)
        implied = true * moments.attenuation
        np.fill_diagonal(implied, 1.0)
        unexplained = np.sqrt(1 - true.diagonal())
        self._scale = np.where(moments.paired, moments.overlap * np.outer(unexplained, unexplained), np.inf)
        self.sizes = np.clip((moments.matrix - implied) / self._scale, -1, 1)

        inverse, linear = np.linalg.inv(implied), loadings * moments.hermite[0][:, None]
        explained = _inverse_root(linear.T @ inverse @ linear) @ linear.T @ inverse
        self._q = inverse - explained.T @ explained
        self._lengths = np.sqrt(np.maximum(self._q.diagonal(), _TINY))
        self._scores = self._q @ (moments.matrix - self._own - implied) @ self._q


def _inverse_root(information: np.ndarray) -> np.ndarray:
    """R such that R'R is the inverse, in the directions that are identified."""
    scale = 1 / np.sqrt(np.maximum(information.diagonal(), _TINY))
    values, vectors = np.linalg.eigh(information * np.outer(scale, scale))
    kept = values > _IDENTIFIED
    return (vectors[:, kept] / np.sqrt(values[kept])).T * scale
