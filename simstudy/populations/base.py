"""What every population is and returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, model_validator

from simstudy.errors import InputError, MethodError
from simstudy.methods import Method, problem
from simstudy.model import FactorModel, ImpossibleModel
from simstudy.numerics import seeds
from simstudy.populations.clusters import Clusters
from simstudy.populations.faults import Administration, Faults, apply_faults
from simstudy.populations.fieldwork import Fieldwork
from simstudy.populations.groups import GroupPlan
from simstudy.populations.unequal_selection import UnequalSelection
from simstudy.populations.values import one_or_several, support
from simstudy.responses import Responses

# A population that passes the trial hardly ever uses up a data set's attempts.
TRIAL_ATTEMPTS, MAX_ATTEMPTS = 100, 1_000
# Whether a population can have a fault depends on its items, so a few persons are enough to try it.
_TRIAL_PERSONS = 20
# These find a fault that one data set in four cannot have, 19 times in 20. A rarer one fails its rows.
_TRIALS_OF_THE_FAULTS = 10
Columns = dict[str, Any]
T = TypeVar("T")


class Shape(NamedTuple):
    """`categories` is the most that an item has, or None if any item is continuous."""

    items: int
    categories: int | None


class DataSet(Protocol):
    """One data set, with the truth behind it."""

    @property
    def responses(self) -> Responses: ...

    @property
    def model(self) -> FactorModel | None:
        """None where no factor model describes the responses."""

    @property
    def traits(self) -> np.ndarray | None:
        """The model's factors x persons."""

    @property
    def dimensions(self) -> int:
        """The right answer."""

    @property
    def impossible_draws(self) -> int:
        """How many sets of parameters were drawn and put aside before the model's."""

    def item_parameters(self) -> Columns: ...

    def person_parameters(self) -> Columns: ...


@dataclass(frozen=True, eq=False)
class FaultySample:
    """A `DataSet` after its faults. Its truth is that of the `clean` one, with the items as they are held."""

    clean: DataSet
    administration: Administration
    impossible_draws: int

    @cached_property
    def responses(self) -> Responses:
        return self.administration.responses

    @property
    def model(self) -> FactorModel | None:
        return self.administration.model or self.clean.model

    @property
    def traits(self) -> np.ndarray | None:
        return self.clean.traits

    @property
    def dimensions(self) -> int:
        return self.clean.dimensions

    def item_parameters(self) -> Columns:
        return _joined(self.clean.item_parameters(), self.administration.items)

    def person_parameters(self) -> Columns:
        return _joined(self.clean.person_parameters(), self.administration.persons)


def _joined(parameters: Columns, faults: Columns) -> Columns:
    """Both sets of columns. A fault's label does not displace a parameter of the same name."""
    return parameters | {f"fault_{name}" if name in parameters else name: faults[name] for name in faults}


def sampling_columns(responses: Responses) -> dict[str, list[Any]]:
    """The persons' groups, clusters and weights, under names that no item has.

    Groups and clusters are words, so that no reader takes them for items.
    """
    columns: dict[str, list[Any]] = {}
    for name, labels in (("group", responses.compared), ("cluster", responses.clusters)):
        if labels is not None:
            width = len(str(labels.max() + 1))  # so that they sort in their order
            columns[name] = [f"{name}{n + 1:0{width}}" if n >= 0 else "" for n in labels.tolist()]
    if responses.weights is not None:
        columns["weight"] = responses.weights.tolist()
    return {f"sample_{name}" if name in responses.names else name: columns[name] for name in columns}


