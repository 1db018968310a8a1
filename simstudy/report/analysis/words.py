"""Numbers and lists as they stand in a sentence."""

import math
from collections.abc import Iterable

LISTED = 10  # in a manuscript, a longer list belongs in a table
SIGNIFICANCE = 0.05


def joined(words: Iterable[object], most: int | None = None) -> str:
    """`a, b and c`, or with `most`, `a, b and 7 more`."""
    parts = [str(word) for word in words]
    if most is not None and len(parts) > most + 1:
        parts[most:] = [f"{len(parts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def decimal(value: float | None, style: str = "z.2f") -> str:
    """Empty where there is no value."""
    return "" if value is None or math.isnan(value) else format(value, style)


def probability(value: float) -> str:
    """Never rounded to certainty."""
    if value > 0.99:
        return "above 0.99"
    return "below 0.01" if value < 0.01 else f"{value:.2f}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{decimals_beside(value, SIGNIFICANCE, 3)}f}"


def decimals_beside(value: float, limit: float, usual: int = 2) -> int:
    """The `usual` decimals, or as many as keep a value below the `limit` from being rounded up to it."""
    while value < limit <= round(value, usual):
        usual += 1
    return usual


def span(values: list[float], decimals: int = 2) -> str:
    low, high = f"{min(values):z.{decimals}f}", f"{max(values):z.{decimals}f}"
    return low if low == high else f"between {low} and {high}"


def percent(share: float) -> str:
    """Never rounded to none or all."""
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def proper(estimator: str) -> str:
    return "Pearson" if estimator == "pearson" else estimator


def clipped(label: str, most: int) -> str:
    """On one line, and cut in the middle: long names of items tend to start alike."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in label).split())
    return text if len(text) <= most else f"{text[: most // 3]}...{text[most // 3 + 3 - most :]}"
