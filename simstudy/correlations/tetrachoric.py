"""Maximum-likelihood tetrachoric correlations, with thresholds fixed at each item's own margin.

With the thresholds fixed a 2 x 2 table has one free probability, and its likelihood is concave in it.
So each pair takes two steps: find that probability, then the rho that produces it.
"""

import math
from typing import ClassVar, Literal

import numpy as np

from simstudy.correlations.base import Estimate, Estimator, normal_cuts
from simstudy.correlations.bits import joint_counts, pack
from simstudy.correlations.bivariate import discordant, discordant_slope, series_coefficients
from simstudy.numerics.jit import kernel
from simstudy.responses import Responses

ZeroCells = Literal["capped", "half", "none"]
_NONE, _HALF, _CAPPED = range(3)
_FILLS = {"none": _NONE, "half": _HALF, "capped": _CAPPED}
_TOLERANCE = 1e-10
_LANES = 32
# Series lengths, each with the largest first-order estimate of |rho| for which it is worth trying.
_TIERS = ((12, 0.16), (32, 0.5), (96, 0.9))


class Tetrachoric(Estimator):
    method: Literal["tetrachoric"] = "tetrachoric"
    zero_cells: ZeroCells = "capped"

    citation: ClassVar[str] = "Pearson (1900); Olsson (1979)"

    def unsuited(self, items: int, categories: int | None) -> str | None:
        return None if categories == 2 else "needs binary items. Use polychoric or pearson"

    def estimate(self, responses: Responses) -> Estimate:
        counts = responses.counts
        ones = pack(responses.by_item == 1)
        n11 = joint_counts(ones, ones)
        if responses.complete:
            n10 = counts[:, 1:] - n11
            n00 = counts[:, :1] - n10.T
        else:
            zeros = pack(responses.by_item == 0)
            n10, n00 = joint_counts(ones, zeros), joint_counts(zeros, zeros)
        return self.from_counts(n00, n10, n11, counts)

    def from_counts(self, n00: np.ndarray, n10: np.ndarray, n11: np.ndarray, margins: np.ndarray) -> Estimate:
        """Estimate from items x items cell counts, and each item's own counts of zeros and ones."""
        shares = margins / np.maximum(margins.sum(axis=1, keepdims=True), 1)
        thresholds = normal_cuts(margins).ravel()
        return Estimate(*_correlate(n00, n10, n11, shares, thresholds, _FILLS[self.zero_cells]))


