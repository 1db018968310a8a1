"""The pairs and small clusters of items that have more in common than the factors explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from simstudy.fitting.ladder import Ladder, Rung, ScoreMoments
from simstudy.fitting.pair_tests import FreedPairs, ZScores

# With thousands of persons nearly every pair of a real test misfits, so a pair must also be this large.
SMALLEST_SIZE = 0.1
FALSE_ALARMS = 0.05  # for a whole file, by Bonferroni's bound
_TWINS = 0.7  # two items are near twins if the model's correlation of their latent responses is higher


class DependentPair(NamedTuple):
    """`size` is the correlation of the two items' residuals, and `z` its test statistic."""

    first: str
    second: str
    size: float
    z: float


@dataclass(frozen=True)
class Cluster:
    """Three or more items that depend on each other. `size` is the mean absolute size of their pairs."""

    items: list[str]
    size: float


@dataclass(frozen=True)
class Dependence:
    """Both lists start with the largest."""

    pairs: list[DependentPair]
    clusters: list[Cluster]


def find_dependence(ladder: Ladder, count: int, names: Sequence[str]) -> Dependence:
    """The dependent pairs and clusters in the model with `count` factors.

    Their sizes are those of a last fit, with every such pair set free.
    """
    moments, rung = ladder.moments, ladder.rung(count)
    # Each pair is counted twice there, as a two-sided test needs.
    critical = -NormalDist().inv_cdf(FALSE_ALARMS / moments.paired.sum())
    model = FreedPairs(moments, rung.slopes)
    z_scores = _dependent_twins(moments, rung, critical)
    model.free(z_scores)
    others = model.score_tests(critical, SMALLEST_SIZE)
    model.free(others)
    z_scores |= others
    # A pair stays if it is still large in that fit, and in the direction of its test.
    links = [pair for pair, z in z_scores.items() if model.sizes[pair] * np.sign(z) >= SMALLEST_SIZE]
    links.sort(key=lambda pair: -abs(model.sizes[pair]))
    pairs = [DependentPair(names[i], names[j], float(model.sizes[i, j]), z_scores[i, j]) for i, j in links]
    return Dependence(pairs, _clusters(links, np.abs(model.sizes), names))


def _dependent_twins(moments: ScoreMoments, rung: Rung, critical: float) -> ZScores:
    """The near twins whose own covariance is significant, with its z.

    Twins can draw a factor wholly to themselves, and a score test at that fit sees little. So they are set
    free on trial, each item with its closest partner.
    """
    implied = np.abs(rung.loadings @ rung.loadings.T) * moments.paired
    close = np.argwhere(np.triu(implied > _TWINS))
    observed = np.abs(moments.matrix[*close.T] / moments.overlap[*close.T])
    twins, taken = [], np.zeros(moments.items, dtype=bool)
    for first, second in close[np.argsort(-observed, kind="stable")].tolist():
        if not taken[first] and not taken[second]:
            taken[first] = taken[second] = True
            twins.append((first, second))
    if not twins:
        return {}
    trial = FreedPairs(moments, rung.slopes)
    trial.free(twins)
    return {pair: z for pair, z in trial.wald_tests().items() if abs(z) > critical}


def _clusters(links: list[tuple[int, int]], sizes: np.ndarray, names: Sequence[str]) -> list[Cluster]:
    """The groups of three or more items that the `links` form.

    A link joins two groups only if most pairs between them are at least half as large as the largest in both.
    """
    group_of = np.arange(len(names))
    for first, second in links:
        these, those = group_of == group_of[first], group_of == group_of[second]
        largest = np.triu(sizes[np.ix_(these | those, these | those)], 1).max()
        large = sizes[np.ix_(these, those)] >= max(SMALLEST_SIZE, largest / 2)
        if large.mean() > 0.5:
            group_of[those] = group_of[first]
    clusters = []
    for group in np.flatnonzero(np.bincount(group_of) > 2):
        members = np.flatnonzero(group_of == group)
        within = sizes[np.ix_(members, members)][np.triu_indices(len(members), 1)]
        clusters.append(Cluster([names[item] for item in members.tolist()], float(within.mean())))
    return sorted(clusters, key=lambda cluster: -cluster.size)
