"""Minimise the discrepancy by L-BFGS, scaled by each item's own information."""

from functools import partial
from typing import NamedTuple

import numpy as np

from simstudy.fitting.ladder.discrepancy import discrepancy, implied_moments
from simstudy.fitting.ladder.score_moments import ScoreMoments
from simstudy.fitting.optimiser import descend
from simstudy.numerics.lapack import cholesky_each

SLOPE_SD = 2.0  # of the normal prior that keeps the slopes finite
_ROUNDS = 8  # of the optimiser, each with the information computed anew
_SMALL_GAIN = 0.001  # in chi-square per item: a step that promises less is not taken
_CELLS_AT_ONCE = 4_000_000


def fit(moments: ScoreMoments, slopes: np.ndarray, slope_sd: float = SLOPE_SD) -> np.ndarray:
    """The slopes, as factors x items, at the minimum of the discrepancy that is reached from these."""
    ridge = 1 / (slope_sd**2 * moments.persons)
    tolerance = _SMALL_GAIN * moments.items / moments.persons
    shape = slopes.shape

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = np.empty(shape)
        value = discrepancy(
            flat.reshape(shape), moments.matrix, moments.hermite, moments.attenuation, ridge, gradient
        )
        return value, gradient.ravel()

    for _ in range(_ROUNDS):
        start = _admissible(moments, slopes)
        scaling = np.linalg.inv(_item_information(start, ridge))
        flat, converged = descend(objective, partial(_scaled, scaling), start.slopes.ravel(), tolerance)
        slopes = flat.reshape(shape)
        if converged:
            break
    return slopes


class _Point(NamedTuple):
    """A model, with the inverse of its C and the derivative of C by the latent correlations."""

    slopes: np.ndarray
    loadings: np.ndarray
    inverse: np.ndarray
    derivative: np.ndarray


def _admissible(moments: ScoreMoments, slopes: np.ndarray) -> _Point:
    """These slopes, halved until their C is definite. Only groups and skipped pairs can make it otherwise."""
    while np.isfinite(slopes).all():
        loadings, implied, derivative = implied_moments(slopes, moments.hermite, moments.attenuation)
        definite, inverses = cholesky_each(implied[None], invert=True)
        if definite[0]:
            return _Point(slopes, loadings, inverses[0], derivative)
        slopes = slopes / 2
    raise np.linalg.LinAlgError("the factor model's slopes are not finite")


def _item_information(point: _Point, ridge: float) -> np.ndarray:
    """Items x factors x factors: the expected curvature of the discrepancy in each item's slopes."""
    _, loadings, inverse, derivative = point
    factors, items = loadings.shape
    information = np.empty((items, factors, factors))
    step = max(1, _CELLS_AT_ONCE // (items * factors))
    for start in range(0, items, step):
        part = slice(start, start + step)
        change = derivative[part, None, :] * loadings  # of the item's row of C, by each of its loadings
        weighted = (change.reshape(-1, items) @ inverse).reshape(change.shape)
        information[part] = inverse.diagonal()[part, None, None] * (weighted @ change.mT)
    own = (inverse * derivative) @ loadings.T
    information += own[:, :, None] * own[:, None, :]
    # From loadings to slopes.
    identity = np.eye(factors)
    chain = identity - loadings.T[:, :, None] * loadings.T[:, None, :]
    uniqueness = 1 - np.vecdot(loadings.T, loadings.T)
    return 2 * (uniqueness[:, None, None] * (chain @ information @ chain) + ridge * identity)


def _scaled(scaling: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """The flattened factors x items, with each item's column multiplied by its own matrix in `scaling`."""
    by_item = flat.reshape(-1, len(scaling)).T
    return np.vecdot(scaling, by_item[:, None]).T.ravel()
