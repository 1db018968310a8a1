"""The groups' means on each scale, and what the items that work differently do to them."""

from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from simstudy.errors import listing
from simstudy.fitting.confirmatory.pattern import Estimates
from simstudy.fitting.invariance.items import ItemSearch
from simstudy.models.invariance import Invariance

# In SDs of a scale's sum. It is a quarter of what is commonly called a small difference.
NEGLIGIBLE_BIAS = 0.05
# Omega in one group. Below it the scale measures next to nothing there, which any loadings would fit.
_LEAST_RELIABILITY = 0.3
# How many answers a group was expected to give in categories that it never used. Even if its traits made
# them ten times as rare, some would have come.
_TELLING_SHORTFALL = 100

Comparable = Literal["yes", "by factor means", "no", "unknown"]


@dataclass(frozen=True, eq=False)
class ScaleComparison:
    """Each array has an entry for every group, and is relative to the first.

    Attributes
    ----------
    comparable
        "yes" if the `flagged` items move no difference of the sums by `NEGLIGIBLE_BIAS`. "no" if too many
        items differ to tell which are fair, and "unknown" if the items' tests cannot vouch for the scale.
    reason
        Why it is "unknown".
    factor_means, mean_errors, factor_sds
        With the flagged items set free, in SDs of the first group.
    means_if_equal
        The factor means with every item held equal, or NaN where that has no solution.
    sum_differences, from_flagged
        The difference of the mean sum score, in its SDs within the groups; and the flagged items' part of it.
    """

    scale: str
    comparable: Comparable
    reason: str | None
    flagged: list[str]
    factor_means: np.ndarray
    mean_errors: np.ndarray
    factor_sds: np.ndarray
    means_if_equal: np.ndarray
    sum_differences: np.ndarray
    from_flagged: np.ndarray

    @property
    def bias(self) -> float:
        """The most that the flagged items move the difference between any two groups."""
        return float(np.ptp(self.from_flagged))


def compare_scales(invariance: Invariance) -> list[ScaleComparison]:
    search = invariance.items
    table, values = search.partial.table, search.partial.point.values
    means, sds = values[:, table.sections["alpha"]], np.exp(values[:, table.sections["sigma"]])
    errors = search.partial.standard_errors(table.places["alpha"])
    means_if_equal = invariance.means_if_equal

    covariances = _filled_covariances(invariance)
    # Both are groups x items, in the items' own units.
    item_means = np.stack([moments.means for moments in invariance.answered])
    biases = np.zeros_like(item_means)
    for item in np.flatnonzero(search.flagged).tolist():
        if test := search.tests[item]:
            biases[:, item] = test.differences * np.sqrt(covariances[item, item])
    scales = []
    for factor, (name, signs) in enumerate(zip(invariance.factors, table.pattern.keyed.T, strict=True)):
        weights = signs / np.sqrt(signs @ covariances @ signs)  # of the sum, in its SDs
        from_flagged, reason = biases @ weights, _why_unknown(invariance, factor)
        scales.append(
            ScaleComparison(
                scale=name,
                comparable="unknown" if reason else _comparable(search, factor, float(np.ptp(from_flagged))),
                reason=reason,
                flagged=[invariance.item_names[item] for item in np.flatnonzero(search.flagged * signs)],
                factor_means=means[:, factor],
                mean_errors=errors[:, factor],
                factor_sds=sds[:, factor],
                means_if_equal=means_if_equal[:, factor],
                sum_differences=(item_means - item_means[0]) @ weights,
                from_flagged=from_flagged,
            )
        )
    return scales


def _why_unknown(invariance: Invariance, factor: int) -> str | None:
    """What keeps the items' tests from vouching for this scale, if anything does."""
    search, members = invariance.items, invariance.table.pattern.keyed[:, factor] != 0
    reliabilities = np.array([_reliability(each, members) for each in search.partial.point.estimates])
    if weak := list(compress(invariance.groups, reliabilities < _LEAST_RELIABILITY)):
        return f"the items hardly correlate in {listing(weak)}"
    shortfalls = invariance.common.shortfalls[members]
    other_codes = shortfalls.all(axis=0) & (shortfalls.sum(axis=0) > _TELLING_SHORTFALL)
    if lacking := list(compress(invariance.groups, other_codes)):
        return (
            f"every item has an answer that is common elsewhere and never given in {listing(lacking)}, as if "
            "the groups had different codes or options"
        )
    return None if any(compress(search.tests, members)) else "the items are too few to test"


def _reliability(estimates: Estimates, members: np.ndarray) -> float:
    """Omega of these items in one group, with each turned to face its factor."""
    common = estimates.common_variances[members].clip(0)
    true = np.sqrt(common).sum() ** 2
    error = (estimates.implied.diagonal()[members] - common).sum()
    return float(true / (true + error))


def _comparable(search: ItemSearch, factor: int, bias: float) -> Comparable:
    if search.unsettled[factor]:
        return "no"
    return "yes" if bias < NEGLIGIBLE_BIAS else "by factor means"


def _filled_covariances(invariance: Invariance) -> np.ndarray:
    """The items' covariances within the groups. A pair that nobody answered takes the model's correlation."""
    covariances = invariance.covariances
    implied = np.mean(invariance.items.partial.point.implied, axis=0)
    spreads = np.sqrt(covariances.diagonal() / implied.diagonal())
    return np.where(np.isnan(covariances), implied * np.outer(spreads, spreads), covariances)
