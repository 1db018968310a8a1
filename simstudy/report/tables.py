"""The tables that a config declares, or sensible ones if it declares none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simstudy.config.design import FACTORS
from simstudy.config.schema import Config
from simstudy.config.table_specs import METHOD_KEYS, RATES, TableSpec
from simstudy.report.summary import Summary

_TITLES = {
    "correct": "Percent with the right number of dimensions",
    "under": "Percent with too few dimensions",
    "over": "Percent with too many dimensions",
    "failed": "Percent with no answer",
    "indefinite": "Percent of indefinite matrices",
    "above": "Conditions above the threshold",
    "wins": "Conditions in which a method alone is best",
}


@dataclass(frozen=True, eq=False)
class Table:
    """`values` is NaN where nothing has been run. `scale` is the most that a cell can be."""

    name: str
    title: str
    row_keys: Sequence[str]
    column_keys: Sequence[str]
    rows: list[tuple[Any, ...]]
    columns: list[tuple[Any, ...]]
    values: np.ndarray
    incomplete: np.ndarray
    decimals: int
    scale: float

    def cell(self, row: int, column: int) -> str:
        value = self.values[row, column]
        return ("" if np.isnan(value) else f"{value:.{self.decimals}f}") + "*" * bool(
            self.incomplete[row, column]
        )


def build_tables(summary: Summary) -> tuple[list[Table], list[str]]:
    """The tables, and the names of those whose filter selects nothing in this design."""
    config = summary.config
    tables, empty = [], []
    for name, spec in (config.tables.show if config.tables else default_specs(config)).items():
        selected = select(summary.counts, spec.filter)
        if selected.empty:
            empty.append(name)
        else:
            tables.append(_table(name, spec, selected, config))
    return tables, empty


def default_specs(config: Config) -> dict[str, TableSpec]:
    factors = config.design.varied_factors()
    methods = [key for n, key in enumerate(METHOD_KEYS) if len({r.names[n] for r in config.recipes}) > 1] or [
        "rule"
    ]
    specs = {
        f"by-{factor}": TableSpec(
            title=f"{_TITLES['correct']}, by {factor}", rows=tuple(methods), columns=(factor,)
        )
        for factor in factors
    }
    conditions = tuple(factors or ["scales"])
    specs["correct"] = TableSpec(rows=conditions, columns=tuple(methods))
    specs["indefinite"] = TableSpec(measure="indefinite", rows=conditions, columns=("estimator",))
    return specs


def select(counts: pd.DataFrame, levels: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    keep = np.ones(len(counts), dtype=bool)
    for key, values in levels.items():
        keep &= counts[key].isin(values).to_numpy()
    return counts[keep]


def one_row_per_matrix(counts: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Indefiniteness belongs to the estimator, so recipes that share one must not count it twice."""
    identity = list(dict.fromkeys([*FACTORS, "estimator", *keys]))
    return (
        counts.sort_values("replications", ascending=False, kind="stable")
        .drop_duplicates(identity)
        .sort_index()
    )


def _table(name: str, spec: TableSpec, counts: pd.DataFrame, config: Config) -> Table:
    if spec.measure == "indefinite":
        counts = one_row_per_matrix(counts, [*spec.rows, *spec.columns])
    row_keys = [*_unnamed_methods(counts, [*spec.rows, *spec.columns]), *spec.rows]
    cells = counts.assign(
        hits=_hits(spec, counts), short=counts["replications"] < config.replications, conditions=1
    )
    if spec.measure == "wins":
        cells["short"] = cells.groupby(list(FACTORS))["short"].transform("any")
    column_keys = spec.columns or ("measure",)
    sums = (
        cells.assign(measure=spec.measure)
        .groupby([*row_keys, *column_keys])[["hits", "replications", "short", "conditions"]]
        .sum()
    )
    rate = spec.measure in RATES
    values = (
        (100 * sums["hits"] / sums["replications"]) if rate else sums["hits"].where(sums["replications"] > 0)
    )

    rows = _in_config_order({key[: len(row_keys)] for key in sums.index}, row_keys, config)
    columns = _in_config_order({key[len(row_keys) :] for key in sums.index}, column_keys, config)
    grid = pd.MultiIndex.from_tuples([(*row, *column) for row in rows for column in columns])
    shape = (len(rows), len(columns))
    return Table(
        name,
        spec.title or _TITLES[spec.measure],
        row_keys,
        column_keys,
        rows,
        columns,
        values.reindex(grid).to_numpy(dtype=float).reshape(shape),
        sums["short"].reindex(grid).to_numpy(dtype=float).reshape(shape) > 0,
        decimals=int(rate),
        scale=100.0 if rate else float(sums["conditions"].max()),
    )


def _hits(spec: TableSpec, counts: pd.DataFrame) -> pd.Series:
    if spec.measure in RATES:
        return counts[spec.measure]
    percent = 100 * counts["correct"] / counts["replications"]
    if spec.measure == "above":
        return percent > spec.threshold + 1e-9
    by_condition = [counts[factor] for factor in FACTORS]
    best = percent == percent.groupby(by_condition).transform("max")
    return best & (best.groupby(by_condition).transform("sum") == 1)


def _unnamed_methods(counts: pd.DataFrame, keys: list[str]) -> list[str]:
    """The method keys to add so that no cell averages over different methods."""
    recipes = counts[list(METHOD_KEYS)].drop_duplicates()
    named = [key for key in METHOD_KEYS if key in keys]
    added: list[str] = []

    def told_apart(by: list[str]) -> int:
        return len(recipes[by].drop_duplicates()) if by else 1

    for key in reversed(METHOD_KEYS):
        if key not in named and told_apart([*named, *added, key]) > told_apart([*named, *added]):
            added.insert(0, key)
    return added


def _in_config_order(
    labels: set[tuple[Any, ...]], keys: Sequence[str], config: Config
) -> list[tuple[Any, ...]]:
    levels = {factor: config.design.levels(factor) for factor in FACTORS} | {"measure": tuple(_TITLES)}
    levels |= dict(
        zip(METHOD_KEYS, zip(*(recipe.names for recipe in config.recipes), strict=True), strict=True)
    )
    ranks = [{level: rank for rank, level in enumerate(dict.fromkeys(levels[key]))} for key in keys]
    return sorted(labels, key=lambda label: [rank[level] for rank, level in zip(ranks, label, strict=True)])