@kernel
def _correlate(
    n00: np.ndarray, n10: np.ndarray, n11: np.ndarray, shares: np.ndarray, thresholds: np.ndarray, fill: int
) -> tuple[np.ndarray, int]:
    items = len(shares)
    matrix = np.full((items, items), np.nan)
    pairs = np.empty((items * (items - 1) // 2, 2), dtype=np.uint32)
    covariance, cell = np.empty(len(pairs)), np.empty(len(pairs))
    count = empty_cells = 0
    for i in range(items):
        matrix[i, i] = 1.0
        for j in range(i):
            table = (float(n00[i, j]), float(n10[j, i]), float(n10[i, j]), float(n11[i, j]))
            a0, a1, b0, b1 = shares[i, 0], shares[i, 1], shares[j, 0], shares[j, 1]
            if table[0] + table[1] + table[2] + table[3] == 0 or a0 * a1 * b0 * b1 == 0:
                continue
            empty_cells += (table[0] == 0) + (table[1] == 0) + (table[2] == 0) + (table[3] == 0)
            covariance[count], cell[count] = _fit_table(table, a0, a1, b0, b1, fill)
            pairs[count, 0], pairs[count, 1] = i, j
            count += 1

    rho = np.full(count, np.nan)
    coefficients = series_coefficients(thresholds, _TIERS[-1][0])
    for terms, reach in _TIERS:
        _invert_series(coefficients[:terms], reach, shares, pairs, covariance, rho)
    for pair in range(count):
        i, j = pairs[pair, 0], pairs[pair, 1]
        if math.isnan(rho[pair]):
            sign = 1.0 if covariance[pair] >= 0 else -1.0
            rho[pair] = sign * _invert_integral(thresholds[i], sign * thresholds[j], cell[pair])
        matrix[i, j] = matrix[j, i] = rho[pair]
    return matrix, empty_cells


@kernel
def _filled(count: float, expected: float, fill: int) -> float:
    if count > 0 or fill == _NONE:
        return count
    return 0.5 if fill == _HALF else min(0.5, expected / 2)


@kernel
def _fit_table(
    table: tuple[float, float, float, float], a0: float, a1: float, b0: float, b1: float, fill: int
) -> tuple[float, float]:
    """The likeliest table with margins (a0, a1) and (b0, b1): its covariance, and the cell that
    vanishes as the correlation goes to +1 or -1."""
    n = table[0] + table[1] + table[2] + table[3]
    n00, n01 = _filled(table[0], n * a0 * b0, fill), _filled(table[1], n * a0 * b1, fill)
    n10, n11 = _filled(table[2], n * a1 * b0, fill), _filled(table[3], n * a1 * b1, fill)
    # Turn the table so that the association is positive and the vanishing cell is (0, 1).
    sign = 1.0
    if n00 * a1 * b1 + n11 * a0 * b0 < n01 * a1 * b0 + n10 * a0 * b1:
        sign, n00, n01, n10, n11, b0, b1 = -1.0, n01, n00, n11, n10, b1, b0
    if a0 > b0:
        n01, n10, a0, a1, b0, b1 = n10, n01, b0, b1, a0, a1
    independent, gap = a0 * b1, b0 - a0
    if n00 + n01 + n10 + n11 == n and abs(n00 + n01 - n * a0) + abs(n01 + n11 - n * b1) < 1e-15 * n:
        cell = n01 / n  # the table has the items' own margins
    elif n01 == 0 and n10 <= gap * (n00 / a0 + n11 / b1):
        cell = 0.0
    else:
        # The score times the cell is concave, so Newton's method descends to its root from independence.
        cell = independent
        for _ in range(200):
            p00, p10, p11 = a0 - cell, gap + cell, b1 - cell
            value = n01 + cell * (n10 / p10 - n00 / p00 - n11 / p11)
            step = value / (n10 * gap / p10**2 - n00 * a0 / p00**2 - n11 * b1 / p11**2)
            cell -= step
            if step <= 1e-14 * cell:
                break
    return sign * max(independent - cell, 1e-300), cell


@kernel
def _invert_series(
    c: np.ndarray,
    reach: float,
    shares: np.ndarray,
    pairs: np.ndarray,
    covariance: np.ndarray,
    rho: np.ndarray,
) -> None:
    """Fill in each unknown rho that this many terms of the series determine to within the tolerance."""
    terms, items = c.shape
    # An item's squared coefficients sum to its variance, so Cauchy-Schwarz bounds the terms left out.
    variance = shares[:, 0] * shares[:, 1]
    tail = variance.copy()
    for n in range(terms):
        for i in range(items):
            tail[i] -= c[n, i] ** 2
    chosen = np.empty(len(rho), dtype=np.uint32)
    count = 0
    for pair in range(len(rho)):
        first_term = c[0, pairs[pair, 0]] * c[0, pairs[pair, 1]]
        chosen[count] = pair
        count += math.isnan(rho[pair]) & (abs(covariance[pair]) < reach * first_term)

    polynomial = np.empty((terms, _LANES))
    target, r, slope, step = np.empty(_LANES), np.empty(_LANES), np.empty(_LANES), np.empty(_LANES)
    for start in range(0, count, _LANES):
        for lane in range(_LANES):
            pair = chosen[min(start + lane, count - 1)]
            i, j = pairs[pair, 0], pairs[pair, 1]
            target[lane] = covariance[pair]
            for n in range(terms):
                polynomial[n, lane] = c[n, i] * c[n, j]
        _newton_in_lanes(polynomial, target, r, slope, step)
        for lane in range(min(_LANES, count - start)):
            pair = chosen[start + lane]
            i, j = pairs[pair, 0], pairs[pair, 1]
            left_out = abs(r[lane]) ** (terms + 1) * math.sqrt(tail[i] * tail[j])
            rounding = 1e-15 * math.sqrt(variance[i] * variance[j])
            if left_out + rounding < _TOLERANCE * slope[lane] and abs(step[lane]) < 1e-6:
                rho[pair] = r[lane]


@kernel
def _newton_in_lanes(
    polynomial: np.ndarray, target: np.ndarray, r: np.ndarray, slope: np.ndarray, step: np.ndarray
) -> None:
    """Solve sum(polynomial[n] * r**(n + 1)) = target for many pairs side by side."""
    lanes = len(target)
    value = np.empty(lanes)
    for lane in range(lanes):
        linear, quadratic = polynomial[0, lane], polynomial[1, lane]
        root = math.sqrt(max(linear**2 + 4 * quadratic * target[lane], linear**2 / 4))
        r[lane] = min(max(2 * target[lane] / (linear + root), -0.9), 0.9)
    for _ in range(5):
        for lane in range(lanes):
            value[lane] = slope[lane] = 0.0
        for n in range(len(polynomial) - 1, 0, -2):
            for lane in range(lanes):
                inner = value[lane] * r[lane] + polynomial[n, lane]
                slope[lane] = (slope[lane] * r[lane] + value[lane]) * r[lane] + inner
                value[lane] = inner * r[lane] + polynomial[n - 1, lane]
        unsettled = 0
        for lane in range(lanes):
            slope[lane] = slope[lane] * r[lane] + value[lane]
            step[lane] = (value[lane] * r[lane] - target[lane]) / slope[lane]
            r[lane] = min(max(r[lane] - step[lane], -0.9), 0.9)
            unsettled += not abs(step[lane]) < 1e-6
        if unsettled == 0:
            break


@kernel
def _invert_integral(h: float, k: float, cell: float) -> float:
    """The rho >= 0 whose discordant cell has this probability: Newton's method inside a bracket."""
    if cell <= 0:
        return 1.0
    low, high, x = 0.0, 1.0, 0.4
    for _ in range(100):
        value = discordant(h, k, x)
        if value > cell:
            high = x
        else:
            low = x
        # The cell behaves like a power of x times exp(-A / x^2): nearly linear on log scales.
        step = math.log(value / cell) * value / (x * discordant_slope(h, k, x)) if value > 0 else np.inf
        moved = x * math.exp(-step)
        if abs(step) < 1e-6 or high - low < 1e-13:
            x = min(max(moved, low), high)
            return (1 - x * x) / (1 + x * x)
        x = moved if low < moved < high else (low + high) / 2
    return np.nan
