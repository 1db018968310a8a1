"""Validated options, and the tables through which configs and commands find a method by name."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from simstudy.errors import InputError, MethodError, suggestion
from simstudy.numerics.global_generators import seed_for, seeded
from simstudy.r.function import RFunction
from simstudy.source_digest import function_digest, import_current, module_digest

_IN_PYTHON = re.compile(r"[\w.]+:\w+")
_IN_R = re.compile(r"[^\0\n]+\.[Rr]:[\w.]+")
_LONGEST_QUOTE = 60  # characters of a wrong value that a message repeats
_ROUNDING = 1e-8  # allowed in a correlation matrix that a user's function returns


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("needs a number")
    return value


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Real = Annotated[float, BeforeValidator(_not_a_flag)]
Text = Annotated[str, BeforeValidator(_number_as_text)]
Label = Annotated[Text, Field(min_length=1, max_length=100)]


def problem(message: str, *place: str | int) -> PydanticCustomError:
    """A validation error about the key at `place`, counted from the section being checked."""
    return PydanticCustomError("simstudy", "{message}", {"place": list(place), "message": message})


def explain(error: ValidationError) -> tuple[tuple[str | int, ...], str]:
    """The place and the wording of the first thing wrong."""
    first: ErrorDetails = error.errors()[0]
    place = (*first["loc"], *first.get("ctx", {}).get("place", ()))
    if first["type"] == "simstudy":
        return place, first["msg"]
    if first["type"] == "missing":
        return place, "this key is required. Add it."
    if first["type"] in ("model_type", "dict_type"):
        return place, "needs `key: value` entries."
    given = str(first["input"])[:_LONGEST_QUOTE]
    if first["type"] == "tuple_type":
        return place, f"should be a list in brackets, but is {given!r}."
    message = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return place, f"{message}, but is {given!r}."


class Options(BaseModel):
    """A frozen section of a config that refuses keys it does not know."""

    # A command uses few of the methods, so each one's validator is built only when it is needed.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    # Shown to a user who gave a bare value in place of the section.
    example: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if cls.example and not isinstance(data, dict | cls):
            raise problem(f"needs `key: value` entries, as in `{cls.example}`.")
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise problem(f"unknown key '{key}'. {suggestion(key, _candidates(key, cls))}", str(key))
        return data

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """In a worker, pydantic 2.12 cannot dump a section inside another until its class is built."""
        self.model_rebuild()
        super().__setstate__(state)


def _candidates(key: object, section: type[Options]) -> list[str]:
    """The keys to suggest: those that hold this one as a word, as `trait_skew` holds `skew`, or else all."""
    return [name for name in section.model_fields if key in name.split("_")] or list(section.model_fields)


class Method(Options):
    """An estimator, smoother, rule, model or measure with its options."""

    method: str
    label: Label | None = None

    citation: ClassVar[str]
    # Raise it in any change that alters the method's answers: a stored study then refuses to mix the two.
    version: ClassVar[int] = 1

    @cached_property
    def name(self) -> str:
        """What the method is called in stored rows and tables."""
        return self.label or self.method

    @cached_property
    def identity(self) -> str:
        """The method and its options, whatever its label: what its results are cached by."""
        return self.model_dump_json(exclude={"label"})

    def changed(self, **options: Any) -> Self:
        """A checked copy with these options."""
        return self.model_validate(self.model_dump() | options)

    def unsuited(self, items: int, categories: int | None) -> str | None:
        """Why the method cannot take such data, if it cannot. `categories` is None for measurements."""
        return None

    def refuse_unsuited(self, items: int, categories: int | None) -> None:
        """Raise `MethodError` if the method cannot take such data."""
        if reason := self.unsuited(items, categories):
            raise MethodError(f"{self.name} {reason}")

    def definition(self) -> dict[str, Any]:
        """Everything that decides the method's answers."""
        return {**self.model_dump(mode="json", exclude={"label"}), "version": self.version}


