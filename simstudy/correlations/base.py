"""What every correlation estimator is and returns."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from simstudy.methods import Method
from simstudy.responses import Responses


@dataclass(frozen=True, eq=False)
class Estimate:
    """A correlation matrix before smoothing, with NaN for a pair that has no correlation."""

    matrix: np.ndarray
    empty_cells: int = 0


class Estimator(Method):
    def estimate(self, responses: Responses) -> Estimate:
        raise NotImplementedError

    def thresholds(self, responses: Responses) -> list[np.ndarray] | None:
        """Each item's cuts between its observed categories, on the latent normal scale."""
        cuts = normal_cuts(responses.counts)
        return [np.unique(row[np.isfinite(row)]) for row in cuts]


def normal_cuts(counts: np.ndarray) -> np.ndarray:
    """Items x (categories - 1): the normal quantiles of each item's own cumulative margin."""
    below = counts.cumsum(axis=1)
    return ndtri(below[:, :-1] / np.maximum(below[:, -1:], 1))
