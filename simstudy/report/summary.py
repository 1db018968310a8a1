"""Totals per condition and recipe, read one condition at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from simstudy.config.columns import METHOD_KEYS, RATES, TRUTH
from simstudy.config.schema import Config
from simstudy.methods import UserMethod
from simstudy.report.measure_habits import MeasureHabits
from simstudy.report.monte_carlo import wilson
from simstudy.report.pooling import estimate, methods_behind, once_each, pooled, totals_of
from simstudy.retention import Recipe
from simstudy.store.folder import Store
from simstudy.store.ledger import FAILED, Ledger
from simstudy.store.manifest import Manifest

# The level of a factor that a condition's design lacks, and the truth of a condition without rows.
BLANK = ""
# The column that `Summary.by_method` adds. No factor can have this name.
METHOD = "$method"
_EVERY_METHOD, _ANY_METHOD = "all methods", "(any)"


@dataclass(frozen=True, eq=False)
class Summary:
    """What a study's rows add up to.

    Attributes
    ----------
    counts
        A row per condition and recipe. The keys are categories, in the config's order, and `condition` is
        the condition's position. `replications` counts those that are done. Each rate and mean X has its sum
        `X`, the number of values `X.n`, and the Monte Carlo variance of that sum, `X.variance`. Under `rmse`
        they are those of the squared errors.
    errors
        How often each recipe (by position) failed with each message.
    outside
        How many stored rows are of an earlier, larger config.
    paired
        For `correct` or a measure, and a truth: recipes x recipes, over the data sets that both have, their
        number, the summed difference, and that sum's variance. Only if asked for.
    habits
        Of each of the config's measures.
    """

    store: Store
    manifest: Manifest
    counts: pd.DataFrame
    errors: Counter[tuple[int, str]]
    outside: int
    paired: dict[tuple[str, int | str], np.ndarray]
    habits: dict[str, MeasureHabits]

    @property
    def config(self) -> Config:
        return self.manifest.config

    @property
    def complete(self) -> bool:
        return not self.counts["incomplete"].any()

    @property
    def truths(self) -> list[int | str]:
        return [truth for truth in self.counts[TRUTH].cat.categories if truth != BLANK]

    @property
    def truth_range(self) -> str | None:
        """The lowest and highest truth, if it varies within a condition. Conditions then have no truth to be
        grouped by, since their own ranges are a matter of chance."""
        if all(isinstance(truth, int) for truth in self.truths):
            return None
        ends = [int(end) for truth in self.truths for end in str(truth).split(" to ")]
        return f"{min(ends)} to {max(ends)}"

    @property
    def rules_share_truths(self) -> bool:
        """Whether each condition has one truth for all rules. Rules at different levels have their own."""
        truths = self.by_recipe(TRUTH)
        return bool((truths == truths[:, :1]).all())

    def by_recipe(self, column: str) -> np.ndarray:
        """A column of `counts` as conditions x recipes."""
        return self.counts[column].to_numpy().reshape(-1, len(self.config.recipes))

    def whole(self, measure: str) -> float | None:
        """The most that a share can be, which is 100 or 1. None for any other mean."""
        if measure in self.habits:
            return self.habits[measure].whole
        return 100.0 if measure in RATES else None

    def kinds_behind(self, measure: str) -> tuple[str, ...]:
        """The kinds of method that a result depends on."""
        return self.habits[measure].kinds if measure in self.habits else methods_behind(measure, self.config)

    def method_labels(self, measure: str) -> list[str]:
        """A label for each recipe. Recipes that cannot differ in this result share one."""
        kinds, recipes = self.kinds_behind(measure), self.config.recipes
        if len(recipes) == 1 and "rule" in kinds:
            return recipe_labels(self.config)
        names = [_names_behind(recipe, kinds, of_the_count=measure not in self.habits) for recipe in recipes]
        distinct = list(dict.fromkeys(names))
        if len(distinct) == 1 and "rule" not in kinds:
            return [_EVERY_METHOD] * len(recipes)
        labels = dict(zip(distinct, shortest_labels(distinct), strict=True))
        return [labels[name] for name in names]

    def representatives(self, measure: str) -> dict[str, int]:
        """For each of the `method_labels`, the position of its recipe with the most values."""
        labels, totals = self.method_labels(measure), self.by_recipe(f"{measure}.n").sum(axis=0)
        fullest = {labels[recipe]: int(recipe) for recipe in np.argsort(totals, kind="stable")}
        return {name: fullest[name] for name in labels}

    def without_unused(self, counts: pd.DataFrame, measure: str, kept: Sequence[str]) -> pd.DataFrame:
        """Some rows of `counts`, with one level for all the methods that play no part under their rule. The
        kinds of method among `kept` stay as they are."""
        recipes, kinds = self.config.recipes, self.kinds_behind(measure)
        names = [_names_behind(recipe, kinds, of_the_count=measure not in self.habits) for recipe in recipes]
        columns = {}
        for kind, of_recipes in zip(kinds, zip(*names, strict=True), strict=True):
            if BLANK in of_recipes and kind not in kept:
                levels = np.array([name or _ANY_METHOD for name in of_recipes])
                order = dict.fromkeys([_ANY_METHOD, *counts[kind].cat.categories])
                columns[kind] = pd.Categorical(levels[counts.index % len(recipes)], list(order))
        return counts.assign(**columns)

    def by_method(self, measure: str, keys: Sequence[str] = ()) -> pd.DataFrame:
        """`pooled` for each of the `method_labels`, which come last in the index, under `METHOD`."""
        labels = self.method_labels(measure)
        column = pd.Categorical(labels * (len(self.counts) // len(labels)), list(dict.fromkeys(labels)))
        counts = once_each(self.counts.assign(**{METHOD: column}), [*keys, METHOD], measure)
        return pooled(counts, [*keys, METHOD], measure, self.whole(measure))

    def frame(self) -> pd.DataFrame:
        """Each rate in percent and each mean, with its Monte Carlo standard error."""
        keys = [*self.config.design.factors_in_use(), TRUTH, *METHOD_KEYS]
        columns = {key: _plain(self.counts[key]) for key in keys}
        columns["replications"] = self.counts["replications"]
        columns |= {rate: estimate(self.counts, rate)[0] for rate in RATES}
        columns["mcse"] = np.sqrt(columns["correct"] * (100 - columns["correct"]) / columns["replications"])
        ends = wilson(columns["correct"] / 100, columns["replications"].to_numpy())
        columns["correct_lower"], columns["correct_upper"] = (100 * end for end in ends)
        for name in self.config.means:
            columns[name], columns[f"{name}_mcse"] = estimate(self.counts, name)
            columns[f"{name}_n"] = self.counts[f"{name}.n"]
        columns["impossible_draws"] = self.counts["impossible_draws"]
        return pd.DataFrame(columns | {"incomplete": self.counts["incomplete"]})


def _names_behind(recipe: Recipe, kinds: Sequence[str], of_the_count: bool) -> tuple[str, ...]:
    """The recipe's methods of these kinds, with `BLANK` for those that its rule has no use for."""
    unused = []
    if of_the_count and "rule" in kinds and not recipe.rule.reads_matrix:
        # The failure of a user's estimator fails the row under any rule.
        unused = ["smoother"] if isinstance(recipe.estimator, UserMethod) else ["estimator", "smoother"]
    return tuple(BLANK if kind in unused else getattr(recipe, kind).name for kind in kinds)


