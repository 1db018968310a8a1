"""Which items work differently in the groups, and by how much.

The groups' factors may differ in their means, variances and correlations. An item that differs bends those
estimates, and so casts suspicion on the others. So only the worst item of a scale is set free at a time, and
the others are then judged again. The items that are still held equal are the anchors.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, chndtrinc, fdtrc

from simstudy.errors import MethodError
from simstudy.fitting.confirmatory.solution import NoSolution
from simstudy.fitting.invariance.arrow import Arrow
from simstudy.fitting.invariance.expected_scores import ScoreCurves
from simstudy.fitting.invariance.joint import JointPoint, JointSolution

FALSE_FLAGS = 0.05  # for a whole test, by Bonferroni's bound
SMALLEST_DIFFERENCE = 0.1  # in the item's SDs. With thousands of persons, nearly every item is significant
_POWER = 0.8  # at which a difference counts as detectable, as is the custom
_DETERMINED = 1e-7  # the share of a difference's information that the other parameters must leave


class UnitCounts(NamedTuple):
    """The independent persons or clusters: in all, and in the group that has fewest."""

    in_all: int
    fewest: int


class ItemTest(NamedTuple):
    """Whether an item's intercept and loadings are the same in all groups.

    Attributes
    ----------
    size, differences, errors
        As `ScoreCurves.differences` gives them.
    """

    statistic: float
    df: int
    p_value: float
    size: float
    differences: np.ndarray
    errors: np.ndarray


@dataclass(frozen=True, eq=False)
class ItemSearch:
    """
    Attributes
    ----------
    partial
        The solution with the `flagged` items set free.
    tests
        For each item, in the partial solution. None where the other items cannot link the groups without it.
    unsettled
        The factors on which the data cannot tell which items differ: more do than a majority of anchors
        allows, or another choice of items explains the groups too.
    """

    partial: JointSolution
    flagged: np.ndarray
    tests: list[ItemTest | None]
    unsettled: np.ndarray

    @property
    def doubtful(self) -> np.ndarray:
        """The unsettled factors, and those whose anchors only just outnumber several flagged items."""
        members = self.partial.table.pattern.keyed != 0
        several = members[self.flagged].sum(axis=0) > 1
        return self.unsettled | (several & ~_has_room(members, self.flagged))

    def against(self, other: "ItemSearch") -> "ItemSearch":
        """The search that settles more factors. A factor is unsettled if they blame different items of it."""
        members = self.partial.table.pattern.keyed != 0
        ours, theirs = members[self.flagged & ~other.flagged], members[other.flagged & ~self.flagged]
        disputed = ours.any(axis=0) & theirs.any(axis=0) & ~self.unsettled & ~other.unsettled
        better = other if other.unsettled.sum() < self.unsettled.sum() else self
        return replace(better, unsettled=better.unsettled | disputed)


def search_items(
    solution: JointSolution, freed: np.ndarray, curves: ScoreCurves, units: UnitCounts
) -> ItemSearch:
    """Free items and hold them equal again until none changes. `solution` has the `freed` ones free."""
    members = solution.table.pattern.keyed != 0
    cleared = np.zeros_like(freed)  # once free, they proved not to differ. An item is cleared only once
    while True:
        tests = [_test(solution, item, freed[item], curves, units) for item in range(len(members))]
        differs = np.array([_differs(test, len(members)) for test in tests])
        worst = _worst(differs & ~freed, _strengths(tests), freed, members)
        needlessly_free = freed & ~differs & ~cleared
        if worst.any():
            freed = freed | worst
        elif needlessly_free.any():
            freed = freed & ~needlessly_free
            cleared |= needlessly_free
        else:
            return ItemSearch(solution, freed, tests, unsettled=members[differs & ~freed].any(axis=0))
        solution = _refitted(solution, freed)


def against_nearest_rival(search: ItemSearch, curves: ScoreCurves, units: UnitCounts) -> ItemSearch:
    """Held against a search in which a factor's weakest flag and most suspect anchor have changed places.

    Only where the anchors just outnumber the flagged items. Their effects may then lie along a continuum,
    and which end of it is blamed moves the means by far more than their errors say.
    """
    members, flagged = search.partial.table.pattern.keyed != 0, search.flagged
    narrow = members[flagged].any(axis=0) & ~_has_room(members, flagged) & ~search.unsettled
    if not narrow.any():
        return search
    freed, strengths = flagged.copy(), _strengths(search.tests)
    for own in members.T[narrow]:
        freed[np.where(own & flagged, strengths, np.inf).argmin()] = False
        freed[np.where(own & ~flagged, strengths, -np.inf).argmax()] = True
    try:
        return search.against(search_items(_refitted(search.partial, freed), freed, curves, units))
    except NoSolution:
        return search


def detectable_difference(search: ItemSearch) -> float | None:
    """The shift of a typical item in one group that its test would find with a chance of 0.8."""
    needed = [
        np.sqrt(chndtrinc(chdtri(test.df, FALSE_FLAGS / len(search.tests)), test.df, 1 - _POWER))
        * np.median(test.errors[1:])
        for test in search.tests
        if test
    ]
    return max(float(np.median(needed)), SMALLEST_DIFFERENCE) if needed else None


def _strengths(tests: list[ItemTest | None]) -> np.ndarray:
    return np.array([test.statistic / test.df if test else 0.0 for test in tests])


def _differs(test: ItemTest | None, items: int) -> bool:
    return test is not None and test.p_value < FALSE_FLAGS / items and test.size >= SMALLEST_DIFFERENCE


def _worst(suspects: np.ndarray, strengths: np.ndarray, freed: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The strongest suspect of each factor, as long as most of its items stay anchors.

    Without such a majority, the data cannot say whether those items differ or the others.
    """
    worst = np.zeros_like(suspects)
    open_factors = _has_room(members, freed)
    for item in np.argsort(-strengths).tolist():
        if suspects[item] and open_factors[members[item]].all():
            worst[item] = True
            open_factors &= ~members[item]
    return worst


