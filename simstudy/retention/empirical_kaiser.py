"""The empirical Kaiser criterion: the largest eigenvalue that noise gives, (1 + sqrt(p / n))^2, scaled by
the variance that the earlier eigenvalues leave, and never below 1."""

from typing import ClassVar, Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.retention.base import Decision, Rule


class EmpiricalKaiser(Rule):
    method: Literal["empirical_kaiser"] = "empirical_kaiser"

    title: ClassVar[str] = "empirical Kaiser criterion"
    citation: ClassVar[str] = "Braeken & van Assen (2017)"

    def decide(self, evidence: Evidence) -> Decision:
        values = evidence.eigenvalues
        p = len(values)
        mean_left = (p - values.cumsum() + values) / np.arange(p, 0, -1)
        return Decision.leading(values, np.maximum(mean_left * (1 + np.sqrt(p / evidence.persons)) ** 2, 1.0))
