"""Pearson correlations (phi, for binary items), each pair on the rows complete for that pair."""

from typing import ClassVar, Literal

import numpy as np

from simstudy.correlations.base import Estimate, Estimator
from simstudy.correlations.bits import joint_counts, pack
from simstudy.responses import Responses

_CELLS_AT_ONCE = 2_000_000


class Pearson(Estimator):
    method: Literal["pearson"] = "pearson"

    citation: ClassVar[str] = "Pearson (1896)"

    def estimate(self, responses: Responses) -> Estimate:
        n, sums, squares, products = (_binary_sums if responses.binary else _general_sums)(responses)
        spread = n * squares - sums**2
        # What is left of a constant item's spread is rounding error.
        spread = np.where(spread > 1e-12 * n * squares, spread, np.nan)
        matrix = np.clip((n * products - sums * sums.T) / np.sqrt(spread * spread.T), -1, 1)
        np.fill_diagonal(matrix, 1.0)
        return Estimate(matrix)

    def thresholds(self, responses: Responses) -> None:
        return None


def _binary_sums(responses: Responses) -> list[np.ndarray]:
    ones = pack(responses.by_item == 1)
    if responses.complete:
        n, sums = np.array(responses.persons), responses.counts[:, 1:]
    else:
        seen = pack(responses.by_item >= 0)
        n, sums = joint_counts(seen, seen), joint_counts(ones, seen)
    return [part.astype(float) for part in (n, sums, sums, joint_counts(ones, ones))]


def _general_sums(responses: Responses) -> list[np.ndarray]:
    n, sums, squares, products = np.zeros((4, responses.items, responses.items))
    # Any observed value as the origin keeps the sums small, whatever the item's mean.
    origin = 0.0 if responses.coded else np.fmin.reduce(responses.by_item, axis=1, keepdims=True)
    step = max(1, _CELLS_AT_ONCE // responses.items)
    for start in range(0, responses.persons, step):
        values = responses.as_floats(slice(start, start + step)) - origin
        missing = np.isnan(values)
        if missing.any():
            seen = 1.0 - missing
            values[missing] = 0.0
            n += seen @ seen.T
            sums += values @ seen.T
            squares += values**2 @ seen.T
        else:
            n += values.shape[1]
            sums += values.sum(axis=1, keepdims=True)
            squares += np.einsum("in,in->i", values, values)[:, None]
        products += values @ values.T
    return [n, sums, squares, products]
