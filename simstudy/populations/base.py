"""What every population is and returns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from simstudy.errors import InputError, MethodError
from simstudy.methods import Method
from simstudy.model import FactorModel, ImpossibleModel
from simstudy.numerics import seeds
from simstudy.populations.faults import Administration, Faults, apply_faults
from simstudy.populations.faults.base import definition_as_stated
from simstudy.responses import Responses

TRIAL_ATTEMPTS = 100  # impossible draws in a row, after which a population is taken to have no other
# Whether a population can have a fault depends on its items, so a few persons are enough to try it.
_TRIAL_PERSONS = 20
# These find a fault that one data set in four cannot have, 19 times in 20. A rarer one fails its rows.
_TRIALS_OF_THE_FAULTS = 10
Columns = dict[str, Any]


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

    def item_parameters(self) -> Columns:
        """A value for each item, by the name of its column in a replay."""

    def person_parameters(self) -> Columns:
        """A value for each person, by the name of its column in a replay."""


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
    """A subclass gives `draw_clean` and `shapes`."""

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
        definition = definition_as_stated(self)
        if self.faults:
            definition["faults"] = [fault.definition() for fault in self.faults]
        return definition
