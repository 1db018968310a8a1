"""Two-step maximum-likelihood polychoric correlations. Empty cells stay empty."""

import math
from typing import ClassVar, Literal

import numpy as np

from simstudy.correlations.base import Estimate, Estimator, normal_cuts
from simstudy.correlations.bits import pack
from simstudy.correlations.bivariate import discordant, discordant_slope, series_coefficients
from simstudy.numerics.jit import kernel, popcount
from simstudy.responses import Responses

_SERIES_REACH, _LEFT_OUT = 0.7, 1e-13  # the largest |rho| for the series, and the power of it that ends it
_TERMS = int(math.log(_LEFT_OUT) / math.log(_SERIES_REACH))
_SMALLEST_X = 1e-6  # rho = 1 - 2e-12


class Polychoric(Estimator):
    method: Literal["polychoric"] = "polychoric"

    citation: ClassVar[str] = "Olsson (1979)"

    def unsuited(self, items: int, categories: int | None) -> str | None:
        return None if categories else "needs ordered categories. Use pearson"

    def estimate(self, responses: Responses) -> Estimate:
        counts = responses.counts
        flags = np.stack([pack(responses.by_item == code) for code in range(counts.shape[1])], axis=1)
        cuts = np.pad(normal_cuts(counts), ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        return Estimate(*_correlate(flags, counts, cuts))


@kernel
def _correlate(flags: np.ndarray, counts: np.ndarray, cuts: np.ndarray) -> tuple[np.ndarray, int]:
    items, categories, words = flags.shape
    # Row 0 has each category's share, and row n its coefficient of rho**n in the series.
    series = np.empty((items, _TERMS + 1, categories))
    for i in range(items):
        c = series_coefficients(cuts[i], _TERMS)
        for a in range(categories):
            series[i, 0, a] = counts[i, a] / max(counts[i].sum(), 1)
            for n in range(_TERMS):
                series[i, n + 1, a] = c[n, a + 1] - c[n, a]
    matrix = np.full((items, items), np.nan)
    table = np.empty((categories, categories))
    work = np.zeros((_TERMS + 4, (categories * categories + 7) // 8 * 8))  # whole vector registers
    empty_cells = 0
    for i in range(items):
        matrix[i, i] = 1.0
        for j in range(i):
            for a in range(categories):
                for b in range(categories):
                    total = 0
                    for w in range(words):
                        total += popcount(flags[i, a, w] & flags[j, b, w])
                    table[a, b] = total
                    empty_cells += (total == 0) & (counts[i, a] > 0) & (counts[j, b] > 0)
            if table.sum() == 0 or series[i, 0].max() == 1 or series[j, 0].max() == 1:
                continue
            rho, settled = _solve_by_series(table.ravel(), series[i], series[j], work)
            if not settled and rho >= 0:
                rho = _solve_by_integral(table, cuts[i], cuts[j], rho)
            elif not settled:
                rho = -_solve_by_integral(table[:, ::-1].copy(), cuts[i], -cuts[j, ::-1], -rho)
            matrix[i, j] = matrix[j, i] = rho
    return matrix, empty_cells


@kernel
def _solve_by_series(
    table: np.ndarray, first: np.ndarray, second: np.ndarray, work: np.ndarray
) -> tuple[float, bool]:
    """Newton's method on the series. Where the series is not exact enough: a first estimate, unsettled."""
    categories, cells = first.shape[1], len(table)
    score = information = 0.0
    for a in range(categories):
        for b in range(categories):
            if first[0, a] * second[0, b] > 0:
                ratio = first[1, a] * second[1, b] / (first[0, a] * second[0, b])
                score += table[a * categories + b] * ratio
                information += first[1, a] * second[1, b] * ratio
    rho = start = score / (information * table.sum())
    reach = 1.2 * abs(start) + 0.01
    if not reach < _SERIES_REACH:
        return start, False
    terms = int(math.log(_LEFT_OUT) / math.log(reach))
    for n in range(terms + 1):
        for a in range(categories):
            for b in range(categories):
                work[n, a * categories + b] = first[n, a] * second[n, b]
    p, slope, bend = work[-3], work[-2], work[-1]
    for _ in range(8):
        for cell in range(len(p)):
            p[cell] = slope[cell] = bend[cell] = 0.0
        for n in range(terms, -1, -1):
            for cell in range(len(p)):
                bend[cell] = bend[cell] * rho + slope[cell]
                slope[cell] = slope[cell] * rho + p[cell]
                p[cell] = p[cell] * rho + work[n, cell]
        score = curvature = 0.0
        for cell in range(cells):
            if table[cell] > 0:
                # A cell far rarer than its margins suggest would magnify the terms left out.
                ratio = (
                    slope[cell] / p[cell] if p[cell] ** 2 > 1e-8 * work[0, cell] and p[cell] > 0 else np.nan
                )
                score += table[cell] * ratio
                curvature += table[cell] * (ratio * ratio - 2 * bend[cell] / p[cell])
        rho += score / curvature
        if not (abs(rho) < reach and curvature > 0):
            break
        if abs(score) < 1e-6 * curvature:
            return rho, True
    return start, False


@kernel
def _solve_by_integral(table: np.ndarray, h: np.ndarray, k: np.ndarray, start: float) -> float:
    """The root of the score for rho > 0, by secant steps in x inside a bracket."""
    start = min(1.1 * start, 0.9)
    low, high, x = _SMALLEST_X, 1.0, math.sqrt((1 - start) / (1 + start))
    last_x = last_score = np.nan
    for iteration in range(200):
        score, information = _score(table, h, k, x)
        if score <= 0:
            high = x
        else:
            low = x
        secant = (last_score - score) / (x - last_x)
        step = score / (secant if secant > 0 else information)
        # With empty cells the score can fade out towards rho = 1. That is no root: only bisection goes on.
        settled = abs(step) < 1e-11 and abs(x - last_x) < 1e-4 and information > 1e-6
        if settled or high - low < 1e-12:
            return 1.0 if x < 2 * _SMALLEST_X else (1 - x * x) / (1 + x * x)
        last_x, last_score = x, score
        x = x + step if low < x + step < high and (iteration < 12 or iteration % 2 == 0) else (low + high) / 2
    return np.nan


@kernel
def _score(table: np.ndarray, h: np.ndarray, k: np.ndarray, x: float) -> tuple[float, float]:
    """The derivative of the log likelihood with respect to x, and its outer-product information."""
    gap, slope = np.zeros((len(h), len(k))), np.zeros((len(h), len(k)))
    for a in range(len(h)):
        for b in range(len(k)):
            if abs(h[a]) < np.inf and abs(k[b]) < np.inf:
                gap[a, b] = discordant(h[a], k[b], x)
                slope[a, b] = discordant_slope(h[a], k[b], x) if gap[a, b] > 0 else 0.0
    score = information = 0.0
    for a in range(len(h) - 1):
        for b in range(len(k) - 1):
            if table[a, b] == 0:
                continue
            # The cell's probability at rho = 1, less what has moved to the discordant corners.
            upper, lower = min(h[a + 1], k[b + 1]), max(h[a], k[b])
            shared = max(math.erfc(-upper / math.sqrt(2)) - math.erfc(-lower / math.sqrt(2)), 0.0) / 2
            p = shared - (gap[a + 1, b + 1] - gap[a, b + 1] - gap[a + 1, b] + gap[a, b])
            if not p > 0:
                return np.inf, np.inf  # an observed cell is impossible: rho is far too high
            ratio = -(slope[a + 1, b + 1] - slope[a, b + 1] - slope[a + 1, b] + slope[a, b]) / p
            score += table[a, b] * ratio
            information += table[a, b] * ratio * ratio
    return score, information
