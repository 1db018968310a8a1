"""The errors that users see as one message, without a traceback."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar

_LONGEST_NAME = 80  # a column may be named by its whole question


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
    alternatives
        Where other readings are plausible too, their keywords, each under the words that say when it holds.
    """

    def __init__(
        self,
        reason: str,
        fix: Mapping[str, object] | None = None,
        alternatives: Mapping[str, Mapping[str, object]] | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason, self.fix = reason, dict(fix or {})
        self.alternatives = {when: dict(other) for when, other in (alternatives or {}).items() if other}

    def __str__(self) -> str:
        return self.advised("Call it again with", _as_keywords)

    def advised(self, opening: str, spelled: Callable[[Mapping[str, object]], str]) -> str:
        """The reason, and below it each way out as `spelled` writes it."""
        if not self.fix:
            return self.reason
        ways = {opening: self.fix} | {f"Or, {when}": other for when, other in self.alternatives.items()}
        return "\n".join([self.reason, *(f"{lead}:\n  {spelled(fix)}" for lead, fix in ways.items())])


def _as_keywords(fix: Mapping[str, object]) -> str:
    return ", ".join(f"{keyword}={value!r}" for keyword, value in fix.items())


class RunError(SimstudyError):
    """The input was fine, but the work could not be finished."""


class MethodError(RunError):
    """A method gave no answer for one data set. A study records this as a failed replication."""


def counted(number: int, noun: str) -> str:
    """Such as "1 item" or "1,200 items"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    words = [str(name) for name in names]
    words = [word if len(word) <= _LONGEST_NAME else f"{word[: _LONGEST_NAME - 3]}..." for word in words]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def suggestion(word: object, choices: Iterable[str]) -> str:
    """The way out of a misspelt name: the nearest choice, or all of them."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(word).lower(), by_lowercase, n=1)
    if nearest:
        return f"Did you mean '{by_lowercase[nearest[0]]}'?"
    return f"Choose from: {listing(by_lowercase.values(), most=14)}."
