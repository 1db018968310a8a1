"""Normal-theory maximum likelihood, plain or with Satorra and Bentler's (1994) corrections."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.lapack import dposv

from simstudy.errors import MethodError
from simstudy.fitting.confirmatory.criterion import EstimatorName, Inference
from simstudy.fitting.confirmatory.pattern import Directions
from simstudy.moments import Moments
from simstudy.survey import by_sampling_unit, cluster_correction

_SINGULAR = 1e-10  # an eigenvalue of a correlation matrix that rounding alone could give
_CELLS_AT_ONCE = 2_000_000


class NormalLikelihood:
    """A `Criterion` that needs only the matrix."""

    name: EstimatorName = "ML"
    exact_means = 0

    def __init__(self, correlations: np.ndarray, persons: int) -> None:
        if np.isnan(correlations).any():
            raise MethodError("maximum likelihood needs a correlation for every pair of items")
        values = np.linalg.eigvalsh(correlations)
        if values[0] < _SINGULAR:
            raise MethodError(
                "maximum likelihood needs a positive definite matrix. This one is not, as when an item "
                "copies or sums others, when there are fewer persons than items, or when many responses "
                "are missing"
            )
        self.observed, self.size = correlations, persons
        self.moments = len(values) * (len(values) + 1) // 2
        self._at_best = np.log(values).sum() + len(values)

    def discrepancy(self, implied: np.ndarray) -> float:
        root, quotient, indefinite = dposv(implied, self.observed)
        if indefinite:
            return np.inf
        return float(2 * np.log(root.diagonal()).sum() + quotient.trace() - self._at_best)

    def weighted_residuals(self, implied: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(implied)
        return inverse @ (self.observed - implied) @ inverse

    def information(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        (u, v), inverse = directions, np.linalg.inv(implied)
        weighted_v = inverse @ v
        across = u.T @ weighted_v
        return (u.T @ inverse @ u) * (v.T @ weighted_v) + across * across.T

    def curvature(self, implied: np.ndarray, directions: Directions, residuals: np.ndarray) -> np.ndarray:
        (u, v), inverse = directions, np.linalg.inv(implied)
        middle = inverse / 2 + residuals
        u_inverse, u_middle = u.T @ inverse, u.T @ middle
        alike = (u_inverse @ u) * (v.T @ middle @ v) + (u_middle @ u) * (v.T @ inverse @ v)
        across = (u_inverse @ v) * (u_middle @ v).T
        return alike + across + across.T

    def meat(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        return self.information(implied, directions)

    def infer(self, implied: np.ndarray, directions: Directions, bread: np.ndarray, df: int) -> Inference:
        statistic = self.size * max(self.discrepancy(implied), 0.0) if df else 0.0
        return Inference(statistic, self.meat(implied, directions))


class RobustLikelihood(NormalLikelihood):
    """Its errors and test come from the fourth moments of complete responses."""

    name: EstimatorName = "MLM"

    def __init__(self, moments: Moments) -> None:
        self._responses = moments.responses
        self.exact_means = 0 if moments.responses.clusters is None else moments.responses.items
        pair_weights = np.where(moments.pair_persons > 0, moments.pair_weights, np.nan)
        if (skipped := moments.responses.skipped) is not None:
            pair_weights[skipped | skipped.T] = np.nan
        covariances = moments.cross_products / pair_weights
        spreads = np.sqrt(covariances.diagonal())
        super().__init__(covariances / np.outer(spreads, spreads), moments.responses.effective_persons)
        self._scores = np.hstack([part for _, part in moments.deviations()]).T / spreads
        self._shares = moments.pair_weights / moments.responses.persons

    def meat(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        inverse = np.linalg.inv(implied)
        influences = self._influences(Directions(inverse @ directions.u, inverse @ directions.v))
        by_unit = by_sampling_unit(influences.T, self._responses)
        return by_unit @ by_unit.T / len(influences)

    def infer(self, implied: np.ndarray, directions: Directions, bread: np.ndarray, df: int) -> Inference:
        plain, meat, _ = super().infer(implied, directions, bread, df)
        if not df:
            return Inference(plain, meat)
        scale = float(self._expected_misfit(np.linalg.inv(implied)) - np.vdot(bread, meat)) / df
        return Inference(plain / scale, meat, scale)

    def _influences(self, weighted: Directions) -> np.ndarray:
        """Persons x parameters: u'Ev, where E is what a person adds to the matrix."""
        return (self._scores @ weighted.u) * (self._scores @ weighted.v) - weighted.along(self.observed)

    def _expected_misfit(self, inverse: np.ndarray) -> float:
        """The statistic that sampling alone would give if nothing were fitted: the mean of tr (WE)^2 / 2."""
        if self._responses.simple_random and self._responses.complete:
            distances = ((self._scores @ inverse) * self._scores).sum(axis=1)
            product = inverse @ self.observed
            return float(np.square(distances).mean() - np.vdot(product, product.T)) / 2
        products = (added @ inverse for added in self._unit_additions())
        return sum(float(np.einsum("nij,nji->", each, each)) for each in products) / (2 * len(self._scores))

    def _unit_additions(self) -> Iterator[np.ndarray]:
        """The weighted E of a few persons at a time, or its sum in one cluster: units x items x items."""
        data, weights = self._responses, self._responses.person_weights
        if data.clusters is None:
            for persons in self._stretches():
                yield self._additions(persons) * weights[persons, None, None]
            return
        for members in data.unit_members:
            seen = np.isfinite(self._scores[members])
            scores = np.where(seen, self._scores[members], 0.0)
            added = (scores.T * weights[members]) @ scores - (
                seen.T * weights[members]
            ) @ seen * self.observed
            yield added[None] * (np.sqrt(cluster_correction(data)) / self._shares)

    def _additions(self, persons: slice) -> np.ndarray:
        """Their E: persons x items x items."""
        scores = self._scores[persons]
        added = (scores[:, :, None] * scores[:, None, :] - self.observed) / self._shares
        return np.where(np.isnan(added), 0.0, added)

    def _stretches(self) -> Iterator[slice]:
        step = max(1, _CELLS_AT_ONCE // self.observed.size)
        return (slice(start, start + step) for start in range(0, len(self._scores), step))


class PairwiseLikelihood(RobustLikelihood):
    """The same with missing responses: each covariance rests on the persons who answered both items."""

    def __init__(self, moments: Moments) -> None:
        super().__init__(moments)
        self._scores[~moments.responses.answered.T] = np.nan

    def _influences(self, weighted: Directions) -> np.ndarray:
        products = (weighted.u[:, None] * weighted.v[None]).reshape(self.observed.size, -1)
        parts = (self._additions(persons) for persons in self._stretches())
        return np.vstack([added.reshape(len(added), -1) @ products for added in parts])
