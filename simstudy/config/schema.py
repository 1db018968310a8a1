"""A study's config: what it may hold, and what makes it consistent.

Nothing here builds a population or imports a user's code, so a stored study opens without either.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    PrivateAttr,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from simstudy.config import scales
from simstudy.config.automatic import Automatic
from simstudy.config.columns import CONDITION_COUNTS, COUNT_ERRORS, METHOD_KEYS, RATES, RESERVED, TRUTH
from simstudy.config.design import Design
from simstudy.config.levels import Levels, as_list
from simstudy.config.own_factors import as_json
from simstudy.config.table_specs import MOST_PANELS, PlainName, Plots, Tables
from simstudy.config.yaml_reader import Place
from simstudy.correlations import ESTIMATORS, Estimator
from simstudy.errors import suggestion
from simstudy.measures import MEASURES, Measure
from simstudy.methods import Family, Method, Options, Whole, explain, problem
from simstudy.populations.distributions import ScaleType
from simstudy.populations.faults import Faults
from simstudy.populations.item_bank import ItemBank
from simstudy.retention import RULES, Parallel, Recipe, Rule
from simstudy.smoothers import SMOOTHERS, BentlerYuan, Smoother

MAX_RECIPES = 500
MAX_ROWS_A_CONDITION = 100_000_000  # tables hold one condition in memory

FAMILIES: dict[str, Family[Any]] = {
    "estimator": Family("estimator", [*ESTIMATORS.members.values(), Automatic], ESTIMATORS.user),
    "smoother": SMOOTHERS,
    "rule": RULES,
    "measure": MEASURES,
}


_Estimators = Levels[Annotated[SerializeAsAny[Estimator], BeforeValidator(FAMILIES["estimator"].parse)]]
_Smoothers = Levels[Annotated[SerializeAsAny[Smoother], BeforeValidator(SMOOTHERS.parse)]]
_Rules = Levels[Annotated[SerializeAsAny[Rule], BeforeValidator(RULES.parse)]]
_Measures = Levels[Annotated[SerializeAsAny[Measure], BeforeValidator(MEASURES.parse)]]


class AnalysisPart(Options):
    """Methods that are crossed with each other."""

    estimators: _Estimators = (Automatic(),)
    smoothers: _Smoothers = (BentlerYuan(),)
    rules: _Rules = (Parallel(),)


def _design(written: Any, info: ValidationInfo) -> Design:
    if isinstance(written, Design):
        return written
    return Design.parse(written, own=info.data.get("population") is not None)


class Config(Options):
    """A whole study.

    Attributes
    ----------
    scale_types, faults
        Those of a design of scales. A `population` holds its own faults.
    population
        The section as it is written, with its `$name`s.
    matrices, scale_keys
        The content of each matrix file and each key file that it names.
    banks
        The responses of real data, by `bank_name`. They are never stored.
    """

    name: PlainName
    seed: Whole = Field(ge=0, lt=2**63)
    replications: Whole = Field(ge=1, le=10_000_000)
    precision: Literal["study", "tight"] = "study"
    scale_types: dict[str, ScaleType] = Field(default_factory=dict, exclude_if=lambda types: not types)
    faults: Faults = Field(default=(), exclude_if=lambda faults: not faults)
    population: Annotated[Any, BeforeValidator(as_json)] = None
    design: Annotated[Design, PlainValidator(_design), PlainSerializer(Design.written)]
    analysis: Annotated[tuple[AnalysisPart, ...], BeforeValidator(as_list)] = (AnalysisPart(),)
    measures: _Measures = Field(default=(), exclude_if=lambda measures: not measures)
    tables: Tables | None = None
    plots: Plots | None = None
    matrices: dict[str, list[list[float]]] = Field(default_factory=dict, exclude_if=lambda files: not files)
    scale_keys: dict[str, dict[str, Any]] = Field(default_factory=dict, exclude_if=lambda files: not files)

    _banks: dict[str, ItemBank] = PrivateAttr(default_factory=dict)

    @property
    def banks(self) -> dict[str, ItemBank]:
        return self._banks

    def with_banks(self, banks: dict[str, ItemBank]) -> "Config":
        twin = self.model_copy()
        twin._banks = banks
        return twin

    @cached_property
    def recipes(self) -> tuple[Recipe, ...]:
        """Each combination of an estimator, a smoother and a rule, once."""
        crossed = (
            Recipe(*parts) for a in self.analysis for parts in product(a.estimators, a.smoothers, a.rules)
        )
        return tuple({recipe.names: recipe for recipe in crossed}.values())

    @property
    def table_keys(self) -> tuple[str, ...]:
        """What a table can be laid out or filtered by."""
        return (*self.design.factors, TRUTH, *METHOD_KEYS)

    @property
    def means(self) -> tuple[str, ...]:
        """What is summed up by a mean, and not by a rate."""
        return (*COUNT_ERRORS, *(measure.name for measure in self.measures))

    def methods(self) -> Iterator[tuple[str, Place, Method]]:
        """Each estimator, smoother, rule and measure, with its kind and its place in the config."""
        for number, analysis in enumerate(self.analysis):
            for kind in METHOD_KEYS:
                for index, method in enumerate(getattr(analysis, f"{kind}s")):
                    yield kind, ("analysis", number, f"{kind}s", index), method
        for index, measure in enumerate(self.measures):
            yield "measure", ("measures", index), measure

    def changed(self, **changes: Any) -> "Config":
        """A checked copy."""
        return Config.model_validate({**dict(self), **changes}).with_banks(self.banks)

    def grown_into(self, newer: "Config") -> "Config":
        """`newer`, with all the conditions, methods and replications of this one too."""
        # A scale type that `newer` defines but does not use must not replace the one that was used here.
        levels = () if self.design.own else self.design.levels("scales")
        used = {name: self.scale_types[name] for level in levels for name in scales.type_names(level)}
        return newer.changed(
            replications=max(self.replications, newer.replications),
            design=self.design.joined(newer.design),
            analysis=[*self.analysis, *(part for part in newer.analysis if part not in self.analysis)],
            measures=list({measure.name: measure for measure in (*self.measures, *newer.measures)}.values()),
            scale_types=self.scale_types | newer.scale_types | used,
            matrices=self.matrices | newer.matrices,
            scale_keys=self.scale_keys | newer.scale_keys,
        )

    @model_validator(mode="before")
    @classmethod
    def _without_needless_measures(cls, data: Any) -> Any:
        """Every study has the rates and the errors of the count, so asking for them changes nothing."""
        if not isinstance(data, dict) or "measures" not in data:
            return data
        written = data["measures"] if isinstance(data["measures"], list | tuple) else [data["measures"]]
        measures = [entry for entry in written if entry not in (None, *RATES, *COUNT_ERRORS)]
        others = {key: value for key, value in data.items() if key != "measures"}
        return others | {"measures": measures} if measures else others

    @model_validator(mode="before")
    @classmethod
    def _one_kind_of_population(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not data.keys() <= cls.model_fields.keys():
            return data  # a misspelt key has its own message
        if data.get("population") is not None and data.get("scale_types"):
            raise problem("cannot stand beside `population`. Keep one of them.", "scale_types")
        if data.get("population") is not None and data.get("faults"):
            raise problem("belongs inside `population`. Indent it.", "faults")
        if data.get("population") is None and not data.get("scale_types"):
            raise problem("this key is required, or else `scale_types`. Add one of them.", "population")
        return data

    @model_validator(mode="after")
    def _scales_are_defined(self) -> Self:
        if self.design.own:
            return self
        for number, crossing in enumerate(self.design.crossings):
            for index, level in enumerate(crossing["scales"]):
                for name in scales.type_names(level):
                    if name not in self.scale_types:
                        message = f"unknown scale type '{name}'. {suggestion(name, self.scale_types)}"
                        raise problem(
                            f"{message} Or define it under scale_types.", "design", number, "scales", index
                        )
        return self

    @model_validator(mode="after")
    def _methods_fit(self) -> Self:
        size = sum(math.prod(map(len, (a.estimators, a.smoothers, a.rules))) for a in self.analysis)
        if size > MAX_RECIPES:
            raise problem(
                f"{size:,} combinations are over the limit of {MAX_RECIPES}. Use fewer.", "analysis"
            )
        if size * self.replications * (1 + len(self.measures)) > MAX_ROWS_A_CONDITION:
            raise problem(
                f"times the methods is over the limit of {MAX_ROWS_A_CONDITION:,}. Use fewer.", "replications"
            )
        by_name: dict[tuple[str, str], Method] = {}
        for kind, place, method in self.methods():
            if by_name.setdefault((kind, method.name), method) != method:
                raise problem(
                    f"two different {kind}s are called {method.name}. Give each its own `label`.", *place
                )
        return self

    @model_validator(mode="after")
    def _measures_have_their_own_columns(self) -> Self:
        taken = {file_name(name) for name in (*RESERVED, *self.design.factors)}
        for index, measure in enumerate(self.measures):
            if file_name(measure.name) in taken:
                message = f"the results have a column '{measure.name}' already. Give it another `label`."
                raise problem(message, "measures", index)
            taken.add(file_name(measure.name))
        return self

    @model_validator(mode="after")
    def _tables_fit(self) -> Self:
        measures = (*RATES, *CONDITION_COUNTS, *self.means)
        shown = self.tables.show if self.tables else {}
        for name, table in shown.items():
            place = ("tables", "show", name)
            if table.measure in MEASURES.members and table.measure not in measures:
                raise problem(f"add {table.measure} to the config's `measures`.", *place, "measure")
            _refuse_unknown([table.measure], measures, "a measure", (*place, "measure"))
            for part in ("rows", "columns", "filter"):
                keys = list(getattr(table, part))
                _refuse_unknown(keys, self.table_keys, "a factor or a kind of method", (*place, part))
            for key, values in table.filter.items():
                self._check_filter(key, values, (*place, "filter", key))
        return self

    def _check_filter(self, key: str, values: Sequence[Any], place: Place) -> None:
        """Refuse an unknown name. Any number is allowed, so that a part of a study can keep its tables."""
        if key in METHOD_KEYS:
            known = [method.name for kind, _, method in self.methods() if kind == key]
            for label in map(str, values):
                if label not in known and label not in FAMILIES[key].members:
                    raise problem(f"there is no {key} '{label}'. {suggestion(label, known)}", *place)
        elif key == TRUTH or self.design.own:
            for value in values:
                if isinstance(value, str) and (key == TRUTH or self.design.find_level(key, value) is None):
                    known = ["0", "1", "2"] if key == TRUTH else list(map(str, self.design.levels(key)))
                    raise problem(f"{key} has no level '{value}'. {suggestion(value, known)}", *place)

    @model_validator(mode="after")
    def _plots_fit(self) -> Self:
        keys = (*self.design.factors, TRUTH)
        if self.plots and self.plots.panels:
            _refuse_unknown([self.plots.panels], keys, "a factor", ("plots", "panels"))
            if self.plots.panels != TRUTH and len(self.design.levels(self.plots.panels)) > MOST_PANELS:
                raise problem(f"has over {MOST_PANELS} levels. Choose another factor.", "plots", "panels")
        if self.plots and self.plots.loops:
            _refuse_unknown(self.plots.loops, keys, "a factor", ("plots", "loops"))
        return self


def explain_any(error: ValidationError | PydanticCustomError) -> tuple[Place, str]:
    """The place and the wording of a problem, raised inside a model's validation or outside one."""
    if isinstance(error, ValidationError):
        return explain(error)
    context = error.context or {}
    return tuple(context["place"]), context["message"]


def file_name(column: str) -> str:
    """A column's name, as part of a file's."""
    return re.sub(r"\W", "_", column).casefold()


def _refuse_unknown(names: Sequence[str], known: Sequence[str], what: str, place: Place) -> None:
    for name in names:
        if name not in known:
            raise problem(f"'{name}' is not {what}. {suggestion(name, known)}", *place)
