"""How the items of a fitted model fall into clusters, one for each factor."""

from dataclasses import dataclass

import numpy as np

from simstudy.fitting.harris_kaiser import harris_kaiser
from simstudy.fitting.ladder import Rung, ScoreMoments

_TINY = 1e-9
TRAITS = (
    "size",
    "size_past_two",
    "effect",
    "members",
    "spread",
    "third",
    "fourth",
    "top_two",
    "distinct",
    "communality",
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
    items, factors = rung.loadings.shape
    linear = rung.loadings * moments.hermite[0][:, None]
    precision = 1 / np.sqrt(1 - (linear**2).sum(axis=1))
    rotated = harris_kaiser(linear * precision[:, None])
    basis, signals, turn = rotated
    covariances = rotated.covariances
    sizes = covariances.diagonal()
    own_sizes = 1 / ((turn**2).T @ (1 / signals))  # what the other factors cannot predict
    shares = rotated.pattern**2  # each column sums to 1
    main = shares.argmax(axis=1)

    ranked = -np.sort(-np.vstack([shares, np.zeros((2, factors))]), axis=0)
    latent = shares * sizes / ((moments.hermite[0] * precision) ** 2)[:, None]
    ranked_latent = -np.sort(-np.vstack([latent, np.zeros((2, factors))]), axis=0)
    top_two = ranked[:2].sum(axis=0)
    distinct = own_sizes / sizes
    past_two = own_sizes * np.maximum(1 - top_two, 0)
    communalities = (rung.loadings**2).sum(axis=1) + _TINY
    traits = np.column_stack(
        [
            np.log(own_sizes + 0.02),
            np.log(past_two + 0.01),
            np.log(distinct * (latent * shares).sum(axis=0) + 0.01),
            np.log1p(np.bincount(main, shares.max(axis=1) > 0.1 * ranked[2, main], factors)),
            -np.log((shares**2).sum(axis=0) + 1 / (3 * items)),
            np.sqrt(np.minimum(ranked_latent[2], 1)),
            np.sqrt(np.minimum(ranked_latent[3], 1)),
            top_two,
            np.sqrt(distinct),
            # A testlet adds to its items' communalities. A short scale's are like those of the others.
            np.log(communalities @ shares / communalities.mean() + 0.1),
        ]
    )
    correlations = np.abs(covariances / np.sqrt(np.outer(sizes, sizes)))[np.tri(factors, k=-1, dtype=bool)]
    pattern = shares * sizes
    cluster_misfit, clusters, along = _cluster(basis * (signals / np.sqrt(1 + signals)), main)
    order, axes = np.argsort(-past_two), basis * precision[:, None]
    return Structure(
        traits[order],
        signals,
        correlations,
        1 - (pattern.max(axis=1).sum() + _TINY) / (pattern.sum() + _TINY),
        moments.persons * cluster_misfit,
        clusters,
        along,
        axes,
        (axes / (1 + signals)) @ turn[:, order],
    )


def _cluster(points: np.ndarray, cluster: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """K-means with lines through the origin for centres, starting from `cluster`.

    Returns the sum of squared distances, each item's line, and its place along it.
    """
    factors = points.shape[1]
    lengths = (points**2).sum(axis=1)
    member = cluster == np.arange(factors)[:, None]
    lines = points[(member * lengths).argmax(axis=1)]
    along = points @ lines.T
    for _ in range(4):
        lines = (member * along.T) @ points
        lines /= np.sqrt((lines**2).sum(axis=1, keepdims=True)) + _TINY
        along = points @ lines.T
        cluster = np.abs(along).argmax(axis=1)
        member = cluster == np.arange(factors)[:, None]
    places = along[np.arange(len(points)), cluster]
    return max(float(lengths.sum() - places @ places), 0.0), cluster, places
