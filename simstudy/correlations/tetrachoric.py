"""Maximum-likelihood tetrachoric correlations, with thresholds fixed at each item's own margin.

With the thresholds fixed a 2 x 2 table has one free probability, and its likelihood is concave in it.
So each pair takes two steps: find that probability, then the rho that produces it.
"""

import math
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from simstudy.correlations.base import Correlator, Estimate, Estimator
from simstudy.correlations.bivariate import (
    LEFT_OUT,
    REACH,
    TERMS,
    discordant,
    discordant_slope,
    series,
    series_coefficients,
)
from simstudy.correlations.within_groups import GroupedSeries
from simstudy.correlations.zero_cells import FILLS, ZeroCells
from simstudy.moments import Moments
from simstudy.numerics.bits import binary_tables
from simstudy.numerics.jit import inlined, kernel, subroutine
from simstudy.numerics.lanes import WIDTH, Lanes, largest, load, sqrt, store, where
from simstudy.numerics.margins import cuts_of
from simstudy.numerics.weighted_tables import weighted_binary_tables
from simstudy.responses import Responses

_TOLERANCE = 1e-10  # the error in rho that the series' missing terms may cause
_LAST_STEP = 3e-5  # Halley's method cubes the error
_MAX_STEPS = 6  # a pair that needs more is left to the integral
# The search for the likeliest cell ends at a step that is this share of it.
_CELL_STEPS, _LAST_CELL_STEP = 200, 1e-14
# The search on the integral, in the x of bivariate.py. Its steps are in log(x).
_FIRST_X, _X_STEPS, _LAST_X_STEP, _NARROWEST_BRACKET = 0.4, 100, 1e-6, 1e-13
_ROUNDING = 1e-15
# The rows of a work array: three for each item, and three for its pair with the item in hand.
_ZEROS, _ONES, _SD, _COVARIANCE, _CELL, _RHO = range(6)


class Tetrachoric(Estimator):
    method: Literal["tetrachoric"] = "tetrachoric"
    zero_cells: ZeroCells = "capped"

    citation: ClassVar[str] = "Pearson (1900); Olsson (1979)"

    def unsuited(self, items: int, categories: int | None) -> str | None:
        return None if categories == 2 else "needs binary items. Use polychoric or pearson"

    def estimate(self, responses: Responses) -> Estimate:
        self.refuse_unsuited(responses.items, responses.categories)
        if responses.grouped:
            return self._estimate_within_groups(responses)
        matrices, empty_cells = from_tables(*tables_of(responses.by_item, responses.weights), self.zero_cells)
        return Estimate(matrices[0], empty_cells)

    def within_groups(self, responses: Responses) -> Correlator:
        return partial(GroupedSeries.of(Moments(responses)).latent_correlations, zero_cells=self.zero_cells)

    def estimate_each(self, batch: np.ndarray) -> np.ndarray:
        return from_tables(*binary_tables(batch), self.zero_cells)[0]


