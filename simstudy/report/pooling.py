"""From a summary's `counts` to estimates: choosing rows, and pooling them with their Monte Carlo error."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simstudy.config.columns import METHOD_KEYS, RATES
from simstudy.config.schema import Config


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


def pooled(counts: pd.DataFrame, keys: Sequence[str], measure: str) -> pd.DataFrame:
    """`value`, `error`, `n`, `replications` and `incomplete`, for each combination of the keys' levels."""
    variance = f"{measure}.variance"
    groups = counts.assign(**{".unknown": counts[variance].isna()}).groupby(list(keys), observed=True)
    sums = groups[[*totals_of(measure), "replications", "incomplete", ".unknown"]].sum()
    sums[variance] = sums[variance].where(sums[".unknown"] == 0)
    value, error = estimate(sums, measure)
    found = {"value": value, "error": error, "n": sums[f"{measure}.n"], "replications": sums["replications"]}
    return pd.DataFrame(found | {"incomplete": sums["incomplete"] > 0}, index=sums.index)


def methods_behind(measure: str, config: Config) -> tuple[str, ...]:
    """The kinds of method that can change a result."""
    if measure == "indefinite":
        return METHOD_KEYS[:1]
    of_the_matrix = any(member.name == measure and not member.needs_decision for member in config.measures)
    return METHOD_KEYS[:2] if of_the_matrix else METHOD_KEYS


def without_repeats(counts: pd.DataFrame, keys: Sequence[str], measure: str, config: Config) -> pd.DataFrame:
    """Recipes that share a result must not count it twice, unless `keys` tell them apart."""
    identity = list(dict.fromkeys(["condition", *methods_behind(measure, config), *keys]))
    if set(METHOD_KEYS) <= set(identity):
        return counts
    fullest_first = counts.sort_values("replications", ascending=False, kind="stable")
    return fullest_first.drop_duplicates(identity).sort_index()