class Population(Method):
    faults: Faults = ()

    if TYPE_CHECKING:  # a field in some populations and derived in others

        @property
        def dimensions(self) -> int | None:
            """The truth, if it is known before a model is drawn."""

    @property
    def has_model(self) -> bool:
        """Whether a factor model describes its data sets."""
        return True

    @property
    def has_loadings(self) -> bool:
        """Whether the leading columns of its models' loadings are its major factors."""
        return True

    @property
    def has_groups(self) -> bool:
        """Whether its persons are in groups to compare, and its models say how those differ."""
        return False

    def analysed(self, data: DataSet) -> Responses:
        """The responses as the methods are given them."""
        return data.responses

    def draw(self, persons: int, rng: np.random.Generator) -> DataSet:
        """One data set with its faults, or a `MethodError`."""
        if not self.faults:
            return self.draw_clean(persons, rng)
        impossible_draws = 0
        for _ in range(TRIAL_ATTEMPTS):
            clean = self.draw_clean(persons, rng)
            impossible_draws += clean.impossible_draws
            given = self.administration(clean)
            try:
                return FaultySample(clean, apply_faults(self.faults, given, rng), impossible_draws)
            except ImpossibleModel as error:  # of the parameters alone, so no response is selected on
                impossible_draws, reason = impossible_draws + 1, str(error)
        raise MethodError(f"{TRIAL_ATTEMPTS} draws of the faults were impossible. In the last, {reason}")

    def administration(self, clean: DataSet) -> Administration:
        """The data set as its faults take it."""
        return Administration.of(clean.responses, clean.model, clean.traits)

    def draw_clean(self, persons: int, rng: np.random.Generator) -> DataSet:
        """One data set before any fault, or a `MethodError`."""
        raise NotImplementedError

    def shapes(self) -> list[Shape]:
        """Those of its smallest and its largest data sets."""
        raise NotImplementedError

    def item_categories(self) -> set[int | None]:
        """The `Shape.categories` that its data sets are known to have."""
        return {shape.categories for shape in self.shapes()}

    @property
    def needs_trial(self) -> bool:
        """Whether some of its settings can only be checked by drawing data sets."""
        return bool(self.faults)

    def check(self) -> None:
        """Raise `InputError` if it can give no data set."""
        if not self.needs_trial:
            return
        for fault, (items, categories) in product(self.faults, self.shapes()):
            if fault.items_needed > items:
                raise InputError(
                    f"the fault {fault.name} needs {fault.items_needed} items, but a data set may have "
                    f"only {items}."
                )
            if reason := fault.unsuited(items, categories):
                raise InputError(f"the fault {fault.name} {reason}.")
        rng = seeds.stream("trial")
        try:
            for _ in range(_TRIALS_OF_THE_FAULTS):
                self.draw(_TRIAL_PERSONS, rng)
        except MethodError as error:
            raise InputError(str(error)) from None

    def check_persons(self, persons: int) -> None:
        """Raise `InputError` if it can give no data set of this size."""

    def definition(self) -> dict[str, Any]:
        # Without the defaults, so that a new setting does not set a stored study apart.
        settings = self.model_dump(mode="json", exclude={"label"}, exclude_defaults=True)
        if self.faults:
            settings["faults"] = [fault.definition() for fault in self.faults]
        return {**settings, "method": self.method, "version": self.version}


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
        model, impossible_draws = self._fixed_model, 0
        if model is None:
            model, impossible_draws = first_possible(self.draw_model, rng, MAX_ATTEMPTS)
        return self.sample_of(model, impossible_draws, persons, rng)

    def sample_of(
        self, model: FactorModel, impossible_draws: int, persons: int, rng: np.random.Generator
    ) -> ModelSample:
        if not self.is_survey:
            traits = model.traits(persons, rng)
            return ModelSample(model.respond(traits, rng), model, traits, impossible_draws)
        if self.groups:
            model = model.with_groups(self.groups.draw_differences(model, rng))
        fieldwork = Fieldwork(model, self.groups, self.clusters and self.clusters.drawn(rng), self.selection)
        responses, traits = fieldwork.sample(persons, rng)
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
        """The one model of a population that takes no random number to make it."""
        rng = seeds.stream("trial")
        start = rng.bit_generator.state
        try:
            model = self.draw_model(rng)
        except ImpossibleModel:
            return None
        return model if rng.bit_generator.state == start else None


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
        if rng.bit_generator.state == start:
            raise MethodError(f"the population is impossible: {reason}")
    raise MethodError(f"{attempts:,} draws of the population were impossible. In the last, {reason}")
