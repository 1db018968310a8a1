"""Estimated against true loadings, with the true number of factors, so that no rule plays a part.

Principal axes A of the smoothed matrix are turned onto the true factors. With the true pattern L and factor
correlations P, the orthogonal Q that brings AQ closest to L P^(1/2) gives the estimate AQ P^(-1/2).
"""

from typing import ClassVar, Literal

import numpy as np

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.axes import axis_loadings
from simstudy.measures.base import Best, Measure
from simstudy.model import FactorModel
from simstudy.populations.base import Population
from simstudy.retention.base import Decision


class _LoadingMeasure(Measure):
    def unsuited_to(self, population: Population) -> str | None:
        return None if population.has_loadings else "needs true loadings, which a matrix does not have"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        estimated = evidence.once(("aligned", evidence.spectrum), lambda: _aligned_axes(truth, evidence))
        return self.compare(estimated, truth.loadings[evidence.kept, : truth.dimensions])

    def compare(self, estimated: np.ndarray, true: np.ndarray) -> float:
        raise NotImplementedError


class LoadingRmse(_LoadingMeasure):
    method: Literal["loading_rmse"] = "loading_rmse"

    title: ClassVar[str] = "RMSE of the loadings"
    citation: ClassVar[str] = "Schoenemann (1966), for the rotation"
    best: ClassVar[Best] = "lowest"

    def compare(self, estimated: np.ndarray, true: np.ndarray) -> float:
        return float(np.sqrt(np.square(estimated - true).mean()))


class LoadingCongruence(_LoadingMeasure):
    method: Literal["loading_congruence"] = "loading_congruence"

    title: ClassVar[str] = "congruence of the loadings"
    citation: ClassVar[str] = "Tucker (1951)"
    best: ClassVar[Best] = "highest"

    def compare(self, estimated: np.ndarray, true: np.ndarray) -> float:
        lengths = np.linalg.norm(estimated, axis=0) * np.linalg.norm(true, axis=0)
        # A factor that was not found at all has nothing in common with the true one.
        return float(((estimated * true).sum(axis=0) / np.maximum(lengths, 1e-12)).mean())


def _aligned_axes(truth: FactorModel, evidence: Evidence) -> np.ndarray:
    k = truth.dimensions
    if not 0 < k < evidence.items:
        raise MethodError(f"{k} major factors of {evidence.items} items have no loadings to compare")
    values, vectors = np.linalg.eigh(truth.factor_correlations[:k, :k])
    if values[0] < 1e-9 or truth.factor_correlations[:k, k:].any():
        raise MethodError("the major factors are not distinct from each other, or from the other factors")
    root = vectors * np.sqrt(values)
    axes = axis_loadings(evidence.spectrum.matrix, k)
    left, _, right = np.linalg.svd(axes.T @ truth.loadings[evidence.kept, :k] @ root)
    return axes @ left @ right @ np.linalg.inv(root)
