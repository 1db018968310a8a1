r"""Correlations within groups that share them, but differ in their means, item by item.

With weights w_g by degrees of freedom, and Hermite coefficients a at each group's own thresholds, the pooled
covariance of two scores is a power series in the correlation of their latent responses:

.. math:: S_{ij}(\rho) = \sum_m \rho^m \sum_g w_g a_{mig} a_{mjg}

The estimate is the rho at which that is the observed one. No group needs a table of its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from simstudy.correlations.bivariate import series_coefficients
from simstudy.correlations.group_shifts import group_thresholds
from simstudy.correlations.zero_cells import FILLS, ZeroCells
from simstudy.moments import Moments
from simstudy.numerics.jit import kernel

_TERMS = 40
# The terms left out count as one even and one odd power this high, which makes the series exact at +1 and -1.
_REMAINDER_POWER = 4 * _TERMS
_TOLERANCE = 1e-9
_CELLS_AT_ONCE = 2_000_000


def pearson_within(moments: Moments, batch: np.ndarray) -> np.ndarray:
    """The pooled correlations of data sets x items x persons, with the groups and gaps of `moments`."""
    products = np.stack([Moments(replace(moments.responses, by_item=each)).cross_products for each in batch])
    covariances = products / np.where(moments.pair_freedom > 0, moments.pair_freedom, np.nan)
    variances = covariances.diagonal(axis1=1, axis2=2)
    spreads = np.sqrt(np.where(variances > 0, variances, np.nan))
    matrices = np.clip(covariances / (spreads[:, :, None] * spreads[:, None, :]), -1, 1)
    diagonal = np.arange(batch.shape[1])
    matrices[:, diagonal, diagonal] = 1.0
    return matrices


@dataclass(frozen=True, eq=False)
class GroupedSeries:
    """How each pair's pooled Pearson correlation follows from its latent one.

    Attributes
    ----------
    coefficients
        Items x items x terms, from the first power on.
    highest, lowest
        The Pearson correlations at a latent one of +1 and -1.
    one_person
        How far one person, in a cell that would otherwise be empty, moves the correlation from there.
    """

    moments: Moments
    coefficients: np.ndarray
    highest: np.ndarray
    lowest: np.ndarray
    one_person: np.ndarray

    @classmethod
    def of(cls, moments: Moments) -> "GroupedSeries":
        data = moments.responses
        thresholds, steps = group_thresholds(moments), np.diff(moments.levels, axis=1)
        freedom = np.maximum(data.group_sums(data.answered) - 1, 0)
        root_freedom = np.sqrt(freedom)  # a pair's weight is the product of its items'
        weights = np.where(moments.pair_freedom > 0, root_freedom @ root_freedom.T, np.nan)
        coefficients = _series_sums(thresholds, steps, root_freedom) / weights
        highest, lowest = _extreme_sums(thresholds, steps, root_freedom) / weights
        continuous = moments.margins.sum(axis=1) == 0
        spreads = np.sqrt(np.where(continuous, 1.0, highest.diagonal()))
        scale = np.outer(spreads, spreads)
        coefficients, highest, lowest = coefficients / scale, highest / scale, lowest / scale
        # A pair with a continuous item has only the first term.
        linear = continuous[:, None] | continuous
        highest[linear], lowest[linear] = coefficients[0][linear], -coefficients[0][linear]
        smallest_step = np.where(steps > 0, steps, np.inf).min(axis=1, initial=np.inf)
        step = np.where(continuous, 0.0, smallest_step)
        one_person = np.outer(step, step) / scale / np.maximum(moments.pair_freedom, 1)
        return cls(
            moments, np.ascontiguousarray(np.moveaxis(coefficients, 0, 2)), highest, lowest, one_person
        )

    def latent_correlations(self, batch: np.ndarray, zero_cells: ZeroCells = "capped") -> np.ndarray:
        """The matrices of data sets x items x persons, with the groups, margins and gaps of these data."""
        fill, cap = FILLS[zero_cells]
        highest = self.highest - np.minimum(fill * self.one_person, cap * self.highest)
        lowest = self.lowest + np.minimum(fill * self.one_person, -cap * self.lowest)
        matrices = np.clip(pearson_within(self.moments, batch), lowest, highest)
        _invert(self.coefficients, self.highest, self.lowest, matrices)
        return matrices


def _series_sums(thresholds: np.ndarray, steps: np.ndarray, root_freedom: np.ndarray) -> np.ndarray:
    """Terms x items x items: the weighted sums, over the groups, of the products of Hermite coefficients."""
    items, groups, cuts = thresholds.shape
    continuous = ~np.isfinite(thresholds).any(axis=(1, 2))
    sums, at_once = np.zeros((_TERMS, items, items)), max(1, _CELLS_AT_ONCE // (_TERMS * items * cuts))
    for start in range(0, groups, at_once):
        part = thresholds[:, start : start + at_once]
        by_cut = series_coefficients(part.ravel(), _TERMS).reshape(_TERMS, *part.shape)
        hermite = np.vecdot(by_cut, steps[:, None, :])
        hermite[0, continuous] = 1.0
        hermite *= root_freedom[:, start : start + at_once]
        sums += hermite @ hermite.mT
    return sums


def _extreme_sums(thresholds: np.ndarray, steps: np.ndarray, root_freedom: np.ndarray) -> np.ndarray:
    """2 x items x items: the same sums of the covariances at latent correlations of +1 and -1."""
    from scipy.special import ndtr  # slow to load, and needed only with groups

    sums = np.zeros((2, len(root_freedom), len(root_freedom)))
    above = np.ascontiguousarray(ndtr(-thresholds).swapaxes(1, 2))
    _add_extremes(above, np.ascontiguousarray(steps), root_freedom, sums)
    return sums


@kernel
def _add_extremes(above: np.ndarray, steps: np.ndarray, root_freedom: np.ndarray, sums: np.ndarray) -> None:
    """`above` is items x cuts x groups: the share of persons above each cut."""
    items, cuts, groups = above.shape
    for i in range(items):
        for j in range(i + 1):
            for a in range(cuts):
                for b in range(cuts):
                    highest = lowest = 0.0
                    for g in range(groups):
                        p, q, weight = above[i, a, g], above[j, b, g], root_freedom[i, g] * root_freedom[j, g]
                        highest += weight * ((p if p < q else q) - p * q)
                        lowest += weight * ((p + q - 1 if p + q > 1 else 0.0) - p * q)
                    sums[0, i, j] += steps[i, a] * steps[j, b] * highest
                    sums[1, i, j] += steps[i, a] * steps[j, b] * lowest
            sums[0, j, i], sums[1, j, i] = sums[0, i, j], sums[1, i, j]


@kernel
def _invert(coefficients: np.ndarray, highest: np.ndarray, lowest: np.ndarray, matrices: np.ndarray) -> None:
    """Replace each Pearson correlation by its latent one: Newton's method inside a bracket."""
    for i in range(len(highest)):
        matrices[:, i, i] = 1.0
        for j in range(i):
            c = coefficients[i, j]
            # What the series lacks at +1 and -1 gives the coefficients of the remainder's two powers.
            even = (highest[i, j] + lowest[i, j]) / 2
            odd = highest[i, j] - even
            for m in range(0, _TERMS, 2):
                odd, even = odd - c[m], even - c[m + 1]
            for d in range(len(matrices)):
                target, rho, low, high = matrices[d, i, j], 0.0, -1.0, 1.0
                if target >= highest[i, j]:
                    rho = 1.0
                elif target <= lowest[i, j]:
                    rho = -1.0
                elif target != target:  # NaN
                    rho = np.nan
                while low < rho < high and high - low > _TOLERANCE:
                    series = slope = 0.0
                    for m in range(_TERMS - 1, -1, -1):
                        slope = slope * rho + series + c[m]
                        series = (series + c[m]) * rho
                    power = rho ** (_REMAINDER_POWER - 1)
                    miss = series + power * (odd + even * rho) - target
                    # The remainder's slope is only approximate, which the bracket makes up for.
                    step = miss / (slope + _REMAINDER_POWER * power * (odd * rho + even))
                    if abs(step) < _TOLERANCE:
                        break
                    low, high = (low, rho) if miss > 0 else (rho, high)
                    rho = rho - step if low < rho - step < high else (low + high) / 2
                matrices[d, i, j] = matrices[d, j, i] = rho
