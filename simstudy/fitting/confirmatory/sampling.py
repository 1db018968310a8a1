"""M, the correlations of the polychorics' sampling errors. It has a row and a column for each pair of items.

M = YY' for the influences Y of the persons or the clusters. Of persons, the smaller of M and Y is kept.
"""

from typing import NamedTuple

import numpy as np

from simstudy.errors import MethodError
from simstudy.fitting.influence import influences
from simstudy.numerics.work import Work
from simstudy.responses import Responses
from simstudy.survey import cluster_corrections, cluster_shares, effective_count

MOST_CELLS = 500_000_000  # of what is kept: 2 GB
_BLOCK = 1024  # persons or pairs at a time: enough for full speed, and small beside what is kept
_FEWEST_UNITS = 4  # that the unbiased trace needs
_TASK = "Sampling errors of the correlations"


def cells_kept(items: int, responses: Responses) -> int:
    pairs = items * (items - 1) // 2
    return pairs * (min(pairs, responses.persons) if responses.clusters is None else responses.units)


class SplitErrors(NamedTuple):
    """M as an orthonormal basis Q splits it: Q'MQ, and the traces of U and UU for U = (I - QQ')M."""

    within: np.ndarray
    trace: float
    square_trace: float


def sampling_errors(responses: Responses, tables: np.ndarray, work: Work) -> "PersonErrors | ClusterErrors":
    """M for these tables of influences."""
    return (PersonErrors if responses.clusters is None else ClusterErrors)(responses, tables, work)


class PersonErrors:
    """M of independent persons."""

    def __init__(self, responses: Responses, tables: np.ndarray, work: Work) -> None:
        pairs, chunks = len(tables), _blocks(responses.persons)
        self._matrix: np.ndarray | None = None
        self._influences: list[np.ndarray] = []
        if pairs > responses.persons:
            self._influences = [_weighted_influences(responses, tables, chunk) for chunk in chunks]
            self._trace = sum(map(_sum_of_squares, self._influences))
            self._square_trace = _square_trace(self._influences, work)
            return
        self._matrix = np.zeros((pairs, pairs), dtype=np.float32)
        for done, chunk in enumerate(chunks, start=1):
            _add_lower_products(self._matrix, _weighted_influences(responses, tables, chunk), work)
            if pairs > _BLOCK:
                work.progress(_TASK, done, len(chunks))
        for rows in _blocks(pairs):
            self._matrix[: rows.start, rows] = self._matrix[rows, : rows.start].T
        self._trace = float(self._matrix.trace(dtype=float))
        self._square_trace = sum(_sum_of_squares(self._matrix[rows]) for rows in _blocks(pairs))

    def split(self, basis: np.ndarray) -> SplitErrors:
        spread = self.times(basis)
        within = basis.T @ spread
        square_trace = self._square_trace - 2 * np.vdot(spread, spread) + np.vdot(within, within)
        return SplitErrors(within, self._trace - within.trace(), float(square_trace))

    def times(self, columns: np.ndarray) -> np.ndarray:
        """M times the columns."""
        single = columns.astype(np.float32)
        if self._matrix is not None:
            return (self._matrix @ single).astype(float)
        product = np.zeros(columns.shape)
        for part in self._influences:
            product += part @ (part.T @ single)
        return product


class ClusterErrors:
    """M from the clusters' sums of influences.

    There may be far fewer clusters than pairs. Each cluster's product with itself would then make up most
    of the trace of UU, and hide any misfit. So that trace is Himeno and Yamada's (2014) unbiased estimate.
    """

    def __init__(self, responses: Responses, tables: np.ndarray, work: Work) -> None:
        assert responses.clusters is not None
        self._sums = np.zeros((len(tables), responses.units), dtype=np.float32)
        ordered = responses.take(np.argsort(responses.clusters, kind="stable"))
        assert ordered.clusters is not None
        for chunk in _blocks(ordered.persons):
            clusters, starts = np.unique(ordered.clusters[chunk], return_index=True)
            self._sums[:, clusters] += np.add.reduceat(
                _weighted_influences(ordered, tables, chunk), starts, 1
            )
        self._sums *= np.sqrt(cluster_corrections(responses))
        self._effective_units = max(effective_count(cluster_shares(responses)), _FEWEST_UNITS)

    def times(self, columns: np.ndarray) -> np.ndarray:
        return (self._sums @ (self._sums.T @ columns.astype(np.float32))).astype(float)

    def split(self, basis: np.ndarray) -> SplitErrors:
        single = basis.astype(np.float32)
        along = single.T @ self._sums
        left = self._sums - single @ along
        products = left.T @ left if left.shape[1] < len(left) else left @ left.T
        lengths = np.square(left).sum(axis=0, dtype=float)
        trace, units = float(lengths.sum()), len(lengths)
        if units < _FEWEST_UNITS:
            raise MethodError(f"{units} clusters are too few to test the model")
        # No trace of UU lies below this.
        square_trace = max(unbiased_square_trace(_sum_of_squares(products), lengths), trace**2 / len(left))
        # A residual is a product of two scores, and the fit takes a degree of freedom from each. Without
        # this, 40 clusters reject a true model twice as often as they should.
        widening = (self._effective_units - 1) / (self._effective_units - 3)
        return SplitErrors(along.astype(float) @ along.T, trace * widening, square_trace * widening**2)


def unbiased_square_trace(plain: float, lengths: np.ndarray) -> float:
    """Of UU, from its `plain` estimate and each cluster's part of the trace of U."""
    units = len(lengths)
    total = (units - 1) * (units - 2) * plain + lengths.sum() ** 2 - units * (units - 1) * (lengths @ lengths)
    return float(total * (units - 1) / (units * (units - 2) * (units - 3)))


def _weighted_influences(responses: Responses, tables: np.ndarray, chunk: slice) -> np.ndarray:
    values = influences(responses.by_item, tables, range(responses.persons)[chunk])
    if responses.weights is not None:
        values *= responses.weights[chunk].astype(np.float32)
    return values


def _square_trace(parts: list[np.ndarray], work: Work) -> float:
    """Of Y'Y, which is the same as that of M. `parts` are Y's columns, some persons at a time."""

    def block(places: tuple[int, int]) -> float:
        first, second = places
        return _sum_of_squares(parts[first].T @ parts[second]) * (1 if first == second else 2)

    places = [(first, second) for first in range(len(parts)) for second in range(first + 1)]
    return sum(work.map(block, places, _TASK if len(parts) > 1 else None))


def _blocks(size: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, size, _BLOCK)]


def _add_lower_products(matrix: np.ndarray, values: np.ndarray, work: Work) -> None:
    """Add values @ values.T to the blocks on and below the diagonal."""

    def add(rows: slice) -> None:
        matrix[rows, rows] += values[rows] @ values[rows].T
        matrix[rows, : rows.start] += values[rows] @ values[: rows.start].T

    work.map(add, _blocks(len(matrix)))


def _sum_of_squares(values: np.ndarray) -> float:
    return float(np.square(values).sum(dtype=float))
