"""How exactly a study knows its results, and how that is printed.

A share gets an interval, since its standard error is 0 where all its replications agree, however few they
are. A mean gets its standard error.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

_Z = 1.959964  # of a 95% interval
_USUAL_MARGIN = 2  # in percentage points: enough to rank rules that differ in a way that matters

INTERVAL_NOTE = "95% Monte Carlo intervals are in brackets."
ERROR_NOTE = "Monte Carlo standard errors are in parentheses."
NO_ERROR_NOTE = "A mean has none where its values did not vary, or where a condition has a single value."
NO_ERRORS_NOTE = (
    "No mean has a Monte Carlo error, since the values did not vary, or a condition has a single value."
)


def wilson(share: Any, n: Any) -> tuple[Any, Any]:
    """The ends of Wilson's (1927) 95% interval for a share of n. They are NaN where n is 0."""
    shrink = _Z**2 / np.where(n > 0, n, np.nan)
    centre = (share + shrink / 2) / (1 + shrink)
    half = np.sqrt(shrink * share * (1 - share) + shrink**2 / 4) / (1 + shrink)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def paired_interval(n: Any, total: Any, variance: Any) -> tuple[Any, Any]:
    """The ends of a 95% interval for the difference of two shares on the same n data sets.

    `total` sums the differences of -1, 0 or 1, and `variance` is that sum's. As in Bonett & Price (2012),
    one data set is added in favour of each method, so two methods that always agreed may still differ.
    """
    added_squares = 2 + 2 * total**2 / (n * (n + 2))
    centre, half = total / (n + 2), _Z * np.sqrt(variance + added_squares) / (n + 2)
    return np.maximum(centre - half, -1), np.minimum(centre + half, 1)


def with_interval(value: float, low: float, high: float, decimals: int, sign: str = "") -> str:
    """As `100.0 [86.2, 100.0]`. The ends are rounded outwards, so that they never meet."""
    if math.isnan(value):
        return ""
    text = f"{value:{sign}z.{decimals}f}"
    if math.isnan(low):
        return text
    scale = 10**decimals
    low, high = math.floor(round(low * scale, 6)) / scale, math.ceil(round(high * scale, 6)) / scale
    return f"{text} [{low:z.{decimals}f}, {high:z.{decimals}f}]"


def with_error(value: float, error: float, decimals: int, sign: str = "") -> str:
    """As `0.25 (0.04)`. An error of 0 would claim that the mean is exact, so it is left out."""
    if math.isnan(value):
        return ""
    text = f"{value:{sign}z.{decimals}f}"
    if not error > 0:
        return text
    if round(error, decimals) == 0:
        return f"{text} (<{10**-decimals:.{decimals}f})"
    return f"{text} ({error:.{decimals}f})"


def uncertainty_note(cells: Iterable[str]) -> str:
    """What explains these cells, which `with_interval` or `with_error` wrote. Empty if all are empty."""
    numbers = [cell for cell in cells if any(map(str.isdigit, cell))]
    means = [cell for cell in numbers if "[" not in cell]
    with_errors = [cell for cell in means if "(" in cell]
    sentences = [INTERVAL_NOTE] if len(means) < len(numbers) else []
    if with_errors:
        sentences.append(ERROR_NOTE)
    if len(with_errors) < len(means):
        sentences.append(NO_ERROR_NOTE if with_errors else NO_ERRORS_NOTE)
    return " ".join(sentences)


def precision_sentences(replications: int) -> list[str]:
    """What so many replications can tell of a percent in one condition."""
    error = 50 / math.sqrt(replications)
    margin = 100 * (0.5 - wilson(0.5, replications)[0])
    perfect = math.floor(1000 * wilson(1.0, replications)[0]) / 10
    return [
        f"A percent in one condition has a Monte Carlo standard error of up to {error:.2g} points, "
        f"and a 95% interval of up to {margin:.2g} points each way.",
        f"{replications:,} right of {replications:,} shows a true rate of at least {perfect}%.",
    ]


def advice_on_replications(replications: int) -> list[str]:
    """How many would give the usual margin, if these do not."""
    needed = math.ceil(_Z**2 * ((50 / _USUAL_MARGIN) ** 2 - 1))
    if replications >= needed:
        return []
    return [f"For {_USUAL_MARGIN} points each way, a cell needs {needed:,} data sets, which may be pooled."]
