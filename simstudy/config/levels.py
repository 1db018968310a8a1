"""The list type of configs: one value stands for a list of one, and no value may come twice."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator

from simstudy.methods import Method, problem

T = TypeVar("T")


def as_list(value: Any) -> Any:
    if value is None or value == []:
        raise problem("is empty. Give at least one value.")
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    seen = set()
    for index, value in enumerate(values):
        name = value.name if isinstance(value, Method) else value
        if name in seen:
            way_out = (
                "Remove one, or give each its own `label`." if isinstance(value, Method) else "Remove one."
            )
            raise problem(f"duplicate: {name} appears twice. {way_out}", index)
        seen.add(name)
    return values


Levels = Annotated[tuple[T, ...], BeforeValidator(as_list), AfterValidator(_distinct)]
