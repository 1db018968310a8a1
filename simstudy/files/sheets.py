"""Asking which of a file's tables is meant."""

from collections.abc import Sequence
from pathlib import Path

from simstudy.errors import InputError, listing, option

_MOST_OFFERED = 3  # so that a refusal fits one screen
MOST_LISTED = 12


def which_sheet(path: Path, names: Sequence[str], kind: str) -> InputError:
    """The refusal that lists them, with a command for each of the first. `kind` says what they are."""
    return InputError(
        f"{path} has {len(names)} {kind}: {listing(names, MOST_LISTED)}. Choose one with {option('sheet')}.",
        {"sheet": names[0]} if names else None,
        {f"for {name}": {"sheet": name} for name in names[1:_MOST_OFFERED]},
    )
