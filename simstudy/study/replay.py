"""Rebuild one replication of a stored study, with everything in between as CSV."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from simstudy.config.design import FACTORS, Condition
from simstudy.config.loading import look_for_code_in
from simstudy.config.schema import Config
from simstudy.config.table_specs import METHOD_KEYS, parse_levels
from simstudy.errors import InputError, MethodError, RunError, listing, suggestion
from simstudy.evidence import Evidence
from simstudy.files.writing import csv_text
from simstudy.methods import UserMethod
from simstudy.populations import DataSet
from simstudy.retention import Recipe
from simstudy.store.folder import Store
from simstudy.store.ledger import FAILED, NOT_RUN, read_ledger
from simstudy.store.manifest import conflicts
from simstudy.study.provenance import definitions
from simstudy.study.replicate import Block, Outcome, outcome


@dataclass(frozen=True)
class Replay:
    """`skipped` are the recipes with the user's own code, which runs only when asked for."""

    condition: Condition
    files: dict[str, str]
    skipped: list[Recipe]


def replay(
    store: Store, levels: Mapping[str, str], replication: int, code_folder: str | None = None
) -> Replay:
    manifest = store.manifest()
    config = manifest.config
    condition = _find_condition(config, levels)
    if not 1 <= replication <= config.replications:
        raise InputError(f"--replication should be from 1 to {config.replications}, but is {replication}.")
    look_for_code_in(code_folder)
    if changed := list(conflicts(manifest.definitions, definitions(config, own_code=bool(code_folder)))):
        raise InputError(
            f"{store.path} was made by other code: {listing(changed)}. Replay it with that version."
        )
    skipped = [
        r
        for r in config.recipes
        if not code_folder and any(isinstance(m, UserMethod) for m in (r.smoother, r.rule))
    ]
    recipes = tuple(recipe for recipe in config.recipes if recipe not in skipped)
    block = Block.of(config, condition, recipes, range(replication, replication + 1))
    data, evidence = next(block.data_sets())

    stored = read_ledger(store, config, condition).answers[:, replication - 1]
    decisions: list[list[object]] = [[*METHOD_KEYS, "true_dimensions", *Outcome._fields]]
    for recipe in recipes:
        result = outcome(evidence, recipe, data)
        answer = FAILED if result.dimensions is None else result.dimensions
        if stored[config.recipes.index(recipe)] not in (NOT_RUN, answer):
            raise RunError(
                f"{'/'.join(recipe.names)} does not give its stored answer here. Compare library versions."
            )
        decisions.append([*recipe.names, block.population.dimensions, *result])
    files = _data_files(data) | _analysis_files(evidence, recipes)
    return Replay(condition, files | {"decisions.csv": csv_text(decisions)}, skipped)


def _find_condition(config: Config, levels: Mapping[str, str]) -> Condition:
    conditions = config.design.conditions()
    for factor, text in levels.items():
        if factor not in ("condition", *FACTORS):
            raise InputError(f"'{factor}' is not a factor. {suggestion(factor, FACTORS)}")
        try:
            wanted = text if factor == "condition" else parse_levels(factor, text)[0]
        except ValidationError:
            wanted = None
        conditions = [
            c for c in conditions if getattr(c, "key" if factor == "condition" else factor) == wanted
        ]
        if not conditions:
            known = "a stored row's" if factor == "condition" else listing(config.design.levels(factor))
            raise InputError(f"The design has no {factor}={text}. Choose from: {known}.")
    if len(conditions) > 1:
        raise InputError(f"{len(conditions)} conditions match. Name one, for example: {conditions[0]}")
    return conditions[0]


def _data_files(data: DataSet) -> dict[str, str]:
    names = data.responses.names
    responses = (
        [code if code >= 0 else "" for code in person] for person in data.responses.by_item.T.tolist()
    )
    parameters, persons = data.item_parameters(), data.person_parameters()
    return {
        "responses.csv": csv_text([names, *responses]),
        "items.csv": csv_text([parameters, *zip(*parameters.values(), strict=True)]),
        "persons.csv": csv_text([persons, *zip(*persons.values(), strict=True)]),
    }


def _analysis_files(evidence: Evidence, recipes: tuple[Recipe, ...]) -> dict[str, str]:
    matrices: dict[tuple[str, ...], np.ndarray] = {}
    steps: list[list[object]] = [[*METHOD_KEYS, "position", "observed", "threshold"]]
    for recipe in recipes:
        try:
            matrices["correlation", recipe.estimator.name] = recipe.view(evidence).estimate.matrix
            if recipe.rule.reads_matrix and recipe.smoother.repairs:
                repair = recipe.view(evidence).repair
                matrices["smoothed", *recipe.names[:2]] = repair.spectrum.matrix
            decision = recipe.decide(evidence)
        except MethodError:
            continue  # decisions.csv has the reason
        for n, value in enumerate(() if decision.observed is None else decision.observed):
            steps.append(
                [*recipe.names, n + 1, value, "" if decision.threshold is None else decision.threshold[n]]
            )
    files = {"statistics.csv": csv_text(steps)}
    for number, (parts, matrix) in enumerate(matrices.items()):
        name = "-".join(re.sub(r"\W", "_", part, flags=re.ASCII).lower() for part in parts)
        name += f"-{number}" if f"{name}.csv" in files else ""
        files[f"{name}.csv"] = csv_text([evidence.data.names, *matrix.tolist()])
    return files