def _has_room(members: np.ndarray, freed: np.ndarray) -> np.ndarray:
    """The factors that would keep a majority of anchors if one more of their items were set free."""
    return 2 * (members[~freed].sum(axis=0) - 1) > members.sum(axis=0)


def _refitted(solution: JointSolution, freed: np.ndarray) -> JointSolution:
    table, values = solution.table, solution.point.values.copy()
    constraints = table.partial(freed)
    values[:, constraints.shared] = values[:, constraints.shared].mean(axis=0)
    values *= constraints.own | constraints.shared
    return JointSolution(JointPoint(table, solution.point.summaries, values), constraints, solution.errors)


def _test(
    solution: JointSolution, item: int, freed: bool, curves: ScoreCurves, units: UnitCounts
) -> ItemTest | None:
    """Wald's test of an item that is free, and the score test of an anchor. Both have robust errors."""
    point, places = solution.point, solution.table.of_item(item)
    groups = np.repeat(np.arange(1, len(point.values)), len(places))
    places, columns = np.tile(places, len(point.values) - 1), np.arange(len(groups))
    contrasts = np.zeros((*point.values.shape, len(columns)))
    contrasts[groups, places, columns] = 1.0
    if freed:
        contrasts[0, places, columns] = -1.0
        paths, values = solution.curvature[1].solve(contrasts), point.values
        departures = values[groups, places] - values[0, places]
    else:
        # Freeing an item that differs grossly can lead downhill at once, by the actual second derivatives.
        found = _paths(contrasts, *solution.curvature) or _paths(
            contrasts, solution.information, solution.arrow
        )
        if found is None:
            return None
        paths, curvature = found
        # So scaled, the paths give the differences that one step of Newton's method expects.
        scaled = paths @ np.linalg.inv(curvature)
        departures = np.tensordot(point.slopes, scaled)
        values, paths = point.values + paths @ departures, scaled
    df, (everybody, fewest) = len(columns), units
    if everybody <= df + 1:
        raise MethodError(f"{everybody} clusters are too few to test the items in {len(values)} groups")
    covariance = solution.covariance(paths)
    statistic = float(departures @ np.linalg.solve(covariance, departures))
    # Hotelling's distribution, since the errors themselves may be estimated from few clusters.
    ratio = statistic * (everybody - df) / (df * (everybody - 1))
    p_value = float(fdtrc(df, min(everybody - df, fewest - 1), ratio))
    return ItemTest(statistic, df, p_value, *curves.differences(solution, values, item, covariance))


def _paths(
    contrasts: np.ndarray, information: np.ndarray, arrow: Arrow
) -> tuple[np.ndarray, np.ndarray] | None:
    """The moves that raise each contrast by 1 while the free parameters give way, and the curvature along
    them. None unless that is positive."""
    groups, places, columns = np.nonzero(contrasts)
    pulls = np.zeros_like(contrasts)
    pulls[groups, :, columns] = information[groups, places]
    paths = contrasts - arrow.solve(pulls)
    curvature = np.tensordot(pulls, paths, axes=([0, 1], [0, 1]))
    return (paths, curvature) if np.linalg.eigvalsh(curvature)[0] > _DETERMINED * pulls.max() else None
