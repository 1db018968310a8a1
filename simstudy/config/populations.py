"""The population of each condition, and the checks that a study needs before it runs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from simstudy.config import scales
from simstudy.config.automatic import suited_estimator
from simstudy.config.design import Condition, Crossing, Design
from simstudy.config.own_factors import Filler
from simstudy.config.schema import Analysis, Config
from simstudy.config.yaml_reader import Place
from simstudy.errors import InputError
from simstudy.measures import Measure
from simstudy.methods import UserMethod, explain, problem
from simstudy.populations import Population, parse_population
from simstudy.populations.base import Shape

MAX_CELLS = 50_000_000


def population_of(config: Config, condition: Condition) -> Population:
    if not config.design.own:
        return scales.population(condition.values, config.scale_types)
    section = _section(config, condition)
    if (file := _matrix_file(section)) is not None:
        section = section | {"matrix": config.matrices[file]}
    return parse_population(section)


def population_name(condition: Condition) -> str:
    """Conditions that differ only in `persons` share a population, and its name."""
    _, levels = condition.identity
    named = (f"{factor}={str(level).removesuffix('.0')}" for factor, level in sorted(levels.items()))
    return " ".join(level for level in named if not level.startswith("persons="))


def by_population(conditions: Iterable[Condition]) -> list[Condition]:
    """Of the conditions that share a population, the one with the most persons."""
    largest: dict[tuple[Any, ...], Condition] = {}
    for condition in conditions:
        others = tuple(level for factor, level in condition.levels.items() if factor != "persons")
        if largest.setdefault(others, condition).persons < condition.persons:
            largest[others] = condition
    return list(largest.values())


def own_modules(config: Config) -> set[str]:
    """The modules of the user's own code that a run would import."""
    names = [method.method for _, _, method in config.methods() if isinstance(method, UserMethod)]
    for condition in by_population(config.design.conditions()) if config.design.own else ():
        section = _section(config, condition)
        names.append(str(section.get("method") if isinstance(section, dict) else section))
    return {name.partition(":")[0] for name in names if ":" in name}


def ready_to_run(config: Config, folder: Path) -> Config:
    """The config with its matrix files read and its default estimator chosen, unless it cannot be run."""
    if config.design.own:
        _refuse_unused_factors(config)
        if matrices := dict(_read_matrices(config, folder)):
            config = config.model_copy(update={"matrices": config.matrices | matrices})
    shapes = {}
    for condition in by_population(config.design.conditions()):
        for shape in _checked_shapes(config, condition):
            shapes[shape] = condition
    suited = {suited_estimator(categories) for _, categories in shapes}
    if len(suited) == 1 and any("estimators" not in part.model_fields_set for part in config.analysis):
        chosen = {"estimators": tuple(suited)}
        analysis = [
            part if "estimators" in part.model_fields_set else Analysis.model_validate(dict(part) | chosen)
            for part in config.analysis
        ]
        config = config.changed(analysis=analysis)
    for _, place, method in config.methods():
        for shape, condition in shapes.items():
            if reason := method.unsuited(*shape):
                raise problem(f"{method.name} {reason}.{_where(config, condition)}", *place)
    return config


def _filler(condition: Condition) -> Filler:
    return Filler({factor: value for factor, value in condition.values.items() if factor != "persons"})


def _section(config: Config, condition: Condition) -> Any:
    return _filler(condition).fill(config.population)


def _matrix_file(section: Any) -> str | None:
    matrix = section.get("matrix") if isinstance(section, dict) else None
    return matrix if isinstance(matrix, str) else None


def _where(config: Config, condition: Condition) -> str:
    varied = [factor for factor in config.design.varied_factors() if factor != "persons"]
    levels = [f"{f}={condition.levels[f]}" for f in varied if condition.levels[f] is not None]
    return f" (Where {' '.join(levels)}.)" if levels else ""


def _refuse_unused_factors(config: Config) -> None:
    """A factor that changes nothing would pass for one without an effect. In a list of designs, one with a
    single level may be idle if another design uses it, or if the designs need it to be told apart."""
    design = config.design
    used = [_used_factors(config, crossing) for crossing in design.crossings]
    for number, crossing in enumerate(design.crossings):
        for factor in (factor for factor in crossing if factor not in used[number]):
            is_label = any(factor in others for others in used) or _tells_apart(factor, design)
            if len(crossing[factor]) > 1 or not is_label:
                message = f"this factor is not used. Write ${factor} in `population`, or remove the factor."
                raise problem(message, "design", number, factor)


def _used_factors(config: Config, crossing: Crossing) -> set[str]:
    used = {"persons"}
    for condition in by_population(config.design.conditions_of(crossing)):
        filler = _filler(condition)
        filler.fill(config.population)
        used |= filler.used
    return used


def _tells_apart(factor: str, design: Design) -> bool:
    """Whether some levels of the other factors have the same names, but stand for different values."""
    seen: dict[tuple[Any, ...], dict[str, Any]] = {}
    for condition in design.conditions():
        names = tuple(level for other, level in condition.levels.items() if other not in (factor, "persons"))
        values = condition.values | {factor: None, "persons": None}
        if seen.setdefault(names, values) != values:
            return True
    return False


def _read_matrices(config: Config, folder: Path) -> Iterator[tuple[str, list[list[float]]]]:
    conditions = by_population(config.design.conditions())
    for name in dict.fromkeys(_matrix_file(_section(config, condition)) for condition in conditions):
        if name is not None and name not in config.matrices:
            from simstudy.files.matrix import read_matrix

            try:
                yield name, read_matrix(folder / name, bounded=True).values.tolist()
            except InputError as error:
                raise problem(error.reason, "population", "matrix") from None


def _checked_shapes(config: Config, condition: Condition) -> list[Shape]:
    """The numbers of items and categories that the condition's data sets can have."""
    place: Place = ("population",) if config.design.own else ("design",)
    try:
        population = population_of(config, condition)
        population.check()
    except (ValidationError, PydanticCustomError) as error:
        inner, message = explain_any(error)
        raise problem(message + _where(config, condition), *place, *inner) from None
    except InputError as error:
        raise problem(error.reason + _where(config, condition), *place) from None
    for _, place, method in config.methods():
        if isinstance(method, Measure) and (reason := method.unsuited_to(population)):
            raise problem(f"{method.name} {reason}.{_where(config, condition)}", *place)
    shapes = population.shapes()
    if any(condition.persons * items > MAX_CELLS for items, _ in shapes):
        raise problem(f"persons x items is over the limit of {MAX_CELLS:,}. Use fewer.", "design")
    return shapes


def explain_any(error: ValidationError | PydanticCustomError) -> tuple[Place, str]:
    """The place and the wording of a problem, raised inside a model's validation or outside one."""
    if isinstance(error, ValidationError):
        return explain(error)
    context = error.context or {}
    return tuple(context["place"]), context["message"]
