"""The exploratory factors of an analysis, under the names of the user's scales where they match."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from simstudy.analysis.dependence import Dependence, find_dependence
from simstudy.analysis.key import Key
from simstudy.errors import MethodError, option
from simstudy.evidence import Evidence
from simstudy.models import Exploratory, Fit
from simstudy.models.exploratory import ExploratoryFit, RotationName, TooManyFactors

F = TypeVar("F", bound=Fit)

# A factor and a scale match if each has more than this share of the other's items. With a half, a factor
# that joins two scales would take the name of the longer one.
_SHARED_ITEMS = 2 / 3


@dataclass(frozen=True, eq=False)
class Exploration:
    """Without `factors`, `obstacle` says why there are none."""

    factors: ExploratoryFit | None
    dependence: Dependence
    obstacle: str | None = None


def explore(
    evidence: Evidence, count: int, rotation: RotationName, key: Key | None, level: ExploratoryFit | None
) -> Exploration:
    """The model with `count` factors, and the items that depend on each other beyond it.

    `level` is that model, already named, if the count is one of the levels.
    """
    if level:
        return Exploration(level, find_dependence(level.ladder, level.rung, evidence.names))
    try:
        factors = Exploratory(factors=count, rotation=rotation).fit(evidence)
    except MethodError as error:
        way_out = f"; {option('factors')} sets their number" if isinstance(error, TooManyFactors) else ""
        return Exploration(None, Dependence([], []), f"{error}{way_out}")
    dependence = find_dependence(factors.ladder, count, evidence.names)
    return Exploration(named_after(factors, key) if key and count else factors, dependence)


def named_after(fit: F, key: Key) -> F:
    """Each factor that matches a scale takes its name and direction. No other keeps a scale's name."""
    in_factor, in_scale = Key.of_factors(fit).signs != 0, key.signs != 0
    larger = np.maximum.outer(in_factor.sum(axis=0), in_scale.sum(axis=0))
    overlap = in_factor.T.astype(float) @ in_scale / np.maximum(larger, 1)
    names, signs = [], np.ones(fit.count)
    for factor, name in enumerate(fit.names):
        scale = int(overlap[factor].argmax())
        if overlap[factor, scale] > _SHARED_ITEMS:
            name = key.scales[scale]
            signs[factor] = np.sign(fit.loadings[:, factor] @ key.signs[:, scale]) or 1.0
        else:
            while name in key.scales:
                name += "_"
        names.append(name)
    correlations = fit.correlations * np.outer(signs, signs)
    return replace(fit, names=names, loadings=fit.loadings * signs, correlations=correlations)
