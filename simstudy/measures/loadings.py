"""Estimated against true loadings, with the true number of factors, so that no rule plays a part.

A model's loadings are taken as a user gets them, and only put in the true factors' order and direction.
Without a model, principal axes A of the smoothed matrix are turned onto the true factors. With the true
pattern L and factor correlations P, the orthogonal Q that brings AQ closest to L P^(1/2) gives AQ P^(-1/2).
"""

from statistics import NormalDist
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.axes import axis_loadings
from simstudy.fitting.confirmatory.solution import NoSolution
from simstudy.fitting.rotation import matching
from simstudy.measures.base import Best, Measure
from simstudy.measures.fit import OfTestedModel
from simstudy.methods import Real
from simstudy.model import FactorModel
from simstudy.models import Confirmatory, Fit
from simstudy.populations.base import Population
from simstudy.retention.base import Decision

_SINGULAR = 1e-9  # an eigenvalue of the factor correlations below this is 0 but for rounding


class _LoadingMeasure(Measure):
    def unsuited_to(self, population: Population) -> str | None:
        if population.has_loadings:
            return None
        return "needs true loadings, which a matrix does not have, nor `verdict: narrow`"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        true = truth.loadings[evidence.kept, : truth.dimensions]
        if self.model is None:
            axes = evidence.once(("aligned", evidence.spectrum), lambda: _aligned_axes(truth, evidence))
            return self.compare(axes, true)
        fit = self.fit(truth, evidence)
        columns, signs = _true_order(fit, true)
        return self.compare(fit.loadings[:, columns] * signs, true)

    def compare(self, estimated: np.ndarray, true: np.ndarray) -> float:
        raise NotImplementedError


class LoadingRmse(_LoadingMeasure):
    method: Literal["loading_rmse"] = "loading_rmse"

    quantity: ClassVar[str] = "RMSE of the loadings"
    citation: ClassVar[str] = "Schönemann (1966), for the rotation"
    best: ClassVar[Best] = "lowest"

    def compare(self, estimated: np.ndarray, true: np.ndarray) -> float:
        return float(np.sqrt(np.square(estimated - true).mean()))


class LoadingCongruence(_LoadingMeasure):
    method: Literal["loading_congruence"] = "loading_congruence"

    quantity: ClassVar[str] = "congruence of the loadings"
    citation: ClassVar[str] = "Tucker (1951)"
    best: ClassVar[Best] = "highest"

    def compare(self, estimated: np.ndarray, true: np.ndarray) -> float:
        lengths = np.linalg.norm(estimated, axis=0) * np.linalg.norm(true, axis=0)
        # A factor that was not found at all has nothing in common with the true one.
        return float(((estimated * true).sum(axis=0) / np.maximum(lengths, 1e-12)).mean())


class LoadingCoverage(OfTestedModel, _LoadingMeasure):
    """The share of the free loadings whose interval holds the true one. Without a proper solution it is 0."""

    method: Literal["loading_coverage"] = "loading_coverage"
    level: Real = Field(default=0.95, gt=0, lt=1)

    quantity: ClassVar[str] = "coverage of the loadings' intervals"
    citation: ClassVar[str] = "Morris, White & Crowther (2019)"

    def compute(self, truth: FactorModel, evidence: Evidence, decision: Decision | None) -> float:
        model = self.model.given(truth)
        assert isinstance(model, Confirmatory)
        with_items = len(model.factor_names)
        if model.form == "second_order":
            with_items -= 1
        # Asked before the fit, or only the data sets without a solution would have a value.
        _require_as_many(with_items, truth.dimensions)
        try:
            fit = self.fit(truth, evidence)
        except NoSolution:
            return 0.0
        assert fit.loading_errors is not None
        true = truth.loadings[evidence.kept, : truth.dimensions]
        columns, signs = _true_order(fit, true)
        distances = np.abs(fit.loadings[:, columns] * signs - true)
        errors = fit.loading_errors[:, columns]
        covered = distances <= NormalDist().inv_cdf((1 + self.level) / 2) * errors
        is_free = errors > 0
        return float(covered[is_free].mean())


def _true_order(fit: Fit, true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fit's column for each true factor, and the sign that makes it face the same way."""
    loaded = np.flatnonzero(fit.loadings.any(axis=0))
    _require_as_many(len(loaded), true.shape[1])
    order, signs = matching(fit.loadings[:, loaded], true)
    return loaded[order], signs


def _require_as_many(fitted: int, true: int) -> None:
    if fitted != true or not fitted:
        raise MethodError(f"{fitted} fitted factors cannot be compared with {true} true ones")


def _aligned_axes(truth: FactorModel, evidence: Evidence) -> np.ndarray:
    """Items x major factors: the principal axes, turned onto the true factors."""
    k = truth.dimensions
    if not 0 < k < evidence.items:
        raise MethodError(f"{k} major factors of {evidence.items} items have no loadings to compare")
    values, vectors = np.linalg.eigh(truth.factor_correlations[:k, :k])
    if values[0] < _SINGULAR or truth.factor_correlations[:k, k:].any():
        raise MethodError("the major factors are not distinct from each other, or from the other factors")
    root = vectors * np.sqrt(values)
    axes = axis_loadings(evidence.spectrum.matrix, k)
    left, _, right = np.linalg.svd(axes.T @ truth.loadings[evidence.kept, :k] @ root)
    return axes @ left @ right @ np.linalg.inv(root)
