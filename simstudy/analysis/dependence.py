"""The pairs and small clusters of items that have more in common than the factors explain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from simstudy.fitting.ladder import Ladder, Moments, Rung
from simstudy.fitting.ladder.descent import fit
from simstudy.fitting.reliability import true_score_moments

# With thousands of persons nearly every pair of a real test misfits, so a pair must also be this large.
SMALLEST_SIZE = 0.1
FALSE_ALARMS = 0.05  # for a whole file, by Bonferroni's bound
_ROUNDS, _REFITS = 8, 3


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
    """A dependent pair bends the loadings, which hides part of it and makes innocent pairs misfit. So the
    clearest pairs are set aside, and the model is fitted again without them, until no other stands out."""
    moments, rung = ladder.moments, ladder.rung(count)
    critical = -ndtri(FALSE_ALARMS / moments.paired.sum())
    found, z_scores = np.zeros_like(moments.paired), np.zeros_like(moments.matrix)
    implied, sizes = _compare(moments, rung)
    for rounds_left in reversed(range(_ROUNDS)):
        candidates = np.abs(rung.standardised) * (~found & (np.abs(sizes) >= SMALLEST_SIZE))
        if candidates.max() <= critical:
            break
        new = candidates > max(critical, 0.7 * candidates.max() if rounds_left else 0)
        new |= new.T
        found |= new
        z_scores[new] = rung.standardised[new]
        for _ in range(_REFITS):
            without = replace(moments, matrix=np.where(found, implied, moments.matrix))
            slopes = fit(without, rung.slopes) if count else rung.slopes
            rung = Rung(without, slopes)
            implied, sizes = _compare(moments, rung)
    links = np.argwhere(np.triu(found & (np.abs(sizes) >= SMALLEST_SIZE))).tolist()
    links.sort(key=lambda pair: -abs(sizes[pair[0], pair[1]]))
    pairs = [DependentPair(names[i], names[j], float(sizes[i, j]), float(z_scores[i, j])) for i, j in links]
    return Dependence(pairs, _clusters(links, np.abs(sizes), names))


def _compare(moments: Moments, rung: Rung) -> tuple[np.ndarray, np.ndarray]:
    """The moments that the rung implies, and the correlations of the items' residuals."""
    true = true_score_moments(rung.loadings, moments.hermite)
    implied = true * moments.overlap
    unexplained = np.sqrt(1 - true.diagonal())
    scale = np.where(moments.paired, moments.overlap * np.outer(unexplained, unexplained), np.inf)
    return implied, np.clip((moments.matrix - implied) / scale, -1, 1)


def _clusters(links: list[list[int]], sizes: np.ndarray, names: Sequence[str]) -> list[Cluster]:
    """A pair joins two groups only if most pairs between them are large too, so that no chain forms."""
    group_of = np.arange(len(names))
    for first, second in links:
        these, those = group_of == group_of[first], group_of == group_of[second]
        if (sizes[np.ix_(these, those)] >= SMALLEST_SIZE).mean() > 0.5:
            group_of[those] = group_of[first]
    clusters = []
    for group in np.flatnonzero(np.bincount(group_of) > 2):
        members = np.flatnonzero(group_of == group)
        within = sizes[np.ix_(members, members)][np.triu_indices(len(members), 1)]
        clusters.append(Cluster([names[item] for item in members.tolist()], float(within.mean())))
    return sorted(clusters, key=lambda cluster: -cluster.size)
