"""The errors that users see as one message, without a traceback."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar


def _as_keyword(keyword: str, value: object) -> str:
    return f"`{keyword}`" if value is None else f"{keyword}={value!r}"


# The command line replaces this, so that the same message names its flags.
SPELLING: ContextVar[Callable[[str, object], str]] = ContextVar("spelling", default=_as_keyword)


def option(keyword: str, value: object = None) -> str:
    """A keyword as this user types it: keep_codes=True in Python, --keep-codes on the command line."""
    return SPELLING.get()(keyword, value)


class SimstudyError(Exception):
    """Base of every error that simstudy raises on purpose."""


class InputError(SimstudyError, ValueError):
    """A file, config or option that the user has to change.

    Attributes
    ----------
    reason
        What is wrong, and where.
    fix
        The keywords to repeat the call with. Each replaces an earlier value, and None removes it.
    """

    def __init__(self, reason: str, fix: Mapping[str, object] | None = None) -> None:
        super().__init__(reason)
        self.reason, self.fix = reason, dict(fix or {})

    def __str__(self) -> str:
        keywords = ", ".join(f"{keyword}={value!r}" for keyword, value in self.fix.items())
        return f"{self.reason}\nCall it again with:\n  {keywords}" if keywords else self.reason


class RunError(SimstudyError):
    """The input was fine, but the work could not be finished."""


class MethodError(RunError):
    """A method gave no answer for one data set. A study records this as a failed replication."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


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
