"""Populations that draw a factor model and then sample it, in any groups and clusters."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, model_validator

from simstudy.errors import InputError, MethodError
from simstudy.methods import problem
from simstudy.model import FactorModel, ImpossibleModel
from simstudy.numerics import seeds
from simstudy.populations.base import TRIAL_ATTEMPTS, Columns, DataSet, Population
from simstudy.populations.clusters import Clusters
from simstudy.populations.fieldwork import Fieldwork
from simstudy.populations.groups import GroupPlan
from simstudy.populations.unequal_selection import UnequalSelection
from simstudy.populations.values import one_or_several, support
from simstudy.responses import Responses

MAX_ATTEMPTS = 1_000  # a population that passes its trial hardly ever uses these up
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class ModelSample:
    """A `DataSet` sampled from a `FactorModel`."""

    responses: Responses
    model: FactorModel
    traits: np.ndarray
    impossible_draws: int

    @property
    def dimensions(self) -> int:
        return self.model.dimensions

    def item_parameters(self) -> Columns:
        model = self.model
        columns: Columns = {"item": model.names}
        for k, loadings in enumerate(model.loadings.T):
            columns[f"loading{k + 1}"] = loadings
        for c, cuts in enumerate(model.thresholds.T):
            columns[f"threshold{c + 1}"] = ["" if cut == np.inf else cut for cut in cuts.tolist()]
        columns["guessing"] = model.guessing
        if model.groups:
            columns["biased"] = model.biased.astype(int)
            for name, table in (
                ("shift", model.groups.shifts),
                ("loading_change", model.groups.loading_changes),
            ):
                columns |= {f"{name}{group + 1}": row for group, row in enumerate(table)}
        return columns

    def person_parameters(self) -> Columns:
        return {f"theta{k + 1}": scores for k, scores in enumerate(self.traits)}


class ModelPopulation(Population):
    """A population that draws a `FactorModel`, and then samples it.

    Parameters that no population can have are drawn again and counted. No response exists by then, so this
    truncates the parameters' distribution and selects on nothing that a method does.

    The methods are not told what is named in `withhold`.
    """

    groups: GroupPlan | None = None
    clusters: Clusters | None = None
    selection: UnequalSelection | None = None
    withhold: Annotated[tuple[Literal["weights", "clusters"], ...], BeforeValidator(one_or_several)] = ()

    @model_validator(mode="after")
    def _survey_fits(self) -> Self:
        of_clusters = self.groups is not None and self.groups.of == "clusters"
        if of_clusters and not self.clusters:
            raise problem("needs `clusters` in the population. Add them.", "groups", "of")
        if self.groups and self.groups.sizes and (of_clusters or self.selection):
            reason = "cannot be met with `selection`, nor by groups of clusters. Give `shares`."
            raise problem(reason, "groups", "sizes")
        return self

    @property
    def has_groups(self) -> bool:
        return self.groups is not None

    @property
    def is_survey(self) -> bool:
        """Whether its samples are more than simple random ones of one group."""
        return bool(self.groups or self.clusters or self.selection)

    def analysed(self, data: DataSet) -> Responses:
        withheld: dict[str, Any] = dict.fromkeys(self.withhold)
        return replace(data.responses, **withheld) if withheld else data.responses

    @property
    def trial_attempts(self) -> int:
        """How many impossible draws in a row refuse a config."""
        return TRIAL_ATTEMPTS

    def draw_model(self, rng: np.random.Generator) -> FactorModel:
        """One attempt, which may raise `ImpossibleModel`."""
        raise NotImplementedError

    def draw_clean(self, persons: int, rng: np.random.Generator) -> DataSet:
        if self._fixed_model:
            return self.sample_of(self._fixed_model, 0, persons, rng)
        start = rng.bit_generator.state
        model, impossible_draws = first_possible(self.draw_model, rng, MAX_ATTEMPTS)
        if rng.bit_generator.state == start:
            vars(self)["_fixed_model"] = model
        return self.sample_of(model, impossible_draws, persons, rng)

    def sample_of(
        self, model: FactorModel, impossible_draws: int, persons: int, rng: np.random.Generator
    ) -> ModelSample:
        if not self.is_survey:
            traits = model.traits(persons, rng)
            return ModelSample(model.respond(traits, rng), model, traits, impossible_draws)
        if self.groups:
            model = model.with_groups(self.groups.draw_differences(model, rng))
        clusters = self.clusters.drawn(rng) if self.clusters else None
        responses, traits = Fieldwork(model, self.groups, clusters, self.selection).sample(persons, rng)
        return ModelSample(responses, model, traits, impossible_draws)

    @property
    def needs_trial(self) -> bool:
        return self.is_survey or super().needs_trial

    def check(self) -> None:
        self.trial(self.draw_model)
        super().check()

    def check_persons(self, persons: int) -> None:
        largest = int(support(self.clusters.size)[1]) if self.clusters else 1
        if largest >= persons:
            raise InputError(
                f"one cluster of {largest:,} would hold all {persons:,} persons. Lower its `size`."
            )
        if self.groups:
            self.groups.check_persons(persons)
            units = math.ceil(persons / largest) if self.groups.of == "clusters" else persons
            if not self.groups.counts(units).all():
                raise InputError(f"{units:,} {self.groups.of} leave a group empty. Raise `persons`.")

    def trial(self, attempt: Callable[[np.random.Generator], T]) -> T:
        """The first possible draw before a run, or an `InputError`."""
        try:
            return first_possible(attempt, seeds.stream("trial"), self.trial_attempts)[0]
        except MethodError as error:
            raise InputError(str(error)) from None

    @cached_property
    def _fixed_model(self) -> FactorModel | None:
        """The model of all its data sets. `draw_clean` sets it, once one has taken no random number."""
        return None


def first_possible(
    attempt: Callable[[np.random.Generator], T], rng: np.random.Generator, attempts: int
) -> tuple[T, int]:
    """The first result that is no `ImpossibleModel`, and how many came before it; or a `MethodError`."""
    start = rng.bit_generator.state
    for impossible in range(attempts):
        try:
            return attempt(rng), impossible
        except ImpossibleModel as error:
            reason = str(error)
        if rng.bit_generator.state == start:  # nothing was drawn, so every attempt would end alike
            raise MethodError(f"the population is impossible: {reason}")
    raise MethodError(f"{attempts:,} draws of the population were impossible. In the last, {reason}")
