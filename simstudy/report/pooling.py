"""From a summary's `counts` to estimates: choosing rows, and pooling them with their Monte Carlo error."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from simstudy.config.columns import METHOD_KEYS, RATES
from simstudy.config.schema import Config
from simstudy.report.monte_carlo import wilson


def totals_of(measure: str) -> list[str]:
    """The columns of `counts` that `estimate` needs. They add up over conditions."""
    return [measure, f"{measure}.n", f"{measure}.variance"]


def estimate(totals: Any, measure: str) -> tuple[Any, Any]:
    """A percent or a mean, and its Monte Carlo standard error, from one row of totals or from many.

    Conditions are fixed, so only the variation within each one is Monte Carlo error.
    """
    total, n, variance = (np.asarray(totals[column], dtype=float) for column in totals_of(measure))
    scale = 100 if measure in RATES else 1
    with np.errstate(divide="ignore", invalid="ignore"):
        value, error = scale * total / n, scale * np.sqrt(variance) / n
        if measure == "rmse":  # by the delta method
            value = np.sqrt(value)
            error = np.where(value > 0, error / (2 * value), error)
    return value, error


def select(counts: pd.DataFrame, levels: Mapping[str, Sequence[Any]], config: Config) -> pd.DataFrame:
    """The rows with one of these levels of each key. Levels are read as the config reads them."""
    keep = np.ones(len(counts), dtype=bool)
    for key, written in levels.items():
        column = counts[key].array
        found = [find_level(counts, key, level, config) for level in written]
        keep &= np.isin(
            column.codes, [column.categories.get_loc(level) for level in found if level is not None]
        )
    return counts[keep]


def find_level(counts: pd.DataFrame, key: str, written: Any, config: Config) -> Any:
    """The key's level that `written` means, or None."""
    if key in config.design.factors:
        return config.design.find_level(key, written)
    levels, text = counts[key].cat.categories, str(written)
    loosely = {str(level).casefold(): level for level in levels}
    exactly = {str(level): level for level in levels}
    return exactly.get(text, loosely.get(text.casefold().removesuffix(".0")))


def pooled(counts: pd.DataFrame, keys: Sequence[str], measure: str, whole: float | None) -> pd.DataFrame:
    """For each combination of the keys' levels: `value`, `error`, the ends `low` and `high` of its 95%
    interval, `n`, `replications` and `incomplete`. `whole` is the most that a share can be, or None.
    """
    variance = f"{measure}.variance"
    groups = counts.assign(**{".unknown": counts[variance].isna()}).groupby(list(keys), observed=True)
    sums = groups[[*totals_of(measure), "replications", "incomplete", ".unknown"]].sum()
    sums[variance] = sums[variance].where(sums[".unknown"] == 0)
    value, error = estimate(sums, measure)
    found = {"value": value, "error": error, "n": sums[f"{measure}.n"], "replications": sums["replications"]}
    found["low"], found["high"] = _interval(value, error, found["n"].to_numpy(), whole)
    return pd.DataFrame(found | {"incomplete": sums["incomplete"] > 0}, index=sums.index)


def _interval(value: np.ndarray, error: np.ndarray, n: np.ndarray, whole: float | None) -> tuple[Any, Any]:
    """A share's is that of one binomial sample, which is too wide if the pooled conditions differ."""
    if whole:
        low, high = wilson(value / whole, n)
        return whole * low, whole * high
    half = stdtrit(n - 1, 0.975) * np.where(error > 0, error, np.nan)
    return value - half, value + half


def methods_behind(measure: str, config: Config) -> tuple[str, ...]:
    """The kinds of method that can change a result."""
    if measure == "indefinite":
        return METHOD_KEYS[:1]
    # A measure with a model gets that model's fit in place of the decision.
    of_the_matrix = any(
        member.name == measure and (member.model or not member.needs_decision) for member in config.measures
    )
    return METHOD_KEYS[:2] if of_the_matrix else METHOD_KEYS


def without_repeats(counts: pd.DataFrame, keys: Sequence[str], measure: str, config: Config) -> pd.DataFrame:
    """Recipes that share a result must not count it twice, unless `keys` tell them apart."""
    return once_each(counts, [*methods_behind(measure, config), *keys], measure)


def once_each(counts: pd.DataFrame, keys: Sequence[str], measure: str) -> pd.DataFrame:
    """Of a condition's rows that the keys do not tell apart, the one with the most values."""
    identity = list(dict.fromkeys(["condition", *keys]))
    if set(METHOD_KEYS) <= set(identity):
        return counts
    fullness = [column for column in ("replications", f"{measure}.n") if column in counts]
    fullest_first = counts.sort_values(fullness, ascending=False, kind="stable")
    return fullest_first.drop_duplicates(identity).sort_index()
