"""Normal-theory maximum likelihood, plain or with Satorra and Bentler's (1994) corrections."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.lapack import dposv

from simstudy.errors import MethodError
from simstudy.fitting.confirmatory.covariances import Covariances, entry_slopes, expected_misfit, stretches
from simstudy.fitting.confirmatory.criterion import Criterion, EstimatorName, Inference
from simstudy.fitting.confirmatory.pattern import Directions
from simstudy.moments import Moments
from simstudy.survey import by_sampling_unit, cluster_corrections

_SINGULAR = 1e-10  # an eigenvalue of a correlation matrix that rounding alone could give


class NormalLikelihood(Criterion):
    """It needs only the matrix."""

    name: EstimatorName = "ML"
    free_variances = True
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
    """Its errors and test come from the responses' fourth moments.

    E is what a person or a cluster adds to the matrix, and W the inverse of the implied one. Complete
    responses have formulas that need no person's E, which would cost as many times more as there are items.
    """

    name: EstimatorName = "MLM"

    def __init__(self, moments: Moments) -> None:
        self._responses, self._covariances = moments.responses, Covariances(moments)
        self.exact_means = 0 if moments.responses.clusters is None else moments.responses.items
        super().__init__(self._covariances.matrix, moments.responses.effective_persons)

    def meat(self, implied: np.ndarray, directions: Directions) -> np.ndarray:
        slopes = self._slopes_by_unit(np.linalg.inv(implied), directions)
        return self._responses.persons * (slopes @ slopes.T)

    def infer(self, implied: np.ndarray, directions: Directions, bread: np.ndarray, df: int) -> Inference:
        plain, meat, _ = super().infer(implied, directions, bread, df)
        if not df:
            return Inference(plain, meat)
        unfitted = self._responses.persons * self._expected_misfit(np.linalg.inv(implied))
        scale = float(unfitted - np.vdot(bread, meat)) / df
        return Inference(plain / scale, meat, scale)

    def _slopes_by_unit(self, inverse: np.ndarray, directions: Directions) -> np.ndarray:
        """Directions x persons or clusters: u'WEWv."""
        if not self._responses.complete:
            slopes = entry_slopes(inverse, directions)
            return np.hstack([slopes @ errors for errors in self._errors()], dtype=float)
        weighted = Directions(inverse @ directions.u, inverse @ directions.v)
        deviations = self._covariances.deviations
        products = (weighted.u.T @ deviations) * (weighted.v.T @ deviations)
        by_person = (products - weighted.along(self.observed)[:, None]) / self._responses.persons
        return by_sampling_unit(by_person, self._responses)

    def _expected_misfit(self, inverse: np.ndarray) -> float:
        """The sum of tr(WEWE) / 2 over the persons or clusters."""
        data = self._responses
        if data.clusters is not None or not data.complete:
            return sum(expected_misfit(inverse, errors) for errors in self._errors())
        # A person with the deviations x has E = (xx' - observed) / persons.
        deviations = self._covariances.deviations
        weighted, product = inverse @ deviations, inverse @ self.observed
        distances = (weighted * deviations).sum(axis=0)
        crossed = (weighted * (self.observed @ weighted)).sum(axis=0)
        by_person = distances**2 - 2 * crossed + np.vdot(product, product.T)
        return float(np.square(data.person_weights / data.persons) @ by_person) / 2

    def _errors(self) -> Iterator[np.ndarray]:
        """Entries x a few persons or clusters at a time: the weighted E of each."""
        data, weights = self._responses, self._responses.person_weights
        for units in stretches(data.units, data.items):
            if data.clusters is None:
                yield self._covariances.influences(units) * weights[units].astype(np.float32)
            else:
                sums = [
                    self._covariances.joint_influence(own, weights[own]) for own in data.unit_members[units]
                ]
                yield (np.column_stack(sums) * np.sqrt(cluster_corrections(data)[units])).astype(np.float32)
