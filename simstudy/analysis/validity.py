"""KMO and Bartlett's tests, each on a matrix for which it means something."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from simstudy.analysis.result import Kmo, Test
from simstudy.correlations import Pearson
from simstudy.correlations.bits import pair_persons
from simstudy.fitting import adequacy
from simstudy.numerics.spectrum import Spectrum
from simstudy.responses import Responses

_NOT_DEFINITE = "the {} matrix is singular or indefinite"


@dataclass(frozen=True, eq=False)
class Basis:
    """An unsmoothed matrix, what it is called, and the fewest persons behind any of its entries."""

    name: str
    spectrum: Spectrum
    persons: int


def pearson_basis(scores: Responses) -> Basis:
    persons = int(pair_persons(scores.answered).min()) - (scores.persons - scores.effective_persons)
    return Basis("pearson", Spectrum(Pearson().estimate(scores).matrix), persons)


def _usable(basis: Basis) -> bool:
    return bool(np.isfinite(basis.spectrum.matrix).all()) and not basis.spectrum.singular


def sampling_adequacy(candidates: list[Basis], names: list[str]) -> Kmo:
    """On the first matrix that has an inverse. A smoothed one would owe its inverse to the smoother."""
    for basis in filter(_usable, candidates):
        overall, by_item = adequacy.kmo(basis.spectrum.matrix)
        if np.isnan(overall):
            return Kmo(reason="every correlation is zero")
        return Kmo(overall, pd.Series(by_item, index=names), basis.name)
    return Kmo(reason=_NOT_DEFINITE.format(candidates[-1].name))


def bartlett_test(basis: Basis, retained: int) -> Test:
    items = len(basis.spectrum.matrix)
    if not _usable(basis):
        return Test(reason=_NOT_DEFINITE.format(basis.name))
    if basis.persons <= items:
        return Test(reason="it needs more persons than items")
    if items - retained < 2:
        return Test(reason="fewer than two components remain")
    result = adequacy.bartlett(basis.spectrum.values, basis.persons, retained)
    return Test(**asdict(result), matrix=basis.name, persons=basis.persons)
