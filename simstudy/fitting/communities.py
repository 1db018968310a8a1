"""Clusters of items in a weighted graph."""

import random
from collections.abc import Iterator

import numpy as np

# A move must gain more than rounding error, as a share of the item's strength, or two could alternate.
_LEAST_GAIN = 1e-12
_WALK_STEPS = 4  # igraph's default


def connected_sets(linked: np.ndarray) -> np.ndarray:
    """Each item's set, numbered from 0: two items share one if a chain of links joins them."""
    from scipy.sparse.csgraph import connected_components  # slow to import, and seldom needed

    return connected_components(linked, directed=False)[1]


def walktrap(weights: np.ndarray) -> np.ndarray:
    """Each item's cluster (Pons & Latapy, 2006), at the merge with the highest modularity."""
    import igraph  # it loads matplotlib, which takes half a second

    first, second = np.triu(weights, 1).nonzero()
    if not len(first):
        return np.arange(len(weights))
    graph = igraph.Graph(len(weights), list(zip(first.tolist(), second.tolist(), strict=True)))
    dendrogram = graph.community_walktrap(weights[first, second].tolist(), _WALK_STEPS)
    return np.array(dendrogram.as_clustering().membership)


def louvain(weights: np.ndarray) -> np.ndarray:
    """Each item's cluster (Blondel et al., 2008). The items are visited in a shuffled but fixed order.

    igraph's version draws that order from one generator for the whole process. Seeding it would replace
    the caller's, which igraph has no way to give back.
    """
    rng = random.Random(0)
    links = weights - np.diag(weights.diagonal())
    membership = np.arange(len(links))
    while len(links) > 1 and links.any():
        clusters = _local_moves(links, rng)
        count = clusters.max() + 1
        if count == len(links):
            break
        membership = clusters[membership]
        members = np.eye(count)[clusters]
        links = members.T @ links @ members
    return membership


def _local_moves(links: np.ndarray, rng: random.Random) -> np.ndarray:
    """Each node's cluster, once no move to another one raises the modularity.

    The clusters are numbered in the order of their first nodes.
    """
    strengths = links.sum(axis=1)
    shares = strengths / strengths.sum()
    clusters, totals = np.arange(len(links)), strengths.copy()
    for order in _visiting_orders(len(links), rng):
        moved = False
        for node in order:
            own = clusters[node]
            totals[own] -= strengths[node]
            ties = np.bincount(clusters, links[node], len(links))
            ties[own] -= links[node, node]
            gains = ties - shares[node] * totals
            best = np.where(ties > 0, gains, -np.inf).argmax()
            if gains[best] > max(gains[own], 0) + _LEAST_GAIN * strengths[node]:
                clusters[node], moved = best, True
            totals[clusters[node]] += strengths[node]
        if not moved:
            break
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters.tolist()))}
    return np.array([numbers[cluster] for cluster in clusters.tolist()])


def _visiting_orders(size: int, rng: random.Random) -> Iterator[list[int]]:
    """The nodes' order in each pass: one shuffle, and one more swap before every pass.

    These are the orders that igraph 1.0 makes of the same generator. Stored answers depend on them.
    """

    def below(limit: int) -> int:
        return rng.getrandbits(32) * limit >> 32

    order = list(range(size))
    for last in range(size - 1, 0, -1):
        other = below(last + 1)
        order[last], order[other] = order[other], order[last]
    while True:
        one, other = below(size), below(size)
        order[one], order[other] = order[other], order[one]
        yield order
