"""A study's config: what it may hold, and what makes it consistent."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from simstudy.config.design import Design
from simstudy.config.levels import Levels, as_list
from simstudy.config.table_specs import METHOD_KEYS, Name, Tables
from simstudy.correlations import ESTIMATORS, Estimator, Tetrachoric
from simstudy.errors import suggestion
from simstudy.methods import Family, Method, Options, Whole, problem
from simstudy.populations.distributions import ScaleType
from simstudy.retention import RULES, Parallel, Recipe, Rule
from simstudy.smoothers import SMOOTHERS, BentlerYuan, Smoother

MAX_RECIPES = 500
MAX_ROWS_A_CONDITION = 100_000_000  # tables hold one condition in memory
_FAMILIES: dict[str, Family[Any]] = {"estimator": ESTIMATORS, "smoother": SMOOTHERS, "rule": RULES}


class Analysis(Options):
    """Methods that are crossed with each other."""

    estimators: Levels[Annotated[SerializeAsAny[Estimator], BeforeValidator(ESTIMATORS.parse)]] = (
        Tetrachoric(),
    )
    smoothers: Levels[Annotated[SerializeAsAny[Smoother], BeforeValidator(SMOOTHERS.parse)]] = (
        BentlerYuan(),
    )
    rules: Levels[Annotated[SerializeAsAny[Rule], BeforeValidator(RULES.parse)]] = (Parallel(),)


class Config(Options):
    name: Name
    seed: Whole = Field(ge=0, lt=2**63)
    replications: Whole = Field(ge=1, le=10_000_000)
    precision: Literal["study", "tight"] = "study"
    scale_types: dict[str, ScaleType]
    design: Design
    analysis: Annotated[tuple[Analysis, ...], BeforeValidator(as_list)] = (Analysis(),)
    tables: Tables | None = None

    @cached_property
    def recipes(self) -> tuple[Recipe, ...]:
        crossed = (
            Recipe(*parts) for a in self.analysis for parts in product(a.estimators, a.smoothers, a.rules)
        )
        return tuple({recipe.names: recipe for recipe in crossed}.values())

    def methods(self) -> Iterator[tuple[str, tuple[str | int, ...], Method]]:
        """Each method with its kind and its place in the config."""
        for number, analysis in enumerate(self.analysis):
            for kind in METHOD_KEYS:
                for index, method in enumerate(getattr(analysis, f"{kind}s")):
                    yield kind, ("analysis", number, f"{kind}s", index), method

    @model_validator(mode="after")
    def _scales_are_defined(self) -> Self:
        for index, scales in enumerate(self.design.scales):
            for name in scales.split("-"):
                if name not in self.scale_types:
                    message = f"unknown scale type '{name}'. {suggestion(name, self.scale_types)}"
                    raise problem(f"{message} Or define it under scale_types.", "design", "scales", index)
        return self

    @model_validator(mode="after")
    def _methods_fit(self) -> Self:
        size = sum(math.prod(map(len, (a.estimators, a.smoothers, a.rules))) for a in self.analysis)
        if size > MAX_RECIPES:
            raise problem(
                f"{size:,} combinations are over the limit of {MAX_RECIPES}. Use fewer.", "analysis"
            )
        if size * self.replications > MAX_ROWS_A_CONDITION:
            raise problem(
                f"times the methods is over the limit of {MAX_ROWS_A_CONDITION:,}. Use fewer.", "replications"
            )
        by_name: dict[tuple[str, str], Method] = {}
        for kind, place, method in self.methods():
            if by_name.setdefault((kind, method.name), method) != method:
                raise problem(
                    f"two different {kind}s are called {method.name}. Give each its own `label`.", *place
                )
            for items, categories in product(self.design.items, self.design.categories):
                if reason := method.unsuited(items, categories):
                    raise problem(f"{method.name} {reason}.", *place)
        return self

    @model_validator(mode="after")
    def _filters_name_methods(self) -> Self:
        for name, table in self.tables.show.items() if self.tables else ():
            for kind in set(METHOD_KEYS) & set(table.filter):
                known = [method.name for its_kind, _, method in self.methods() if its_kind == kind]
                for label in set(table.filter[kind]) - {*known, *_FAMILIES[kind].members}:
                    message = f"there is no {kind} '{label}'. {suggestion(label, known)}"
                    raise problem(message, "tables", "show", name, "filter", kind)
        return self
