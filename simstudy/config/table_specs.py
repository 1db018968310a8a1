"""The tables and plots that a config declares."""

import unicodedata
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from simstudy.config.levels import Levels, as_list
from simstudy.methods import Options, Real, Text, Whole, problem

MOST_PANELS = 30
_LONGEST_NAME = 100  # bytes


def plain_name(name: str) -> str:
    """A name that is safe as a file or folder name everywhere."""
    name = unicodedata.normalize("NFC", name)
    allowed = all(letter.isalnum() or letter in "_-. " for letter in name)
    fits = 0 < len(name.encode()) <= _LONGEST_NAME
    # A leading dot hides a file, a leading minus reads as an option, and Windows drops a last dot or space.
    safe_ends = not name.startswith((".", "-", " ")) and not name.endswith((".", " "))
    if not (allowed and fits and safe_ends):
        way_out = f"Use up to {_LONGEST_NAME} letters, digits, - and _."
        raise problem(f"{name[:60]!r} must be a plain name, not a path. {way_out}")
    return name


PlainName = Annotated[Text, AfterValidator(plain_name)]


class TableSpec(Options):
    """A rate or a mean, pooled over whatever the rows and columns leave out; or a count of conditions:
    those where a method is right more often than `threshold` (`above`), or than every other (`wins`)."""

    title: Text = ""
    measure: Text = "correct"
    threshold: Real = Field(default=95.0, ge=0, le=100)
    filter: dict[str, Annotated[tuple[JsonValue, ...], BeforeValidator(as_list)]] = Field(
        default_factory=dict
    )
    rows: Levels[str]
    columns: Levels[str] = Field(default=(), exclude_if=lambda keys: not keys)
    standard_errors: bool = False
    decimals: Whole | None = Field(default=None, ge=0, le=10)

    @model_validator(mode="after")
    def _rows_are_not_columns(self) -> Self:
        if both := set(self.rows) & set(self.columns):
            raise problem(f"{min(both)} is among the rows too. Keep it in one place.", "columns")
        return self


class Published(Options):
    """`replications` is the publication's number for each condition."""

    file: str | None = None
    replications: Whole = Field(ge=1)


class Tables(Options):
    show: dict[PlainName, TableSpec] = Field(default_factory=dict, max_length=200)
    published: Published | None = None

    @model_validator(mode="after")
    def _distinct_file_names(self) -> Self:
        if len({name.casefold() for name in self.show}) < len(self.show):
            raise problem(
                "two names differ only in letter case, so their files could clash. Rename one.", "show"
            )
        return self


class Plots(Options):
    """`panels` splits the bars of right and wrong answers. `loops` are the nested loops, outermost first."""

    panels: str | None = None
    loops: Levels[str] | None = None
