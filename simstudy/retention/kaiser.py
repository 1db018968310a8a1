"""The Kaiser-Guttman rule: keep the eigenvalues above 1."""

from typing import ClassVar, Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.retention.base import Decision, Rule


class Kaiser(Rule):
    method: Literal["kaiser"] = "kaiser"

    title: ClassVar[str] = "Kaiser's eigenvalues above 1"
    citation: ClassVar[str] = "Guttman (1954); Kaiser (1960)"

    def decide(self, evidence: Evidence) -> Decision:
        return Decision.leading(evidence.eigenvalues, np.ones(len(evidence.eigenvalues)))
