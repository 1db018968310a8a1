r"""Score tests (modification indices) for a covariance between two items' errors, in a fitted rung.

A residual alone would mislead: the loadings bend to absorb a dependent pair, most of all in a short scale,
and then innocent pairs misfit. The score test allows for that. With implied moments C and loadings L,

.. math:: Q = C^{-1} - C^{-1} L (L' C^{-1} L)^{-1} L' C^{-1}

leaves out every change that other loadings could make. Pair (i, j) has the score (Q (P - C) Q)_ij, and
shares the information Q_ik Q_jl + Q_il Q_jk with pair (k, l). An item's unique variance is the pair (i, i).
"""

from dataclasses import dataclass, replace

import numpy as np

from simstudy.fitting.ladder import Moments, Rung
from simstudy.fitting.ladder.descent import fit
from simstudy.fitting.reliability import true_score_moments

_CANDIDATES = 2000  # the most promising pairs: testing every one would cost the items' fourth power
_UNIDENTIFIED = 1e-3  # of a pair's information, once the other parameters have taken their share
_LONGEST_STEP, _SETTLED, _STEPS = 0.1, 0.005, 8


@dataclass(frozen=True)
class Finding:
    first: int
    second: int
    z: float


class FreedPairs:
    """A factor model in which some pairs have a covariance of their own. At first none has.

    Attributes
    ----------
    sizes
        Items x items: the correlations of the items' residuals, which are what the factors leave.
    """

    def __init__(self, moments: Moments, rung: Rung) -> None:
        self._moments, self._slopes = moments, rung.slopes
        self._own = np.zeros_like(moments.matrix)
        self._free = np.tile(np.arange(moments.items), (2, 1))
        self._linearise()

    def free_clearest(self, critical: float, smallest: float, share: float) -> list[Finding]:
        """One by one, free the pairs whose z is above `critical` and above `share` of the first one's, and
        whose size would reach `smallest`. Then fit the model again."""
        pairs, noise = self._candidates()
        whole = self._q[pairs[0], pairs[0]] * self._q[pairs[1], pairs[1]] + self._q[*pairs] ** 2
        inverse_root = _inverse_root(self._information(self._free, self._free))
        shared = inverse_root @ self._information(self._free, pairs)
        scores = self._scores[*pairs] - (inverse_root @ self._scores[*self._free]) @ shared
        left = whole - (shared**2).sum(axis=0)
        findings: list[Finding] = []
        while len(scores):
            information = np.where(left > _UNIDENTIFIED * whole, left, np.inf)
            z = scores / np.sqrt(information * noise)
            z[np.abs(scores / information) < smallest * self._scale[*pairs]] = 0
            best = int(np.abs(z).argmax())
            if abs(z[best]) <= max(critical, share * abs(findings[0].z) if findings else 0):
                break
            findings.append(Finding(int(pairs[0, best]), int(pairs[1, best]), float(z[best])))
            # A step of Cholesky's factorisation takes the new parameter's share from all the others.
            row = (self._information(pairs[:, [best]], pairs)[0] - shared[:, best] @ shared) / left[
                best
            ] ** 0.5
            scores, left = scores - row * scores[best] / left[best] ** 0.5, left - row**2
            shared = np.vstack([shared, row])
            self._free = np.column_stack([self._free, pairs[:, best]])
        if findings:
            self._refit()
        return findings

    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs as columns, and each one's sampling variance per unit of information."""
        lengths = np.sqrt(np.maximum(self._q.diagonal(), 1e-12))
        directions = self._q / lengths[:, None]
        # The fourth moments stand in for 1 / n, because binary items are far from normal.
        noise = self._moments.variances(directions) / (1 + 2 * (directions / lengths) ** 2)
        pairs = np.array(np.nonzero(np.triu(self._moments.paired)))
        promise = np.abs(self._scores / np.outer(lengths, lengths))[*pairs] / np.sqrt(noise[*pairs])
        pairs = pairs[:, np.argsort(-promise, kind="stable")[:_CANDIDATES]]
        return pairs, noise[*pairs]

    def _information(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        (i, j), (k, m), q = these[:, :, None], those, self._q
        return q[i, k] * q[j, m] + q[i, m] * q[j, k]

    def _refit(self) -> None:
        """Newton's steps in the pairs' covariances, with the loadings fitted to what these leave."""
        items = self._moments.items
        first, second = self._free[:, items:]
        for number in range(_STEPS):
            inverse_root = _inverse_root(self._information(self._free, self._free))
            step = (inverse_root.T @ (inverse_root @ self._scores[*self._free]))[items:]
            longest = np.abs(step / self._moments.overlap[first, second]).max()
            if number and longest < _SETTLED:
                break
            self._own[first, second] += step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
            self._own[second, first] = self._own[first, second]
            if len(self._slopes):
                self._slopes = fit(
                    replace(self._moments, matrix=self._moments.matrix - self._own), self._slopes
                )
            self._linearise()

    def _linearise(self) -> None:
        moments = self._moments
        loadings = (self._slopes / np.sqrt(1 + (self._slopes**2).sum(axis=0))).T
        true = true_score_moments(loadings, moments.hermite)
        implied = true * moments.overlap
        np.fill_diagonal(implied, 1.0)
        unexplained = np.sqrt(1 - true.diagonal())
        self._scale = np.where(moments.paired, moments.overlap * np.outer(unexplained, unexplained), np.inf)
        self.sizes = np.clip((moments.matrix - implied) / self._scale, -1, 1)

        inverse, linear = np.linalg.inv(implied), loadings * moments.hermite[0][:, None]
        explained = _inverse_root(linear.T @ inverse @ linear) @ linear.T @ inverse
        self._q = inverse - explained.T @ explained
        self._scores = self._q @ (moments.matrix - self._own - implied) @ self._q


def _inverse_root(information: np.ndarray) -> np.ndarray:
    """R such that R'R is the inverse, in the directions that are identified."""
    scale = 1 / np.sqrt(np.maximum(information.diagonal(), 1e-12))
    values, vectors = np.linalg.eigh(information * np.outer(scale, scale))
    kept = values > 1e-8
    return (vectors[:, kept] / np.sqrt(values[kept])).T * scale
