"""The marginal likelihood of a block of persons and its gradient, by adaptive integration."""

import math
from typing import Any

import numpy as np

from simstudy.numerics.jit import exp32, exp64, inlined, kernel, log64, subroutine

_F = np.float32  # a single probability needs no more; sums and products are kept in double precision
# Logits are clamped, so that a product of this many probabilities cannot underflow.
_STEEPEST, _FACTORS_A_LOG = _F(25), 24
_LEAST_SQUARED_SCORE = _F(1e-12)
_LEAST_LOG_WEIGHT = -30.0  # smaller weights change nothing, and would slow the sums with subnormal numbers


@kernel
def integrate(
    x: np.ndarray,
    slopes: np.ndarray,
    intercepts: np.ndarray,
    asymptote: float,
    mean: np.ndarray,
    root: np.ndarray,
    points: np.ndarray,
    log_ratio: np.ndarray,
    order: int,
    gradient: np.ndarray,
    information: np.ndarray,
) -> np.ndarray:
    """Each person's log likelihood. From `order` 1, add to `gradient` the derivatives with respect to each
    item's slopes, its intercept and the asymptote (items x (dimensions + 2)). At `order` 2, add to
    `information` the lower triangle of each item's complete-data information."""
    items, lanes = x.shape
    size, dims, _ = points.shape
    theta = np.ones((dims + 1, size, lanes), dtype=_F)  # the last row multiplies the intercept
    log_weight = np.empty((size, lanes))
    by_logit = np.empty((items, size if order >= 1 else 1, lanes), dtype=_F)
    signs = np.empty((items, lanes), dtype=_F)
    for j in range(items):
        for n in range(lanes):
            signs[j, n] = 2 * x[j, n] - 1 if x[j, n] >= 0 else 0
    logit, p, product = np.empty(lanes, dtype=_F), np.empty(lanes, dtype=_F), np.ones(lanes)
    by_asymptote = np.zeros((size, lanes), dtype=_F)
    for s in range(size):
        _place(mean, root, points[s], log_ratio[s], theta, s, log_weight[s])
        for j in range(items):
            intercept = _F(intercepts[j])
            for n in range(lanes):
                logit[n] = intercept
            for k in range(dims):
                slope = _F(slopes[j, k])
                for n in range(lanes):
                    logit[n] += slope * theta[k, s, n]
            row = s if order >= 1 else 0
            for n in range(lanes):
                p[n], by_logit[j, row, n], change = _respond(signs[j, n], logit[n], _F(asymptote))
                by_asymptote[s, n] += change
            for n in range(lanes):
                product[n] *= p[n]
            if (j + 1) % _FACTORS_A_LOG == 0 or j == items - 1:
                for n in range(lanes):
                    log_weight[s, n] += log64(product[n])
                    product[n] = 1.0

    log_likelihood, weight = _normalise(log_weight)
    for k in range(dims):
        for n in range(lanes):
            log_likelihood[n] += math.log(root[k, k, n])
    if order >= 1:
        # The asymptote is common to the items, so the first row takes its whole derivative.
        for s in range(size):
            for n in range(lanes):
                gradient[0, dims + 1] += weight[s, n] * by_asymptote[s, n] / (1 - asymptote)
        scores, nodes = by_logit.reshape(items, -1), theta.reshape(dims + 1, -1)
        _accumulate(scores, nodes, weight.reshape(-1), order, gradient, information)
    return log_likelihood


@subroutine
def _accumulate(
    scores: np.ndarray,
    nodes: np.ndarray,
    weight: np.ndarray,
    order: int,
    gradient: np.ndarray,
    information: np.ndarray,
) -> None:
    """Sum each item's weighted scores over all nodes and, at `order` 2, their outer products."""
    weighted, squared = np.empty_like(nodes), np.empty_like(weight)
    for k in range(len(nodes)):
        for i in range(len(weight)):
            weighted[k, i] = weight[i] * nodes[k, i]
    for j in range(len(scores)):
        for k in range(len(nodes)):
            gradient[j, k] += _dot(scores[j], weighted[k])
            if order == 2:
                for i in range(len(weight)):
                    squared[i] = max(scores[j, i] * scores[j, i], _LEAST_SQUARED_SCORE) * weighted[k, i]
                for m in range(k + 1):
                    information[j, k, m] += _dot(squared, nodes[m])


@subroutine
def _dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = _F(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@subroutine
def _place(
    mean: np.ndarray,
    root: np.ndarray,
    points: np.ndarray,
    log_ratio: np.ndarray,
    theta: np.ndarray,
    s: int,
    log_weight: np.ndarray,
) -> None:
    """Move node s of each person's rule onto their posterior, and start its weight with the prior."""
    dims, lanes = mean.shape
    for n in range(lanes):
        log_weight[n] = log_ratio[n]
    for k in range(dims):
        for n in range(lanes):
            theta[k, s, n] = mean[k, n]
        for m in range(k + 1):
            for n in range(lanes):
                theta[k, s, n] += root[k, m, n] * points[m, n]
        for n in range(lanes):
            log_weight[n] -= theta[k, s, n] * theta[k, s, n] / 2


@inlined
def _respond(sign: Any, logit: Any, asymptote: Any) -> tuple[Any, Any, Any]:
    """The probability of a response (sign +1 for a 1, -1 for a 0, 0 if missing), and the derivatives of
    its log: by the logit, and by the asymptote times (1 - asymptote)."""
    one, towards = _F(1), sign * logit
    towards = -_STEEPEST if towards < -_STEEPEST else towards
    towards = _STEEPEST if towards > _STEEPEST else towards
    odds = exp32(-towards)
    scaled = one + asymptote * odds if sign > 0 else one - asymptote  # the probability times (1 + odds)
    shared = one / (scaled * (one + odds))
    p = scaled * scaled * shared if sign != 0 else one
    by_asymptote = (one - asymptote) * odds * (one + odds) * shared if sign > 0 else sign
    return p, sign * (one - asymptote) * odds * shared, by_asymptote


@subroutine
def _normalise(log_weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each person, the log of the summed weights, and the weights scaled to sum to 1."""
    size, lanes = log_weight.shape
    peak, total = log_weight[0].copy(), np.zeros(lanes)
    for s in range(size):
        for n in range(lanes):
            peak[n] = max(peak[n], log_weight[s, n])
    weight = np.empty((size, lanes), dtype=_F)
    for s in range(size):
        for n in range(lanes):
            weight[s, n] = exp64(max(log_weight[s, n] - peak[n], _LEAST_LOG_WEIGHT))
            total[n] += weight[s, n]
    for s in range(size):
        for n in range(lanes):
            weight[s, n] /= total[n]
    for n in range(lanes):
        peak[n] += math.log(total[n])
    return peak, weight