class UserMethod(Method):
    """A user's function, named as `module:function` or `FILE.R:function`. It is loaded only to be run."""

    options: dict[str, JsonValue] = Field(default_factory=dict)

    citation: ClassVar[str] = "the user's own function"
    arguments: ClassVar[tuple[str, ...]] = ("one argument",)  # as a message names them
    may_be_in_r: ClassVar[bool] = False

    @field_validator("method")
    @classmethod
    def _names_a_function(cls, name: str) -> str:
        if _IN_R.fullmatch(name):
            if not cls.may_be_in_r:
                raise problem(f"'{name}' is in R, as only a rule, smoother or estimator can be. Use Python.")
        elif not _IN_PYTHON.fullmatch(name):
            raise problem(f"'{name}' names no function. Write module:function, or FILE.R:function for R.")
        return name

    @cached_property
    def in_r(self) -> bool:
        return bool(_IN_R.fullmatch(self.method))

    @cached_property
    def r_function(self) -> RFunction:
        """The R function as `load` found it. It is pickled with the method, and so reaches every worker."""
        return RFunction.read(self.method, self.options, Path())

    def load(self, folder: Path) -> None:
        """Take the source as it is now, or raise `InputError`. The path of an R file starts at `folder`."""
        if self.in_r:
            vars(self)["r_function"] = RFunction.read(self.method, self.options, folder)
        else:
            self.function()

    def function(self) -> Callable[..., Any]:
        """The Python function as its source is now, or an `InputError`."""
        module, name = self.method.split(":")
        try:
            with seeded(0):  # a module may draw, or set a seed, as it is imported
                function = getattr(import_current(module), name)
            inspect.signature(function).bind(*self.arguments, **self.options)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"Cannot use '{self.method}': {type(error).__name__}: {error}. Put {module}.py beside the "
                f"config or install it, and have {name} take {', '.join(self.arguments)} plus its `options`."
            ) from error
        return function

    def definition(self) -> dict[str, Any]:
        if self.in_r:
            return super().definition() | {"version": self.r_function.digest}
        function, (module, name) = self.function(), self.method.split(":")
        digests = {"version": function_digest(function), "source": module_digest(sys.modules[module], name)}
        return super().definition() | digests

    def call(self, *arguments: Any, seed: int | None = None) -> Any:
        """Its result, or a `MethodError`. The global generators start from `seed`, which by default is that
        of the first argument."""
        seed = seed_for(arguments[0]) if seed is None else seed
        if self.in_r:
            return self.r_function(arguments[0], seed)
        module, name = self.method.split(":")
        with seeded(seed):
            # The function as it was imported, so that an edit in the middle of a run takes no effect.
            function = getattr(sys.modules.get(module), name, None) or self.function()
            try:
                return function(*arguments, **self.options)
            except (Exception, SystemExit) as error:
                raise MethodError(f"{self.method} raised {type(error).__name__}: {error}") from error

    def call_for_correlations(self, argument: np.ndarray) -> np.ndarray:
        """The function's correlation matrix of the argument's columns, checked and exactly symmetric."""
        size = argument.shape[1]
        matrix = np.asarray(self.call(argument))
        if not (
            matrix.shape == (size, size)
            and matrix.dtype.kind in "fi"
            and np.allclose(matrix, matrix.T, rtol=0, atol=_ROUNDING)
            and np.allclose(matrix.diagonal(), 1, rtol=0, atol=_ROUNDING)
            and np.abs(matrix).max() <= 1 + _ROUNDING
        ):
            raise MethodError(f"{self.method} did not return a correlation matrix of the input's size")
        matrix = np.ascontiguousarray(np.clip((matrix + matrix.T) / 2, -1, 1), dtype=float)
        np.fill_diagonal(matrix, 1.0)
        return matrix


def r_versions(methods: Iterable[Method]) -> dict[str, str]:
    """The versions of R and of the packages that these methods name. Empty if none is in R."""
    in_r = (method for method in methods if isinstance(method, UserMethod) and method.in_r)
    return {name: version for method in in_r for name, version in method.r_function.versions.items()}


M = TypeVar("M", bound=Method)


class Family(Generic[M]):
    """The methods of one kind, by name. `user` is the class of users' own functions, if it takes any."""

    def __init__(self, kind: str, members: Sequence[type[M]], user: type[M] | None = None) -> None:
        self.kind = kind
        self.members = {member.model_fields["method"].default: member for member in members}
        self.user = user

    def parse(self, entry: Any) -> M:
        """Read a config's entry: a name, or a mapping with `method` and its options."""
        if self.user and isinstance(entry, self.user):
            return entry  # a copy would lose the source that it has loaded
        if isinstance(entry, Method):
            entry = entry.model_dump()
        if isinstance(entry, str):
            entry = {"method": entry}
        if not isinstance(entry, dict) or not isinstance(entry.get("method"), str):
            example = next(iter(self.members))
            raise problem(f"name the {self.kind}, as `{example}` or as `{{method: {example}, ...}}`.")
        name = entry["method"]
        if self.user and ":" in name:
            return self.user.model_validate(entry)
        if name not in self.members:
            raise problem(f"unknown {self.kind} '{name}'. {suggestion(name, self.members)}")
        return self.members[name].model_validate(entry)

    def build(self, name: str, **options: Any) -> M:
        """A method for a command or a Python call, with bad options as an `InputError`."""
        try:
            method = self.parse({"method": name, **options})
        except PydanticCustomError as error:
            raise InputError(error.message()) from None
        except ValidationError as error:
            place, message = explain(error)
            if place == ("method",):
                raise InputError(message) from None
            raise InputError(f"{name}, option {'.'.join(map(str, place[:1]))}: {message}") from None
        if isinstance(method, UserMethod):
            method.load(Path())
        return method
