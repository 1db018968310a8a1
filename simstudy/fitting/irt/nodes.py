"""Randomised spherical-radial integration rules (Genz & Monahan, 1998) for the standard normal."""

from functools import lru_cache

import numpy as np
from scipy.special import fdtri

LANES = 128  # persons handled side by side, each with a rule of their own
_TAILS = 8  # degrees of freedom: a posterior under steep items has wider tails than its normal approximation
_TILTS, _STEEPEST_TILT = 30, 0.05  # steps of Newton's method towards the exact variance, and the longest


@lru_cache(maxsize=96)
def rules(dimensions: int, shells: int, variant: int) -> tuple[np.ndarray, np.ndarray]:
    """Points (nodes x dimensions x LANES) and the log of weight / normal kernel at each (nodes x LANES).

    A shell is both ends of every axis of a randomly turned frame. Its radius is a stratified draw from
    Student's t, weighted back to the normal. The weights are then tilted to the exact variance, so each
    rule integrates the normal density times any cubic without error, whatever the dimension.
    """
    rng = np.random.default_rng([dimensions, shells, variant])
    # Stratified across the lanes too, so that the errors of neighbouring persons cancel.
    offsets = rng.permuted(np.tile(np.arange(LANES), (shells, 1)), axis=1) + rng.random((shells, LANES))
    squares = dimensions * fdtri(dimensions, _TAILS, (np.arange(shells)[:, None] + offsets / LANES) / shells)
    log_ratio = (_TAILS + dimensions) / 2 * np.log1p(squares / _TAILS)
    log_ratio = _tilted(log_ratio, squares, dimensions)
    turns, _ = np.linalg.qr(rng.standard_normal((shells, LANES, dimensions, dimensions)))
    frames = turns.transpose(0, 3, 2, 1)  # shells x axes x dimensions x lanes
    points = np.concatenate([frames, -frames], axis=1) * np.sqrt(squares)[:, None, None, :]
    nodes = np.ascontiguousarray(points.reshape(-1, dimensions, LANES))
    return nodes, np.repeat(log_ratio - np.log(2 * dimensions), 2 * dimensions, axis=0)


def _tilted(log_ratio: np.ndarray, squares: np.ndarray, dimensions: int) -> np.ndarray:
    """The log ratios under which each lane's weights sum to 1, and its squared radii average `dimensions`."""
    capped = np.minimum(squares, 4 * dimensions + 8)  # the farthest shells are all tilted alike
    for _ in range(_TILTS):
        weights = np.exp(log_ratio - squares / 2)
        log_ratio = log_ratio - np.log(weights.sum(axis=0))
        weights /= weights.sum(axis=0)
        mean = (weights * squares).sum(axis=0)
        variance = (weights * (squares - mean) ** 2).sum(axis=0)
        log_ratio += np.clip((dimensions - mean) / variance, -_STEEPEST_TILT, _STEEPEST_TILT) * (
            capped - mean
        )
    return log_ratio
