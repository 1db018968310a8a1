"""Does a confirmatory model hold alike in the groups of `Responses.compared`?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.confirmatory.indices import FitIndices
from simstudy.fitting.confirmatory.solution import Fault, NoSolution
from simstudy.fitting.invariance.categories import common_categories, common_measurements
from simstudy.fitting.invariance.differences import mean_scaled_difference, shifted_difference
from simstudy.fitting.invariance.expected_scores import ScoreCurves
from simstudy.fitting.invariance.items import ItemSearch, UnitCounts, against_nearest_rival, search_items
from simstudy.fitting.invariance.joint import JointPoint, JointSolution
from simstudy.fitting.invariance.majority import outside_majority
from simstudy.fitting.invariance.parameters import STEPS, Constraints, ParameterTable, StepName
from simstudy.fitting.invariance.sampling import JointErrors
from simstudy.fitting.invariance.statistics import ScaledTest, independence_test, joint_indices, scaled_test
from simstudy.fitting.invariance.summaries import CategoricalSummary, ContinuousSummary, GroupSummary
from simstudy.models.base import numbered
from simstudy.models.confirmatory import Confirmatory
from simstudy.moments import Moments
from simstudy.responses import Responses

FEWEST_CLUSTERS = 5  # in a group. Its errors are estimated from how they differ
# Groups x parameters x parameters of the information, of which a few are held at once: 400 MB each.
_MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class InvarianceStep:
    """One set of equalities, and its test against the step before.

    An unconverged or unidentified step has a `reason` and no figures. An improper one has both, since its
    tests hold all the same.
    """

    step: StepName
    status: Fault | Literal["proper"]
    reason: str | None = None
    fit: FitIndices | None = None
    difference: float | None = None
    difference_df: int | None = None
    p_value: float | None = None


class _Tested(NamedTuple):
    solution: JointSolution
    test: ScaledTest


def invariance(model: Confirmatory, evidence: Evidence, groups: Sequence[str] = ()) -> "Invariance":
    """The data set's one comparison under this model, or a `MethodError`. `groups` are names for messages."""
    key = ("invariance", model.identity, model.estimator_for(evidence))
    return evidence.once(key, lambda: Invariance(model, evidence, groups))


def group_members(responses: Responses) -> list[np.ndarray]:
    """The persons of each compared group."""
    if responses.compared is None or responses.compared.max() < 1:
        raise MethodError("the persons are not in two groups or more")
    return [np.flatnonzero(responses.compared == group) for group in range(responses.compared.max() + 1)]


def unsuited_to_groups(model: Confirmatory) -> str | None:
    if model.form not in ("correlated", "one"):
        return "groups are compared under the correlated or the one-factor model"
    return "groups are compared by WLSMV or MLM" if model.estimator == "ML" else None


