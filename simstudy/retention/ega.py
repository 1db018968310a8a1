"""Exploratory graph analysis: the clusters of a sparse network of partial correlations.

Graphical lasso, extended BIC and Walktrap are from Golino & Epskamp (2017) and Golino et al. (2020). The
check for one dimension, by Louvain on the absolute correlations, is from Christensen (2023), and is not the
one in Golino et al. (2020). Together they are the defaults of EGAnet 2.3.
"""

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.evidence import Evidence
from simstudy.fitting.communities import louvain, walktrap
from simstudy.fitting.lasso import LassoFit, lasso_path
from simstudy.methods import Real
from simstudy.numerics.work import Progress, silent
from simstudy.retention.base import Decision, Rule, require_partial_correlations

_PENALTIES, _LAST_PENALTY = 100, 0.1  # how many are tried, and the smallest as a share of the largest
_GAMMA_STEP = 0.25
_FEWEST_ITEMS = 2  # an item without an edge is a cluster by itself, but no dimension


class Ega(Rule):
    method: Literal["ega"] = "ega"
    gamma: Real = Field(default=0.5, ge=0, le=1)

    title: ClassVar[str] = "exploratory graph analysis"
    citation: ClassVar[str] = "Golino & Epskamp (2017); Golino et al. (2020); Christensen (2023)"

    def decide(self, evidence: Evidence) -> Decision:
        require_partial_correlations(evidence)
        matrix = evidence.spectrum.matrix
        if louvain(np.abs(matrix)).max() == 0:  # every item is in the first cluster
            return Decision(1)
        weights = select_network(matrix, evidence.persons, self.gamma, evidence.work.progress)
        sizes = np.bincount(walktrap(weights))
        return Decision(int((sizes >= _FEWEST_ITEMS).sum()))


def select_network(matrix: np.ndarray, persons: int, gamma: float, progress: Progress = silent) -> np.ndarray:
    """The absolute partial correlations of the lasso network with the least extended BIC.

    While that leaves an item without an edge, `gamma` is lowered in steps to 0.
    """
    gammas = [*np.arange(gamma, 0, -_GAMMA_STEP).tolist(), 0.0]
    edge_costs = [math.log(persons) + 4 * each * math.log(len(matrix)) for each in gammas]
    best: dict[float, tuple[float, LassoFit]] = {}
    for done, network in enumerate(lasso_path(matrix, _PENALTIES, _LAST_PENALTY), start=1):
        for cost in edge_costs:
            criterion = persons * network.discrepancy + cost * network.edges
            if cost not in best or criterion < best[cost][0]:
                best[cost] = criterion, network
        progress("Exploratory graph analysis", done, _PENALTIES)
    for _, network in best.values():  # from the highest gamma
        every_item_has_an_edge = network.weights.any(axis=1).all()
        if every_item_has_an_edge:
            break
    return network.weights
