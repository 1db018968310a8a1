"""J: how fast each pair's correlation moves with each parameter.

A loading moves only the pairs of its own item, so nearly all of J is 0. Its products are taken without it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from simstudy.fitting.confirmatory.pattern import Directions


class Jacobian(NamedTuple):
    """Pairs x directions. `pairs` has the two different items of each row, and `weights` its multiplier."""

    directions: Directions
    pairs: tuple[np.ndarray, ...]
    weights: np.ndarray

    def dense(self) -> np.ndarray:
        jacobian = self.directions.of_entries(*self.pairs)
        jacobian *= self.weights[:, None]
        return jacobian

    def products(self, other: "Jacobian") -> np.ndarray:
        """J'K, for another Jacobian K of the same pairs."""
        items, starts, slopes = self._by_item(self.weights * other.weights)
        u, v = other.directions
        return np.add.reduceat((slopes @ v) * u[items] + (slopes @ u) * v[items], starts)

    def transposed(self) -> csr_array:
        """J', in single precision like the sampling errors that it multiplies."""
        items, starts, slopes = self._by_item(self.weights)
        pair_numbers = self._as_matrix(np.arange(len(self.weights)))[items]
        bounds = np.append(starts, len(items)) * slopes.shape[1]
        entries = (slopes.astype(np.float32).ravel(), pair_numbers.ravel(), bounds)
        matrix = csr_array(entries, shape=(len(starts), len(self.weights)))
        matrix.eliminate_zeros()
        return matrix

    def _by_item(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each direction as a sum of terms, one for each item in its u.

        Returns each term's item; each direction's first term; and terms x items, the weighted slopes of the
        pairs of that item with every other.
        """
        u, v = self.directions
        moved = u.T != 0
        moved[~moved.any(axis=1), 0] = True  # `reduceat` needs a term even for a direction that moves nothing
        directions, items = np.nonzero(moved)
        slopes = u[items, directions, None] * v.T[directions] * self._as_matrix(weights)[items]
        return items, np.searchsorted(directions, np.arange(len(moved))), slopes

    def _as_matrix(self, by_pair: np.ndarray) -> np.ndarray:
        return pair_matrix(len(self.directions.u), self.pairs, by_pair)


def pair_matrix(items: int, pairs: tuple[np.ndarray, ...], by_pair: np.ndarray) -> np.ndarray:
    """The symmetric matrix with these values at the `pairs`, and 0 elsewhere."""
    matrix = np.zeros((items, items), dtype=by_pair.dtype)
    matrix[pairs] = matrix.T[pairs] = by_pair
    return matrix
