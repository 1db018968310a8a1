"""Velicer's minimum average partial: remove components until the partial correlations are least."""

from typing import ClassVar, Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.retention.base import Decision, Rule, require_partial_correlations

_NO_VARIANCE = 1e-9  # but for rounding


class VelicerMap(Rule):
    """`observed` starts with no component removed."""

    method: Literal["map"] = "map"

    title: ClassVar[str] = "Velicer's MAP"
    statistic: ClassVar[str] = "mean squared partial correlation"
    citation: ClassVar[str] = "Velicer (1976)"

    def decide(self, evidence: Evidence) -> Decision:
        require_partial_correlations(evidence)
        values, vectors = evidence.spectrum.decomposition
        p = len(values)
        residual, averages = evidence.matrix.copy(), []
        for value, vector in zip(values[:-1], vectors, strict=False):
            if residual.diagonal().min() < _NO_VARIANCE:
                break  # an item is used up, so it has no partial correlations
            weights = 1 / residual.diagonal()
            # All the squared partial correlations, less the p ones on the diagonal.
            averages.append((weights @ residual**2 @ weights - p) / (p * (p - 1)))
            residual -= np.outer(value * vector, vector)
        return Decision(int(np.argmin(averages)), np.array(averages))
