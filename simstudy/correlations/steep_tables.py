"""The polychoric correlation of a table beyond the series: a very high one, or one with an outlier."""

import math

import numpy as np

from simstudy.correlations.bivariate import discordant, discordant_slope
from simstudy.numerics.jit import subroutine

_SMALLEST_X = 1e-6  # rho = 1 - 2e-12
_START_FACTOR, _HIGHEST_START = 1.1, 0.9  # the search starts a little beyond the series' first step
_MAX_STEPS = 200
_FREE_STEPS = 12  # after them every other step bisects, so that the bracket is sure to close
# A root needs a short step, on a secant between close points, and a likelihood that is not flat.
_LAST_STEP, _CLOSE, _LEAST_INFORMATION = 1e-11, 1e-4, 1e-6
_NARROWEST_BRACKET = 1e-12


@subroutine
def root_by_integral(table: np.ndarray, h: np.ndarray, k: np.ndarray, start: float) -> float:
    """The root of the score for rho > 0, by secant steps in x inside a bracket.

    `h` and `k` are the thresholds of the rows and the columns, from -inf to +inf. bivariate.py defines x.
    """
    start = min(_START_FACTOR * start, _HIGHEST_START)
    low, high, x = _SMALLEST_X, 1.0, math.sqrt((1 - start) / (1 + start))
    last_x = last_score = np.nan
    for iteration in range(_MAX_STEPS):
        score, information = _score(table, h, k, x)
        if score <= 0:
            high = x
        else:
            low = x
        secant = (last_score - score) / (x - last_x)
        step = score / (secant if secant > 0 else information)
        # With empty cells the score can fade out towards rho = 1. That is no root: only bisection goes on.
        settled = abs(step) < _LAST_STEP and abs(x - last_x) < _CLOSE and information > _LEAST_INFORMATION
        if settled or high - low < _NARROWEST_BRACKET:
            return 1.0 if x < 2 * _SMALLEST_X else (1 - x * x) / (1 + x * x)
        last_x, last_score = x, score
        may_step = iteration < _FREE_STEPS or iteration % 2 == 0
        x = x + step if may_step and low < x + step < high else (low + high) / 2
    return np.nan


@subroutine
def _score(table: np.ndarray, h: np.ndarray, k: np.ndarray, x: float) -> tuple[float, float]:
    """The derivative of the log likelihood with respect to x, and its outer-product information."""
    moved, slope = np.zeros((len(h), len(k))), np.zeros((len(h), len(k)))
    for a in range(len(h)):
        for b in range(len(k)):
            if abs(h[a]) < np.inf and abs(k[b]) < np.inf:
                moved[a, b] = discordant(h[a], k[b], x)
                slope[a, b] = discordant_slope(h[a], k[b], x) if moved[a, b] > 0 else 0.0
    score = information = 0.0
    for a in range(len(h) - 1):
        for b in range(len(k) - 1):
            if table[a, b] == 0:
                continue
            # The cell's probability at rho = 1, less what has moved to the discordant corners.
            upper, lower = min(h[a + 1], k[b + 1]), max(h[a], k[b])
            shared = max(math.erfc(-upper / math.sqrt(2)) - math.erfc(-lower / math.sqrt(2)), 0.0) / 2
            p = shared - (moved[a + 1, b + 1] - moved[a, b + 1] - moved[a + 1, b] + moved[a, b])
            if not p > 0:
                return np.inf, np.inf  # an observed cell is impossible: rho is far too high
            ratio = -(slope[a + 1, b + 1] - slope[a, b + 1] - slope[a + 1, b] + slope[a, b]) / p
            score += table[a, b] * ratio
            information += table[a, b] * ratio * ratio
    return score, information
