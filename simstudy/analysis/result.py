"""The result of an analysis. Whatever has one entry per item is labelled with the items' names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simstudy.retention.base import Decision, Rule


@dataclass(frozen=True)
class Step:
    """One dimension's test. `reached_by` is the share of reference draws that reach `observed`."""

    dimension: int
    observed: float
    threshold: float
    kept: bool
    close: bool
    reached_by: float | None


@dataclass(frozen=True, eq=False)
class Answer:
    """What one rule says, or why it says nothing."""

    rule: Rule
    decision: Decision | None
    error: str | None = None

    @property
    def dimensions(self) -> int | None:
        return self.decision.dimensions if self.decision else None

    @property
    def steps(self) -> list[Step]:
        """Each dimension that was kept, and the first that was not."""
        d = self.decision
        if d is None or d.observed is None or d.threshold is None:
            return []
        steps = []
        for k in range(min(d.dimensions + 1, len(d.observed))):
            observed, threshold = float(d.observed[k]), float(d.threshold[k])
            margin = self.rule.close_margin * abs(threshold) if d.draws is None else d.draws[:, k].std()
            share = None if d.draws is None else float((d.draws[:, k] >= observed).mean())
            steps.append(
                Step(
                    k + 1,
                    observed,
                    threshold,
                    k < d.dimensions,
                    bool(abs(observed - threshold) < margin),
                    share,
                )
            )
        return steps


@dataclass(frozen=True, eq=False)
class Smoothing:
    """How far smoothing moved the matrix. `by_item` is the RMS change of each item's correlations."""

    method: str
    distance: float
    largest_change: float
    by_item: pd.Series
    fallback: bool

    @classmethod
    def between(
        cls, before: np.ndarray, after: np.ndarray, names: Sequence[str], method: str, fallback: bool
    ) -> "Smoothing":
        change = after - before
        by_item = pd.Series(np.sqrt((change**2).sum(axis=1) / (len(names) - 1)), index=list(names))
        by_item = by_item.sort_values(ascending=False, kind="stable")
        return cls(method, float(np.linalg.norm(change)), float(np.abs(change).max()), by_item, fallback)


@dataclass(frozen=True)
class Test:
    """One of Bartlett's tests with its `matrix` and `persons`, or the `reason` that there is none."""

    chi_square: float | None = None
    df: int | None = None
    p_value: float | None = None
    matrix: str | None = None
    persons: int | None = None
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Kmo:
    overall: float | None = None
    by_item: pd.Series | None = None
    matrix: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Composite:
    """A unit-weighted sum of standardised items, and its correlation with the exact component score."""

    component: str
    weights: dict[str, int]
    correlation: float | None


@dataclass(frozen=True, eq=False)
class Outcome:
    """The outcome regressed on the principal component scores, and on the varimax ones."""

    name: str
    persons: int
    r_squared: float
    df: int
    coefficients: pd.DataFrame
    rotated_coefficients: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Outliers:
    """The `rows` (by id, or by place in the source) whose minor components have a p value below `level`."""

    df: int
    level: float
    rows: list[str]


@dataclass(frozen=True, eq=False)
class Analysis:
    persons: int
    item_names: list[str]
    dropped_items: list[str]
    left_out: list[str]
    notes: list[str]
    warnings: list[str]
    seed: int

    estimator: str
    zero_cells: str | None
    thresholds: dict[str, np.ndarray] | None
    empty_cells: int
    correlation: pd.DataFrame
    indefinite: bool
    smallest_eigenvalue: float
    smoothed: pd.DataFrame | None
    smoothing: Smoothing | None

    eigenvalues: np.ndarray
    answers: list[Answer]

    loadings: pd.DataFrame
    rotated_loadings: pd.DataFrame
    oblique_loadings: pd.DataFrame
    component_correlations: pd.DataFrame
    kmo: Kmo
    bartlett: Test
    bartlett_remaining: Test
    composites: list[Composite]
    cutoff: float

    scores: pd.DataFrame | None
    outliers: Outliers | None
    outcome: Outcome | None

    @property
    def items(self) -> int:
        return len(self.item_names)

    @property
    def verdict(self) -> Answer:
        return self.answers[0]

    @property
    def dimensions(self) -> int:
        assert self.verdict.dimensions is not None
        return self.verdict.dimensions

    @property
    def rules(self) -> dict[str, int | None]:
        return {answer.rule.name: answer.dimensions for answer in self.answers}

    @property
    def matrix(self) -> pd.DataFrame:
        """The matrix whose components were taken."""
        return self.correlation if self.smoothed is None else self.smoothed

    @property
    def variance_explained(self) -> np.ndarray:
        """In percent, by component."""
        return 100 * self.eigenvalues / self.items

    @property
    def communalities(self) -> pd.Series:
        return (self.loadings**2).sum(axis=1).astype(float)

    @property
    def reproduced(self) -> pd.DataFrame:
        return self.loadings @ self.loadings.T

    @property
    def residual(self) -> pd.DataFrame:
        return self.matrix - self.reproduced
