"""The population of each condition."""

from collections.abc import Iterable
from typing import Any

from simstudy.config import scales
from simstudy.config.design import Condition
from simstudy.config.own_factors import Filler
from simstudy.config.schema import Config
from simstudy.methods import UserMethod
from simstudy.populations import Population, parse_population
from simstudy.populations.real import RealData


def population_of(config: Config, condition: Condition) -> Population:
    if not config.design.own:
        return scales.population(condition.values, config.scale_types, config.faults)
    section = section_of(config, condition)
    if (file := matrix_file(section)) is not None:
        section = section | {"matrix": config.matrices[file]}
    population = parse_population(section)
    if isinstance(population, RealData):
        return population.drawing_from(config.banks.get(bank_name(population)))
    return population


def bank_name(population: RealData) -> str:
    """The name that populations share if they read the same files in the same way."""
    return population.model_dump_json(include={"data", "scales", "reading"})


def population_name(condition: Condition) -> str:
    """Its levels other than `persons`, as words: the name of its population among the definitions."""
    _, levels = condition.identity
    others = sorted(levels.keys() - {"persons"})
    return " ".join(f"{factor}={str(levels[factor]).removesuffix('.0')}" for factor in others)


def sharing_a_population(conditions: Iterable[Condition]) -> list[list[Condition]]:
    """For each population, its conditions. They differ only in `persons`."""
    sharing: dict[tuple[Any, ...], list[Condition]] = {}
    for condition in conditions:
        others = tuple(level for factor, level in condition.levels.items() if factor != "persons")
        sharing.setdefault(others, []).append(condition)
    return list(sharing.values())


def by_population(conditions: Iterable[Condition]) -> list[Condition]:
    """Of the conditions that share a population, the one with the most persons."""
    return [max(sharing, key=lambda each: each.persons) for sharing in sharing_a_population(conditions)]


def own_modules(config: Config) -> set[str]:
    """The modules of the user's own code that a run would import."""
    names = [m.method for _, _, m in config.methods() if isinstance(m, UserMethod) and not m.in_r]
    for section in sections_of(config):
        names.append(str(section.get("method") if isinstance(section, dict) else section))
    return {name.partition(":")[0] for name in names if ":" in name}


def filler_of(condition: Condition) -> Filler:
    return Filler({factor: value for factor, value in condition.values.items() if factor != "persons"})


def section_of(config: Config, condition: Condition) -> Any:
    """The config's `population`, with this condition's levels filled in."""
    return filler_of(condition).fill(config.population)


def sections_of(config: Config) -> list[Any]:
    """The filled section of each population. A design of scales has none."""
    if not config.design.own:
        return []
    return [section_of(config, condition) for condition in by_population(config.design.conditions())]


def matrix_file(section: Any) -> str | None:
    """The file that a section names as its `matrix`, if it names one."""
    matrix = section.get("matrix") if isinstance(section, dict) else None
    return matrix if isinstance(matrix, str) else None
