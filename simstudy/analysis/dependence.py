"""The pairs and small clusters of items that have more in common than the factors explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from simstudy.fitting.ladder import Ladder
from simstudy.fitting.pair_tests import Finding, FreedPairs

# With thousands of persons nearly every pair of a real test misfits, so a pair must also be this large.
SMALLEST_SIZE = 0.1
FALSE_ALARMS = 0.05  # for a whole file, by Bonferroni's bound
# Each round frees the pairs whose z reaches this share of the clearest one's. The last takes all the rest.
_ROUNDS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.0)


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
    """In the model with `count` factors. Sizes are those of a last fit, with every such pair set free."""
    critical = -ndtri(FALSE_ALARMS / ladder.moments.paired.sum())
    model, findings = FreedPairs(ladder.moments, ladder.rung(count)), []
    for share in _ROUNDS:
        new = model.free_clearest(critical, SMALLEST_SIZE, share)
        if not new:
            break
        findings += new
    sizes = {found: float(model.sizes[found.first, found.second]) for found in findings}
    links = [found for found in findings if abs(sizes[found]) >= SMALLEST_SIZE]
    links.sort(key=lambda link: -abs(sizes[link]))
    pairs = [DependentPair(names[link.first], names[link.second], sizes[link], link.z) for link in links]
    return Dependence(pairs, _clusters(links, np.abs(model.sizes), names))


def _clusters(links: list[Finding], sizes: np.ndarray, names: Sequence[str]) -> list[Cluster]:
    """A pair joins two groups only if most pairs between them are large too, so that no chain forms."""
    group_of = np.arange(len(names))
    for link in links:
        these, those = group_of == group_of[link.first], group_of == group_of[link.second]
        if (sizes[np.ix_(these, those)] >= SMALLEST_SIZE).mean() > 0.5:
            group_of[those] = group_of[link.first]
    clusters = []
    for group in np.flatnonzero(np.bincount(group_of) > 2):
        members = np.flatnonzero(group_of == group)
        within = sizes[np.ix_(members, members)][np.triu_indices(len(members), 1)]
        clusters.append(Cluster([names[item] for item in members.tolist()], float(within.mean())))
    return sorted(clusters, key=lambda cluster: -cluster.size)
