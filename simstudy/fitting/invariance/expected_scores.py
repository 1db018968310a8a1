"""An item's expected score at given traits, in each group's own way of answering it."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr

from simstudy.fitting.invariance.joint import JointSolution

_MOST_NODES, _NODES_IN_ALL = 31, 1000  # on one factor, and on all those of an item
_NUDGE = 1e-6  # of a latent response, for the slope of a curve
_LEAST_ERROR_SHARE = 0.05  # of a response's variance: it stands for one that an improper solution lacks


@dataclass(frozen=True, eq=False)
class ScoreCurves:
    """
    Attributes
    ----------
    gains
        For each location, how much the score rises there. For a measurement, it is the model's unit.
    spreads
        The SD of each item's scores within the groups.
    """

    gains: np.ndarray
    spreads: np.ndarray

    def differences(
        self, solution: JointSolution, values: np.ndarray, item: int, covariance: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The item's size, each group's difference from the first, and their errors, all in its SDs.

        A difference is the mean, over the group's traits, of its expected score less that of the first group
        at the same traits. The size is the root mean square instead (Nye & Drasgow, 2011), so that curves
        that cross count too, and it is that of the two groups that differ most. `covariance` is that of the
        other groups' departures from the first in the item's intercept and loadings.
        """
        table, at = solution.table, solution.table.sections
        places, factors = table.of_item(item), np.flatnonzero(table.pattern.keyed[item])
        nodes, weights = _quadrature(len(factors))
        correlations = table.correlations(solution.point.values)[:, factors[:, None], factors]
        variances, axes = np.linalg.eigh(correlations)
        standard = (axes * np.sqrt(variances.clip(0))[:, None]) @ nodes
        means, spreads = values[:, at["alpha"]][:, factors], np.exp(values[:, at["sigma"]][:, factors])
        traits = means[:, :, None] + spreads[:, :, None] * standard
        # Whose traits x whose way of answering x nodes.
        responses = values[:, places[0], None] + values[:, places[1:]] @ traits
        scores = self._scores(solution, values, item, responses) / self.spreads[item]
        groups = np.arange(len(values))
        gaps = scores[groups, groups][:, None] - scores
        mean_squares = np.tril(np.square(gaps) @ weights)  # each group against those before it
        size = float(np.sqrt(mean_squares.max()))

        # The errors, by the delta method.
        nudged = self._scores(solution, values, item, responses[groups, groups] + _NUDGE) / self.spreads[item]
        rates = (nudged - scores[groups, groups]) * weights / _NUDGE
        slopes = np.column_stack([rates.sum(axis=1), np.vecdot(traits, rates[:, None])])[1:]
        variances = np.einsum("ga,gagb,gb->g", slopes, covariance.reshape(slopes.shape * 2), slopes)
        return size, gaps[:, 0] @ weights, np.sqrt(np.append(0.0, variances))

    def _scores(
        self, solution: JointSolution, values: np.ndarray, item: int, responses: np.ndarray
    ) -> np.ndarray:
        """The item's expected scores, where its latent response less its error has these values."""
        table, own = solution.table, solution.table.owners == item
        if table.pattern.free_variances:
            return self.gains[item] * responses
        thresholds = values[0, table.sections["tau"]][own]
        return ndtr((responses[..., None] - thresholds) / _error_spread(solution, item)) @ self.gains[own]


def _error_spread(solution: JointSolution, item: int) -> float:
    """The SD of the item's error. It is pooled over the groups, so that an anchor has one curve in all."""
    table, point = solution.table, solution.point
    if table.unit_errors[item]:
        return 1.0
    shares = np.maximum([1 - each.common_variances[item] for each in point.estimates], _LEAST_ERROR_SHARE)
    variances = shares * np.exp(-2 * point.values[:, table.places["delta"][item]])
    return float(np.sqrt(np.average(variances, weights=[each.size for each in point.summaries])))


@cache
def _quadrature(factors: int) -> tuple[np.ndarray, np.ndarray]:
    """Factors x nodes of independent standard normal traits, and the nodes' weights."""
    affordable = max(2, int(_NODES_IN_ALL ** (1 / factors)))
    nodes, weights = hermegauss(min(_MOST_NODES, affordable))
    grid = np.array(list(product(range(len(nodes)), repeat=factors))).T
    return nodes[grid], (weights / weights.sum())[grid].prod(axis=0)