class Invariance:
    """The steps and the items are each computed when they are first read.

    Attributes
    ----------
    common
        The items that are compared, which are those that vary in every group.
    kept
        Which of the model's items those are.
    answered
        Each group's moments of those items, before any categories are joined.
    """

    def __init__(self, model: Confirmatory, evidence: Evidence, groups: Sequence[str] = ()) -> None:
        data, members = evidence.data, group_members(evidence.data)
        self.estimator, self.factors = model.estimator_for(evidence), model.factor_names
        self.groups = list(groups) or numbered("group ", len(members))
        categorical = self.estimator == "WLSMV"
        _require_comparable(model, data, members, self.groups, categorical)
        self.common = (common_categories if categorical else common_measurements)(data, members)
        self.kept = evidence.kept.copy()
        self.kept[self.kept] = self.common.usable
        try:
            pattern = model.pattern(self.kept, free_variances=not categorical)
        except NoSolution as error:
            raise MethodError(f"{error.reason} in every group. Leave that scale out") from None
        if (items := self.common.responses.items) < 2:
            raise MethodError("fewer than two items vary in every group")
        self.answered = [Moments(data.select(self.common.usable).take(persons)) for persons in members]
        self.summaries = [self._summary(group, persons) for group, persons in enumerate(members)]
        self.table = ParameterTable(
            pattern, self.summaries[0].owners, len(members), np.zeros(items, dtype=bool)
        )
        if len(members) * self.table.parameters**2 > _MOST_CELLS:
            raise MethodError(
                f"{items} items are too many for {len(members)} groups; compare some scales at a time"
            )
        clusters = None if data.clusters is None else [data.clusters[persons] for persons in members]
        self._errors = JointErrors(self.summaries, clusters)
        self._units = UnitCounts(
            in_all=data.take(np.concatenate(members)).units,
            fewest=min(summary.responses.units for summary in self.summaries),
        )

    @property
    def item_names(self) -> tuple[str, ...]:
        return self.common.responses.names

    @cached_property
    def covariances(self) -> np.ndarray:
        """Of the items' scores within the groups, with NaN for a pair that nobody answered."""
        sizes = np.sum([moments.pair_weights for moments in self.answered], axis=0)
        return sum(moments.cross_products for moments in self.answered) / np.where(sizes > 0, sizes, np.nan)

    @cached_property
    def steps(self) -> list[InvarianceStep]:
        """Those that restrict the model further: thresholds need an item with four categories."""
        independence = independence_test(self.summaries, self._errors)
        steps: list[InvarianceStep] = []
        start, free_before = self._start, None
        wider: _Tested | None = None
        for name in STEPS:
            table = self.table.at_step(name)
            constraints = table.constraints(name)
            if constraints.free == free_before:
                continue
            free_before = constraints.free
            try:
                solution = self._solve(table, constraints, start)
            except NoSolution as error:
                steps.append(InvarianceStep(name, error.fault, error.reason))
                wider = None
                continue
            tested, reason = _Tested(solution, scaled_test(solution)), self.impossible(solution)
            fit = joint_indices(solution.point, tested.test, independence)
            step = InvarianceStep(name, "improper" if reason else "proper", reason, fit)
            steps.append(self._with_difference(step, wider, tested) if wider else step)
            start = self._start if reason else solution.point.standard
            wider = tested
        return steps

    @cached_property
    def items(self) -> ItemSearch:
        """Raises `MethodError` if their model has no solution."""
        try:
            return against_nearest_rival(self._best_search(), self._curves, self._units)
        except np.linalg.LinAlgError:
            raise MethodError("there are too few persons or clusters to test the items") from None

    def _best_search(self) -> ItemSearch:
        """It starts with all items held equal. Several strong items that differ alike can mislead it, and
        one that is reversed in a group leaves no solution. It then restarts from each scale's majority."""
        freed = np.zeros(len(self.item_names), dtype=bool)
        try:
            first = search_items(self._equal, freed, self._curves, self._units)
        except NoSolution:
            return self._from_majorities(freed, np.ones(len(self.factors), dtype=bool))
        if not first.doubtful.any():
            return first
        try:
            return first.against(self._from_majorities(first.flagged, first.doubtful))
        except NoSolution:
            return first

    @property
    def means_if_equal(self) -> np.ndarray:
        """Groups x factors, with every item held equal. NaN if that has no solution."""
        try:
            return self._equal.point.values[:, self.table.sections["alpha"]]
        except NoSolution:
            return np.full((len(self.groups), len(self.factors)), np.nan)

    @property
    def flagged(self) -> np.ndarray:
        """For each of the model's items. One that could not be compared is not flagged."""
        flagged = np.zeros_like(self.kept)
        flagged[self.kept] = self.items.flagged
        return flagged

    def impossible(self, solution: JointSolution) -> str | None:
        return solution.impossible(self.item_names, self.factors, self.groups)

    @cached_property
    def _equal(self) -> JointSolution:
        table = self.table.at_step("intercepts")
        return self._solve(table, table.constraints("intercepts"), self._start)

    def _from_majorities(self, freed: np.ndarray, factors: np.ndarray) -> ItemSearch:
        """The search in which these `factors` start anew, and the others with their `freed` items."""
        configural = self._solve(self.table, self.table.constraints("configural"), self._start).point
        freed = freed & ~self.table.pattern.keyed[:, factors].any(axis=1)
        for factor in np.flatnonzero(factors).tolist():
            freed |= outside_majority(configural, factor)
        table = self.table.at_step("intercepts")
        solution = self._solve(table, table.partial(freed), configural.standard)
        return search_items(solution, freed, self._curves, self._units)

    @cached_property
    def _curves(self) -> ScoreCurves:
        spreads = np.sqrt(self.covariances.diagonal())
        return ScoreCurves(self.common.gains if self.estimator == "WLSMV" else spreads, spreads)

    def _summary(self, group: int, persons: np.ndarray) -> GroupSummary:
        try:
            if self.estimator == "WLSMV":
                return CategoricalSummary(Moments(self.common.responses.take(persons)))
            units = np.sqrt(self.covariances.diagonal())
            return ContinuousSummary(self.answered[group], self.answered[0].means, units)
        except MethodError as error:
            raise MethodError(f"in {self.groups[group]}, {error}") from None

    @cached_property
    def _start(self) -> np.ndarray:
        """The same values of the pattern for every group, so that the factors face one way in all."""
        matrices, pattern = np.stack([summary.matrix for summary in self.summaries]), self.table.pattern
        sizes = np.isfinite(matrices) * np.array([summary.size for summary in self.summaries])[:, None, None]
        pooled = (np.nan_to_num(matrices) * sizes).sum(axis=0) / np.maximum(sizes.sum(axis=0), 1)
        values = pattern.facing_key(pattern.start(pooled))
        return np.stack([np.append(values, summary.locations) for summary in self.summaries])

    def _solve(self, table: ParameterTable, constraints: Constraints, standard: np.ndarray) -> JointSolution:
        start = JointPoint(table, self.summaries, table.start(standard, constraints))
        return JointSolution(start, constraints, self._errors)

    def _with_difference(self, step: InvarianceStep, wider: _Tested, narrower: _Tested) -> InvarianceStep:
        df = narrower.test.df - wider.test.df
        if self.estimator == "WLSMV":
            difference: float | None = shifted_difference(wider.solution, narrower.solution)
        else:
            difference = mean_scaled_difference(wider.test, narrower.test)
        p_value = None if difference is None else float(chdtrc(df, max(difference, 0.0)))
        return replace(step, difference=difference, difference_df=df, p_value=p_value)


def _require_comparable(
    model: Confirmatory, data: Responses, members: list[np.ndarray], groups: list[str], categorical: bool
) -> None:
    if reason := unsuited_to_groups(model):
        raise MethodError(reason)
    if data.grouped:
        raise MethodError("groups cannot be compared once the means of groups are taken out")
    if categorical and not data.coded:
        raise MethodError("WLSMV needs ordered categories")
    for name, persons in zip(groups, members, strict=True):
        if len(persons) < 2:
            raise MethodError(f"{name} has fewer than two persons")
        if data.clusters is not None and len(np.unique(data.clusters[persons])) < FEWEST_CLUSTERS:
            raise MethodError(f"{name} has fewer than {FEWEST_CLUSTERS} clusters, too few for its errors")
