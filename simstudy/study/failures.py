"""What never worked in a stored study. It is read from the rows, so a repeated run finds the same."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import pandas as pd

from simstudy.config.columns import TRUTH
from simstudy.config.design import Condition
from simstudy.config.populations import population_of
from simstudy.config.schema import Config
from simstudy.errors import RunError, option
from simstudy.methods import UserMethod
from simstudy.populations.user import UserPopulation
from simstudy.store.folder import Store
from simstudy.store.frames import condition_rows
from simstudy.store.ledger import Ledger
from simstudy.store.manifest import method_key
from simstudy.study.provenance import population_keys


class Unproven(NamedTuple):
    """A user's function that no stored answer or value rests on.

    Attributes
    ----------
    keys
        Where it stands among the definitions.
    conditions
        The keys of a population's conditions.
    failure
        How it failed. None if no failure is known to be its own.
    """

    kind: str
    name: str
    keys: frozenset[str]
    conditions: tuple[str, ...] = ()
    failure: str | None = None


def refuse_false_success(store: Store, config: Config) -> None:
    """Raise `RunError` if no row has an answer, or if a user's function failed whenever it was called."""
    conditions = config.design.conditions()
    unproven = _unproven_methods(store, config, (condition.key for condition in conditions))
    retry = f"run again with {option('retry_failed', True)}"
    broken = [f"{each.name} never worked: {each.failure}." for each in unproven if each.failure]
    if not broken:
        broken = list(islice(_conditions_without_data(store, config), 1))
    if broken:
        raise RunError(f"{' '.join(broken)} All rows are saved in {store.path}. Mend the code, and {retry}.")
    reason = None
    for condition in conditions:
        ledger = Ledger(store, config, condition)
        if (ledger.answers >= 0).any():
            return
        reason = reason or ledger.first_error
    if reason:
        raise RunError(
            f"No row in {store.path} has an answer. The first reason: {reason}. If the cause lies outside "
            f"the config, remove it and {retry}. Otherwise add other methods, or run a changed study with "
            f"another {option('out')}."
        )


def unproven_functions(store: Store, config: Config) -> list[Unproven]:
    """The config's own populations and methods that no stored answer rests on."""
    return [*_unproven_populations(store, config), *_unproven_methods(store, config, store.condition_keys())]


def _own_populations(config: Config) -> Iterator[tuple[Condition, UserPopulation]]:
    """Each condition that a user's function draws, and that function."""
    if not config.design.own:
        return
    for condition in config.design.conditions():
        if isinstance(population := population_of(config, condition), UserPopulation):
            yield condition, population


def _gave_data(store: Store, key: str) -> bool:
    """Whether a user's population gave a data set in this condition. Only then does a row know the truth."""
    return any(block[TRUTH].null_count < len(block) for block in store.blocks(key, [TRUTH]))


def _conditions_without_data(store: Store, config: Config) -> Iterator[str]:
    """A sentence on each condition in which a user's population always failed."""
    for condition, population in _own_populations(config):
        if _gave_data(store, condition.key):
            continue
        if reason := Ledger(store, config, condition).first_error:
            yield f"{population.method} gave no data set for {config.design.describe(condition)}: {reason}."


def _unproven_populations(store: Store, config: Config) -> Iterator[Unproven]:
    """The user's populations that gave no data set in any stored condition."""
    # Stored conditions that the config leaves out may be any population's, so they count for each.
    left_out = set(store.condition_keys()) - {condition.key for condition in config.design.conditions()}
    conditions: dict[str, set[str]] = {}
    keys: dict[str, set[str]] = {}
    for condition, population in _own_populations(config):
        conditions.setdefault(population.method, set(left_out)).add(condition.key)
        keys.setdefault(population.method, set()).update(population_keys(population, condition))
    for name, own in conditions.items():
        if not any(_gave_data(store, key) for key in own):
            yield Unproven("population", name, frozenset(keys[name]), tuple(own))


def _unproven_methods(store: Store, config: Config, condition_keys: Iterable[str]) -> list[Unproven]:
    """The user's estimators, smoothers, rules and measures that never worked in these conditions."""
    own = {(kind, m.name): m for kind, _, m in config.methods() if isinstance(m, UserMethod)}
    failures: dict[tuple[str, str], str | None] = dict.fromkeys(own)
    tables = (table for key in condition_keys for table in condition_rows(store, key))
    while failures and (table := next(tables, None)) is not None:
        for kind, name in list(failures):
            if kind != "measure":
                worked, failure = _as_part_of_recipes(kind, own[kind, name], table.to_pandas(), config)
            elif name in table.column_names:
                worked, failure = _as_measure(name, table.filter(table[name].is_valid()).to_pandas())
            else:
                continue
            if worked:
                del failures[kind, name]
            else:
                failures[kind, name] = failures[kind, name] or failure
    return [
        Unproven(kind, name, frozenset([method_key(kind, name)]), failure=failure)
        for (kind, name), failure in failures.items()
    ]


def _as_measure(name: str, rows: pd.DataFrame) -> tuple[bool, str | None]:
    """Whether it has a value in these rows, and its failure. It is called only where there is an answer."""
    called = rows["dimensions"].notna().any()
    return rows[name].notna().any(), "it has no value in any row" if called else None


def _as_part_of_recipes(
    kind: str, method: UserMethod, rows: pd.DataFrame, config: Config
) -> tuple[bool, str | None]:
    """Whether an answer in these rows rests on it, and its first failure."""
    rows = rows[rows[kind] == method.name]
    own_errors = (error for error in rows["error"].dropna() if error.startswith(f"{method.method} "))
    answered = rows[rows["dimensions"].notna()]
    if kind == "smoother":  # it is called only on an indefinite matrix that a rule reads
        without_matrix = [recipe.rule.name for recipe in config.recipes if not recipe.rule.reads_matrix]
        answered = answered[answered["indefinite"] & ~answered["rule"].isin(without_matrix)]
    return not answered.empty, next(own_errors, None)
