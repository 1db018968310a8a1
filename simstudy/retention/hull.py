"""The Hull method: the sharpest elbow in the plot of factor models' fit against their parameters."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.adequacy import kmo
from simstudy.fitting.axes import axis_loadings, most_factors
from simstudy.methods import Whole
from simstudy.retention.base import Decision, Rule, require_partial_correlations
from simstudy.retention.parallel import Draws, Parallel, Percentile
from simstudy.retention.references import Kind

_RIDGE = 1e-9  # gives a singular matrix the limit of its partial correlations
_NOTHING_IN_COMMON = 0.5  # the limit of the index as the residuals vanish
# Standard deviations of the reference draws. Noise does not put the first eigenvalue this far above them.
_BEYOND_DOUBT = 6.0


class Hull(Rule):
    """`reference`, `draws` and `percentile` are those of the parallel analysis that bounds the models.

    `observed` is the common part accounted for (CAF) by 0, 1, 2, ... factors.
    """

    method: Literal["hull"] = "hull"
    reference: Kind = "permutation"
    draws: Draws = 100
    percentile: Percentile = "mean"
    max_dimensions: Whole = Field(default=30, ge=1, le=100)

    title: ClassVar[str] = "the Hull method"
    statistic: ClassVar[str] = "common part accounted for"
    citation: ClassVar[str] = "Lorenzo-Seva, Timmerman & Kiers (2011)"

    @property
    def _parallel(self) -> Parallel:
        return Parallel(reference=self.reference, draws=self.draws, percentile=self.percentile)

    @property
    def needs_responses(self) -> bool:
        return self._parallel.needs_responses

    @property
    def slow(self) -> bool:
        return True

    @property
    def ignores_groups(self) -> bool:
        return self._parallel.ignores_groups

    def unsuited(self, items: int, categories: int | None) -> str | None:
        if items < 3:
            return "needs three items or more, to fit a factor. Use parallel"
        return self._parallel.unsuited(items, categories)

    def decide(self, evidence: Evidence) -> Decision:
        require_partial_correlations(evidence)
        matrix, items = evidence.spectrum.matrix, evidence.items
        if items < 3:
            raise MethodError("fewer than three items vary, so no factor can be fitted")
        bound = self._parallel.answer(evidence)
        # The last model can be no elbow, so one more is fitted than may be kept.
        most = min(bound.dimensions, self.max_dimensions)
        last = min(most + 1, most_factors(items))
        fits = np.array([common_part(matrix, axis_loadings(matrix, count)) for count in range(last + 1)])
        if most == 0:
            return Decision(0, fits)
        factors = np.arange(last + 1)
        parameters = items * factors - factors * (factors - 1) // 2
        count = elbow(parameters, fits)
        if count == 0 and _beyond_doubt(bound):
            raise MethodError(
                "the items are related, but no factor model improves its index of fit, as happens with two "
                "items to a factor, or with a nearly singular matrix such as smoothing leaves. For the "
                "latter, choose the estimator pearson, as the published method does"
            )
        # Where fewer models were fitted than the bound asks for, the last possible elbow is a limit too.
        cut_short = last <= bound.dimensions
        at_limit = count == last or (cut_short and count == last - 1)
        return Decision(min(count, self.max_dimensions), fits, at_limit=at_limit and count > 0)


def common_part(matrix: np.ndarray, loadings: np.ndarray) -> float:
    """One less the Kaiser-Meyer-Olkin measure of the residual correlations, with ones on their diagonal."""
    residuals = matrix - loadings @ loadings.T
    np.fill_diagonal(residuals, 1 + _RIDGE)
    adequacy = kmo(residuals)[0]
    return _NOTHING_IN_COMMON if np.isnan(adequacy) else 1 - adequacy


def elbow(parameters: np.ndarray, fits: np.ndarray) -> int:
    """The model on the rising, upper convex hull where the slope falls by the greatest ratio.

    The hull's ends have no such ratio. If it has nothing between them, the answer is the best-fitting model.
    """

    def slope(left: int, right: int) -> float:
        return (fits[right] - fits[left]) / (parameters[right] - parameters[left])

    hull = [0]
    for model in range(1, len(fits)):
        if fits[model] <= fits[hull[-1]]:
            continue
        while len(hull) > 1 and slope(hull[-2], hull[-1]) <= slope(hull[-1], model):
            hull.pop()
        hull.append(model)
    if len(hull) < 3:
        return hull[-1]
    slopes = np.diff(fits[hull]) / np.diff(parameters[hull])
    return hull[1 + int(np.argmax(slopes[:-1] / slopes[1:]))]


def _beyond_doubt(parallel: Decision) -> bool:
    """Whether parallel analysis leaves no doubt that there is a first dimension."""
    assert parallel.observed is not None and parallel.draws is not None
    chance = parallel.draws[:, 0]
    return bool(parallel.observed[0] > chance.mean() + _BEYOND_DOUBT * chance.std())
