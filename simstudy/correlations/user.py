"""A user's function as an estimator: `function(responses, **options)` returns a correlation matrix."""

from typing import ClassVar

import numpy as np

from simstudy.correlations.base import Estimate, Estimator
from simstudy.errors import MethodError
from simstudy.methods import UserMethod
from simstudy.responses import Responses


class UserEstimator(UserMethod, Estimator):
    """It receives persons x items, with NaN for a missing response. Its matrix may be indefinite."""

    arguments: ClassVar[tuple[str, ...]] = ("responses",)
    may_be_in_r: ClassVar[bool] = True

    def estimate(self, responses: Responses) -> Estimate:
        if responses.grouped:
            return self._estimate_within_groups(responses)
        if responses.weights is not None:
            raise MethodError(f"the estimator {self.name} cannot take weights")
        return Estimate(self.call_for_correlations(responses.as_floats().T.copy()))

    def thresholds(self, responses: Responses) -> list[np.ndarray] | None:
        return None
