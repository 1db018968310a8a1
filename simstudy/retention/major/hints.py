"""Directed searches of a model's residuals for one more factor.

The gain in fit looks in every direction alike. A missing major factor takes one of two forms, and a search
for just those sees it through more noise: a cluster splits in two, or items without a factor form one.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.fitting.ladder import Rung, ScoreMoments
from simstudy.numerics.eigen import eigenpairs
from simstudy.numerics.jit import kernel
from simstudy.retention.major.structure import Structure

_ROUNDS = 6  # in which the signs settle
_FEWEST_TO_SPLIT = 4  # two items for each half
_TINY = 1e-9


class _Search(NamedTuple):
    """What one search found, on scales that suit a network.

    Attributes
    ----------
    evidence
        The log odds, after paying for the choice of signs.
    z, past_pair
        The z score, and the same without the one pair that adds most.
    size
        The effective number of items.
    """

    evidence: float = 0.0
    z: float = 0.0
    size: float = 0.0
    past_pair: float = 0.0


def hints(moments: ScoreMoments, rung: Rung, found: Structure | None) -> dict[str, float]:
    """The features of both searches. `found` is None for the model without factors."""
    communalities = rung.communalities
    typical = np.sort(communalities)[2 * moments.items // 3] + _TINY
    # Near 1 for an item that lacks a factor, and a half at a third of the typical communality.
    loneliness = 1 / (1 + (3 * communalities / typical) ** 2)
    orphans = _search(moments, rung, np.arange(moments.items), loneliness * moments.hermite[0])
    split = _Search() if found is None else _best_split(moments, rung, found)
    lonely = float(loneliness.sum())
    return {
        "lonely_share": lonely / moments.items,
        "lonely_count": math.log1p(lonely),
        **{f"orphans_{name}": value for name, value in orphans._asdict().items()},
        **{f"split_{name}": value for name, value in split._asdict().items()},
    }


def _best_split(moments: ScoreMoments, rung: Rung, found: Structure) -> _Search:
    """The search with the most evidence, among one in each cluster."""
    # Whitening caps what one very precise item can add.
    capped = found.weights / np.sqrt(1 + found.weights**2 / 4)
    clusters = [(found.clusters == factor).nonzero()[0] for factor in range(len(found.signals))]
    large = [items for items in clusters if len(items) >= _FEWEST_TO_SPLIT]
    return max((_search(moments, rung, items, capped[items]) for items in large), default=_Search())


def _search(moments: ScoreMoments, rung: Rung, items: np.ndarray, weights: np.ndarray) -> _Search:
    """Test these items for residuals in proportion to s_i s_j w_i w_j, under the signs s that suit best."""
    coupling = rung.standardised.take(items, 0).take(items, 1) * weights * weights[:, None]
    total, largest = _under_best_signs(coupling, eigenpairs(coupling)[1][0])
    squares = weights * weights
    spread = math.sqrt(2 * squares @ moments.paired.take(items, 0).take(items, 1) @ squares) + _TINY
    size = (weights @ weights) ** 2 / (squares @ squares + _TINY**2)
    z = total / spread
    evidence = z * abs(z) / 2 - size * math.log(2)
    past_pair = z - 2 * largest / spread
    return _Search(math.asinh(evidence), math.asinh(z), math.log1p(size), math.asinh(past_pair))


@kernel
def _under_best_signs(coupling: np.ndarray, signs: np.ndarray) -> tuple[float, float]:
    """The sum and the largest of the terms s_i s_j coupling_ij, once `signs` have settled in place.

    Signs are soft, between -1 and 1, so that an item on the edge cannot make the result jump.
    """
    count = len(signs)
    pull = np.empty(count)
    for _ in range(_ROUNDS):
        squares = 0.0
        for i in range(count):
            total = 0.0
            for j in range(count):
                total += coupling[i, j] * signs[j]
            pull[i] = total
            squares += total * total
        typical = math.sqrt(squares / count) + _TINY
        for i in range(count):
            signs[i] = 0.7 * math.tanh(3 * pull[i] / typical) + 0.3 * signs[i]
    for i in range(count):
        signs[i] = math.tanh(5 * signs[i])
    total = largest = 0.0
    for i in range(count):
        for j in range(i):
            term = signs[i] * signs[j] * coupling[i, j]
            total += 2 * term
            largest = term if term > largest else largest
    return total, largest
