"""What the ladder needs to know of a data set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from simstudy.correlations import bits
from simstudy.correlations.bivariate import series_coefficients
from simstudy.errors import MethodError, listing
from simstudy.responses import Responses

TERMS = 40
_MOST_CATEGORIES = 12  # a measurement with more distinct values is continuous
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Moments:
    """The second moments of the standardised responses, with a missing response set to the item's mean.

    That shrinks the correlation of a pair by `overlap`, and the models are shrunk alike. So a pair weighs
    by its own persons, one that nobody answered weighs nothing, and `matrix` is never indefinite.

    Attributes
    ----------
    pair_persons
        How many answered both items.
    hermite
        Terms x items: the standardised item in normalised Hermite polynomials of its latent response.
    thresholds
        Items x cuts, padded with infinity. A continuous item has no finite cut.
    scores
        Items x persons, each row of unit length. None where only a matrix was given.
    """

    matrix: np.ndarray
    pair_persons: np.ndarray
    hermite: np.ndarray
    thresholds: np.ndarray
    scores: np.ndarray | None = None

    @classmethod
    def of_matrix(cls, matrix: np.ndarray, persons: int) -> "Moments":
        items = len(matrix)
        pair_persons = np.full((items, items), float(persons))
        return cls(np.array(matrix), pair_persons, np.ones((1, items)), np.empty((items, 0)))

    @classmethod
    def of_responses(cls, responses: Responses) -> "Moments":
        """Every item must vary."""
        scores = np.array(responses.as_floats())
        if responses.complete:
            pair_persons = np.full((responses.items, responses.items), float(responses.persons))
            scores -= scores.mean(axis=1, keepdims=True)
        else:
            missing = np.isnan(scores)
            pair_persons = bits.pair_persons(~missing).astype(float)
            _require_links(pair_persons, responses.names)
            scores -= np.nanmean(scores, axis=1, keepdims=True)
            scores[missing] = 0.0
        lengths = np.sqrt(np.einsum("in,in->i", scores, scores))
        scores /= lengths[:, None]
        thresholds, steps = _cuts(responses)
        hermite = _expand(thresholds, steps * (np.sqrt(pair_persons.diagonal()) / lengths)[:, None])
        pair_persons *= responses.effective_persons / responses.persons
        return cls(scores @ scores.T, pair_persons, hermite, thresholds, scores)

    @property
    def items(self) -> int:
        return len(self.matrix)

    @cached_property
    def item_persons(self) -> np.ndarray:
        return self.pair_persons.diagonal().copy()

    @cached_property
    def persons(self) -> float:
        """How many answered the average item."""
        return float(self.item_persons.mean())

    @cached_property
    def overlap(self) -> np.ndarray:
        root = np.sqrt(self.item_persons)
        return self.pair_persons / np.outer(root, root)

    @cached_property
    def paired(self) -> np.ndarray:
        """Which pairs of different items somebody answered."""
        return (self.pair_persons > 0) & ~np.eye(self.items, dtype=bool)

    @cached_property
    def normal_variances(self) -> np.ndarray:
        """The sampling variance of each entry of `matrix`, if the items were independent."""
        return self.pair_persons / np.outer(self.item_persons, self.item_persons)

    def variances(self, whitening: np.ndarray) -> np.ndarray:
        """The sampling variance of each entry of `matrix` after `whitening`, from the fourth moments."""
        if self.scores is None:
            return self.normal_variances
        total = np.zeros_like(self.matrix)
        step = max(1, _CELLS_AT_ONCE // self.items)
        for start in range(0, self.scores.shape[1], step):
            squares = whitening @ self.scores[:, start : start + step]
            squares *= squares
            total += squares @ squares.T
        # Two rare items may never meet, which would leave their pair with no variance at all.
        return 0.9 * total + 0.1 * self.normal_variances


def _cuts(responses: Responses) -> tuple[np.ndarray, np.ndarray]:
    """Each item's thresholds, and the rise in its score at each."""
    if responses.coded:
        below = responses.counts.cumsum(axis=1)
        shares = below[:, :-1] / below[:, -1:]
        thresholds = np.sort(np.where(shares > 0, ndtri(shares), np.inf), axis=1)
        return thresholds, np.ones_like(thresholds)
    thresholds = np.full((responses.items, _MOST_CATEGORIES - 1), np.inf)
    steps = np.zeros_like(thresholds)
    # Once group means are removed, equal responses are no longer equal values.
    if responses.groups is None:
        ordered = np.sort(responses.by_item, axis=1)
        rises = ordered[:, 1:] > ordered[:, :-1]
        for item in np.flatnonzero(rises.sum(axis=1) < _MOST_CATEGORIES):
            last = np.flatnonzero(rises[item])
            thresholds[item, : len(last)] = ndtri((last + 1) / np.isfinite(ordered[item]).sum())
            steps[item, : len(last)] = ordered[item, last + 1] - ordered[item, last]
    used = np.isfinite(thresholds).any(axis=0)
    return thresholds[:, used], steps[:, used]


def _expand(thresholds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """`steps` are in standard deviations of the score. A continuous item is its latent response."""
    if not thresholds.size:
        return np.ones((1, len(thresholds)))
    by_cut = series_coefficients(thresholds.ravel(), TERMS).reshape(TERMS, *thresholds.shape)
    hermite = (by_cut * steps).sum(axis=2)
    hermite[0, np.isinf(thresholds[:, 0])] = 1.0
    return hermite


def _require_links(pair_persons: np.ndarray, names: tuple[str, ...]) -> None:
    linked = pair_persons[0] > 0
    while not linked.all():
        reached = (pair_persons[linked] > 0).any(axis=0)
        if (reached == linked).all():
            these, those = (listing(np.array(names)[side], 4) for side in (linked, ~linked))
            raise MethodError(
                f"nobody who answered one of {these} answered one of {those}, so nothing links the two "
                "sets; analyse each set by itself"
            )
        linked = reached
