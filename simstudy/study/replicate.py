"""Simulate and analyse replications. Nothing here touches a file."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from simstudy.config.automatic import Automatic, suited_estimator
from simstudy.config.columns import METHOD_KEYS, TRUTH
from simstudy.config.design import Condition
from simstudy.config.populations import population_of
from simstudy.config.schema import Config
from simstudy.correlations.skip_logic import with_skipped_pairs
from simstudy.correlations.user import UserEstimator
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.measures import Measure
from simstudy.model import CountLevel, FactorModel
from simstudy.numerics import seeds
from simstudy.populations import DataSet, Population
from simstudy.populations.real import RealData
from simstudy.retention import Recipe
from simstudy.retention.base import Decision

# Raise it in any change to the seeds or the pipeline that alters a stored row.
VERSION = 1
_LONGEST_ERROR = 300


class RecipeResult(NamedTuple):
    """What one recipe made of one data set. Without an answer, `error` says why.

    `values` has each measure's value, or why it has none.
    """

    true_dimensions: int | None
    dimensions: int | None = None
    indefinite: bool = False
    dropped_items: int = 0
    fallback: bool = False
    error: str | None = None
    probability: float | None = None
    impossible_draws: int = 0
    values: tuple[float | str, ...] = ()

    @property
    def correct(self) -> bool:
        return self.dimensions is not None and self.dimensions == self.true_dimensions

    @property
    def numbers(self) -> list[float]:
        """The `values`, with NaN where there is none."""
        return [math.nan if isinstance(value, str) else value for value in self.values]


# What a row has of a `RecipeResult`, beside its measures.
RESULT_COLUMNS = (
    *(TRUTH, "dimensions", "correct", "indefinite", "dropped_items", "fallback"),
    *("error", "probability", "impossible_draws"),
)


@dataclass(frozen=True)
class Block:
    """Some replications of one condition, under some recipes: the unit of work and of saving.

    An `addition` computes only the measures, for rows that are stored already. A `retry` replaces them.
    """

    condition: Condition
    population: Population
    recipes: tuple[Recipe, ...]
    replications: Sequence[int]
    seed: int
    tight: bool
    measures: tuple[Measure, ...] = ()
    addition: bool = False
    retry: bool = False

    @classmethod
    def of(
        cls, config: Config, condition: Condition, recipes: tuple[Recipe, ...], replications: Sequence[int]
    ) -> "Block":
        population, tight = population_of(config, condition), config.precision == "tight"
        return cls(condition, population, recipes, replications, config.seed, tight, config.measures)

    def data_sets(self) -> Iterator[tuple[DataSet, Evidence]]:
        return map(self._draw, self._seeds())

    def compute(self) -> list[RecipeResult]:
        """The outcomes, replication by replication, and within each recipe by recipe."""
        outcomes: list[RecipeResult] = []
        for seed in self._seeds():
            try:
                data, evidence = self._draw(seed)
            except MethodError as error:
                outcomes += [self._without_data(error, recipe) for recipe in self.recipes]
            else:
                outcomes += self._outcomes(data, evidence)
        return outcomes

    def _outcomes(self, data: DataSet, evidence: Evidence) -> Iterator[RecipeResult]:
        """One for each recipe. Where a matrix needs no smoothing, a quick rule's serves every smoother."""
        shape = data.responses.items, data.responses.categories
        of_definite: dict[tuple[str, str], RecipeResult] = {}
        for recipe in self.recipes:
            key = recipe.estimator.identity, recipe.rule.identity
            if key in of_definite and not recipe.smoother.unsuited(*shape):
                yield of_definite[key]
                continue
            outcome = self.outcome(data, evidence, recipe)
            # A slow rule smooths its own draws, and a measure may smooth too.
            if not (outcome.indefinite or outcome.error or recipe.rule.slow or self.measures):
                of_definite[key] = outcome
            yield outcome

    def outcome(self, data: DataSet, evidence: Evidence, recipe: Recipe) -> RecipeResult:
        view = concrete(recipe, data).view(evidence)
        level = recipe.rule.scored_level
        truth = data.dimensions
        if level != "verdict" and data.model:  # asked last, since a data set of scales builds it on demand
            truth = data.model.at_level(level).dimensions
        if self.addition and not any(measure.needs_decision for measure in self.measures):
            return RecipeResult(truth, values=self._values(data, view, None, level))
        try:
            indefinite = view.unsmoothed.indefinite
        except MethodError:
            indefinite = False  # the rule fails with the same message, unless it has no use for the matrix
        try:
            decision, error = self._decision(data, view, recipe), None
        except MethodError as failure:
            decision, error = None, _reason(failure)
        return RecipeResult(
            true_dimensions=truth,
            dimensions=decision.dimensions if decision else None,
            indefinite=indefinite,
            dropped_items=data.responses.items - evidence.items,
            fallback=recipe.rule.reads_matrix and view.fell_back,
            error=error,
            probability=_probability(decision),
            impossible_draws=data.impossible_draws,
            values=self._values(data, view, decision, level) if self.measures else (),
        )

    def _decision(self, data: DataSet, view: Evidence, recipe: Recipe) -> Decision:
        """The rule's, or a `MethodError`. Only measures need its grounds."""
        if isinstance(recipe.estimator, UserEstimator):
            _ = view.pairwise  # its failure counts under a rule without use for the matrix too
        # A user's population may give items that its trial before the run did not show.
        used = (recipe.smoother, recipe.rule) if recipe.rule.reads_matrix else (recipe.rule,)
        items, categories = data.responses.items, data.responses.categories
        for method in used:
            method.refuse_unsuited(items, categories)
        return recipe.rule.answer(view) if self.measures else recipe.rule.brief(view)

    @property
    def labels(self) -> dict[str, Any]:
        """The columns that are the same in all its rows."""
        return {"condition": self.condition.key} | ({} if self.addition else self.condition.levels)

    def columns(self, outcomes: list[RecipeResult]) -> dict[str, Sequence[Any]]:
        """The other columns, from `compute()`'s outcomes."""
        columns: dict[str, Sequence[Any]] = {}
        columns["replication"] = [number for number in self.replications for _ in self.recipes]
        for position, kind in enumerate(METHOD_KEYS):
            columns[kind] = [recipe.names[position] for recipe in self.recipes] * len(self.replications)
        if not self.addition:
            columns |= {name: [getattr(outcome, name) for outcome in outcomes] for name in RESULT_COLUMNS}
        if self.measures:
            by_measure = zip(*(outcome.numbers for outcome in outcomes), strict=True)
            columns.update(zip((measure.name for measure in self.measures), by_measure, strict=True))
        return columns

    def _seeds(self) -> Iterator[int]:
        condition_seed = seeds.derive(self.seed, self.condition.identity)
        return (seeds.derive(condition_seed, replication) for replication in self.replications)

    def _draw(self, seed: int) -> tuple[DataSet, Evidence]:
        data = self.population.draw(self.condition.persons, np.random.Generator(np.random.PCG64(seed)))
        responses = self.population.analysed(data)
        if isinstance(self.population, RealData):
            responses = with_skipped_pairs(responses)  # as `analyze` reads such a file
        return data, Evidence.of(responses, seed, self.seed, tight=self.tight)

    def _without_data(self, error: MethodError, recipe: Recipe) -> RecipeResult:
        """The failed row of a replication whose data set could not be drawn."""
        reason = _reason(error)
        truth = self.population.dimensions if recipe.rule.scored_level == "verdict" else None
        return RecipeResult(truth, error=reason, values=(reason,) * len(self.measures))

    def _values(
        self, data: DataSet, view: Evidence, decision: Decision | None, level: CountLevel
    ) -> tuple[float | str, ...]:
        values: list[float | str] = []
        # For the measures that read only the numbers of items and of dimensions.
        model = data.model or FactorModel(np.zeros((data.responses.items, data.dimensions)))
        for measure in self.measures:
            if data.model is None and measure.needs_true_model:
                values.append("the data set has no true model")
                continue
            judges_the_rule = measure.needs_decision and measure.model is None
            truth = model.at_level(level) if judges_the_rule else model
            try:
                values.append(measure.value(truth, view, decision))
            except MethodError as error:
                values.append(_reason(error))
        return tuple(values)


def concrete(recipe: Recipe, data: DataSet) -> Recipe:
    """The recipe, with `auto` as the estimator that it stands for here."""
    if type(recipe.estimator) is not Automatic:
        return recipe
    return replace(recipe, estimator=suited_estimator(data.responses.categories))


def _reason(error: MethodError) -> str:
    return str(error)[:_LONGEST_ERROR]


def _probability(decision: Decision | None) -> float | None:
    """That which the rule gives to its own answer, if it gives any."""
    if decision is None or decision.probabilities is None:
        return None
    chances = decision.probabilities
    return float(chances[decision.dimensions]) if decision.dimensions < len(chances) else None
