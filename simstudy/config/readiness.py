"""What a config needs to be run, and not only to be read: its files, and populations that suit it."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from simstudy.config.automatic import suited_estimator
from simstudy.config.design import Condition, Crossing, Design
from simstudy.config.populations import (
    by_population,
    filler_of,
    matrix_file,
    population_of,
    sections_of,
    sharing_a_population,
)
from simstudy.config.real_data import stored_name, with_real_data
from simstudy.config.schema import AnalysisPart, Config, explain_any
from simstudy.config.yaml_reader import Place
from simstudy.errors import InputError
from simstudy.measures import Measure
from simstudy.methods import problem
from simstudy.populations.base import Population, Shape

MAX_CELLS = 50_000_000  # persons x items


def ready_to_run(config: Config, folder: Path) -> Config:
    """The config with its files read and its default estimator chosen, unless it cannot be run."""
    if config.design.own:
        _refuse_unused_factors(config)
        config = _with_matrices(config, folder)
        config = with_real_data(config, folder)
    shapes = {}
    for conditions in sharing_a_population(config.design.conditions()):
        for shape in _checked_shapes(config, conditions):
            shapes[shape] = conditions[0]
    config = _with_default_estimator(config)
    for _, place, method in config.methods():
        for shape, condition in shapes.items():
            if reason := method.unsuited(*shape):
                raise problem(f"{method.name} {reason}.{_where(config, condition)}", *place)
    return config


def _with_default_estimator(config: Config) -> Config:
    """The config with the one estimator that suits all its items, where it names none. If no one does,
    the default stays `auto`."""
    if all("estimators" in part.model_fields_set for part in config.analysis):
        return config
    populations = (population_of(config, each) for each in by_population(config.design.conditions()))
    suited = {suited_estimator(count) for population in populations for count in population.item_categories()}
    if len(suited) > 1:
        return config
    chosen = {"estimators": tuple(suited)}
    analysis = [
        part if "estimators" in part.model_fields_set else AnalysisPart.model_validate(dict(part) | chosen)
        for part in config.analysis
    ]
    return config.changed(analysis=analysis)


def _where(config: Config, condition: Condition) -> str:
    """A remark for the end of a message, with the levels that tell this population from the others."""
    varied = [factor for factor in config.design.varied_factors() if factor != "persons"]
    levels = [f"{f}={condition.levels[f]}" for f in varied if condition.levels[f] is not None]
    return f" (Where {' '.join(levels)}.)" if levels else ""


def _refuse_unused_factors(config: Config) -> None:
    """Refuse a factor that changes nothing: it would pass for one without an effect.

    In a list of designs, one with a single level may be idle if another design uses it, or if it names the
    designs or tells them apart.
    """
    design = config.design
    used = [_used_factors(config, crossing) for crossing in design.crossings]
    for number, crossing in enumerate(design.crossings):
        for factor in (factor for factor in crossing if factor not in used[number]):
            names_designs = len(set(design.levels(factor)) - {None}) > 1
            used_elsewhere = any(factor in others for others in used)
            is_label = names_designs or used_elsewhere or _tells_apart(factor, design)
            if len(crossing[factor]) > 1 or not is_label:
                message = f"this factor is not used. Write ${factor} in `population`, or remove the factor."
                raise problem(message, "design", number, factor)


def _used_factors(config: Config, crossing: Crossing) -> set[str]:
    used = {"persons"}
    for condition in by_population(config.design.conditions_of(crossing)):
        filler = filler_of(condition)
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


def _with_matrices(config: Config, folder: Path) -> Config:
    """The config with the matrix files read that it names. One that `population` names loses its folder."""
    matrices = dict(config.matrices)
    for path in map(matrix_file, sections_of(config)):
        if path is not None and path not in matrices:
            matrices[path] = _read_matrix(folder / Path(path).expanduser())
    if matrices == config.matrices:
        return config
    path = matrix_file(config.population)
    if path is None or path not in matrices or stored_name(path) == path:
        return config.model_copy(update={"matrices": matrices})
    name = stored_name(path)
    population = config.population | {"matrix": name}
    return config.model_copy(update={"population": population, "matrices": {name: matrices[path]}})


def _read_matrix(file: Path) -> list[list[float]]:
    from simstudy.files.matrix import read_matrix  # most studies need no reader

    try:
        return read_matrix(file, bounded=True).values.tolist()
    except InputError as error:
        raise problem(error.reason, "population", "matrix") from None


def _unsuited_to(measure: Measure, population: Population) -> str | None:
    """Why the measure has no value in this population, if it has none."""
    if measure.needs_true_model and not population.has_model:
        return "needs the true factor model, and this population gives only responses. Remove the measure"
    return measure.unsuited_to(population)


def _checked_shapes(config: Config, conditions: list[Condition]) -> list[Shape]:
    """The shapes of these conditions' one population, once it is known to suit them and the measures."""
    condition = conditions[0]
    place: Place = ("population",) if config.design.own else ("design",)
    if config.faults:
        place = ("faults",)
    try:
        population = population_of(config, condition)
        population.check()
        for each in conditions:
            population.check_persons(each.persons)
    except (ValidationError, PydanticCustomError) as error:
        inner, message = explain_any(error)
        raise problem(message + _where(config, condition), *place, *inner) from None
    except InputError as error:
        raise problem(error.reason + _where(config, condition), *place) from None
    for _, place, method in config.methods():
        if isinstance(method, Measure) and (reason := _unsuited_to(method, population)):
            raise problem(f"{method.name} {reason}.{_where(config, condition)}", *place)
    shapes = population.shapes()
    if any(each.persons * items > MAX_CELLS for each in conditions for items, _ in shapes):
        raise problem(f"persons x items is over the limit of {MAX_CELLS:,}. Use fewer.", "design")
    return shapes
