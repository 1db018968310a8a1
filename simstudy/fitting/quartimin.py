r"""The quartimin criterion (Jennrich & Sampson, 1966), minimised from many starts side by side.

For unrotated loadings A and factor axes T with columns of unit length, the pattern is L = A T'^-1 and

.. math:: f(T) = \tfrac14 \sum_i \sum_{j \ne k} L_{ij}^2 L_{ik}^2

Each step follows the gradient along the unit spheres (Jennrich, 2002), by Barzilai & Borwein's (1988) length.
"""

import numpy as np

from simstudy.errors import MethodError

_TOLERANCE = 1e-9
_MAX_STEPS = 20_000
# Such steps do not descend every time. One is taken if it beats the worst of this many before it.
_MEMORY = 10
_SUFFICIENT_GAIN, _ROUNDING = 1e-4, 1e-15  # by this share of its promise, but for rounding
_SHORTEST, _LONGEST = 1e-12, 1e8  # of a step's length
_TIE = 1e-13  # of two minima that are so close, the one reached first stays
_TINY = 1e-300  # to divide by, in place of 0


def minimise_quartimin(loadings: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The axes with the lowest criterion among the minima reached from `starts` (starts x k x k)."""
    # At this scale the tolerance and the first step mean the same for every test.
    communalities = (loadings**2).sum(axis=1)
    scaled = loadings / max(float((communalities**2).sum() ** 0.25), _TINY)
    axes, length = starts, np.ones(len(starts))
    value, gradient = _criterion(scaled, axes)
    recent = np.tile(value, (_MEMORY, 1))
    best, lowest = None, np.inf
    for step in range(_MAX_STEPS):
        steepness = _inner(gradient, gradient)
        settled = steepness < _TOLERANCE**2
        if settled.any():
            for start in np.flatnonzero(settled):
                if value[start] < lowest - _TIE:
                    best, lowest = axes[start], value[start]
            if settled.all():
                break
            axes, value, gradient = axes[~settled], value[~settled], gradient[~settled]
            length, steepness, recent = length[~settled], steepness[~settled], recent[:, ~settled]

        trial = axes - length[:, None, None] * gradient
        trial /= np.sqrt((trial**2).sum(axis=1, keepdims=True))
        trial_value, trial_gradient = _criterion(scaled, trial)
        taken = trial_value <= recent.max(axis=0) - _SUFFICIENT_GAIN * length * steepness + _ROUNDING
        moved = trial - axes
        curvature = np.abs(_inner(moved, trial_gradient - gradient))
        length = np.where(taken, _inner(moved, moved) / np.maximum(curvature, _TINY), length / 4)
        length = np.clip(length, _SHORTEST, _LONGEST)
        axes = np.where(taken[:, None, None], trial, axes)
        gradient = np.where(taken[:, None, None], trial_gradient, gradient)
        value = recent[step % _MEMORY] = np.where(taken, trial_value, value)
    if best is None:
        raise MethodError(f"oblimin did not converge on {loadings.shape[1]} factors")
    return best


def _criterion(loadings: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """f, and the part of its gradient that keeps each axis at unit length."""
    transform = np.linalg.inv(axes).mT
    pattern = loadings @ transform
    squares = pattern**2
    others = squares @ (1 - np.eye(axes.shape[1]))
    gradient = -transform @ ((pattern * others).mT @ pattern)
    return _inner(squares, others) / 4, gradient - axes * (axes * gradient).sum(axis=1, keepdims=True)


def _inner(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("sij,sij->s", first, second)
