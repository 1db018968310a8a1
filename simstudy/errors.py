"""The errors that users see as one message, without a traceback."""

import difflib
from collections.abc import Iterable


class SimstudyError(Exception):
    """Base of every error that simstudy raises on purpose."""


class InputError(SimstudyError, ValueError):
    """A file, config or option that the user has to change."""


class RunError(SimstudyError):
    """The input was fine, but the work could not be finished."""


class MethodError(RunError):
    """A method gave no answer for one data set. A study records this as a failed replication."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def suggestion(word: object, choices: Iterable[str]) -> str:
    """The way out of a misspelt name: the nearest choice, or all of them."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(word).lower(), by_lowercase, n=1)
    if nearest:
        return f"Did you mean '{by_lowercase[nearest[0]]}'?"
    return f"Choose from: {listing(by_lowercase.values(), most=14)}."
