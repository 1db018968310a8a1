"""The loadings at the broad and at the narrow level.

The best-fitting model with so many factors need not have those of the tree: it can spend a factor on a
dependent pair, or join other scales. So these solutions are derived from the tree's own groups.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.axes import HIGHEST_COMMUNALITY
from simstudy.fitting.general_factor import second_order_loadings
from simstudy.fitting.ladder import Rung
from simstudy.model import FactorModel
from simstudy.models.exploratory import ExploratoryFit, content_and_styles, ladder_of
from simstudy.retention.levels.groups import Groups

SECOND_ORDER, MULTIPLE_GROUP = "second-order", "multiple-group"
_AT_BOUND = 0.98  # a communality that counts as a Heywood case
_LEAST_EIGENVALUE = 0.01  # of the general factors' correlations, which scores need to be definite


class _Solution(NamedTuple):
    loadings: np.ndarray
    correlations: np.ndarray
    specifics: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelFit(ExploratoryFit):
    """
    Attributes
    ----------
    groups
        What the loadings are derived from: the facets at the narrow level, and the verdict's factors at the
        broad one.
    generals
        At the broad level, the general factor of each of those factors. None at the narrow level.
    members
        Each item's factor in the tree.
    specifics
        Items x the verdict's factors: what the general factors leave of them. `model` has these as minor
        factors, or it would overstate omega and the precision of scores.
    styles_below
        How many response styles were taken out of the model that holds the groups.
    """

    groups: Groups
    generals: np.ndarray | None
    members: np.ndarray
    specifics: np.ndarray
    styles_below: int

    @classmethod
    def of(
        cls,
        evidence: Evidence,
        names: list[str],
        members: np.ndarray,
        groups: Groups,
        generals: np.ndarray | None = None,
        styles_below: int = 0,
    ) -> "LevelFit":
        solution, ladder = _solve(groups, generals), ladder_of(evidence)
        return cls(
            evidence=evidence,
            names=names,
            loadings=solution.loadings,
            correlations=solution.correlations,
            thresholds=ladder.moments.thresholds,
            rotation=MULTIPLE_GROUP if generals is None else SECOND_ORDER,
            ladder=ladder,
            groups=groups,
            generals=generals,
            members=members,
            specifics=solution.specifics,
            styles_below=styles_below,
        )

    @property
    def main_factors(self) -> np.ndarray:
        return self.members

    @cached_property
    def model(self) -> FactorModel:
        loadings, names = np.hstack([self.loadings, self.specifics]), self.evidence.names
        return FactorModel(loadings, self.correlations, self.thresholds, dimensions=self.count, names=names)

    @cached_property
    def residuals(self) -> np.ndarray:
        loadings = self.model.orthogonal_loadings[:, : self.count].T
        slopes = loadings / np.sqrt(1 - (loadings**2).sum(axis=0))
        return Rung(self.ladder.moments, slopes).residuals

    @cached_property
    def at_bound(self) -> np.ndarray:
        return self.model.communalities > _AT_BOUND

    def loadings_in(self, resample: Evidence) -> np.ndarray:
        """The same solution for other persons, with every item in the group that it has here."""
        kept = self.groups.of_items(resample.kept)
        if kept.count < self.groups.count:
            raise MethodError("a group has no item left that varies")
        loadings = content_and_styles(ladder_of(resample), kept.loadings.shape[1], self.styles_below)[0]
        return _solve(Groups(loadings, kept.members, kept.signs), self.generals).loadings


def _solve(groups: Groups, generals: np.ndarray | None) -> _Solution:
    if generals is None:
        return _Solution(groups.pattern, groups.correlations, np.empty((len(groups.members), 0)))
    return _schmid_leiman(groups, generals)


def _schmid_leiman(factors: Groups, generals: np.ndarray) -> _Solution:
    """Each item's loadings on the general factors, through those of its factors (Schmid & Leiman, 1957)."""
    second_order = np.zeros((factors.count, generals.max() + 1))
    for general in range(second_order.shape[1]):
        under = generals == general
        second_order[under, general] = second_order_loadings(factors.correlations[np.ix_(under, under)])
    correlations = _general_correlations(factors.correlations, second_order)
    loadings = factors.pattern @ second_order
    general_parts = (loadings @ correlations * loadings).sum(axis=1)
    loadings *= _shrinkage(general_parts, HIGHEST_COMMUNALITY)
    unexplained = 1 - (second_order**2).sum(axis=1)  # of each factor's variance
    specifics = (factors.pattern * np.sqrt(unexplained))[:, unexplained > 0]
    room = np.maximum(HIGHEST_COMMUNALITY - general_parts, 0)
    return _Solution(loadings, correlations, specifics * _shrinkage((specifics**2).sum(axis=1), room))


def _general_correlations(of_factors: np.ndarray, second_order: np.ndarray) -> np.ndarray:
    """By least squares from the factors' correlations, and shrunk if they are not definite."""
    weights = second_order / (second_order**2).sum(axis=0)
    between = weights.T @ of_factors @ weights
    np.fill_diagonal(between, 0.0)
    smallest = 1 + np.linalg.eigvalsh(between)[0]  # the eigenvalue, once the diagonal is 1
    if smallest < _LEAST_EIGENVALUE:
        between *= (1 - _LEAST_EIGENVALUE) / (1 - smallest)
    return np.eye(len(between)) + between


def _shrinkage(variances: np.ndarray, most: np.ndarray | float) -> np.ndarray:
    """A column of what to multiply each item's loadings by, so that its variance is at most `most`."""
    ratios = np.divide(most, variances, out=np.ones_like(variances), where=variances > most)
    return np.sqrt(ratios)[:, None]
