"""The tables that a config declares."""

import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, field_validator, model_validator

from simstudy.config.design import FACTORS, Design
from simstudy.config.levels import Levels, as_list
from simstudy.errors import suggestion
from simstudy.methods import Label, Options, Real, Text, Whole, explain, problem

METHOD_KEYS = ("estimator", "smoother", "rule")
KEYS = (*FACTORS, *METHOD_KEYS)
RATES = ("indefinite", "correct", "under", "over", "failed")

_LEVELS: dict[str, TypeAdapter[Any]] = {}


def parse_levels(key: str, values: Any) -> tuple[Any, ...]:
    """Values of a factor or of a method key, read as the design reads them."""
    if key not in _LEVELS:
        _LEVELS[key] = TypeAdapter(
            Levels[Label] if key in METHOD_KEYS else Design.model_fields[key].rebuild_annotation()
        )
    return _LEVELS[key].validate_python(values)


def _known_key(key: str) -> str:
    if key not in KEYS:
        raise problem(f"'{key}' is not a factor or a kind of method. {suggestion(key, KEYS)}")
    return key


def plain_name(name: str) -> str:
    """A name that is safe as a file or folder name everywhere."""
    name = unicodedata.normalize("NFC", name)
    allowed = all(letter.isalnum() or letter in "_-. " for letter in name)
    if not (allowed and 0 < len(name.encode()) <= 100 and name[0] not in ".- " and name[-1] not in ". "):
        raise problem(
            f"{name[:60]!r} must be a plain name, not a path. Use up to 100 letters, digits, - and _."
        )
    return name


Key = Annotated[str, AfterValidator(_known_key)]
Name = Annotated[Text, AfterValidator(plain_name)]


class TableSpec(Options):
    """A rate, pooled over whatever the rows and columns leave out; or a count of conditions: those
    where a method is right more often than `threshold` (`above`), or than every other method (`wins`)."""

    title: Text = ""
    measure: Literal["correct", "under", "over", "failed", "indefinite", "above", "wins"] = "correct"
    threshold: Real = Field(default=95.0, ge=0, le=100)
    filter: dict[str, tuple[Any, ...]] = Field(default_factory=dict)
    rows: Levels[Key]
    columns: Levels[Key] = Field(default=(), exclude_if=lambda keys: not keys)

    @field_validator("filter", mode="before")
    @classmethod
    def _typed_filter(cls, entries: Any) -> Any:
        if not isinstance(entries, dict):
            return entries
        typed = {}
        for key, values in entries.items():
            try:
                typed[key] = parse_levels(_known_key(key), as_list(values))
            except ValidationError as error:
                raise problem(explain(error)[1], key) from None
        return typed

    @model_validator(mode="after")
    def _rows_are_not_columns(self) -> Self:
        if both := set(self.rows) & set(self.columns):
            raise problem(f"{min(both)} is among the rows too. Keep it in one place.", "columns")
        return self


class Published(Options):
    file: str
    replications: Whole = Field(ge=1)


class Tables(Options):
    show: dict[Name, TableSpec] = Field(min_length=1, max_length=200)
    published: Published | None = None

    @model_validator(mode="after")
    def _distinct_file_names(self) -> Self:
        if len({name.casefold() for name in self.show}) < len(self.show):
            raise problem(
                "two names differ only in letter case, so their files could clash. Rename one.", "show"
            )
        return self
