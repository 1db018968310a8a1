"""Each person's influence on each polychoric correlation (Muthén, 1984), as a look-up by cell.

A person moves a correlation directly, and through the thresholds of its two items. The sums of products of
these influences are the correlations' sampling covariances. Pairs come in the order of `np.tril_indices`.
"""

import math

import numpy as np

from simstudy.correlations.bivariate import discordant
from simstudy.numerics.jit import inlined, kernel, subroutine

_FAR = 12.0  # stands for an infinite threshold: no normal probability can tell the two apart
# A person in a cell that the correlation all but rules out would otherwise outweigh all the others.
_RAREST_CELL = 1.5e-8


def influence_tables(
    codes: np.ndarray, thresholds: np.ndarray, correlations: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The influences by cell, and each correlation's sampling variance.

    The tables are pairs x (1 + categories) x (1 + categories), with a missing response first. A pair that
    has no correlation, or whose persons say nothing about it, has a variance of 0. With `weights`, the
    variance is that of a sample in which each person stands so many times.
    """
    items, cuts = thresholds.shape
    bounds = np.full((items, cuts + 2), _FAR)
    bounds[:, 0] = -_FAR
    bounds[:, 1:-1] = thresholds.clip(-_FAR, _FAR)
    pairs = items * (items - 1) // 2
    tables, variances = np.zeros((pairs, cuts + 2, cuts + 2)), np.zeros(pairs)
    weights = np.ones(codes.shape[1]) if weights is None else weights.copy()  # one type to compile for
    _fill_tables(codes, weights, bounds, correlations, tables, variances)
    return tables, variances


def influences(codes: np.ndarray, tables: np.ndarray, persons: range) -> np.ndarray:
    """Pairs x persons, in single precision: their sums of products are the costly step of a fit."""
    values = np.empty((len(tables), len(persons)), dtype=np.float32)
    _look_up(codes, tables, persons.start, values)
    return values


@kernel
def _look_up(codes: np.ndarray, tables: np.ndarray, first: int, values: np.ndarray) -> None:
    pair = 0
    for i in range(len(codes)):
        for j in range(i):
            for n in range(values.shape[1]):
                person = np.uint64(first + n)
                values[pair, n] = tables[pair, np.uint8(codes[i, person] + 1), np.uint8(codes[j, person] + 1)]
            pair += 1


@kernel
def _fill_tables(
    codes: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    correlations: np.ndarray,
    tables: np.ndarray,
    variances: np.ndarray,
) -> None:
    size = tables.shape[1]
    counts, work = np.empty((size, size)), np.empty((5, size, size))
    pair = 0
    for i in range(len(codes)):
        for j in range(i):
            if abs(correlations[i, j]) < 1:
                counts.fill(0.0)
                for n in range(codes.shape[1]):
                    counts[np.uint8(codes[i, n] + 1), np.uint8(codes[j, n] + 1)] += weights[n]
                rho = correlations[i, j]
                variances[pair] = _fill_table(counts, bounds[i], bounds[j], rho, work, tables[pair])
            pair += 1


@subroutine
def _fill_table(
    counts: np.ndarray, rows: np.ndarray, columns: np.ndarray, rho: float, work: np.ndarray, table: np.ndarray
) -> float:
    """Write one pair's influences to `table`, and return the sum of their squares over the persons."""
    size = len(table)
    below, density, by_row, by_column = work[0], work[1], work[2], work[3]  # at the cells' corners
    pull = work[4]  # how fast the score of the correlation falls as a cell's chance rises
    spread = math.sqrt(1 - rho * rho)
    for a in range(size):
        for b in range(size):
            h, k = rows[a], columns[b]
            below[a, b] = _bivariate_normal(h, k, rho)
            exponent = (h * h - 2 * rho * h * k + k * k) / (2 * spread * spread)
            density[a, b] = math.exp(-exponent) / (2 * math.pi * spread)
            # The chance of being below one item's threshold, for a person at the other's.
            by_row[a, b] = _normal((k - rho * h) / spread)
            by_column[b, a] = _normal((h - rho * k) / spread)

    # At first `table` has each cell's score: the slope of its log chance in the correlation.
    information = 0.0
    for a in range(1, size):
        for b in range(1, size):
            chance = max(_in_cell(below, a, b), _RAREST_CELL)
            table[a, b] = _in_cell(density, a, b) / chance
            pull[a, b] = counts[a, b] * table[a, b] / chance
            information += counts[a, b] * table[a, b] ** 2
    if not information > 0:
        return 0.0
    _allow_for_thresholds(counts, pull, by_row, table)
    _allow_for_thresholds(counts.T, pull.T, by_column, table.T)

    variance = 0.0
    for a in range(size):
        for b in range(size):
            table[a, b] /= information
            variance += counts[a, b] * table[a, b] ** 2
    return variance


@subroutine
def _allow_for_thresholds(
    counts: np.ndarray, pull: np.ndarray, conditional: np.ndarray, table: np.ndarray
) -> None:
    """Take from each row of `table` what its persons do to the score by moving the row item's thresholds."""
    size = len(table)
    answered = below = 0.0
    for a in range(1, size):
        for b in range(size):
            answered += counts[a, b]
    for cut in range(1, size - 1):
        effect = 0.0
        for b in range(size):
            below += counts[cut, b]
        for b in range(1, size):
            effect += (conditional[cut, b] - conditional[cut, b - 1]) * (pull[cut, b] - pull[cut + 1, b])
        for a in range(1, size):
            shift = ((a <= cut) - below / answered) / answered
            for b in range(size):
                table[a, b] -= effect * shift


@inlined
def _in_cell(corners: np.ndarray, a: int, b: int) -> float:
    """The part of a cumulative quantity that lies in the cell whose upper corner is (a, b)."""
    return corners[a, b] - corners[a - 1, b] - corners[a, b - 1] + corners[a - 1, b - 1]


@inlined
def _normal(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


@subroutine
def _bivariate_normal(h: float, k: float, rho: float) -> float:
    """P(X < h, Y < k)."""
    if abs(h) >= _FAR or abs(k) >= _FAR:
        return _normal(min(h, k))
    # A negative correlation is the positive one with Y reversed.
    turned = k if rho >= 0 else -k
    both = _normal(min(h, turned)) - discordant(h, turned, math.sqrt((1 - abs(rho)) / (1 + abs(rho))))
    return both if rho >= 0 else _normal(h) - both
