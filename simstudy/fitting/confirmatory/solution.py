"""A fitted pattern: its standardised estimates, their errors, its fit, and whether it is a result at all."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from simstudy.errors import MethodError, counted, listing
from simstudy.fitting.confirmatory.criterion import Criterion, Inference
from simstudy.fitting.confirmatory.indices import FitIndices, fit_indices
from simstudy.fitting.confirmatory.pattern import Estimates, Pattern
from simstudy.fitting.confirmatory.search import minimise

Fault = Literal["improper", "unidentified", "unconverged"]

# The least eigenvalue of the information, as a share of the largest. Below it, some change of the
# parameters leaves the fit as it is, and their errors would be in the thousands.
_UNDETERMINED = 1e-9


class NoSolution(MethodError):
    """The model has no solution that may be reported."""

    def __init__(self, fault: Fault, reason: str) -> None:
        super().__init__(fault, reason)
        self.fault, self.reason = fault, reason

    def __str__(self) -> str:
        return f"the solution is {self.fault}: {self.reason}"


class Solution:
    """It may be improper: `require_proper` says. Fixed loadings are 0, and so are their errors."""

    def __init__(self, pattern: Pattern, criterion: Criterion) -> None:
        self.pattern, self.criterion = pattern, criterion
        self.df = criterion.moments - pattern.parameters
        if self.df < 0:
            lacking = counted(-self.df, "parameter")
            raise NoSolution("unidentified", f"it has {lacking} more than these items can determine")
        values, self._converged = minimise(pattern, criterion)
        self.values = pattern.facing_key(values)
        self.estimates = pattern.estimates(self.values)
        self.directions = pattern.directions(self.estimates)
        self.information = criterion.information(self.estimates.implied, self.directions)
        self.spreads = np.sqrt(self.estimates.implied.diagonal())
        self.loadings = self.estimates.loadings / self.spreads[:, None]
        self.error_variances = self.estimates.implied.diagonal() - self.estimates.common_variances

    @cached_property
    def determined(self) -> bool:
        """Whether the search came to rest at the only values that fit so well."""
        values = np.linalg.eigvalsh(self.information)
        return self._converged and bool(values[0] >= _UNDETERMINED * values[-1])

    def require_proper(self, items: Sequence[str], factors: Sequence[str]) -> None:
        """Raise `NoSolution`, with the names of what is at fault."""
        reason = impossible(self.pattern, self.estimates, items, factors)
        if not self._converged:
            running_off = f", and {reason}" if reason else ""
            raise NoSolution("unconverged", f"the estimates never settle{running_off}")
        if not self.determined:
            raise NoSolution("unidentified", self._undetermined(factors))
        if reason:
            raise NoSolution("improper", reason)

    @cached_property
    def indices(self) -> FitIndices:
        return fit_indices(self.criterion, self.estimates.implied, self._inference, self.df)

    @cached_property
    def loading_errors(self) -> np.ndarray:
        own, (items, _) = self.pattern.sections.loadings, self.pattern.free
        slopes = np.eye(self.pattern.parameters)[own]
        if self.pattern.free_variances:
            # A standardised loading also moves with its item's variance.
            by_parameter = self.directions.u * self.directions.v / self.spreads[:, None] ** 2
            slopes = (slopes - self.values[own, None] * by_parameter[items]) / self.spreads[items, None]
        errors = np.zeros_like(self.loadings)
        errors[self.pattern.free] = self._errors(slopes)
        return errors

    @property
    def structure_errors(self) -> np.ndarray:
        """Of the factors' free correlations, or of their second-order loadings."""
        return self._errors(np.eye(self.pattern.parameters)[self.pattern.sections.between_factors])

    @property
    def pair_correlations(self) -> np.ndarray:
        """Of the errors of each dependent pair."""
        return self.values[self.pattern.sections.covariances] / self._pair_spreads

    @property
    def pair_errors(self) -> np.ndarray:
        """The standard errors of `pair_correlations`."""
        _, _, covariances, variances = self.pattern.sections
        unit = np.eye(self.pattern.parameters)
        if self.pattern.free_variances:
            variance_slopes = unit[variances]
        else:  # an error's variance loses what the common variance gains
            variance_slopes = -2 * self.directions.u * self.directions.v
        relative = (variance_slopes / self.error_variances[:, None])[self.pattern.dependent].mean(axis=1)
        slopes = unit[covariances] - self.values[covariances, None] * relative
        return self._errors(slopes) / self._pair_spreads

    @property
    def error_correlations(self) -> np.ndarray:
        """Items x items."""
        matrix, (first, second) = np.eye(len(self.loadings)), self.pattern.dependent.T
        matrix[first, second] = matrix[second, first] = self.pair_correlations
        return matrix

    @cached_property
    def bread(self) -> np.ndarray:
        """The inverse of the information: the outer parts of the sandwich."""
        inverse = np.linalg.inv(self.information)
        return (inverse + inverse.T) / 2

    @cached_property
    def _inference(self) -> Inference:
        return self.criterion.infer(self.estimates.implied, self.directions, self.bread, self.df)

    @property
    def _pair_spreads(self) -> np.ndarray:
        return np.sqrt(self.error_variances[self.pattern.dependent].prod(axis=1))

    def _errors(self, slopes: np.ndarray) -> np.ndarray:
        """The standard errors of functions of the parameters, each with a row of derivatives."""
        weights = slopes @ self.bread
        return np.sqrt((weights @ self._inference.meat * weights).sum(axis=1) / self.criterion.size)

    def _undetermined(self, factors: Sequence[str]) -> str:
        """What can change most while the fit stays as it is."""
        own, between, _, variances = self.pattern.sections
        # An error variance only follows its item's loadings.
        most = int(np.abs(np.linalg.eigh(self.information)[1][: variances.start, 0]).argmax())
        if most < own.stop:
            return f"the data cannot determine the loadings on {factors[self.pattern.free[1][most]]}"
        if most < between.stop:
            return "the data cannot determine how the factors are related"
        return "the data cannot determine the dependent pairs' correlations"


def impossible(
    pattern: Pattern, estimates: Estimates, items: Sequence[str], factors: Sequence[str]
) -> str | None:
    """What no population could have, if there is any such thing."""
    errors = estimates.implied - estimates.loadings @ estimates.factor_correlations @ estimates.loadings.T
    if negative := [items[item] for item in np.flatnonzero(errors.diagonal() <= 0).tolist()]:
        return f"{listing(negative, 4)} would have a negative error variance"
    if beyond := [factors[factor] for factor in np.flatnonzero(np.abs(estimates.second_order) >= 1).tolist()]:
        return f"{listing(beyond, 4)} would load above 1 on the general factor"
    correlations = estimates.factor_correlations
    if np.linalg.eigvalsh(correlations)[0] <= 0:
        between = np.abs(np.tril(correlations, -1))
        second, first = np.unravel_index(between.argmax(), between.shape)
        pair = f"{factors[first]} and {factors[second]} would correlate {correlations[first, second]:.2f}"
        if between.max() >= 1:
            return f"{pair}, so the data cannot tell them apart"
        return f"no factors can correlate as these would ({pair}), so the data cannot tell them all apart"
    if len(pattern.dependent) and np.linalg.eigvalsh(errors)[0] <= 0:
        return "the errors of the dependent pairs would have impossible correlations"
    return None
