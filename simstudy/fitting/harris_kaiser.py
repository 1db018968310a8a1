"""Harris and Kaiser's (1964) rotation, which is exact for clusters of items however they correlate."""

from typing import NamedTuple

import numpy as np

from simstudy.fitting.rotation import varimax_turn
from simstudy.numerics.eigen import eigenpairs

_TINY = 1e-9  # keeps the axis of a factor without loadings finite


class ClusterAxes(NamedTuple):
    """
    Attributes
    ----------
    basis
        Items x principal axes, each column of unit length.
    signals
        The loadings' sum of squares along each of those axes, largest first.
    turn
        The orthogonal transform from them to the clusters.
    """

    basis: np.ndarray
    signals: np.ndarray
    turn: np.ndarray

    @property
    def pattern(self) -> np.ndarray:
        """Items x clusters, each column of unit length."""
        return self.basis @ self.turn

    @property
    def covariances(self) -> np.ndarray:
        """Of the factors that go with `pattern`."""
        return (self.turn.T * self.signals) @ self.turn


def harris_kaiser(loadings: np.ndarray, count: int | None = None) -> ClusterAxes:
    """Of the first `count` principal axes, or of all. Weight the loadings by the items' precision first."""
    signals, axes = eigenpairs(loadings.T @ loadings)
    signals = np.maximum(signals[:count], 0) + _TINY
    basis = loadings @ (axes[:count].T / np.sqrt(signals))
    # Varimax fails to converge only where its criterion is flat, and any nearby turn then does as well.
    turn, _ = varimax_turn(basis, np.eye(len(signals)))
    return ClusterAxes(basis, signals, turn)
