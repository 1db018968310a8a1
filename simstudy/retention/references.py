"""Reference eigenvalues for parallel analysis, drawn once and shared by the rules that can share them."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Literal

import numpy as np

from simstudy.correlations.base import Estimator
from simstudy.evidence import Evidence
from simstudy.fitting.components import reduced
from simstudy.numerics import seeds
from simstudy.numerics.spectrum import Spectrum
from simstudy.numerics.work import Work
from simstudy.responses import Responses
from simstudy.retention import null_data
from simstudy.smoothers.base import rescale_to_unit_diagonal
from simstudy.smoothers.knol_berger import KnolBerger

Kind = Literal["permutation", "bootstrap", "normal", "coin_flip"]
Criterion = float | Literal["mean"]
FROM_RESPONSES = ("permutation", "bootstrap")

# Each batch has its own seed, so 200 draws are the first 200 of 1,000, on any number of threads.
BATCH = 20
_SMOOTHER = KnolBerger()


def threshold(draws: np.ndarray, criterion: Criterion) -> np.ndarray:
    return draws.mean(axis=0) if criterion == "mean" else np.percentile(draws, criterion, axis=0)


def correlations(estimator: Estimator, responses: Responses) -> np.ndarray:
    """The matrix of a simulated reference. A pair that chance left without variation or without persons
    in common counts as uncorrelated."""
    matrix = estimator.estimate(responses).matrix
    matrix[np.isnan(matrix)] = 0.0
    return matrix


class Pool:
    """The draws of one reference, extended on demand."""

    def __init__(self, draw: Callable[[np.random.Generator], np.ndarray], seed: object, axes: bool) -> None:
        self._draw, self._seed, self._axes = draw, seed, axes
        self._batches: list[np.ndarray] = []
        self._summaries: dict[object, tuple[np.ndarray, np.ndarray]] = {}

    @property
    def bytes(self) -> int:
        return sum(batch.nbytes for batch in self._batches)

    def summary(self, count: int, criterion: Criterion, work: Work) -> tuple[np.ndarray, np.ndarray]:
        """The thresholds, and the draws x items eigenvalues behind them."""
        key = (count, criterion)
        if key not in self._summaries:
            have = self._batches
            self._batches = batches = have + work.map(
                self._batch, range(len(have), -(-count // BATCH)), "Reference draws"
            )
            draws = np.concatenate(batches)[:count]
            self._summaries[key] = threshold(draws, criterion), draws
        return self._summaries[key]

    def _batch(self, number: int) -> np.ndarray:
        rng = seeds.stream(self._seed, number)
        spectra = (_SMOOTHER.apply(Spectrum(self._draw(rng))).spectrum for _ in range(BATCH))
        return np.array([(reduced(s) if self._axes else s).values for s in spectra])


# References that depend on the sizes alone outlive a data set. The oldest make room for new ones.
_shared_pools: OrderedDict[object, Pool] = OrderedDict()
_SHARED_BYTES = 32_000_000


def pool(evidence: Evidence, kind: Kind, axes: bool) -> Pool:
    estimator, persons, items = evidence.estimator, evidence.persons, evidence.items

    def estimated(source: null_data.Source, seed: object) -> Pool:
        return Pool(lambda rng: correlations(estimator, source(rng)), seed, axes)

    if kind in FROM_RESPONSES:
        source = null_data.permuted if kind == "permutation" else null_data.resampled
        return evidence.once(
            (kind, estimator.identity, axes), lambda: estimated(source(evidence.data), (evidence.seed, kind))
        )
    categories = (evidence.data.categories or 2) if kind == "coin_flip" else 0
    seed = (evidence.shared_seed, kind, persons, items, categories)
    key = (seed, estimator.identity, axes)
    found = _shared_pools.get(key)
    if found is None:
        if kind == "coin_flip":
            found = estimated(null_data.coin_flips(persons, items, categories), seed)
        else:
            found = Pool(lambda rng: _normal_correlations(persons, items, rng), seed, axes)
        while sum(kept.bytes for kept in list(_shared_pools.values())) > _SHARED_BYTES:
            _shared_pools.popitem(last=False)
        _shared_pools[key] = found
    return found


def _normal_correlations(persons: int, items: int, rng: np.random.Generator) -> np.ndarray:
    factor = null_data.normal_scatter(persons, items, rng)
    return rescale_to_unit_diagonal(factor @ factor.T)
