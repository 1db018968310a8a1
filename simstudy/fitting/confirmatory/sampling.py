"""M, the correlations of the polychorics' sampling errors. It has a row and a column for each pair of items.

M = YY' for the influences Y of the persons or the clusters. Of persons, the smaller of M and Y is kept.
"""

from typing import NamedTuple, Protocol

import numpy as np

from simstudy.fitting.confirmatory.jacobian import Jacobian
from simstudy.fitting.confirmatory.traces import Traces, cluster_widening, unbiased_traces
from simstudy.fitting.influence import influences
from simstudy.numerics.work import Work
from simstudy.responses import Responses
from simstudy.survey import cluster_corrections

MOST_CELLS = 500_000_000  # of M or Y: 2 GB. Y'Y adds at most half as much again
_BLOCK = 1024  # persons or pairs at a time: enough for full speed, and small beside what is kept
_TASK = "Sampling errors of the correlations"


def cells_kept(items: int, responses: Responses) -> int:
    pairs = items * (items - 1) // 2
    return pairs * (min(pairs, responses.persons) if responses.clusters is None else responses.units)


class SplitErrors(NamedTuple):
    """M as an orthonormal basis Q splits it: Q'MQ, and the traces for U = (I - QQ')M."""

    within: np.ndarray
    traces: Traces


class SamplingErrors(Protocol):
    def covariance(self, jacobian: Jacobian) -> np.ndarray:
        """J'MJ."""

    def split(self, jacobian: Jacobian, whitener: np.ndarray) -> SplitErrors:
        """By the basis Q = J `whitener`."""


def sampling_errors(responses: Responses, tables: np.ndarray, work: Work) -> SamplingErrors:
    """M for these tables of influences."""
    if responses.clusters is not None:
        return ClusterErrors(responses, tables)
    return (PersonErrors if responses.persons < len(tables) else PairErrors)(responses, tables, work)


class PairErrors:
    """M itself, for a sample with more persons than pairs."""

    def __init__(self, responses: Responses, tables: np.ndarray, work: Work) -> None:
        pairs, chunks = len(tables), _blocks(responses.persons)
        self._matrix = np.zeros((pairs, pairs), dtype=np.float32)
        for done, chunk in enumerate(chunks, start=1):
            _add_lower_products(self._matrix, _weighted_influences(responses, tables, chunk), work)
            if pairs > _BLOCK:
                work.progress(_TASK, done, len(chunks))
        for rows in _blocks(pairs):
            self._matrix[: rows.start, rows] = self._matrix[rows, : rows.start].T
        square_trace = sum(_sum_of_squares(self._matrix[rows]) for rows in _blocks(pairs))
        self._whole = Traces(float(self._matrix.trace(dtype=float)), square_trace)

    def covariance(self, jacobian: Jacobian) -> np.ndarray:
        columns = jacobian.dense()
        return columns.T @ (self._matrix @ columns.astype(np.float32))

    def split(self, jacobian: Jacobian, whitener: np.ndarray) -> SplitErrors:
        basis = jacobian.dense() @ whitener
        spread = (self._matrix @ basis.astype(np.float32)).astype(float)
        return _split(self._whole, basis.T @ spread, np.vdot(spread, spread))


class PersonErrors:
    """Y, in blocks of persons, for a sample with fewer persons than pairs. Y'Y has the same traces as M."""

    def __init__(self, responses: Responses, tables: np.ndarray, work: Work) -> None:
        parts = [_weighted_influences(responses, tables, chunk) for chunk in _blocks(responses.persons)]
        places = [(row, column) for row in range(len(parts)) for column in range(row + 1)]
        task = _TASK if len(parts) > 1 else None
        products = work.map(lambda place: parts[place[0]].T @ parts[place[1]], places, task)
        self._parts, self._lower_products = parts, dict(zip(places, products, strict=True))
        trace = sum(self._lower_products[row, row].trace(dtype=float) for row in range(len(parts)))
        square_trace = sum(_copies(*place) * _sum_of_squares(self._lower_products[place]) for place in places)
        self._whole = Traces(float(trace), square_trace)

    def covariance(self, jacobian: Jacobian) -> np.ndarray:
        along = np.hstack(self._along(jacobian))
        return along @ along.T

    def split(self, jacobian: Jacobian, whitener: np.ndarray) -> SplitErrors:
        along = [whitener.T @ part for part in self._along(jacobian)]
        spread_squares = sum(
            _copies(row, column) * np.vdot(along[row] @ block, along[column])
            for (row, column), block in self._lower_products.items()
        )
        return _split(self._whole, np.sum([part @ part.T for part in along], axis=0), spread_squares)

    def _along(self, jacobian: Jacobian) -> list[np.ndarray]:
        """J'Y, in the same blocks."""
        transposed = jacobian.transposed()
        return [(transposed @ part).astype(float) for part in self._parts]


class ClusterErrors:
    """Y, with the sum of each cluster's influences as a column."""

    def __init__(self, responses: Responses, tables: np.ndarray) -> None:
        assert responses.clusters is not None
        self._sums = np.zeros((len(tables), responses.units), dtype=np.float32)
        ordered = responses.take(np.argsort(responses.clusters, kind="stable"))
        assert ordered.clusters is not None
        for chunk in _blocks(ordered.persons):
            clusters, starts = np.unique(ordered.clusters[chunk], return_index=True)
            by_person = _weighted_influences(ordered, tables, chunk)
            self._sums[:, clusters] += np.add.reduceat(by_person, starts, axis=1)
        self._sums *= np.sqrt(cluster_corrections(responses))
        self._widening = cluster_widening(responses)

    def covariance(self, jacobian: Jacobian) -> np.ndarray:
        along = (jacobian.transposed() @ self._sums).astype(float)
        return along @ along.T

    def split(self, jacobian: Jacobian, whitener: np.ndarray) -> SplitErrors:
        transposed = jacobian.transposed()
        along = whitener.T @ (transposed @ self._sums)
        left = self._sums - transposed.T @ (whitener @ along).astype(np.float32)
        products = left.T @ left if left.shape[1] < len(left) else left @ left.T
        by_cluster = np.square(left).sum(axis=0, dtype=float)
        traces = unbiased_traces(_sum_of_squares(products), by_cluster, rank=len(left))
        return SplitErrors(along @ along.T, traces.widened(self._widening))


def _split(whole: Traces, within: np.ndarray, spread_squares: float) -> SplitErrors:
    """From the traces of M and MM, Q'MQ, and the sum of the squares of MQ."""
    square_trace = whole.square_trace - 2 * spread_squares + np.vdot(within, within)
    return SplitErrors(within, Traces(float(whole.trace - within.trace()), float(square_trace)))


def _copies(row: int, column: int) -> int:
    """How often a block stands in a symmetric matrix."""
    return 1 if row == column else 2


def _weighted_influences(responses: Responses, tables: np.ndarray, chunk: slice) -> np.ndarray:
    values = influences(responses.by_item, tables, range(responses.persons)[chunk])
    if responses.weights is not None:
        values *= responses.weights[chunk].astype(np.float32)
    return values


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
