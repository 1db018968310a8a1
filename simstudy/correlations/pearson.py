"""Pearson correlations (phi, for binary items), each pair on the rows complete for that pair."""

from typing import ClassVar, Literal

import numpy as np

from simstudy.correlations.base import Estimate, Estimator
from simstudy.correlations.bits import binary_tables
from simstudy.responses import MISSING, Responses

_CELLS_AT_ONCE = 2_000_000


class Pearson(Estimator):
    method: Literal["pearson"] = "pearson"

    citation: ClassVar[str] = "Pearson (1896)"

    def estimate(self, responses: Responses) -> Estimate:
        return Estimate(self.estimate_each(responses.by_item[None])[0])

    def estimate_each(self, batch: np.ndarray) -> np.ndarray:
        binary = batch.dtype == np.int8 and batch.max() <= 1
        n, sums, squares, products = (_binary_sums if binary else _general_sums)(batch)
        spread = n * squares - sums**2
        # What is left of a constant item's spread is rounding error.
        spread = np.where(spread > 1e-12 * n * squares, spread, np.nan)
        matrices = np.clip((n * products - sums * sums.mT) / np.sqrt(spread * spread.mT), -1, 1)
        diagonal = np.arange(batch.shape[1])
        matrices[:, diagonal, diagonal] = 1.0
        return matrices

    def thresholds(self, responses: Responses) -> None:
        return None


def _binary_sums(batch: np.ndarray) -> list[np.ndarray]:
    n00, n10, n11 = binary_tables(batch)[0][..., : batch.shape[1]].swapaxes(0, 1)
    ones = n10 + n11
    return [ones + n10.mT + n00, ones, ones, n11]


def _general_sums(batch: np.ndarray) -> list[np.ndarray]:
    """Each sum has one column while no response is missing, and then one for each other item."""
    sets, items, persons = batch.shape
    coded = batch.dtype == np.int8
    n = sums = squares = products = np.zeros((sets, items, 1))
    # Any observed value as the origin keeps the sums small, whatever the item's mean.
    origin = 0.0 if coded else np.fmin.reduce(batch, axis=2, keepdims=True)
    step = max(1, _CELLS_AT_ONCE // (sets * items))
    for start in range(0, persons, step):
        part = batch[:, :, start : start + step]
        values, missing = part - origin, part == MISSING if coded else np.isnan(part)
        if missing.any():
            seen = 1.0 - missing
            values[missing] = 0.0
            n = n + seen @ seen.mT
            sums = sums + values @ seen.mT
            squares = squares + values**2 @ seen.mT
        else:
            n = n + values.shape[2]
            sums = sums + values.sum(axis=2, keepdims=True)
            squares = squares + np.vecdot(values, values)[:, :, None]
        products = products + values @ values.mT
    return [n, sums, squares, products]