def tables_of(codes: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """What `binary_tables` gives for one data set of items x persons, with any weights."""
    return binary_tables(codes[None]) if weights is None else weighted_binary_tables(codes, weights)


def from_tables(tables: np.ndarray, margins: np.ndarray, zero_cells: ZeroCells) -> tuple[np.ndarray, int]:
    """The matrices and the number of empty cells, from the results of `binary_tables`."""
    sets, _, items, _ = tables.shape
    cuts, matrices, cells = cuts_of(margins), np.empty((sets, items, items)), np.zeros((sets, items, items))
    empty_cells, beyond_series = _solve_by_series(tables, margins, cuts, *FILLS[zero_cells], matrices, cells)
    if beyond_series:
        _solve_by_integral(cuts, cells, matrices)
    return matrices, empty_cells


@kernel
def _solve_by_series(
    tables: np.ndarray,
    margins: np.ndarray,
    cuts: np.ndarray,
    fill: float,
    cap: float,
    matrices: np.ndarray,
    cells: np.ndarray,
) -> tuple[int, int]:
    """Fill in `matrices`. A pair beyond the series gets its sign there, and its vanishing cell in `cells`.

    Returns the number of empty cells, and of such pairs.
    """
    sets, _, items, width = tables.shape
    work = np.empty((6, width))
    empty_cells = beyond_series = 0
    for d in range(sets):
        c = series_coefficients(cuts[d, 0], np.int64(TERMS))  # a literal would compile a second copy
        for i in range(width):
            persons = margins[d, 0, i] + margins[d, 1, i]
            work[_ZEROS, i], work[_ONES, i] = margins[d, 0, i] / persons, margins[d, 1, i] / persons
            work[_SD, i] = math.sqrt(work[_ZEROS, i] * work[_ONES, i])
            work[_COVARIANCE, i] = np.nan
        for i in range(items):
            for j in range(i):
                n00, n01 = tables[d, 0, i, j], tables[d, 1, j, i]
                n10, n11 = tables[d, 1, i, j], tables[d, 2, i, j]
                work[_COVARIANCE, j] = np.nan
                if n00 + n01 + n10 + n11 > 0 and work[_SD, i] * work[_SD, j] > 0:
                    empty_cells += int(n00 == 0) + int(n01 == 0) + int(n10 == 0) + int(n11 == 0)
                    shares = (work[_ZEROS, i], work[_ONES, i], work[_ZEROS, j], work[_ONES, j])
                    work[_COVARIANCE, j], work[_CELL, j] = _fit_table((n00, n01, n10, n11), shares, fill, cap)
            for j in range(0, i, WIDTH):
                spread = work[_SD, i] * load(work, (_SD, j))
                store(work, (_RHO, j), _invert_series(c, i, j, load(work, (_COVARIANCE, j)), spread))
            for j in range(i):
                rho = work[_RHO, j]
                # Only NaN differs from itself: this pair has a covariance, but no rho yet.
                if rho != rho and work[_COVARIANCE, j] == work[_COVARIANCE, j]:
                    rho, cells[d, i, j] = math.copysign(1.0, work[_COVARIANCE, j]), work[_CELL, j]
                    beyond_series += 1
                matrices[d, i, j] = matrices[d, j, i] = rho
            matrices[d, i, i] = 1.0
    return empty_cells, beyond_series


@inlined
def _filled(count: float, expected: float, fill: float, cap: float) -> float:
    if count > 0:
        return count
    return fill if fill < cap * expected else cap * expected


@inlined
def _fit_table(
    table: tuple[float, float, float, float],
    shares: tuple[float, float, float, float],
    fill: float,
    cap: float,
) -> tuple[float, float]:
    """The likeliest table with margins (a0, a1) and (b0, b1): its covariance, and the cell that
    vanishes as the correlation goes to +1 or -1."""
    a0, a1, b0, b1 = shares
    n = table[0] + table[1] + table[2] + table[3]
    n00, n01 = _filled(table[0], n * a0 * b0, fill, cap), _filled(table[1], n * a0 * b1, fill, cap)
    n10, n11 = _filled(table[2], n * a1 * b0, fill, cap), _filled(table[3], n * a1 * b1, fill, cap)
    # Turn the table so that the association is positive and the vanishing cell is (0, 1).
    sign = 1.0
    if n00 * a1 * b1 + n11 * a0 * b0 < n01 * a1 * b0 + n10 * a0 * b1:
        sign, n00, n01, n10, n11, b0, b1 = -1.0, n01, n00, n11, n10, b1, b0
    if a0 > b0:
        n01, n10, a0, a1, b0, b1 = n10, n01, b0, b1, a0, a1
    independent, gap = a0 * b1, b0 - a0
    unfilled = n00 + n01 + n10 + n11 == n
    if unfilled and abs(n00 + n01 - n * a0) + abs(n01 + n11 - n * b1) < _ROUNDING * n:
        cell = n01 / n  # the table has the items' own margins
    elif n01 == 0 and n10 <= gap * (n00 / a0 + n11 / b1):
        cell = 0.0  # the likelihood still rises as the cell vanishes
    else:
        # The score times the cell is concave, so Newton's method descends to its root from independence.
        cell = independent
        for _ in range(_CELL_STEPS):
            p00, p10, p11 = a0 - cell, gap + cell, b1 - cell
            value = n01 + cell * (n10 / p10 - n00 / p00 - n11 / p11)
            step = value / (n10 * gap / (p10 * p10) - n00 * a0 / (p00 * p00) - n11 * b1 / (p11 * p11))
            cell -= step
            if step <= _LAST_CELL_STEP * cell:
                break
    return sign * abs(independent - cell), cell


@inlined
def _invert_series(c: np.ndarray, item: int, others: int, covariance: Lanes, spread: Lanes) -> Lanes:
    """Each rho at which the series equals the covariance, or NaN where it is not exact enough."""
    # Start at the root of the first two terms, but no more than a third beyond that of the first.
    linear, quadratic = c[0, item] * load(c, (0, others)), c[1, item] * load(c, (1, others))
    square = linear * linear + 4 * quadratic * covariance
    rho = 2 * covariance / (linear + where(4 * square > linear * linear, sqrt(square), linear / 2))
    solvable = abs(rho) < REACH
    step = slope = rho
    for _ in range(_MAX_STEPS):
        value, slope, bend = series(c, item, others, where(solvable, rho, 0.0))
        step = (value - covariance) * slope / (slope * slope - (value - covariance) * bend)
        rho -= step
        solvable &= abs(rho) < REACH
        if largest(where(solvable, abs(step), 0.0)) < _LAST_STEP:
            break
    exact_enough = LEFT_OUT * spread < _TOLERANCE * slope
    return where(solvable & (abs(step) < _LAST_STEP) & exact_enough, rho, np.nan)


@kernel
def _solve_by_integral(cuts: np.ndarray, cells: np.ndarray, matrices: np.ndarray) -> None:
    """Replace the signs that `_solve_by_series` left by correlations. Where the cell is 0 they are right."""
    for d in range(len(matrices)):
        for i in range(matrices.shape[1]):
            for j in range(i):
                if cells[d, i, j] > 0:
                    sign = matrices[d, i, j]
                    rho = sign * _invert_integral(cuts[d, 0, i], sign * cuts[d, 0, j], cells[d, i, j])
                    matrices[d, i, j] = matrices[d, j, i] = rho


@subroutine
def _invert_integral(h: float, k: float, cell: float) -> float:
    """The rho >= 0 whose discordant cell has this probability: Newton's method inside a bracket."""
    low, high, x = 0.0, 1.0, _FIRST_X
    for _ in range(_X_STEPS):
        value = discordant(h, k, x)
        if value > cell:
            high = x
        else:
            low = x
        # The cell behaves like a power of x times exp(-A / x^2): nearly linear on log scales.
        step = math.log(value / cell) * value / (x * discordant_slope(h, k, x)) if value > 0 else np.inf
        moved = x * math.exp(-step)
        if abs(step) < _LAST_X_STEP or high - low < _NARROWEST_BRACKET:
            x = min(max(moved, low), high)
            return (1 - x * x) / (1 + x * x)
        x = moved if low < moved < high else (low + high) / 2
    return np.nan