def _plain(levels: pd.Series) -> pd.Series:
    """Categories as the numbers or the text that they are."""
    values = pd.Series([None if level == BLANK else level for level in levels], dtype=object)
    whole = pd.api.types.infer_dtype(values) == "integer"
    return values.astype("Int64") if whole and values.hasnans else values.infer_objects()


def summarise(store: Store, paired: bool = False) -> Summary:
    """Add up a study's rows. With `paired`, also the differences between its recipes."""
    manifest = store.manifest()
    config = manifest.config
    conditions = config.design.conditions()
    totals: dict[str, np.ndarray] = {}
    truths: list[int | str] = []
    outside = 0
    errors: Counter[tuple[int, str]] = Counter()
    differences: dict[tuple[str, int | str], np.ndarray] = {}
    habits = {measure.name: MeasureHabits(measure, config) for measure in config.measures}
    for position, condition in enumerate(conditions):
        ledger = Ledger(store, config, condition)
        for of_measure in habits.values():
            of_measure.see(ledger)
        for name, values in _totals(ledger).items():
            if name not in totals:
                totals[name] = np.zeros((len(conditions), len(values)), dtype=values.dtype)
            totals[name][position] = values
        of_recipes = _truths(ledger, config)
        truths += of_recipes
        errors.update(ledger.errors)
        outside += ledger.outside
        if not paired:
            continue
        for truth in set(of_recipes) - {BLANK}:
            scored = np.array([[own == truth] for own in of_recipes])
            right = np.where(ledger.done, (ledger.answers >= 0) & (ledger.answers == ledger.truth), np.nan)
            for name, values in ({"correct": right} | ledger.values).items():
                totals_here = _paired(np.where(scored, values, np.nan))
                differences[name, truth] = differences.get((name, truth), 0) + totals_here
    counts = pd.DataFrame(_keys(config, truths) | {name: values.ravel() for name, values in totals.items()})
    return Summary(store, manifest, counts, errors, outside, differences, habits)


