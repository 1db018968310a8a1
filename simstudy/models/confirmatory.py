"""The confirmatory factor model of a key: which items load on which scales."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.communities import connected_sets
from simstudy.fitting.confirmatory.criterion import Criterion, EstimatorName
from simstudy.fitting.confirmatory.indices import FitIndices
from simstudy.fitting.confirmatory.likelihood import NormalLikelihood, RobustLikelihood
from simstudy.fitting.confirmatory.pattern import Form, Pattern
from simstudy.fitting.confirmatory.sampling import MOST_CELLS, cells_kept
from simstudy.fitting.confirmatory.solution import NoSolution, Solution
from simstudy.fitting.confirmatory.wlsmv import WeightedLeastSquares
from simstudy.methods import Text, Whole, problem
from simstudy.model import FactorModel
from simstudy.models.base import Fit, Model, numbered

GENERAL = "general"
FORM_TITLES: dict[Form, str] = {
    "correlated": "correlated-factors",
    "one": "one-factor",
    "second_order": "second-order",
    "bifactor": "bifactor",
}
# The Jacobian has a row for each pair of items and a column for each parameter. At these sizes it has 1 GB.
MOST_ITEMS, MOST_SCALES = 400, 50
_FEWEST_FOR_SECOND_ORDER = 3  # two scales have one correlation, which cannot determine two loadings

_Item = Annotated[Whole, Field(ge=1)]


@dataclass(frozen=True, eq=False, kw_only=True)
class ConfirmatoryFit(Fit):
    """A proper solution. A general factor comes last; in the second-order form no item loads on it."""

    solution: Solution

    @property
    def loading_errors(self) -> np.ndarray:
        errors = self.solution.loading_errors
        return np.pad(errors, ((0, 0), (0, self.count - errors.shape[1])))

    @property
    def indices(self) -> FitIndices:
        return self.solution.indices

    @cached_property
    def model(self) -> FactorModel:
        """The dependent pairs are further, minor factors."""
        solution = self.solution
        spreads = np.sqrt(solution.error_variances) / solution.spreads
        shared = _shared_error_loadings(solution.error_correlations) * spreads[:, None]
        return FactorModel(
            np.hstack([self.loadings, shared]),
            self.correlations,
            self.thresholds,
            dimensions=self.count,
            names=self.evidence.names,
        )


class Confirmatory(Model):
    """
    Attributes
    ----------
    scales
        Each scale's items by their numbers from 1, negative for an item that runs against the scale.
    dependent
        The pairs of items whose errors may correlate.
    estimator
        None is WLSMV for categories, MLM for measurements and under Pearson correlations, ML for a matrix.
    """

    method: Literal["confirmatory"] = "confirmatory"
    form: Form = "correlated"
    scales: dict[Text, Annotated[tuple[Whole, ...], Field(min_length=1)]] | None = None
    dependent: tuple[tuple[_Item, _Item], ...] = ()
    estimator: EstimatorName | None = None

    citation: ClassVar[str] = "Muthén (1984); Asparouhov & Muthén (2010); Satorra & Bentler (1994)"
    tested: ClassVar[bool] = True

    @model_validator(mode="after")
    def _items_are_distinct(self) -> Self:
        for name, items in (self.scales or {}).items():
            if len({abs(item) for item in items} - {0}) < len(items):
                raise problem("should number different items, from 1.", "scales", name)
        if len({frozenset(pair) for pair in self.dependent if pair[0] != pair[1]}) < len(self.dependent):
            raise problem("should list different pairs, each of two different items.", "dependent")
        return self

    def unsuited(self, items: int, categories: int | None) -> str | None:
        if items > MOST_ITEMS or len(self.scales or ()) > MOST_SCALES:
            return f"takes at most {MOST_ITEMS} items in {MOST_SCALES} scales"
        if self.estimator == "WLSMV" and not categories:
            return "needs ordered categories for WLSMV. Use MLM"
        if any(max(pair) > items for pair in self.dependent):
            return f"has a dependent pair beyond the {items} items"
        keyed = {abs(item) for members in (self.scales or {}).values() for item in members}
        if self.scales is not None and keyed != set(range(1, items + 1)):
            return f"needs each of the {items} items in a scale, and no other"
        return None

    @property
    def title(self) -> str:
        return f"{FORM_TITLES[self.form]} model"

    @property
    def needs_truth(self) -> bool:
        return self.scales is None and self.form != "one"

    def given(self, truth: FactorModel) -> Self:
        """Without `scales`, each item is keyed to the major factor on which it truly loads most."""
        if self.scales is not None:
            return self
        if self.form == "one":
            return self.changed(scales={GENERAL: tuple(range(1, truth.items + 1))})
        major = truth.loadings[:, : truth.dimensions] if truth.dimensions else np.ones((truth.items, 1))
        main = np.abs(major).argmax(axis=1)
        signs = np.where(major[np.arange(truth.items), main] < 0, -1, 1)
        numbers = signs * np.arange(1, truth.items + 1)
        names = numbered("F", major.shape[1])
        scales = {name: tuple(numbers[main == k].tolist()) for k, name in enumerate(names) if k in main}
        return self.changed(scales=scales)

    @property
    def factor_names(self) -> list[str]:
        scales = list(self.scales or ())
        if self.form == "correlated" or (self.form == "one" and len(scales) == 1):
            return scales
        general = GENERAL
        while general in scales:
            general += "_"
        return [general] if self.form == "one" else [*scales, general]

    def solve(self, evidence: Evidence) -> Solution:
        """The solution, proper or not. `NoSolution` if there are more parameters than correlations."""
        name = self.estimator_for(evidence)
        # All the models of a data set share it.
        criterion = evidence.once(("criterion", name), lambda: _criterion(name, evidence))
        pattern = self.pattern(evidence.kept, criterion.free_variances)
        return evidence.once((self.identity, criterion.name), lambda: Solution(pattern, criterion))

    def fit(self, evidence: Evidence) -> ConfirmatoryFit:
        """Raises `NoSolution` if the solution is improper, unidentified or unconverged."""
        solution = self.solve(evidence)
        solution.require_proper(evidence.names, self.factor_names)
        loadings, correlations = solution.loadings, solution.estimates.factor_correlations
        if self.form == "second_order":
            general = solution.estimates.second_order
            loadings = np.pad(loadings, ((0, 0), (0, 1)))
            correlations = np.block([[correlations, general[:, None]], [general, 1]])
        return ConfirmatoryFit(
            evidence=evidence,
            names=self.factor_names,
            loadings=loadings,
            correlations=correlations,
            thresholds=evidence.moments.thresholds if solution.criterion.name == "WLSMV" else None,
            solution=solution,
        )

    def estimator_for(self, evidence: Evidence) -> EstimatorName:
        if self.estimator:
            return self.estimator
        if not evidence.has_responses:
            return "ML"
        return "WLSMV" if evidence.data.coded and evidence.estimator.method != "pearson" else "MLM"

    def pattern(self, kept: np.ndarray, free_variances: bool) -> Pattern:
        """The table of parameters, for the `kept` items alone."""
        if self.scales is None:
            raise MethodError("the model needs its `scales`")
        if self.form == "second_order" and len(self.scales) < _FEWEST_FOR_SECOND_ORDER:
            raise NoSolution("unidentified", "a second-order factor needs three scales or more")
        signs = np.zeros((len(kept), len(self.scales)))
        for column, (name, members) in enumerate(self.scales.items()):
            signs[np.abs(members) - 1, column] = np.sign(members)
            if self.form != "one" and np.count_nonzero(signs[kept, column]) < 2:
                raise NoSolution("unidentified", f"{name} has fewer than two items that vary")
        pairs = np.array(self.dependent, dtype=int).reshape(-1, 2) - 1
        kept_pairs, place_among_kept = pairs[kept[pairs].all(axis=1)], kept.cumsum() - 1
        return Pattern(self.form, signs[kept], place_among_kept[kept_pairs], free_variances)


def _criterion(name: EstimatorName, evidence: Evidence) -> Criterion:
    if isinstance(evidence.source, np.ndarray):
        return NormalLikelihood(evidence.source, evidence.persons)
    moments = evidence.moments
    if name == "ML":
        return NormalLikelihood(moments.pair_sums.correlations(), evidence.persons)
    if name == "MLM":
        return RobustLikelihood(moments)
    if not moments.responses.coded:
        raise MethodError("WLSMV needs ordered categories")
    if evidence.grouped:
        raise MethodError("WLSMV cannot take out the means of groups")
    if cells_kept(evidence.items, evidence.data) > MOST_CELLS:
        most = MOST_CELLS // (evidence.items * (evidence.items - 1) // 2)
        units = "persons" if evidence.data.clusters is None else "clusters"
        raise MethodError(f"with {evidence.items} categorical items it takes at most {most:,} {units}")
    return WeightedLeastSquares(moments, evidence.work)


def _shared_error_loadings(correlations: np.ndarray) -> np.ndarray:
    """Items x factors, which give the errors these correlations and leave each error some variance."""
    columns = [np.zeros((len(correlations), 0))]
    if np.count_nonzero(correlations) == len(correlations):
        return columns[0]
    set_of_item = connected_sets(correlations != 0)
    for linked_set in np.flatnonzero(np.bincount(set_of_item) > 1):
        members = set_of_item == linked_set
        values, vectors = np.linalg.eigh(correlations[np.ix_(members, members)])
        loadings = np.zeros((len(correlations), members.sum() - 1))
        loadings[members] = vectors[:, 1:] * np.sqrt(values[1:] - values[0])
        columns.append(loadings)
    return np.hstack(columns)
