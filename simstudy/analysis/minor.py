"""What the dimensions are that the data show beyond the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simstudy.analysis.dependence import SMALLEST_SIZE, DependentPair, find_dependence
from simstudy.analysis.structure import Exploration
from simstudy.fitting.communities import connected_sets
from simstudy.retention.levels import Levels

# The usual limit for residual correlations. Diffuse misfit brings many pairs to half of it.
_CLEARLY_DEPENDENT = 0.2


@dataclass(frozen=True)
class Minor:
    """How many of those dimensions are of each kind. What has no other explanation is `diffuse`."""

    facets: int
    wording: int
    dependent: int
    diffuse: int

    @classmethod
    def sharing(cls, total: int, facets: int, wording: int, dependent: int) -> "Minor":
        """Each kind in turn takes as many of the `total` as it claims, while there are any."""
        facets = min(facets, total)
        wording = min(wording, total - facets)
        dependent = min(dependent, total - facets - wording)
        return cls(facets, wording, dependent, diffuse=total - facets - wording - dependent)


def minor_dimensions(
    levels: Levels | None,
    dimensions: int,
    detectable: int | None,
    reported: Exploration,
) -> Minor | None:
    """The `detectable` dimensions beyond `dimensions`, or None if there is none, or no factor to judge by."""
    if levels is None or detectable is None or detectable <= dimensions:
        return None
    pairs = reported.dependence.pairs
    if reported.factors is None or reported.factors.count != levels.verdict:
        pairs = find_dependence(levels.fit.ladder, levels.fit.rung, levels.evidence.names).pairs
    return Minor.sharing(
        detectable - dimensions,
        facets=levels.count("narrow") - dimensions,
        wording=max(levels.styles, int(levels.split.by_wording)),
        dependent=_dependent_sets(levels, pairs),
    )


def _dependent_sets(levels: Levels, pairs: Sequence[DependentPair]) -> int:
    """How many separate sets the clearly dependent pairs form, without the pairs that facets explain."""
    place = {name: item for item, name in enumerate(levels.evidence.names)}
    linked = np.zeros((len(place), len(place)), dtype=bool)
    for pair in pairs:
        # A dimension is detectable once it removes about one unit of misfit for each item more than noise.
        detectable = pair.z**2 > len(place)
        linked[place[pair.first], place[pair.second]] = detectable and abs(pair.size) >= _CLEARLY_DEPENDENT
    if facets := levels.split.facets:
        error_sds = np.sqrt(1 - facets.groups.structure[facets.groups.holds] ** 2)
        sizes_beside_facets = np.abs(facets.groups.residuals) / np.outer(error_sds, error_sds)
        linked &= sizes_beside_facets >= SMALLEST_SIZE
    if not linked.any():
        return 0
    return int((np.bincount(connected_sets(linked)) > 1).sum())