def _keys(config: Config, truths: list[int | str]) -> dict[str, Any]:
    """The columns of `Summary.counts` that say which condition and recipe a row is of."""

    def categories(values: Sequence[Any], order: Sequence[Any]) -> pd.Categorical:
        rank = {level: position for position, level in enumerate(dict.fromkeys(order))}
        names = pd.Index([BLANK if level is None else level for level in rank], dtype=object)
        return pd.Categorical.from_codes([rank[value] for value in values], names)

    design, recipes = config.design, len(config.recipes)
    conditions = len(design.conditions())
    keys = {"condition": np.arange(conditions).repeat(recipes)}
    for factor in design.factors:
        levels = [condition.levels[factor] for condition in design.conditions()]
        keys[factor] = categories(levels, design.levels(factor)).repeat(recipes)
    in_order = sorted(set(truths), key=lambda truth: (isinstance(truth, str), truth))
    keys[TRUTH] = categories(truths, in_order)
    for kind, names in zip(METHOD_KEYS, zip(*(r.names for r in config.recipes), strict=True), strict=True):
        keys[kind] = categories(names * conditions, names)
    return keys


def _truths(ledger: Ledger, config: Config) -> list[int | str]:
    """Each recipe's truth in this condition: that of all the rows which are scored at its level."""
    levels = [recipe.rule.scored_level for recipe in config.recipes]
    by_level = {level: _truth(ledger.truth[np.array(levels) == level]) for level in set(levels)}
    return [by_level[level] for level in levels]


def _truth(of_rows: np.ndarray) -> int | str:
    """The rows' one truth, or their range: a population may vary it within a condition."""
    known = of_rows[of_rows >= 0]
    if not len(known):
        return BLANK
    return int(known[0]) if known.min() == known.max() else f"{known.min()} to {known.max()}"


def _totals(ledger: Ledger) -> dict[str, np.ndarray]:
    """One condition's columns of `Summary.counts`, with a value for each recipe."""
    done, answered = ledger.done, ledger.answers >= 0
    error = np.where(answered, ledger.answers.astype(np.float32) - ledger.truth, np.nan)
    n = done.sum(axis=1)
    totals = {
        "replications": n,
        "incomplete": ~np.all([done, *ledger.measured.values()], axis=(0, 2)),
        "fallback": ledger.flags["fallback"].sum(axis=1),
        "dropped_items": ledger.flags["dropped_items"].sum(axis=1),
        "impossible_draws": (done * ledger.impossible_draws).sum(axis=1),
    }
    rates = {"indefinite": ledger.flags["indefinite"], "failed": ledger.answers == FAILED}
    for name, flags in (rates | {"correct": error == 0, "under": error < 0, "over": error > 0}).items():
        hits = flags.sum(axis=1)
        variance = np.where(n == 1, np.nan, hits * (n - hits) / np.maximum(n, 1))
        totals.update(zip(totals_of(name), (hits, n, variance), strict=True))
    for name, values in ({"bias": error, "mae": np.abs(error), "rmse": error**2} | ledger.values).items():
        totals.update(zip(totals_of(name), _moments(values), strict=True))
    return totals


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each row's values: their sum, their number, and the sum's variance, which one value cannot tell."""
    known = ~np.isnan(values)
    n, total = known.sum(axis=1), values.sum(axis=1, where=known, dtype=float)
    squares = np.square(values - (total / np.maximum(n, 1))[:, None]).sum(axis=1, where=known)
    return total, n, np.where(n == 1, np.nan, squares * n / np.maximum(n - 1, 1))


def _paired(values: np.ndarray) -> np.ndarray:
    """An entry of `Summary.paired`, from recipes x replications with NaN where there is no value."""
    known, values = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    n, sums, squares = known @ known.T, values @ known.T, values**2 @ known.T
    total = sums - sums.T
    spread = np.maximum(n * (squares + squares.T - 2 * values @ values.T) - total**2, 0)
    return np.array([n, total, np.where(n == 1, np.nan, spread / np.maximum(n - 1, 1))])


def recipe_labels(config: Config) -> list[str]:
    return shortest_labels([recipe.names for recipe in config.recipes])


def shortest_labels(names: Sequence[tuple[str, ...]]) -> list[str]:
    """The fewest of their parts that tell these recipes apart, the later parts by preference."""
    positions = range(len(names[0]))
    for size in positions:
        for parts in reversed(list(combinations(positions, size + 1))):
            labels = [" / ".join(filter(None, (name[part] for part in parts))) for name in names]
            if all(labels) and len(set(labels)) == len(names):
                return labels
    raise ValueError("two recipes have the same names")
