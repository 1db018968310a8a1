"""Clusters of items in a weighted graph, by igraph."""

import random
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from threading import Lock
from typing import Any

import numpy as np

_CORE = "igraph._igraph"
# igraph has one random number generator for the whole process.
_GENERATOR = Lock()


def walktrap(weights: np.ndarray, steps: int = 4) -> np.ndarray:
    """Each item's cluster (Pons & Latapy, 2006), at the merge with the highest modularity."""
    graph, edge_weights = _graph(weights)
    if not edge_weights:
        return np.arange(len(weights))
    merges, modularities = graph.community_walktrap(edge_weights, steps)
    membership = _igraph().community_to_membership(merges, len(weights), int(np.argmax(modularities)))
    return np.array(membership)


def louvain(weights: np.ndarray) -> np.ndarray:
    """Each item's cluster (Blondel et al., 2008). The items are visited in a shuffled but fixed order."""
    graph, edge_weights = _graph(weights)
    with _GENERATOR:
        _igraph().set_random_number_generator(random.Random(0))
        try:
            membership = graph.community_multilevel(edge_weights)
        finally:
            _igraph().set_random_number_generator(random)
    return np.array(membership)


def _graph(weights: np.ndarray) -> tuple[Any, list[float]]:
    first, second = np.triu(weights, 1).nonzero()
    edges = list(zip(first.tolist(), second.tolist(), strict=True))
    return _igraph().GraphBase(len(weights), edges), weights[first, second].tolist()


def _igraph() -> Any:
    """igraph's compiled core alone. The package around it imports matplotlib, which takes half a second."""
    if _CORE not in sys.modules:
        package: Any = find_spec("igraph")
        core: Any = PathFinder.find_spec(_CORE, package.submodule_search_locations)
        sys.modules[_CORE] = module_from_spec(core)
        core.loader.exec_module(sys.modules[_CORE])
    return sys.modules[_CORE]
