"""The covariances of measurements, and what their sampling errors do to the normal likelihood.

A column of errors is one symmetric matrix E, as the entries of `np.tril_indices`. W is the inverse of the
model's matrix.
"""

from collections.abc import Iterator

import numpy as np

from simstudy.fitting.confirmatory.jacobian import pair_matrix
from simstudy.fitting.confirmatory.pattern import Directions
from simstudy.moments import Moments

_CELLS_AT_ONCE = 4_000_000


class Covariances:
    """Each pair rests on the persons who answered both.

    Attributes
    ----------
    matrix
        In the given `units`, or else in the items' SDs. A pair that has no covariance has NaN.
    deviations
        Items x persons, in the same units, with 0 for a missing response.
    """

    def __init__(self, moments: Moments, units: np.ndarray | None = None) -> None:
        known = moments.pair_persons > 0
        if (skipped := moments.responses.skipped) is not None:
            known &= ~(skipped | skipped.T)
        covariances = moments.cross_products / np.where(known, moments.pair_weights, np.nan)
        if units is None:
            units = np.sqrt(covariances.diagonal())
        self.matrix = covariances / np.outer(units, units)
        self.deviations = np.hstack([part for _, part in moments.deviations()]) / units[:, None]
        self.entries = np.tril_indices(len(units))
        self._responses, self._pair_weights = moments.responses, moments.pair_weights[self.entries]
        self._answered = moments.responses.answered

    def influences(self, persons: slice = slice(None)) -> np.ndarray:
        """Entries x persons: how far each person moves the matrix, before any weights. Single precision."""
        rows, columns = self.entries
        deviations, answered = self.deviations[:, persons].astype(np.float32), self._answered[:, persons]
        products = deviations[rows] * deviations[columns]
        products -= self.matrix[rows, columns, None].astype(np.float32)
        products /= self._pair_weights[:, None].astype(np.float32)
        if not self._responses.complete:
            products *= answered[rows] & answered[columns]
        return products

    def joint_influence(self, persons: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The sum of these persons' `influences` under their weights, without a column for each."""
        deviations, answered = self.deviations[:, persons], self._answered[:, persons]
        added = (deviations * weights) @ deviations.T - (answered * weights) @ answered.T * self.matrix
        return added[self.entries] / self._pair_weights


def stretches(columns: int, items: int) -> Iterator[slice]:
    """Runs of columns, few enough to hold a matrix for each."""
    step = max(1, _CELLS_AT_ONCE // items**2)
    return (slice(start, start + step) for start in range(0, columns, step))


def entry_slopes(inverse: np.ndarray, directions: Directions) -> np.ndarray:
    """Directions x entries. Times a column of errors, it gives u'WEWv for each direction."""
    rows, columns = np.tril_indices(len(inverse))
    weighted = Directions(*((inverse @ each).astype(np.float32) for each in directions))
    slopes = weighted.of_entries(rows, columns)
    slopes[rows == columns] /= 2  # `of_entries` counts each entry twice, as only those off the diagonal stand
    return slopes.T


def expected_misfit(inverse: np.ndarray, errors: np.ndarray) -> float:
    """The discrepancy that these errors would give if nothing were fitted: the sum of tr(WEWE) / 2."""
    items = len(inverse)
    entry_numbers = pair_matrix(items, np.tril_indices(items), np.arange(len(errors)))
    total = 0.0
    for columns in stretches(errors.shape[1], items):
        matrices = errors[entry_numbers, columns].reshape(items, -1)
        products = (inverse.astype(np.float32) @ matrices).reshape(items, items, -1)
        total += np.einsum("ijn,jin->ij", products, products).sum(dtype=float)
    return total / 2
