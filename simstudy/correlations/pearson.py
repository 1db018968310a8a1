"""Pearson correlations (phi, for binary items), each pair on the rows complete for that pair."""

from functools import partial
from typing import ClassVar, Literal

import numpy as np

from simstudy.correlations.base import Correlator, Estimate, Estimator
from simstudy.correlations.within_groups import pearson_within
from simstudy.moments import Moments, pair_sums
from simstudy.responses import Responses


class Pearson(Estimator):
    method: Literal["pearson"] = "pearson"

    citation: ClassVar[str] = "Pearson (1896)"

    def estimate(self, responses: Responses) -> Estimate:
        if responses.grouped:
            return self._estimate_within_groups(responses)
        return Estimate(pair_sums(responses.by_item[None], responses.weights).correlations()[0])

    def within_groups(self, responses: Responses) -> Correlator:
        return partial(pearson_within, Moments(responses))

    def estimate_each(self, batch: np.ndarray) -> np.ndarray:
        return pair_sums(batch).correlations()

    def thresholds(self, responses: Responses) -> None:
        return None
