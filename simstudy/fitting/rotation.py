"""Varimax, promax and oblimin rotation, and the matching of one solution's factors to another's."""

import math
from dataclasses import dataclass

import numpy as np

from simstudy.errors import MethodError
from simstudy.fitting.components import column_signs
from simstudy.fitting.quartimin import minimise_quartimin
from simstudy.numerics.jit import kernel

CITATIONS = {
    "oblimin": "Jennrich & Sampson (1966)",
    "varimax": "Kaiser (1958)",
    "promax": "Hendrickson & White (1964)",
}
_STARTS = 10
_MOST_COLUMNS_TO_RESTART = 30  # beyond them each start is too costly to repeat
_MAX_SWEEPS = 5000
_NO_LENGTH = 1e-12  # of a row of loadings, which is then not normalised
_TIE = 1e-10  # of two maxima that are so close, the earlier start's stays
_NO_TURN = 1e-13  # for each item: a pair of columns with a smaller gradient is at its best angle
_PROMAX_POWER = 4  # R's default
_SINGULAR = 1e12  # a transform's condition number


@dataclass(frozen=True, eq=False)
class Rotation:
    """Rotated (pattern) loadings, which are the unrotated ones times `transform`."""

    loadings: np.ndarray
    transform: np.ndarray

    @property
    def correlations(self) -> np.ndarray:
        """Between the rotated factors or components."""
        return np.linalg.inv(self.transform.T @ self.transform)


def rotate(loadings: np.ndarray, method: str) -> Rotation:
    """The rotation by one of the methods in `CITATIONS`."""
    if loadings.shape[1] < 2:
        return _in_order(loadings, np.eye(loadings.shape[1]))
    if method == "oblimin":
        return oblimin(loadings)
    orthogonal = varimax(loadings)
    return orthogonal if method == "varimax" else promax(loadings, orthogonal)


def oblimin(loadings: np.ndarray) -> Rotation:
    """Direct oblimin with gamma = 0 (quartimin) and no row normalisation: the best of several starts."""
    axes = minimise_quartimin(loadings, _starts(loadings.shape[1], 2 * _STARTS))
    return _in_order(loadings, np.linalg.inv(axes).T)


def varimax(loadings: np.ndarray) -> Rotation:
    """With Kaiser normalisation, by exact rotations of each pair of columns.

    These cannot stall at a minimum of the criterion, as gradient steps can. Three or more components
    can have local maxima, so the best of several fixed starts is taken.
    """
    count = loadings.shape[1]
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    normalised = loadings / np.where(lengths > _NO_LENGTH, lengths, 1.0)
    best, highest = None, -np.inf
    for start in _starts(count, _STARTS if count > 2 else 1):
        transform, converged = varimax_turn(normalised, start)
        criterion = ((normalised @ transform) ** 2).var(axis=0).sum()
        if converged and criterion > highest + _TIE:
            best, highest = transform, criterion
    if best is None:
        raise MethodError(f"varimax did not converge on {count} components; ask for fewer")
    return _in_order(loadings, best)


def varimax_turn(loadings: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, bool]:
    """The transform to the varimax optimum from `start`, unnormalised, and whether it was reached."""
    columns = np.ascontiguousarray(np.vstack([loadings @ start, start]).T)
    converged = _sweep(columns, len(loadings))
    return columns[:, len(loadings) :].T, converged


def promax(loadings: np.ndarray, orthogonal: Rotation) -> Rotation:
    """The oblique least-squares fit to the varimax loadings raised to a power, as R's `stats::promax`."""
    target = orthogonal.loadings * np.abs(orthogonal.loadings) ** (_PROMAX_POWER - 1)
    transform = np.linalg.lstsq(loadings, target)[0]
    if transform.size and np.linalg.cond(transform) > _SINGULAR:
        raise MethodError(
            f"promax cannot tell {len(transform)} factors apart, as one has next to no loadings"
        )
    return _in_order(loadings, transform * np.linalg.norm(np.linalg.inv(transform), axis=1))


def matching(loadings: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order and the signs that bring the columns of `loadings` nearest to those of `target`."""
    products = target.T @ loadings
    rows = np.arange(len(products))
    order = np.abs(products).argmax(axis=1) if products.size else rows[:0]
    if len(set(order.tolist())) < len(rows):
        from scipy.optimize import linear_sum_assignment  # slow to import, and needed only for rival columns

        rows, order = linear_sum_assignment(np.abs(products), maximize=True)
    return order, np.where(products[rows, order] < 0, -1, 1)


def matched(loadings: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The columns of `loadings`, in that order and with those signs."""
    order, signs = matching(loadings, target)
    return loadings[:, order] * signs


def _starts(count: int, number: int) -> np.ndarray:
    """Starts x count x count: the identity, then fixed random rotations."""
    restarts = number - 1 if count <= _MOST_COLUMNS_TO_RESTART else 0
    others = np.random.default_rng(0).standard_normal((restarts, count, count))
    return np.concatenate([np.eye(count)[None], np.linalg.qr(others)[0]])


def _in_order(loadings: np.ndarray, transform: np.ndarray) -> Rotation:
    """Columns by falling sum of squares, each signed to a positive sum."""
    rotated = loadings @ transform
    order = np.argsort(-(rotated**2).sum(axis=0), kind="stable")
    transform = (transform * column_signs(rotated))[:, order]
    return Rotation(loadings @ transform, transform)


@kernel
def _sweep(columns: np.ndarray, items: int) -> bool:
    """Rotate pairs of rows to the varimax angle of their first `items` entries, until none moves.

    False if they still do after the last sweep.
    """
    for _ in range(_MAX_SWEEPS):
        moved = False
        for first in range(len(columns)):
            for second in range(first):
                x, y = columns[first], columns[second]
                a = b = c = d = 0.0
                for i in range(items):
                    u, v = x[i] ** 2 - y[i] ** 2, 2 * x[i] * y[i]
                    a, b, c, d = a + u, b + v, c + u * u - v * v, d + 2 * u * v
                rise, run = d - 2 * a * b / items, c - (a * a - b * b) / items
                if abs(rise) < _NO_TURN * items and run > -_NO_TURN * items:
                    continue
                moved, angle = True, math.atan2(rise, run) / 4
                cos, sin = math.cos(angle), math.sin(angle)
                for i in range(len(x)):
                    x[i], y[i] = cos * x[i] + sin * y[i], cos * y[i] - sin * x[i]
        if not moved:
            return True
    return False
