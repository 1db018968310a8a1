"""Diagonally weighted least squares on polychoric correlations, with a scaled and shifted test.

After Muthén (1984) and Asparouhov & Muthén (2010). M is the correlation matrix of the polychorics' sampling
errors, and J the Jacobian of the weighted correlations. Under weights or clusters, M holds the errors'
covariances in units of those of a simple random sample. So a weight of 2 gives the estimates of two rows.
"""

import numpy as np

from simstudy.correlations import Polychoric, tetrachoric
from simstudy.errors import MethodError
from simstudy.fitting.confirmatory.criterion import Criterion, EstimatorName, Inference
from simstudy.fitting.confirmatory.jacobian import Jacobian, pair_matrix
from simstudy.fitting.confirmatory.pattern import Directions
from simstudy.fitting.confirmatory.sampling import sampling_errors
from simstudy.fitting.confirmatory.traces import scaled_and_shifted
from simstudy.fitting.influence import influence_tables
from simstudy.moments import Moments
from simstudy.numerics.work import Work
from simstudy.responses import Responses

_UNFILLED, _FILLED = Polychoric(zero_cells="none"), Polychoric()
_PERFECT = 0.999  # beyond it a correlation has next to no variance, and would outweigh all others
_HALF_A_PERSON = 0.5


class WeightedLeastSquares(Criterion):
    """Each pair rests on the persons who answered both items."""

    name: EstimatorName = "WLSMV"
    free_variances = False
    exact_means = 0

    def __init__(self, moments: Moments, work: Work) -> None:
        responses = moments.responses
        self.observed, tables, variances = polychorics_with_influences(moments)
        self.size, known = responses.persons - 1, variances > 0
        self.moments = int(known.sum())
        self._pairs = np.tril_indices(responses.items, -1)
        precisions = 1 / np.where(known, variances, np.inf)
        self._root_weights = np.sqrt(precisions / responses.persons)
        self._weights = pair_matrix(responses.items, self._pairs, precisions / responses.persons)
        self._target = np.where(self._weights > 0, self.observed, 0.0)
        self.observed = np.where(self._weights > 0, self.observed, np.nan)
        np.fill_diagonal(self.observed, 1.0)
        tables *= np.sqrt(precisions)[:, None, None]
        self._sampling = sampling_errors(responses, tables, work)

    def discrepancy(self, implied: np.ndarray) -> float:
        residuals = self._target - implied
        return float(np.vdot(self._weights * residuals, residuals)) / 2

    def weighted_residuals(self, implied: np.ndarray) -> np.ndarray:
        return self._weights * (self._target - implied)

    def information(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        jacobian = self._jacobian(directions)
        return jacobian.products(jacobian)

    def curvature(self, implied: np.ndarray, directions: Directions, residuals: np.ndarray) -> np.ndarray:
        return self.information(implied, directions)

    def meat(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        return self._sampling.covariance(self._jacobian(directions))

    def infer(self, implied: np.ndarray, directions: Directions, bread: np.ndarray, df: int) -> Inference:
        root = np.linalg.cholesky(bread)
        within, traces = self._sampling.split(self._jacobian(directions), root)
        unwhiten = np.linalg.inv(root)
        meat = unwhiten.T @ within @ unwhiten
        if not df:
            return Inference(0.0, meat)
        return Inference(scaled_and_shifted(self.size * self.discrepancy(implied), df, traces), meat)

    def _jacobian(self, directions: Directions) -> Jacobian:
        return Jacobian(directions, self._pairs, self._root_weights)


def polychorics_with_influences(moments: Moments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The correlations, with NaN for a skipped pair, and what `influence_tables` gives for them."""
    responses = moments.responses
    matrix = _polychorics(responses)
    if responses.skipped is not None:
        matrix[responses.skipped | responses.skipped.T] = np.nan
    tables, variances = influence_tables(responses.by_item, moments.thresholds, matrix, responses.weights)
    if not (variances > 0).any():
        raise MethodError("no pair of items has a correlation")
    return matrix, tables, variances


def _polychorics(responses: Responses) -> np.ndarray:
    """The correlations as lavaan takes them, which fills no table but a 2 x 2 one with one empty cell.

    Where that leaves a correlation at +1 or -1, the table is filled as everywhere else in simstudy.
    """
    estimate = _UNFILLED.estimate(responses)
    matrix = estimate.matrix.copy()
    if not estimate.empty_cells:
        return matrix
    used = responses.counts > 0
    binary = np.flatnonzero(used.sum(axis=1) == 2)
    if len(binary) > 1:
        codes = responses.by_item[binary]
        higher = codes > used[binary].argmax(axis=1)[:, None]
        matrix[np.ix_(binary, binary)] = _tetrachorics(np.where(codes < 0, codes, higher), responses.weights)
    perfect = np.tril(np.abs(matrix) > _PERFECT, -1)
    if perfect.any():
        filled = _FILLED.estimate(responses).matrix.clip(-_PERFECT, _PERFECT)
        matrix = np.where(perfect | perfect.T, filled, matrix)
    return matrix


def _tetrachorics(codes: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """With half a person moved into a table's one empty cell, so that its margins stay as they are."""
    tables, margins = tetrachoric.tables_of(codes, weights)
    neither, only_first, both = tables[0, :, :, : len(codes)]
    concordant = (neither == 0).astype(int) + (both == 0)
    discordant = (only_first == 0).astype(int) + (only_first.T == 0)
    moved = np.where(concordant + discordant == 1, _HALF_A_PERSON * (concordant - discordant), 0.0)
    if weights is not None:  # a cell of light persons may hold less than is taken from it
        cells = np.stack([neither, only_first, only_first.T, both])
        lightest = np.where(cells > 0, cells, np.inf).min(axis=0)
        moved *= np.minimum(lightest, 1)
    neither += moved
    both += moved
    only_first -= moved
    return tetrachoric.from_tables(tables, margins, "none")[0][0]
