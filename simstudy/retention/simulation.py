"""Correlation matrices of simulated data, a batch at a time, and their eigenvalues."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from simstudy.correlations.base import Estimator
from simstudy.fitting.axes import reduced
from simstudy.numerics import seeds
from simstudy.numerics.eigen import eigenvalues
from simstudy.numerics.lapack import cholesky_each
from simstudy.numerics.spectrum import Spectrum
from simstudy.responses import Responses
from simstudy.retention.draws import BATCH
from simstudy.retention.null_data import Source
from simstudy.smoothers.base import Repair, rescale_to_unit_diagonal

_CELLS_AT_ONCE = 80_000  # responses and correlations: enough to hide the calls, and within the CPU's cache


class SimulatedMatrices:
    """Numbered batches of matrices from `source`, repaired by `smooth` where they are indefinite.

    `cells` is how many responses and correlations one draw takes.
    The first `remembered` batches are kept, for rules that share them.
    """

    def __init__(
        self,
        source: Source,
        cells: int,
        seed: object,
        smooth: Callable[[Spectrum], Repair] | None,
        remembered: int = 0,
    ) -> None:
        self._source, self._seed, self._smooth, self._remembered = source, seed, smooth, remembered
        self._at_once = max(1, _CELLS_AT_ONCE // cells)
        self._kept: dict[int, list[np.ndarray]] = {}

    def eigenvalues(self, number: int, axes: bool) -> np.ndarray:
        """Those of one batch, as draws x items; with `axes`, under squared multiple correlations."""
        stacks = self._stacks(number)
        return np.concatenate([eigenvalues(reduced(stack) if axes else stack) for stack in stacks])

    def _stacks(self, number: int) -> Iterable[np.ndarray]:
        if number >= self._remembered:
            return self._draw(number)
        if number not in self._kept:
            self._kept[number] = list(self._draw(number))
        return self._kept[number]

    def _draw(self, number: int) -> Iterator[np.ndarray]:
        rng = seeds.stream(self._seed, number)
        for start in range(0, BATCH, self._at_once):
            stack = self._source(rng, min(self._at_once, BATCH - start))
            if self._smooth:
                definite = cholesky_each(stack)[0]
                for doubtful in np.flatnonzero(~definite):
                    stack[doubtful] = self._smooth(Spectrum(stack[doubtful])).spectrum.matrix
            yield stack


def estimated(estimator: Estimator, data_sets: Source, like: Responses | None = None) -> Source:
    """The matrices of `data_sets`, within the groups of the responses that they are `like`, if any.

    A pair that chance left without variation, or without persons in common, counts as uncorrelated.
    """
    correlate = estimator.within_groups(like) if like and like.grouped else estimator.estimate_each

    def source(rng: np.random.Generator, count: int) -> np.ndarray:
        matrices = correlate(data_sets(rng, count))
        matrices[np.isnan(matrices)] = 0.0
        return matrices

    return source


def normal_correlations(persons: int, items: int, population: np.ndarray | None = None) -> Source:
    """Pearson correlations of complete normal data, by default from uncorrelated items.

    Bartlett's decomposition of the cross-products makes the cost independent of the number of persons.
    """
    root = None if population is None else np.linalg.cholesky(population)
    below_diagonal, freedom = np.tri(items, k=-1), persons - 1 - np.arange(items)

    def draw(rng: np.random.Generator) -> np.ndarray:
        if persons <= items:
            factor = rng.standard_normal((items, persons - 1))
        else:
            factor = rng.standard_normal((items, items)) * below_diagonal
            factor.flat[:: items + 1] = np.sqrt(rng.chisquare(freedom))
        if root is not None:
            factor = root @ factor
        return rescale_to_unit_diagonal(factor @ factor.T)

    return lambda rng, count: np.stack([draw(rng) for _ in range(count)])
