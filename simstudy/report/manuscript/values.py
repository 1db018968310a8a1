"""A config's values as they stand in a sentence."""

from dataclasses import dataclass
from typing import Any

from simstudy.report.analysis.words import joined

NOTATION = {
    "U(": "U(a, b) is a value drawn uniformly from a to b, in whole numbers for a count",
    "U{": "U{a, b, c} is one of these, each as likely",
    "N(": "N(mean, SD) is a normal value",
    "LN(": "LN(median, SD of the logarithm) is a lognormal value",
}
_LONGEST_LIST = 120  # characters; a longer one is for the config to give
# Those that a reader could not guess.
_OPTION_NAMES = {
    "icc": "intraclass correlation of the factors",
    "unique_icc": "intraclass correlation of the errors",
    "sds": "SDs",
    "biased": "biased items",
    "rmsea": "RMSEA",
}
_PLACEMENTS = {"first": " at the start of the form", "last": " at the end of the form"}


@dataclass(frozen=True)
class Varied:
    """Stands for all the numbers that one factor of the design puts into a setting."""

    text: str


def either(words: list[str]) -> str:
    """`a, b or c`."""
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def value_words(value: Any) -> str:
    if isinstance(value, Varied):
        return value.text
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:.10g}"
    if isinstance(value, list):
        text = f"[{', '.join(map(value_words, value))}]"
        return text if len(text) <= _LONGEST_LIST else f"as the config lists them ({len(value):,} entries)"
    if isinstance(value, dict):
        return _distribution(value) or f"({option_words(value)})"
    return "none" if value is None else str(value)


def option_words(options: dict[str, Any]) -> str:
    """`draws = 100, percentile = 95`, without those that are not set."""
    given = {name: value for name, value in options.items() if value not in (None, [], {})}
    names = {name: _OPTION_NAMES.get(name, name.replace("_", " ")) for name in given}
    return ", ".join(f"{names[name]} = {value_words(value)}" for name, value in given.items())


def _distribution(written: dict[str, Any]) -> str | None:
    """In the notation of `NOTATION`, or None if it is no distribution."""
    match written:
        case _ if len(written) != 1:
            return None
        case {"uniform": [low, high]} | {"uniform": {"low": low, "high": high}}:
            return f"U({value_words(low)}, {value_words(high)})"
        case {"uniform": {"mean": mean, "sd": sd}}:
            return f"uniform with mean {value_words(mean)} and SD {value_words(sd)}"
        case {"normal": {"mean": mean, "sd": sd}}:
            return f"N({value_words(mean)}, {value_words(sd)})"
        case {"lognormal": {"median": median, "sigma": sigma}}:
            return f"LN({value_words(median)}, {value_words(sigma)})"
        case {"choice": [*choices]}:
            return f"U{{{', '.join(map(value_words, choices))}}}"
        case {"fixed": fixed}:
            return value_words(fixed)
    return None


def item_words(choice: Any) -> str:
    """The items that a fault chooses, in any of the ways to write them."""
    if isinstance(choice, list):
        choice = {"numbers": choice}
    elif not isinstance(choice, dict) or _distribution(choice):
        choice = {"share": choice}
    if numbers := choice.get("numbers"):
        return f"items {joined(map(value_words, numbers))}"
    items, scales = "the items", choice.get("scales")
    if scales:
        numbers = joined(map(value_words, scales)) if isinstance(scales, list) else value_words(scales)
        items += " of each scale" if scales == "each" else f" of each scale numbered {numbers}"
    placement = _PLACEMENTS.get(choice.get("placement", ""), "")
    if choice.get("share") is not None:
        return f"a share of {value_words(choice['share'])} of {items}{placement}"
    if choice.get("count") is not None:
        return f"{value_words(choice['count'])} of {items}{placement}"
    return f"all {items}"
