"""What the rows of a run depend on, as a manifest records it."""

import json
import platform
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

import numpy as np

import simstudy
from simstudy.config.automatic import suited_estimator
from simstudy.config.design import Condition, short_digest
from simstudy.config.loading import Request
from simstudy.config.populations import by_population, population_name, population_of
from simstudy.config.scales import type_names
from simstudy.config.schema import Config
from simstudy.methods import UserMethod, r_versions
from simstudy.numerics import seeds
from simstudy.populations import Population, Scales
from simstudy.populations.real import RealData
from simstudy.store.manifest import Manifest, data_key, method_key
from simstudy.study import replicate

_LIBRARIES = ("numpy", "scipy", "numba", "cvxpy", "pyarrow", "joblib")
_LONGEST_VALUE = 200
# Marks a user's population whose items vary in kind. Rows of such a one that were stored without the mark
# may rest on a method that was given items which it is not for.
MIXED_ITEMS = "mixed_items"


def manifest_of(request: Request) -> Manifest:
    environment = {"simstudy": simstudy.__version__, "python": platform.python_version()}
    environment |= {library: version(library) for library in _LIBRARIES}
    environment["platform"] = f"{platform.system()} {platform.machine()}"
    config = request.config
    environment |= r_versions(method for _, _, method in config.methods())
    definitions = data_definitions(config, config.design.conditions()) | method_definitions(config)
    return Manifest(config, request.published, definitions, [environment])


def data_definitions(config: Config, conditions: Iterable[Condition]) -> dict[str, Any]:
    """What these conditions' rows depend on under every method. A user's population is imported."""
    found: dict[str, Any] = {"seed": config.seed, "precision": config.precision}
    found["generator"] = generator_definition()
    for condition in by_population(conditions):
        if config.design.own:
            population = population_of(config, condition)
            code_key, settings_key = population_keys(population, condition)
            found[code_key] = {"version": population.definition()["version"]}
            found[settings_key] = _settings(population)
            if isinstance(population, RealData):
                found[data_key(population.data)] = population.bank.file_digest
        else:
            found["scales"] = {"version": Scales.version}
            if config.faults:
                found["scales"]["faults"] = [fault.definition() for fault in config.faults]
            for name in type_names(condition.values["scales"]):
                found[f"scale_types.{name}"] = config.scale_types[name].model_dump(mode="json")
    return found


def population_keys(population: Population, condition: Condition) -> tuple[str, str]:
    """Where its code's version and its settings stand among the definitions."""
    name = population_name(condition)
    return f"generator.{population.method}", f"population[{name}]" if name else "population"


def method_definitions(config: Config, own_code: bool = True) -> dict[str, Any]:
    """Each method's, by its `method_key`. Defining the user's own methods imports them."""
    return {
        method_key(kind, method.name): method.definition()
        for kind, _, method in config.methods()
        if own_code or not isinstance(method, UserMethod)
    }


def generator_definition() -> dict[str, Any]:
    return {"version": replicate.VERSION, "random_streams": _stream_fingerprint()}


def _settings(population: Population) -> dict[str, Any]:
    """Its definition without the version. A long setting is a digest: the config has it whole."""
    settings = {key: value for key, value in population.definition().items() if key != "version"}
    if isinstance(population, UserMethod):
        estimators = {suited_estimator(categories) for categories in population.item_categories()}
        if len(estimators) > 1:
            settings[MIXED_ITEMS] = True
    return {
        key: f"digest {short_digest(value)}" if len(json.dumps(value)) > _LONGEST_VALUE else value
        for key, value in settings.items()
    }


def _stream_fingerprint() -> str:
    """A digest that changes if numpy ever changes what a distribution in use makes of a seed."""
    rng = seeds.stream("fingerprint")
    samples: list[np.ndarray] = [
        rng.random(4),
        rng.standard_normal(400),
        rng.uniform(size=4),
        rng.lognormal(size=4),
        rng.integers(2, size=40, dtype=np.int8),
        rng.chisquare(9, 4),
        rng.multinomial(500, [0.3, 0.7]),
    ]
    return short_digest(np.concatenate(samples).round(6).tolist())
