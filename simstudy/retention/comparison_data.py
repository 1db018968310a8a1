"""Comparison data: add factors to a simulated population while its samples' eigenvalues come closer to the
data's."""

from collections.abc import Callable
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from simstudy.correlations.pearson import Pearson
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.axes import most_factors
from simstudy.methods import Real, Whole
from simstudy.moments import PairSums
from simstudy.numerics import seeds
from simstudy.numerics.eigen import eigenvalues
from simstudy.responses import Responses
from simstudy.retention.base import Decision, Rule
from simstudy.retention.comparison_population import generate, resampled_margins

_MOST_ITEMS = 300  # the time grows with their cube
_MOST_CELLS = 10_000_000  # of a population: it then takes half a gigabyte, and seconds for each factor
_CELLS_AT_ONCE = 200_000  # enough to hide the calls, and within the CPU's cache
_SINGLE_ROUNDING = 1e-4  # of a sum of squares: what single precision may leave of a constant item's spread
_PERSONS_FOR_ORIGIN = 99  # an odd number, so that their median is one of the item's values
_PEARSON = Pearson()


class ComparisonData(Rule):
    """It reads Pearson correlations whatever the estimator, since its populations have the items' margins.

    `observed` is the mean misfit of the samples with 1, 2, ... factors. The answer is never 0.
    """

    method: Literal["comparison_data"] = "comparison_data"
    population: Whole = Field(default=10_000, ge=100, le=1_000_000)
    samples: Whole = Field(default=500, ge=20, le=100_000)
    alpha: Real = Field(default=0.3, gt=0, lt=1)
    max_dimensions: Whole = Field(default=10, ge=1, le=100)

    title: ClassVar[str] = "comparison data"
    statistic: ClassVar[str] = "root mean square residual of the eigenvalues"
    citation: ClassVar[str] = "Ruscio & Roche (2012); Ruscio & Kaczetow (2008)"
    reads_matrix: ClassVar[bool] = False

    @property
    def ignores_groups(self) -> bool:
        return True

    @property
    def needs_simple_sample(self) -> bool:
        return True

    def unsuited(self, items: int, categories: int | None) -> str | None:
        if not 3 <= items <= _MOST_ITEMS:
            return f"takes 3 to {_MOST_ITEMS} items, not {items:,}. Use parallel"
        return None

    def decide(self, evidence: Evidence) -> Decision:
        data = evidence.data
        self.refuse_unsuited(data.items, data.categories)
        if self._size(data) * data.items > _MOST_CELLS:
            raise MethodError(
                f"its population of {self._size(data):,} persons by {data.items} items would be above the "
                f"limit of {_MOST_CELLS:,} responses"
            )
        target = evidence.under(_PEARSON, evidence.smoother).estimate.matrix
        limit = min(self.max_dimensions, most_factors(data.items))
        misfits = [self._misfits(evidence, target, 1)]
        kept = 1
        while kept < limit:
            misfits.append(self._misfits(evidence, target, kept + 1))
            if rank_sum_p(misfits[-1], misfits[-2]) >= self.alpha:
                break
            kept += 1
        return Decision(kept, np.mean(misfits, axis=1), at_limit=kept == limit)

    def _size(self, data: Responses) -> int:
        """The population's persons, and never fewer than the data's.

        A smaller one has more sampling error than the data, and further factors would be kept for mending it.
        """
        return max(self.population, data.persons)

    def _misfits(self, evidence: Evidence, target: np.ndarray, factors: int) -> np.ndarray:
        """For each sample with so many factors: the root mean square of its eigenvalues less the data's."""
        data, size = evidence.data, self._size(evidence.data)
        rng = seeds.stream(evidence.seed, self.method, factors)
        margins = resampled_margins(data.as_floats(), size, rng)
        correlations = sample_correlations(generate(target, margins, factors, rng), data)
        at_once = max(1, _CELLS_AT_ONCE // (data.items * (data.persons + data.items)))
        found = []
        for start in range(0, self.samples, at_once):
            persons = rng.integers(size, size=(min(at_once, self.samples - start), data.persons))
            found.append(eigenvalues(correlations(persons)))
            evidence.work.progress(
                f"Comparison data, dimension {factors}", start + len(persons), self.samples
            )
        return np.sqrt(((np.concatenate(found) - eigenvalues(target)) ** 2).mean(axis=1))


def sample_correlations(population: np.ndarray, like: Responses) -> Callable[[np.ndarray], np.ndarray]:
    """A function from samples x persons, as numbers in the `population`, to their matrices.

    A sample lacks the responses that `like` lacks. A pair that chance leaves without variation counts as
    uncorrelated. Single precision halves the time, and is a thousand times finer than sampling error.
    """
    # A typical value as the origin keeps the sums precise in samples that miss an outlier.
    origin = np.median(population[:, :_PERSONS_FOR_ORIGIN], axis=1)
    rows = np.subtract(population.T, origin, out=np.empty(population.T.shape, np.float32))
    # With complete responses, one column of ones stands for all items.
    seen = np.ones((like.persons, 1)) if like.complete else like.answered.T
    seen = np.ascontiguousarray(seen, dtype=np.float32)
    both = (seen.T @ seen).astype(float)

    def correlations(persons: np.ndarray) -> np.ndarray:
        values = rows.take(persons, axis=0)
        if not like.complete:
            values *= seen
        products = (values.mT @ values).astype(float)
        squares = products.diagonal(axis1=1, axis2=2)[..., None] if like.complete else (values**2).mT @ seen
        sums = PairSums(both, (values.mT @ seen).astype(float), squares, products)
        varies = sums.spreads > _SINGLE_ROUNDING * both * squares
        return np.where(varies & varies.mT | np.eye(like.items, dtype=bool), sums.correlations(), 0.0)

    return correlations


def rank_sum_p(lower: np.ndarray, higher: np.ndarray) -> float:
    """Mann and Whitney's one-sided p value, by the normal approximation with a continuity correction.

    scipy.stats has it too, but takes longer to import than the rule takes to run.
    """
    ordered, pairs, size = np.sort(higher), len(lower) * len(higher), len(lower) + len(higher)
    # The pairs that are in the wrong order, with a tie as half of one.
    wrong = (ordered.searchsorted(lower, "left") + ordered.searchsorted(lower, "right")).sum() / 2
    ties = np.unique_counts(np.concatenate([lower, higher])).counts.astype(float)
    variance = pairs / 12 * (size + 1 - (ties**3 - ties).sum() / (size * (size - 1)))
    return float(ndtr((wrong + 0.5 - pairs / 2) / np.sqrt(variance))) if variance > 0 else 1.0
