"""Rebuild one replication of a stored study, with everything in between as CSV."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.config.columns import METHOD_KEYS
from simstudy.config.design import Condition
from simstudy.config.own_code import look_for_code_in
from simstudy.config.populations import bank_name, own_modules, population_of
from simstudy.config.real_data import bank_of
from simstudy.config.schema import Config
from simstudy.errors import InputError, MethodError, RunError, listing, option
from simstudy.evidence import Evidence
from simstudy.methods import Method, UserMethod
from simstudy.populations import DataSet
from simstudy.populations.base import sampling_columns
from simstudy.populations.real import RealData
from simstudy.responses import Responses
from simstudy.retention import Recipe
from simstudy.saving.writing import csv_text
from simstudy.store.folder import Store
from simstudy.store.ledger import FAILED, NOT_RUN, Ledger
from simstudy.store.manifest import Manifest, conflicts, data_key, method_key
from simstudy.study.provenance import data_definitions, method_definitions
from simstudy.study.replicate import RESULT_COLUMNS, Block, RecipeResult, concrete

# How far a measure may lie from its stored value, which another machine may have computed.
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-3, 1e-4


@dataclass(frozen=True)
class Replay:
    """`notes` name the methods that were skipped, and why. `real` says that the persons are real ones."""

    condition: Condition
    files: dict[str, str]
    notes: list[str]
    real: bool


def replay(
    store: Store,
    levels: Mapping[str, str],
    replication: int,
    code_folder: str | None = None,
    data_file: Path | None = None,
) -> Replay:
    """The files of one replication, checked against its stored rows.

    `data_file` is where the condition's real responses are, if not under their name in this folder.
    """
    manifest = store.manifest()
    config = manifest.config
    condition = config.design.find_condition(levels)
    if not 1 <= replication <= config.replications:
        raise InputError(
            f"{option('replication')} should be from 1 to {config.replications}, but is {replication}."
        )
    look_for_code_in(code_folder, own_modules(config))
    config = _with_real_data(manifest, condition, data_file)
    for _, _, method in config.methods():
        if code_folder and isinstance(method, UserMethod):
            method.load(Path(code_folder))
    block = Block.of(config, condition, config.recipes, range(replication, replication + 1))
    if isinstance(block.population, UserMethod) and not code_folder:
        raise InputError(
            f"The population {block.population.method} is the study's own code. If you trust it, name its "
            f"folder with {option('code')}."
        )
    if changed := conflicts(manifest.definitions, data_definitions(config, [condition])):
        differences = listing(conflict.text for conflict in changed)
        raise InputError(f"{store.path} was made by other code: {differences}. Replay it with that version.")
    block, notes = _without_skipped_methods(block, manifest, bool(code_folder))
    data, evidence = next(block.data_sets())
    outcomes = [block.outcome(data, evidence, recipe) for recipe in block.recipes]
    _check_against_store(block, outcomes, Ledger(store, config, condition), config)

    for recipe, outcome in zip(block.recipes, outcomes, strict=True):
        for measure, value in zip(block.measures, outcome.values, strict=True):
            if isinstance(value, str):
                notes.append(f"{measure.name} has no value under {'/'.join(recipe.names)}: {value}")
    files = _data_files(data, block.population.analysed(data))
    files |= _analysis_files(data, evidence, block.recipes)
    files["decisions.csv"] = _decisions(block, outcomes)
    return Replay(condition, files, notes, bool(config.banks))


def _with_real_data(manifest: Manifest, condition: Condition, file: Path | None) -> Config:
    """The stored config, with the responses that the condition draws from, if any."""
    config = manifest.config
    population = population_of(config, condition)
    if not isinstance(population, RealData):
        if file:
            raise InputError(f"This condition draws from no response file. Remove {option('data')}.")
        return config
    from simstudy.config.bank_reader import file_digest  # most studies need no reader

    way_out = f"Name the study's own {population.data} with {option('data')}."
    if file is None and not Path(population.data).is_file():
        raise InputError(f"A stored study does not hold its responses. {way_out}")
    file = file or Path(population.data)
    if file_digest(file) != manifest.definitions[data_key(population.data)]:
        raise InputError(f"{file} is not the file that the stored rows came from. {way_out}")
    return config.with_banks({bank_name(population): bank_of(config, population, file)})


def _without_skipped_methods(block: Block, manifest: Manifest, own_code: bool) -> tuple[Block, list[str]]:
    """The block without the methods that must not run, and notes that name them.

    The user's own code runs only when asked for, and a changed method would not give its stored rows.
    """
    config = manifest.config
    changed = conflicts(manifest.definitions, method_definitions(config, own_code))
    notes = [f"Skipped a method that has changed since the run: {conflict.text}." for conflict in changed]
    keys = {conflict.key for conflict in changed}
    skipped: list[Method] = [m for kind, _, m in config.methods() if method_key(kind, m.name) in keys]
    if not own_code and (own := [m for _, _, m in config.methods() if isinstance(m, UserMethod)]):
        names = listing(dict.fromkeys(method.name for method in own))
        notes.append(
            f"Skipped {names}: the study's own code. If you trust it, name its folder with {option('code')}."
        )
        skipped += own
    recipes = [r for r in block.recipes if not any(m in skipped for m in (r.estimator, r.smoother, r.rule))]
    measures = [measure for measure in block.measures if measure not in skipped]
    return replace(block, recipes=tuple(recipes), measures=tuple(measures)), notes


def _check_against_store(block: Block, outcomes: list[RecipeResult], ledger: Ledger, config: Config) -> None:
    for recipe, outcome in zip(block.recipes, outcomes, strict=True):
        cell = config.recipes.index(recipe), block.replications[0] - 1
        answer = FAILED if outcome.dimensions is None else outcome.dimensions
        same = ledger.answers[cell] in (NOT_RUN, answer)
        for measure, value in zip(block.measures, outcome.numbers, strict=True):
            if ledger.measured[measure.name][cell]:
                stored = ledger.values[measure.name][cell]
                same &= np.isclose(stored, value, _RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE, equal_nan=True)
        if not same:
            raise RunError(
                f"{'/'.join(recipe.names)} does not give its stored answer here. Compare library versions."
            )


def _decisions(block: Block, outcomes: list[RecipeResult]) -> str:
    """The CSV with a row for each recipe."""
    columns = [column for column in RESULT_COLUMNS if column != "correct"]
    header = [*METHOD_KEYS, *columns, *(measure.name for measure in block.measures)]
    rows = [
        [*recipe.names, *(getattr(outcome, column) for column in columns), *outcome.numbers]
        for recipe, outcome in zip(block.recipes, outcomes, strict=True)
    ]
    return csv_text([header, *rows])


def _data_files(data: DataSet, analysed: Responses) -> dict[str, str]:
    """responses.csv has what the methods were given. persons.csv also has what was withheld from them."""
    names, items = analysed.names, analysed.by_item.tolist()
    if analysed.coded:
        items = [[code if code >= 0 else "" for code in item] for item in items]
    sampling = sampling_columns(analysed)
    files = {
        "responses.csv": csv_text([(*names, *sampling), *zip(*items, *sampling.values(), strict=True)]),
        "items.csv": _columns(data.item_parameters()),
        "persons.csv": _columns(data.person_parameters() | sampling_columns(data.responses)),
    }
    if data.model:
        files["population.csv"] = csv_text([names, *data.model.correlations.tolist()])
    return files


def _columns(columns: Mapping[str, Any]) -> str:
    return csv_text([columns, *zip(*columns.values(), strict=True)])


def _analysis_files(data: DataSet, evidence: Evidence, recipes: tuple[Recipe, ...]) -> dict[str, str]:
    """Each estimated and each smoothed matrix, and statistics.csv with what the rules compared."""
    matrices: dict[tuple[str, ...], np.ndarray] = {}
    steps: list[list[object]] = [[*METHOD_KEYS, "position", "observed", "threshold"]]
    for recipe in recipes:
        view = concrete(recipe, data).view(evidence)
        with suppress(MethodError):  # decisions.csv has the reason
            matrices["correlation", recipe.estimator.name] = view.estimate.matrix
            if recipe.rule.reads_matrix and recipe.smoother.repairs:
                matrices["smoothed", *recipe.names[:2]] = view.spectrum.matrix
        with suppress(MethodError):
            decision = recipe.rule.answer(view)
            for n, value in enumerate(() if decision.observed is None else decision.observed):
                threshold = "" if decision.threshold is None else decision.threshold[n]
                steps.append([*recipe.names, n + 1, value, threshold])
    files = {"statistics.csv": csv_text(steps)}
    for number, (parts, matrix) in enumerate(matrices.items()):
        name = "-".join(re.sub(r"\W", "_", part, flags=re.ASCII).lower() for part in parts)
        if f"{name}.csv" in files:
            name += f"-{number}"
        files[f"{name}.csv"] = csv_text([evidence.data.names, *matrix.tolist()])
    return files
