"""KMO and Bartlett's tests, each on a matrix for which it means something."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from simstudy.analysis.correlations import ItemCorrelations
from simstudy.analysis.labels import series
from simstudy.analysis.sample import Sample
from simstudy.correlations import Pearson
from simstudy.evidence import Evidence
from simstudy.fitting import adequacy
from simstudy.moments import Moments
from simstudy.numerics.spectrum import Spectrum
from simstudy.responses import Responses

if TYPE_CHECKING:
    import pandas as pd

_NOT_DEFINITE = "the {} matrix is singular or indefinite"


@dataclass(frozen=True)
class Test:
    """One of Bartlett's tests with its `matrix` and `persons`, or the `reason` that there is none."""

    chi_square: float | None = None
    df: int | None = None
    p_value: float | None = None
    matrix: str | None = None
    persons: int | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Kmo:
    """Kaiser's measure on the named `matrix`, overall and for `items`, or the `reason` that there is none."""

    overall: float | None = None
    items: dict[str, float] | None = None
    matrix: str | None = None
    reason: str | None = None

    @property
    def by_item(self) -> "pd.Series | None":
        return None if self.items is None else series(list(self.items.values()), list(self.items))


@dataclass(frozen=True, eq=False)
class _Basis:
    """An unsmoothed matrix, what it is called, and the fewest persons behind any of its entries."""

    name: str
    spectrum: Spectrum
    persons: int


def checks(
    evidence: Evidence, sample: Sample | None, pairs: ItemCorrelations, retained: int, names: list[str]
) -> tuple[Kmo, Test, Test]:
    """KMO, the test of sphericity, and the test of the components after those `retained`."""
    if pairs.absent_pairs:
        reason = "some pairs of items have no correlation"
        return Kmo(reason=reason), Test(reason=reason), Test(reason=reason)
    own = _Basis(pairs.estimator.name if pairs.estimator else "given", evidence.unsmoothed, evidence.persons)
    pearson = _pearson_basis(sample.scores) if sample else own
    return _kmo([own, pearson], names), _bartlett(pearson, 0), _bartlett(pearson, retained)


def _pearson_basis(scores: Responses) -> _Basis:
    moments = Moments(scores)
    # The pair with the fewest persons sets the size, after what groups, weights or clusters cost it.
    persons = round(moments.pair_freedom.min() + 1 if scores.simple_random else moments.pair_worth.min())
    return _Basis("pearson", Spectrum(Pearson().estimate(scores).matrix), persons)


def _usable(basis: _Basis) -> bool:
    return bool(np.isfinite(basis.spectrum.matrix).all()) and not basis.spectrum.singular


def _kmo(candidates: list[_Basis], names: list[str]) -> Kmo:
    """On the first matrix that has an inverse. A smoothed one would owe its inverse to the smoother."""
    for basis in filter(_usable, candidates):
        overall, by_item = adequacy.kmo(basis.spectrum.matrix)
        if np.isnan(overall):
            return Kmo(reason="every correlation is zero")
        return Kmo(overall, dict(zip(names, by_item.tolist(), strict=True)), basis.name)
    return Kmo(reason=_NOT_DEFINITE.format(candidates[-1].name))


def _bartlett(basis: _Basis, retained: int) -> Test:
    items = len(basis.spectrum.matrix)
    if not _usable(basis):
        return Test(reason=_NOT_DEFINITE.format(basis.name))
    if basis.persons <= items:
        return Test(reason="it needs more persons than items")
    if items - retained < 2:
        return Test(reason="fewer than two components remain")
    result = adequacy.bartlett(basis.spectrum.values, basis.persons, retained)
    return Test(**asdict(result), matrix=basis.name, persons=basis.persons)
