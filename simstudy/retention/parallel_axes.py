"""Parallel analysis on principal axes: both sides have squared multiple correlations on the diagonal."""

from typing import ClassVar, Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.fitting.axes import reduced
from simstudy.numerics.eigen import eigenvalues
from simstudy.retention.parallel import Parallel


class ParallelAxes(Parallel):
    method: Literal["parallel_axes"] = "parallel_axes"  # type: ignore[assignment]

    title: ClassVar[str] = "parallel analysis on principal axes"
    statistic: ClassVar[str] = "reduced eigenvalue"
    citation: ClassVar[str] = "Humphreys & Montanelli (1975)"
    axes: ClassVar[bool] = True

    def observe(self, evidence: Evidence) -> np.ndarray:
        return eigenvalues(reduced(evidence.spectrum.matrix))
