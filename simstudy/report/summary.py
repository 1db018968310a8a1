"""Counts per condition and recipe, read one condition at a time."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simstudy.config.design import FACTORS
from simstudy.config.schema import Config
from simstudy.config.table_specs import METHOD_KEYS, RATES
from simstudy.files.writing import csv_text
from simstudy.store.folder import Store
from simstudy.store.ledger import FAILED, Ledger, read_ledger
from simstudy.store.manifest import Manifest


@dataclass(frozen=True, eq=False)
class Summary:
    """What a study's rows add up to.

    Attributes
    ----------
    counts
        A row per condition and recipe: how many `replications` are done, and how many of them were
        `indefinite`, `correct`, `under`, `over` or `failed`, used the `fallback`, or had an item `dropped`.
    errors
        How often each recipe (by position) failed with each message.
    paired
        Recipes x recipes, over the data sets that both have: their number, the summed difference in being
        right, and that sum's variance. Only if asked for.
    """

    store: Store
    manifest: Manifest
    counts: pd.DataFrame
    errors: Counter[tuple[int, str]]
    outside: int
    paired: np.ndarray | None

    @property
    def config(self) -> Config:
        return self.manifest.config

    @property
    def complete(self) -> bool:
        return bool((self.counts["replications"] == self.config.replications).all())

    def by_recipe(self, column: str) -> np.ndarray:
        """A column of `counts` as conditions x recipes."""
        return self.counts[column].to_numpy().reshape(-1, len(self.config.recipes))

    def csv(self) -> str:
        """Rates in percent of all replications; `mcse` is the Monte Carlo standard error of `correct`."""
        done = self.counts["replications"]
        table = self.counts[[*self.config.design.factors_in_use(), *METHOD_KEYS, "replications"]].copy()
        for rate in RATES:
            table[rate] = (100 * self.counts[rate] / done).round(6)
        table["mcse"] = np.sqrt(table["correct"] * (100 - table["correct"]) / done).round(6)
        if not self.complete:
            table["incomplete"] = done < self.config.replications
        return csv_text([table.columns, *table.itertuples(index=False)])


def summarise(store: Store, paired: bool = False) -> Summary:
    manifest = store.manifest()
    config = manifest.config
    conditions = config.design.conditions()
    counts, outside = [], 0
    errors: Counter[tuple[int, str]] = Counter()
    differences = np.zeros((3, len(config.recipes), len(config.recipes)))
    for condition in conditions:
        ledger = read_ledger(store, config, condition)
        truth = condition.population(config.scale_types).dimensions
        counts.append(_counts(ledger, truth))
        errors += ledger.errors
        outside += ledger.outside
        if paired:
            differences += _paired(ledger.answers == truth, ledger.done)
    keys = [(*condition, *recipe.names) for condition in conditions for recipe in config.recipes]
    frame = pd.DataFrame(keys, columns=[*FACTORS, *METHOD_KEYS])
    frame = frame.assign(**{name: np.concatenate([part[name] for part in counts]) for name in counts[0]})
    return Summary(store, manifest, frame, errors, outside, differences if paired else None)


def _counts(ledger: Ledger, truth: int) -> dict[str, np.ndarray]:
    flags = {
        "replications": ledger.done,
        "indefinite": ledger.indefinite,
        "correct": ledger.answers == truth,
        "under": (ledger.answers >= 0) & (ledger.answers < truth),
        "over": ledger.answers > truth,
        "failed": ledger.answers == FAILED,
        "fallback": ledger.fallback,
        "dropped": ledger.dropped,
    }
    return {name: flag.sum(axis=1) for name, flag in flags.items()}


def _paired(right: np.ndarray, done: np.ndarray) -> np.ndarray:
    wins = right.astype(float) @ (done & ~right).T
    n = done.astype(float) @ done.T
    total = wins - wins.T
    # Conditions are fixed, so only the variation within each one is Monte Carlo error.
    variance = (n * (wins + wins.T) - total**2) / np.where(n > 1, n - 1, np.nan)
    return np.array([n, total, np.where(n > 0, variance, 0.0)])


def recipe_labels(config: Config) -> list[str]:
    """The shortest names that tell the recipes apart."""
    names = [recipe.names for recipe in config.recipes]
    for parts in ((2,), (1,), (0,), (1, 2), (0, 2), (0, 1), (0, 1, 2)):
        if len({tuple(name[part] for part in parts) for name in names}) == len(names):
            break
    return [" / ".join(name[part] for part in parts) for name in names]
