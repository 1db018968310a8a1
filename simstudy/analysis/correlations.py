"""The correlation matrix of an analysis, before and after smoothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from simstudy.analysis.labels import series
from simstudy.correlations import Estimator
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.smoothers import Smoother

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Smoothing:
    """How far smoothing moved the matrix. `changes` is the RMS change of each item's correlations, largest
    first."""

    method: str
    distance: float
    largest_change: float
    changes: dict[str, float]
    fallback: bool

    @classmethod
    def between(
        cls, before: np.ndarray, after: np.ndarray, names: Sequence[str], method: str, fallback: bool
    ) -> "Smoothing":
        change = after - before
        by_item = np.sqrt((change**2).sum(axis=1) / (len(names) - 1))
        changes = {names[item]: float(by_item[item]) for item in np.argsort(-by_item, kind="stable")}
        return cls(method, float(np.linalg.norm(change)), float(np.abs(change).max()), changes, fallback)

    @property
    def by_item(self) -> "pd.Series":
        return series(list(self.changes.values()), list(self.changes))


@dataclass(frozen=True, eq=False)
class ItemCorrelations:
    """`values` has NaN for a pair with no correlation. `obstacle` says why the matrix has no components:
    such a pair, or a smoother that failed. `estimator` is None for a matrix that was given."""

    estimator: Estimator | None
    smoother: Smoother
    values: np.ndarray
    thresholds: list[np.ndarray] | None
    empty_cells: int
    indefinite: bool | None = None
    smallest_eigenvalue: float | None = None
    smoothed: np.ndarray | None = None
    smoothing: Smoothing | None = None
    obstacle: str | None = None

    @property
    def absent_pairs(self) -> int:
        return int(np.isnan(self.values).sum()) // 2


def correlate(evidence: Evidence, names: Sequence[str]) -> ItemCorrelations:
    estimator = evidence.estimator if evidence.has_responses else None
    thresholds = estimator.thresholds(evidence.data) if estimator else None
    obstacle = None
    try:
        estimate = evidence.estimate
    except MethodError as error:
        estimate, obstacle = evidence.pairwise, str(error)
    found = ItemCorrelations(
        estimator, evidence.smoother, estimate.matrix.copy(), thresholds, estimate.empty_cells
    )
    if obstacle:
        return replace(found, obstacle=obstacle)
    raw = evidence.unsmoothed
    found = replace(found, indefinite=raw.indefinite, smallest_eigenvalue=float(raw.values[-1]))
    try:
        repair = evidence.repair
    except MethodError as error:
        return replace(found, obstacle=str(error))
    if repair.spectrum is raw:  # it needed no smoothing
        return found
    smoothed = evidence.matrix
    smoothing = Smoothing.between(raw.matrix, smoothed, names, evidence.smoother.name, repair.fallback)
    return replace(found, smoothed=smoothed, smoothing=smoothing)
