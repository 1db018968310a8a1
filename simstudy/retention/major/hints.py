"""Directed searches of a model's residuals for one more factor.

The gain in fit looks in every direction alike. A missing major factor takes one of two forms, and a search
for just those sees it through more noise: a cluster splits in two, or items without a factor form one.
"""

import math

import numpy as np

from simstudy.fitting.ladder import Rung, ScoreMoments
from simstudy.numerics.eigen import eigenpairs
from simstudy.retention.major.structure import Structure

_ROUNDS = 6  # in which the signs settle
_FEWEST_TO_SPLIT = 4
_NAMES = ("evidence", "z", "size", "past_pair")


def hints(moments: ScoreMoments, rung: Rung, found: Structure | None) -> dict[str, float]:
    """`found` is None for the model without factors."""
    communalities = (rung.loadings**2).sum(axis=1)
    typical = np.sort(communalities)[2 * moments.items // 3] + 1e-9
    loneliness = 1 / (1 + (3 * communalities / typical) ** 2)
    members = np.ones((1, moments.items), dtype=bool)
    weights = members * loneliness * moments.hermite[0]
    if found is not None:
        clusters = found.clusters == np.flatnonzero(np.bincount(found.clusters) >= _FEWEST_TO_SPLIT)[:, None]
        # Whitening caps what one very precise item can add.
        capped = found.weights / np.sqrt(1 + found.weights**2 / 4)
        members, weights = np.vstack([members, clusters]), np.vstack([weights, clusters * capped])
    orphans, *splits = _searches(moments, rung.standardised, members, weights)
    split = max(splits, default=[0.0] * len(_NAMES))
    return {
        "lonely_share": loneliness.mean(),
        "lonely_count": math.log1p(loneliness.sum()),
        **{f"orphans_{name}": value for name, value in zip(_NAMES, orphans, strict=True)},
        **{f"split_{name}": value for name, value in zip(_NAMES, split, strict=True)},
    }


def _searches(
    moments: ScoreMoments, residuals: np.ndarray, members: np.ndarray, weights: np.ndarray
) -> list[list[float]]:
    """Test for residuals in proportion to s_i s_j w_i w_j, under the signs s that suit them best.

    `members` and `weights` are searches x items. Each search gets the log odds after paying for the choice of
    signs, the z score, the effective number of items, and the z score without the one pair that adds most.
    """
    signs, couplings = np.zeros_like(weights), []
    for start, own, weight in zip(signs, members, weights, strict=True):
        couplings.append(residuals[own][:, own] * weight[own] * weight[own, None])
        start[own] = eigenpairs(couplings[-1])[1][0]
    counts = members.sum(axis=1)
    for _ in range(_ROUNDS):
        pull = (signs * weights) @ residuals * weights
        typical = np.sqrt(np.vecdot(pull, pull) / counts) + 1e-9
        signs = 0.7 * np.tanh(pull * (3 / typical)[:, None]) + 0.3 * signs
    signs, squares = np.tanh(5 * signs), weights**2
    spreads = np.sqrt(2 * np.vecdot(squares @ moments.paired, squares)) + 1e-9
    sizes = squares.sum(axis=1) ** 2 / (np.vecdot(squares, squares) + 1e-18)
    found = []
    for coupling, sign, own, spread, size in zip(couplings, signs, members, spreads, sizes, strict=True):
        terms = coupling * sign[own] * sign[own, None]
        z = terms.sum() / spread
        evidence, past_pair = z * abs(z) / 2 - size * math.log(2), z - 2 * terms.max() / spread
        found.append([math.asinh(evidence), math.asinh(z), math.log1p(size), math.asinh(past_pair)])
    return found
