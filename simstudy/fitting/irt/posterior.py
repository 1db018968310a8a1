"""A normal approximation to each person's posterior, which tells the integration rule where to look.

It is the variational fit, with MacKay's (1992) approximation to the logistic-normal integral. Unlike the
curvature at the mode, it stays sensible when an item is nearly a step.
"""

import math

import numpy as np

from simstudy.numerics.jit import exp64, kernel, subroutine

_MOST_STEPS = 12
_FULL_STEPS, _LATER_SHARE = 2, 0.6  # after so many of Newton's steps, only this share of each is taken
_AT_REST = 0.01  # the mean squared length of a step, in posterior SDs


@kernel
def adapt(
    x: np.ndarray,
    slopes: np.ndarray,
    intercepts: np.ndarray,
    asymptote: float,
    mean: np.ndarray,
    root: np.ndarray,
) -> None:
    """Move `mean` (dimensions x lanes) and the covariance's lower factor `root` to these parameters.

    `x` is items x lanes: 1, 0, or -1 for a missing response. Each lane is a person.
    """
    items, lanes = x.shape
    dims = slopes.shape[1]
    centre, spread, part = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    residual, curvature = np.empty(lanes), np.empty(lanes)
    gradient, precision = np.empty((dims, lanes)), np.empty((dims, dims, lanes))
    for iteration in range(_MOST_STEPS):
        for k in range(dims):
            for n in range(lanes):
                gradient[k, n] = -mean[k, n]
            for m in range(k + 1):
                for n in range(lanes):
                    precision[k, m, n] = k == m
        for j in range(items):
            for n in range(lanes):
                centre[n], spread[n] = intercepts[j], 0.0
            for k in range(dims):
                _scale_into(part, slopes[j, k], root[k, k])
                for m in range(k + 1, dims):
                    _add_scaled(part, slopes[j, m], root[m, k])
                _add_scaled(centre, slopes[j, k], mean[k])
                for n in range(lanes):
                    spread[n] += part[n] ** 2
            for n in range(lanes):
                damping = 1 / math.sqrt(1 + math.pi / 8 * spread[n])
                p = 1 / (1 + exp64(-damping * centre[n]))
                # The chance that the response is a 1 and no guess.
                known = p / (asymptote + (1 - asymptote) * p) if x[j, n] == 1 else 0.0
                residual[n] = known - p if x[j, n] >= 0 else 0.0
                curvature[n] = damping * max(p * (1 - p) - known * (1 - known), 0.0) if x[j, n] >= 0 else 0.0
            for k in range(dims):
                _add_scaled(gradient[k], slopes[j, k], residual)
                for m in range(k + 1):
                    _add_scaled(precision[k, m], slopes[j, k] * slopes[j, m], curvature)
        _invert_to_root(precision, root)
        share = 1.0 if iteration < _FULL_STEPS else _LATER_SHARE
        if _step(mean, root, gradient, share) < _AT_REST:
            break


@subroutine
def _scale_into(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for n in range(len(target)):
        target[n] = factor * source[n]


@subroutine
def _add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for n in range(len(target)):
        target[n] += factor * source[n]


@subroutine
def _invert_to_root(precision: np.ndarray, root: np.ndarray) -> None:
    """In every lane, factor precision = C'C with C lower triangular, then set root = C^-1."""
    dims, _, lanes = precision.shape
    c = precision  # it is overwritten
    for k in range(dims - 1, -1, -1):
        for m in range(k, -1, -1):
            for later in range(k + 1, dims):
                for n in range(lanes):
                    c[k, m, n] -= c[later, k, n] * c[later, m, n]
            for n in range(lanes):
                c[k, m, n] = math.sqrt(c[k, k, n]) if m == k else c[k, m, n] / c[k, k, n]
    for k in range(dims):
        for m in range(k + 1):
            for n in range(lanes):
                root[k, m, n] = k == m
            for between in range(m, k):
                for n in range(lanes):
                    root[k, m, n] -= c[k, between, n] * root[between, m, n]
            for n in range(lanes):
                root[k, m, n] /= c[k, k, n]


@subroutine
def _step(mean: np.ndarray, root: np.ndarray, gradient: np.ndarray, share: float) -> float:
    """Take a share of Newton's step, at most two posterior SDs long. Return its mean squared length."""
    dims, lanes = mean.shape
    whitened, length = np.zeros((dims, lanes)), np.zeros(lanes)
    for k in range(dims):
        for m in range(k, dims):
            for n in range(lanes):
                whitened[k, n] += root[m, k, n] * gradient[m, n]
        for n in range(lanes):
            length[n] += whitened[k, n] ** 2
    for k in range(dims):
        for m in range(k + 1):
            for n in range(lanes):
                mean[k, n] += share * root[k, m, n] * whitened[m, n] / math.sqrt(1 + length[n] / 4)
    return length.sum() / lanes
