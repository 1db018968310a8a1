"""How the items of a fitted model fall into clusters, one for each factor."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from simstudy.fitting.harris_kaiser import harris_kaiser
from simstudy.fitting.ladder import Rung, ScoreMoments
from simstudy.retention.major.line_clusters import cluster_on_lines

_TINY = 1e-9
_MEMBER = 0.1  # of a factor's third largest share: an item with less is not counted as its member
# What describes each factor. Most enter as a log or a root.
TRAITS = (
    "size",  # its signal that the other factors cannot predict
    "size_past_two",  # the same without its two largest items, which may be a dependent pair
    "effect",  # its typical squared loading, times `distinct`
    "members",  # the items whose main factor it is
    "spread",  # the effective number of its items
    "third",  # its third largest loading
    "fourth",
    "top_two",  # the share of its two largest items
    "distinct",  # the share of its variance that the other factors cannot predict
    "communality",  # that of its items, over that of all items
)


@dataclass(frozen=True, eq=False)
class Structure:
    """A model after Harris and Kaiser's rotation.

    Attributes
    ----------
    traits
        Factors x `TRAITS`, strongest factor first.
    signals
        The eigenvalues of L'L, with each item weighted by its precision.
    correlations
        The absolute correlation of each pair of factors.
    complexity
        The share of the squared loadings that lies off each item's main factor.
    cluster_misfit
        About how much `chi` would rise if each item had to load on one factor alone.
    clusters, weights
        Each item's factor in that case, and its loading on it, weighted by its precision.
    axes, contrasts
        Items x factors: the weights of the sums that measure each principal axis; and what the other
        factors cannot predict of each factor, in the order of `traits`.
    """

    traits: np.ndarray
    signals: np.ndarray
    correlations: np.ndarray
    complexity: float
    cluster_misfit: float
    clusters: np.ndarray
    weights: np.ndarray
    axes: np.ndarray
    contrasts: np.ndarray


def structure(moments: ScoreMoments, rung: Rung) -> Structure:
    linearity = moments.hermite[0]
    precision = 1 / np.sqrt(1 - rung.communalities * linearity**2)
    weights = linearity * precision
    rotated = harris_kaiser(rung.loadings * weights[:, None])
    basis, signals, turn = rotated
    covariances = rotated.covariances
    sizes = covariances.diagonal()
    own_sizes = 1 / ((1 / signals) @ turn**2)  # what the other factors cannot predict
    shares = rotated.pattern**2  # each column sums to 1
    squared_loadings = shares * sizes

    traits = _traits(shares, squared_loadings / weights[:, None] ** 2, sizes, own_sizes, rung.communalities)
    order = np.argsort(-traits[:, TRAITS.index("size_past_two")])
    roots = np.sqrt(sizes)
    correlations = np.abs(covariances / roots / roots[:, None])[_below_diagonal(len(sizes))]
    complexity = 1 - (squared_loadings.max(axis=1).sum() + _TINY) / (squared_loadings.sum() + _TINY)
    points = basis * (signals / np.sqrt(1 + signals))  # whose squared distances are about a misfit
    distance, clusters, along = cluster_on_lines(points, shares.argmax(axis=1))
    axes = basis * precision[:, None]
    return Structure(
        traits[order],
        signals,
        correlations,
        complexity,
        moments.persons * distance,
        clusters,
        along,
        axes,
        (axes / (1 + signals)) @ turn[:, order],
    )


def _traits(
    shares: np.ndarray,
    latent: np.ndarray,
    sizes: np.ndarray,
    own_sizes: np.ndarray,
    communalities: np.ndarray,
) -> np.ndarray:
    """Factors x `TRAITS`. `latent` has the squared loadings on the latent responses.

    What is added inside a log keeps a factor of pure noise from running off to minus infinity.
    """
    items, factors = shares.shape
    ranked, ranked_latent = _four_largest(shares), _four_largest(latent)
    top_two = ranked[0] + ranked[1]
    distinct = own_sizes / sizes
    main = shares.argmax(axis=1)
    members = np.bincount(main, shares.max(axis=1) > _MEMBER * ranked[2, main], factors)
    communalities = communalities + _TINY
    columns = [
        np.log(own_sizes + 0.02),
        np.log(own_sizes * np.maximum(1 - top_two, 0) + 0.01),
        np.log(distinct * np.vecdot(latent.T, shares.T) + 0.01),
        np.log1p(members),
        -np.log(np.vecdot(shares.T, shares.T) + 1 / (3 * items)),
        *np.sqrt(np.minimum(ranked_latent[2:], 1)),
        top_two,
        np.sqrt(distinct),
        # A testlet adds to its items' communalities. A short scale's are like those of the others.
        np.log(communalities @ shares * (items / communalities.sum()) + 0.1),
    ]
    return np.array(columns).T


def _four_largest(values: np.ndarray) -> np.ndarray:
    """Of each column, largest first, with zeros where there are fewer."""
    largest = np.zeros((4, values.shape[1]))
    largest[: len(values)] = np.sort(values, axis=0)[:-5:-1]
    return largest


@cache
def _below_diagonal(size: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(size, -1)
