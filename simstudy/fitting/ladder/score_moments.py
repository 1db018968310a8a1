"""What the ladder needs to know of a data set."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial.polynomial import polyval

from simstudy.correlations.bivariate import series_coefficients
from simstudy.correlations.within_groups import GroupedSeries
from simstudy.errors import MethodError, listing
from simstudy.fitting.communities import connected_sets
from simstudy.moments import Moments

_TERMS = 40  # of each item's Hermite series
_LARGEST_PLAUSIBLE = 0.8  # of a pair's own latent correlation: beyond it, an empty cell is the likelier cause
# A variance is a blend of that from the fourth moments and that of independent items. Two rare items may
# never meet, and the first alone would leave their pair with no variance at all.
_OBSERVED_SHARE, _NORMAL_SHARE = 0.9, 0.1
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class ScoreMoments:
    """The second moments of the standardised responses, with a missing response set to the item's mean.

    That shrinks the correlation of a pair by `overlap`, and the models are shrunk alike. So a pair weighs
    by its own persons, one that nobody answered weighs nothing, and `matrix` is never indefinite.

    Attributes
    ----------
    pair_persons
        How many answered both items, less what groups, weights and clusters cost. A skipped pair has none.
    hermite
        Terms x items: the standardised item in normalised Hermite polynomials of its latent response.
    thresholds
        Items x cuts, padded with infinity. A continuous item has no finite cut.
    scores
        Items x persons, each row of unit length. None where only a matrix was given.
    weights
        Each person's sampling weight, under which those lengths hold. None if all are alike.
    group_factors
        Items x items: a pair's correlation within groups, over what `hermite` gives for the same latent one.
        An easy and a hard item vary in different groups, and so correlate less than their margins suggest.
    inflation
        How much each person's fourth moments understate the variances: n / (n - 1) in a group of n, or
        the squared weight times the design effect of the clusters.
    """

    matrix: np.ndarray
    pair_persons: np.ndarray
    hermite: np.ndarray
    thresholds: np.ndarray
    scores: np.ndarray | None = None
    group_factors: np.ndarray | None = None
    inflation: np.ndarray | None = None
    weights: np.ndarray | None = None

    @classmethod
    def of_matrix(cls, matrix: np.ndarray, persons: int) -> "ScoreMoments":
        items = len(matrix)
        pair_persons = np.full((items, items), float(persons))
        return cls(np.array(matrix), pair_persons, np.ones((1, items)), np.empty((items, 0)))

    @classmethod
    def of(cls, moments: Moments) -> "ScoreMoments":
        """From responses in which every item varies. A `MethodError` if the items form unlinked sets."""
        responses = moments.responses
        _require_links(moments)
        lengths = np.sqrt(moments.cross_products.diagonal())
        scores = np.empty(responses.by_item.shape)
        for persons, part in moments.deviations():
            np.divide(part, lengths[:, None], out=scores[:, persons])
        thresholds, steps = _cuts(moments)
        pair_persons = moments.effective_pair_persons
        matrix = np.where(pair_persons > 0, moments.cross_products / np.outer(lengths, lengths), 0.0)
        found = cls(
            matrix, pair_persons, _expand(thresholds, steps), thresholds, scores, weights=moments.weights
        )
        if responses.grouped:
            return _within_groups(found, moments)
        if responses.simple_random:
            return found
        return replace(found, inflation=responses.person_weights**2 * moments.clustering_effect)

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
        """Items x items: a pair's persons, over the geometric mean of its two items' persons."""
        root = np.sqrt(self.item_persons)
        return self.pair_persons / np.outer(root, root)

    @cached_property
    def attenuation(self) -> np.ndarray:
        """What each correlation that a model implies is multiplied by, to be compared with `matrix`."""
        return self.overlap if self.group_factors is None else self.overlap * self.group_factors

    @cached_property
    def paired(self) -> np.ndarray:
        """Which pairs of different items somebody answered."""
        return (self.pair_persons > 0) & ~np.eye(self.items, dtype=bool)

    @cached_property
    def pairs(self) -> int:
        """How many such pairs there are."""
        return int(self.paired.sum()) // 2

    @cached_property
    def mean_overlap(self) -> float:
        return float(self.overlap.mean())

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
            if self.inflation is not None:
                squares *= np.sqrt(self.inflation[start : start + step])
            total += squares @ squares.T
        return _OBSERVED_SHARE * total + _NORMAL_SHARE * self.normal_variances


def _within_groups(pooled: ScoreMoments, moments: Moments) -> ScoreMoments:
    """`pooled`, with what its groups do to the variances and to the correlations of categorical items."""
    data = moments.responses
    sizes = data.group_sums(np.ones(data.persons))[data.groups]
    pooled = replace(pooled, inflation=sizes / np.maximum(sizes - 1, 1))
    if not pooled.thresholds.size:
        return pooled
    series = GroupedSeries.of(moments)
    # The ratio changes slowly with the latent correlation, so the pair's own estimate serves every model.
    latent = series.latent_correlations(data.by_item[None])[0].clip(-_LARGEST_PLAUSIBLE, _LARGEST_PLAUSIBLE)
    within = polyval(latent, np.moveaxis(series.coefficients, 2, 0), tensor=False)
    ratios = within / polyval(latent, pooled.hermite[:, :, None] * pooled.hermite[:, None, :], tensor=False)
    ratios = np.where(pooled.paired, ratios, 0.0)
    # What an item loses in all its pairs goes into its own coefficients, where omega sees it too.
    partners = pooled.paired.sum(axis=1)
    own = np.minimum(ratios.sum(axis=1) / partners / np.sqrt(ratios.sum() / partners.sum()), 1)
    factors = np.where(pooled.paired, ratios / np.outer(own, own), 1.0)
    return replace(pooled, hermite=pooled.hermite * own, group_factors=factors)


def _cuts(moments: Moments) -> tuple[np.ndarray, np.ndarray]:
    """Each item's finite thresholds, and the rise in its score at each, in standard deviations."""
    # Only unused codes leave a cut at minus infinity, and codes all rise by 1. So the steps need no sorting.
    thresholds = np.sort(np.where(np.isfinite(moments.thresholds), moments.thresholds, np.inf), axis=1)
    squares = np.vecdot(moments.margins, (moments.levels - moments.means[:, None]) ** 2)
    precisions = moments.margins.sum(axis=1) / np.where(squares > 0, squares, np.inf)
    return thresholds, np.diff(moments.levels, axis=1) * np.sqrt(precisions)[:, None]


def _expand(thresholds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Terms x items: the Hermite coefficients. A continuous item is its latent response."""
    if not thresholds.size:
        return np.ones((1, len(thresholds)))
    by_cut = series_coefficients(thresholds.ravel(), _TERMS).reshape(_TERMS, *thresholds.shape)
    hermite = (by_cut * steps).sum(axis=2)
    hermite[0, np.isinf(thresholds[:, 0])] = 1.0
    return hermite


def _require_links(moments: Moments) -> None:
    paired = moments.effective_pair_persons > 0
    if paired.all(axis=1).any():  # one item links all the others
        return
    set_of = connected_sets(paired)
    linked = set_of == set_of[0]
    if linked.all():
        return
    these, those = (listing(np.array(moments.responses.names)[side], 4) for side in (linked, ~linked))
    cause = f"nobody who answered one of {these} answered one of {those}"
    if moments.pair_persons[np.ix_(linked, ~linked)].any():
        cause = f"none of {these} varies together with one of {those} among those who answered both"
    raise MethodError(f"{cause}, so nothing links the two sets; analyse each set by itself")
