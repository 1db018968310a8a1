"""The groups' means on each scale, and what the items that work differently do to them."""

from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from simstudy.fitting.invariance.items import ItemSearch
from simstudy.models.invariance import Invariance

# In SDs of a scale's sum. It is a quarter of what is commonly called a small difference.
NEGLIGIBLE_BIAS = 0.05

Comparable = Literal["yes", "by factor means", "no", "unknown"]


@dataclass(frozen=True, eq=False)
class ScaleComparison:
    """Each array has an entry for every group, and is relative to the first.

    Attributes
    ----------
    comparable
        "yes" if the `flagged` items move no difference of the sums by `NEGLIGIBLE_BIAS`. "no" if too many
        items differ to tell which are fair, and "unknown" if there are too few to test any.
    factor_means, mean_errors, factor_sds
        With the flagged items set free, in SDs of the first group.
    means_if_equal
        The factor means with every item held equal, or NaN where that has no solution.
    sum_differences, from_flagged
        The difference of the mean sum score, in its SDs within the groups; and the flagged items' part of it.
    """

    scale: str
    comparable: Comparable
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
    item_means = np.stack([moments.means for moments in invariance.answered])
    biases = np.zeros_like(item_means)
    for item in np.flatnonzero(search.flagged).tolist():
        if test := search.tests[item]:
            biases[:, item] = test.differences * np.sqrt(covariances[item, item])
    scales = []
    for factor, (name, signs) in enumerate(zip(invariance.factors, table.pattern.keyed.T, strict=True)):
        weights = signs / np.sqrt(signs @ covariances @ signs)
        from_flagged = biases @ weights
        scales.append(
            ScaleComparison(
                scale=name,
                comparable=_comparable(search, factor, float(np.ptp(from_flagged))),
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


def _comparable(search: ItemSearch, factor: int, bias: float) -> Comparable:
    if not any(compress(search.tests, search.partial.table.pattern.keyed[:, factor])):
        return "unknown"
    if search.unsettled[factor]:
        return "no"
    return "yes" if bias < NEGLIGIBLE_BIAS else "by factor means"


def _filled_covariances(invariance: Invariance) -> np.ndarray:
    """A pair that nobody answered takes the model's correlation."""
    covariances = invariance.covariances
    implied = np.mean(invariance.items.partial.point.implied, axis=0)
    spreads = np.sqrt(covariances.diagonal() / implied.diagonal())
    return np.where(np.isnan(covariances), implied * np.outer(spreads, spreads), covariances)
