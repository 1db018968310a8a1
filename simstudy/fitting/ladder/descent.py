"""Minimise the discrepancy by L-BFGS (Nocedal, 1980), scaled by each item's own information."""

import numpy as np

from simstudy.fitting.ladder.discrepancy import discrepancy, implied_moments
from simstudy.fitting.ladder.moments import Moments
from simstudy.numerics.jit import kernel, subroutine

SLOPE_SD = 2.0  # of the normal prior that keeps the slopes finite
_STEPS = 12  # before the information is computed anew
_ROUNDS = 8
_SMALL_GAIN = 0.001  # in chi-square per item: a step that promises less is not taken
_CELLS_AT_ONCE = 4_000_000


def fit(moments: Moments, slopes: np.ndarray) -> np.ndarray:
    """The best slopes near these."""
    ridge = 1 / (SLOPE_SD**2 * moments.persons)
    tolerance = _SMALL_GAIN * moments.items / moments.persons
    problem = (moments.matrix, moments.hermite, moments.overlap, ridge)
    for _ in range(_ROUNDS):
        scaling = np.linalg.inv(_item_information(moments, slopes, ridge))
        slopes, converged = _descend(slopes, problem, scaling, tolerance)
        if converged:
            break
    return slopes


def _item_information(moments: Moments, slopes: np.ndarray, ridge: float) -> np.ndarray:
    """Items x factors x factors: the expected curvature of the discrepancy in each item's slopes."""
    factors, items = slopes.shape
    loadings, implied, derivative = implied_moments(slopes, moments.hermite, moments.overlap)
    inverse = np.linalg.inv(implied)
    information = np.empty((items, factors, factors))
    step = max(1, _CELLS_AT_ONCE // (items * factors))
    for start in range(0, items, step):
        part = slice(start, start + step)
        change = derivative[part, None, :] * loadings  # of the item's row of C, by each of its loadings
        weighted = (change.reshape(-1, items) @ inverse).reshape(change.shape)
        information[part] = inverse.diagonal()[part, None, None] * (weighted @ change.transpose(0, 2, 1))
    own = (inverse * derivative) @ loadings.T
    information += own[:, :, None] * own[:, None, :]
    chain = np.eye(factors) - loadings.T[:, :, None] * loadings.T[:, None, :]
    uniqueness = 1 - (loadings**2).sum(axis=0)
    return 2 * (uniqueness[:, None, None] * (chain @ information @ chain) + ridge * np.eye(factors))


@kernel
def _descend(
    start: np.ndarray,
    problem: tuple[np.ndarray, np.ndarray, np.ndarray, float],
    scaling: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, bool]:
    """The slopes after `_STEPS` steps at most, and whether another is not worth taking."""
    factors, items = start.shape
    moves, turns = np.empty((_STEPS, factors, items)), np.empty((_STEPS, factors, items))
    slopes, gradient = np.empty((factors, items)), np.empty((factors, items))
    trial, trial_gradient = np.empty((factors, items)), np.empty((factors, items))
    direction = np.empty((factors, items))
    _combine(slopes, start, 0.0, start)
    value = discrepancy(slopes, *problem, gradient)
    weights, kept = np.empty(_STEPS), 0
    for _ in range(_STEPS):
        # The two-loop recursion. `moves` are past changes of the slopes, and `turns` of the gradient.
        _combine(trial, gradient, 0.0, gradient)
        for past in range(kept - 1, -1, -1):
            weights[past] = _inner(moves[past], trial) / _inner(moves[past], turns[past])
            _combine(trial, trial, -weights[past], turns[past])
        for i in range(items):
            for f in range(factors):
                total = 0.0
                for g in range(factors):
                    total += scaling[i, f, g] * trial[g, i]
                direction[f, i] = total
        for past in range(kept):
            back = _inner(turns[past], direction) / _inner(moves[past], turns[past])
            _combine(direction, direction, weights[past] - back, moves[past])
        promise = _inner(gradient, direction)
        if promise < tolerance:
            return slopes, True
        length = 1.0
        while True:
            _combine(trial, slopes, -length, direction)
            trial_value = discrepancy(trial, *problem, trial_gradient)
            if trial_value <= value - 0.1 * length * promise:
                break
            length *= 0.4
            if length < 1e-8:
                return slopes, True
        _combine(moves[kept], trial, -1.0, slopes)
        _combine(turns[kept], trial_gradient, -1.0, gradient)
        # A step without upward curvature would spoil the next direction.
        if _inner(moves[kept], turns[kept]) > 1e-3 * length * promise:
            kept += 1
        slopes, gradient, trial, trial_gradient, value = trial, trial_gradient, slopes, gradient, trial_value
    return slopes, False


@subroutine
def _inner(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for f in range(a.shape[0]):
        for i in range(a.shape[1]):
            total += a[f, i] * b[f, i]
    return total


@subroutine
def _combine(out: np.ndarray, a: np.ndarray, weight: float, b: np.ndarray) -> None:
    """out = a + weight * b. Numba takes seconds to compile the array expression."""
    for f in range(a.shape[0]):
        for i in range(a.shape[1]):
            out[f, i] = a[f, i] + weight * b[f, i]
