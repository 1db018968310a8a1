"""Compare observed statistics with simulated ones, and stop drawing once more draws could not matter."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.numerics.work import Work
from simstudy.responses import read_only
from simstudy.retention.base import TIE, Decision

Criterion = float | Literal["mean"]

# Each batch has its own seed, so 200 draws are the first 200 of 1,000, on any number of threads.
BATCH = 20
# How many of its standard errors an early threshold must be from the observed value.
# benchmarks/precision.py counts the decisions that this changes.
_MARGIN = 8.0
# Data are large where `_cost_of_a_draw` is above this: about 3 ms, as for 200 items or 1.5 million responses.
_LARGE = 3e7
_FEWEST_IF_LARGE = 3 * BATCH
_WIDE = 500  # items: beyond them a batch takes seconds, so another is drawn only if the count is in doubt


class Pool:
    """Simulated statistics, as draws x dimensions, extended on demand."""

    def __init__(self, batch: Callable[[int], np.ndarray], task: str) -> None:
        self._batch, self._task = batch, task
        self._batches: list[np.ndarray] = []
        self._thresholds: dict[tuple[int, Criterion], np.ndarray] = {}

    @property
    def bytes(self) -> int:
        return sum(batch.nbytes for batch in self._batches)

    def first(self, count: int, work: Work) -> np.ndarray:
        """A new array of the first `count` draws."""
        batches = self._batches  # threads may share a pool, so the list is replaced and never changed
        if count > BATCH * len(batches):
            numbers = range(len(batches), math.ceil(count / BATCH))
            self._batches = batches = batches + work.map(self._batch, numbers, self._task)
        return np.concatenate(batches)[:count]

    def threshold(self, count: int, criterion: Criterion, work: Work) -> np.ndarray:
        if (count, criterion) not in self._thresholds:
            self._thresholds[count, criterion] = read_only(_summarise(self.first(count, work), criterion))
        return self._thresholds[count, criterion]

    def decide(
        self, observed: np.ndarray, most: int, criterion: Criterion, fewest: int, work: Work
    ) -> Decision:
        """Count the leading values above their thresholds, after `fewest` to `most` draws."""
        count = min(fewest, most)
        while True:
            draws = self.first(count, work)
            decision = Decision.leading(observed, self.threshold(count, criterion, work).copy(), draws)
            if count == most or _settled(decision, most, criterion):
                return decision
            batches = max(1, count // (2 * BATCH))  # about half as many draws again
            count = min(count + BATCH * batches, most)


def fewest_draws(evidence: Evidence, most: int, shared: bool = False) -> int:
    """The draws to make before any early stop.

    Studies stop early, unless their data sets have `shared` draws. `tight` work does only on large data.
    """
    if not evidence.tight:
        return most if shared else BATCH
    if evidence.items > _WIDE:
        return BATCH
    return _FEWEST_IF_LARGE if _cost_of_a_draw(evidence) > _LARGE else most


def _cost_of_a_draw(evidence: Evidence) -> int:
    """In rough steps: for the eigenvalues, for the correlations, and for the responses."""
    items = evidence.items
    responses = items * evidence.persons if evidence.has_responses else 0
    return items**3 + 500 * items**2 + 20 * responses


def _summarise(draws: np.ndarray, criterion: Criterion) -> np.ndarray:
    """Each column's mean or percentile. `np.percentile` gives the same, but costs more than a small batch."""
    if criterion == "mean":
        return draws.mean(axis=0)
    ordered, position = np.sort(draws, axis=0), (len(draws) - 1) * criterion / 100
    lower, upper = ordered[math.floor(position)], ordered[math.ceil(position)]
    return lower + (upper - lower) * (position % 1)


def _settled(decision: Decision, most: int, criterion: Criterion) -> bool:
    """Whether each value that was kept is clearly above its threshold, and the next one clearly below."""
    assert decision.draws is not None and decision.observed is not None and decision.threshold is not None
    kept = decision.dimensions
    draws, observed = decision.draws[:, : kept + 1], decision.observed[: kept + 1]
    if criterion != "mean" and len(draws) * min(criterion, 100 - criterion) < 100:
        return False  # too few to have seen the tail beyond the percentile
    error = _relative_error(criterion) * math.sqrt(1 / len(draws) - 1 / most)
    clear = np.abs(observed - decision.threshold[: kept + 1]) > _MARGIN * error * draws.std(axis=0)
    if criterion != "mean" and kept < len(observed):
        # With enough draws above it, the percentile of all the draws must be above it too.
        needed = most - math.floor((most - 1) * criterion / 100)
        clear[kept] |= np.count_nonzero(draws[:, kept] + TIE >= observed[kept]) >= needed
    return bool(clear.all())


def _relative_error(criterion: Criterion) -> float:
    """The standard error of a normal sample's percentile, over that of its mean."""
    if criterion == "mean":
        return 1.0
    share, normal = criterion / 100, NormalDist()
    return math.sqrt(share * (1 - share)) / normal.pdf(normal.inv_cdf(share))
