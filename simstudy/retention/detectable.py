"""The dimensions that the data can show at all: climb the ladder while each gains more than noise does."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.special import chdtrc

from simstudy.evidence import Evidence
from simstudy.methods import Real, Whole
from simstudy.models.exploratory import ladder_of
from simstudy.retention.base import Decision, Rule

_ALPHA = 0.05  # of the test that the items are independent


class LadderRule(Rule):
    """It reads the ladder, which is fitted to the responses or to a given matrix, whatever the estimator."""

    version: ClassVar[int] = 2
    statistic: ClassVar[str] = "gain in fit"
    reads_matrix: ClassVar[bool] = False

    @property
    def needs_responses(self) -> bool:
        return False

    @property
    def slow(self) -> bool:
        return True


class Detectable(LadderRule):
    """A dimension must gain more than `gain`, where one of noise gains about 1."""

    method: Literal["detectable"] = "detectable"
    gain: Real = Field(1.2, gt=0)
    max_dimensions: Whole = Field(30, ge=1, le=1000)

    title: ClassVar[str] = "the count of detectable dimensions"
    citation: ClassVar[str] = "simstudy, on the model of McDonald (1967)"

    def decide(self, evidence: Evidence) -> Decision:
        ladder = ladder_of(evidence)
        most = min(self.max_dimensions, ladder.limit)
        gains = [ladder.gain(1)]
        # Among a few independent items, chance alone often gains enough for a first dimension.
        p_of_independence = chdtrc(ladder.rung(0).degrees_of_freedom, ladder.rung(0).chi)
        if p_of_independence > _ALPHA:
            return Decision(0, np.array(gains), np.array([max(self.gain, gains[0])]))
        while gains[-1] > self.gain and len(gains) < most:
            gains.append(ladder.gain(len(gains) + 1))
        count = sum(gain > self.gain for gain in gains)
        more_could_be_fitted = count < ladder.limit
        at_limit = count == self.max_dimensions and more_could_be_fitted
        return Decision(count, np.array(gains), np.full(len(gains), self.gain), at_limit=at_limit)
