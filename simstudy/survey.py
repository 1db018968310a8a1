"""What weights and clusters do to the evidence of a sample."""

from dataclasses import replace

import numpy as np

from simstudy.responses import Responses, persons_by_label

_NO_VARIANCE = 1e-8  # an eigenvalue that is rounding error, as a share of the largest
_ORDINARY_CLUSTER = 2  # times the mean cluster: up to this size, one correction serves them all
_MOST_LEVERAGE = 0.5  # the correction has no bound as one cluster becomes the whole sample


def by_sampling_unit(values: np.ndarray, responses: Responses) -> np.ndarray:
    """Persons' influences on some estimates as those of the independent units: weighted, and by cluster.

    Persons are the last axis, and the weighted influences sum to 0. The sums of products of the result are
    the estimates' sampling covariances.
    """
    if responses.weights is not None:
        values = values * responses.weights.astype(values.dtype)
    if responses.clusters is None:
        return values
    order, starts = persons_by_label(responses.clusters)
    sums = np.add.reduceat(values.take(order, axis=-1), starts, axis=-1)
    return sums * np.sqrt(cluster_corrections(responses)).astype(values.dtype)


def weighting_effect(responses: Responses) -> float:
    """The design effect of unequal weights (Kish, 1965)."""
    return float(np.square(responses.person_weights).mean())


def clustering_effect(deviations: np.ndarray, responses: Responses) -> float:
    """The design effect of the clusters on the items' covariances. It is at least 1.

    It is Rao and Scott's (1981) mean generalised design effect: the sampling variance of the whitened
    covariances with the clusters, over that without them. `deviations` is items x persons.
    """
    weights = responses.person_weights
    scores = _whitened(deviations * np.sqrt(weights))
    # A person or a cluster adds the squared distance of its products from its share of the whole sample's,
    # which are the identity.
    shares = weights / weights.sum()
    lengths = np.square(scores).sum(axis=0)
    by_person = lengths**2 - 2 * shares * lengths + len(scores) * shares**2
    by_cluster = 0.0
    for members, correction in zip(responses.unit_members, cluster_corrections(responses), strict=True):
        part, share = scores[:, members], shares[members].sum()
        products = part.T @ part if len(members) < len(scores) else part @ part.T
        by_cluster += correction * (
            np.vdot(products, products) - 2 * share * lengths[members].sum() + len(scores) * share**2
        )
    return max(1.0, float(by_cluster / by_person.sum()))


def as_simple_sample(responses: Responses, persons: int, rng: np.random.Generator) -> Responses:
    """So many persons, chosen in proportion to their weights, without weights or clusters.

    They have the margins and gaps of a simple random sample. One person may be taken several times, so
    they serve only as the pattern for simulated data.
    """
    order = rng.permutation(responses.persons)
    chosen = order[evenly_by_weight(responses.person_weights[order], persons)]
    return replace(responses, weights=None, clusters=None).take(chosen)


def evenly_by_weight(weights: np.ndarray, count: int) -> np.ndarray:
    """The numbers of so many persons, at equal steps of their cumulated weights."""
    return np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) * weights.sum() / count)


def cluster_corrections(responses: Responses) -> np.ndarray:
    """What the square of each cluster's sum is multiplied by.

    The sums add up to 0, and so lose one cluster. A large one also draws the estimates towards itself,
    which hides its own error. That is undone as the jackknife does, by its share beyond an ordinary one's.
    """
    count = responses.units
    leverages = (cluster_shares(responses) - _ORDINARY_CLUSTER / count).clip(0, _MOST_LEVERAGE)
    return count / max(count - 1, 1) / (1 - leverages) ** 2


def effective_count(weights: np.ndarray) -> float:
    """How many equal weights these are worth (Kish, 1965)."""
    shares = weights / weights.max()
    return float(shares.sum() ** 2 / (shares @ shares))


def cluster_shares(responses: Responses) -> np.ndarray:
    """Each cluster's share of the sample's weight."""
    assert responses.clusters is not None
    return np.bincount(responses.clusters, responses.weights) / responses.persons


def _whitened(scores: np.ndarray) -> np.ndarray:
    """Combinations of the rows, which have unit length and are orthogonal."""
    scores = scores / np.linalg.norm(scores, axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(scores @ scores.T)
    kept = values > _NO_VARIANCE * values[-1]
    return (vectors[:, kept] / np.sqrt(values[kept])).T @ scores
