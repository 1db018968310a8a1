"""Faults: what real persons, forms and files do to the responses of any population."""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, SerializeAsAny, TypeAdapter

from simstudy.methods import Family, problem
from simstudy.populations.faults.administration import Administration
from simstudy.populations.faults.base import Fault
from simstudy.populations.faults.branching import Routing, Skipping
from simstudy.populations.faults.form import ReversedItems, ShuffledItems
from simstudy.populations.faults.measurements import Limits, Rescaling, WildValues
from simstudy.populations.faults.persons import (
    Misreading,
    NoSymptom,
    RandomAnswers,
    StraightLining,
    TimeLimit,
)
from simstudy.populations.faults.styles import Acquiescence, WordingFactors

# Faults act in this order, which is that of events: the form is written, answered, and then typed in.
FAULTS: Family[Fault] = Family(
    "fault",
    [
        ShuffledItems,
        ReversedItems,
        Acquiescence,
        WordingFactors,
        Rescaling,
        Limits,
        NoSymptom,
        Misreading,
        RandomAnswers,
        StraightLining,
        Routing,
        Skipping,
        TimeLimit,
        WildValues,
    ],
)


def apply_faults(faults: Iterable[Fault], given: Administration, rng: np.random.Generator) -> Administration:
    """The administration after all these faults, which act in the order of `FAULTS`."""
    order = list(FAULTS.members)
    for fault in sorted(faults, key=lambda fault: order.index(fault.method)):
        given = fault.apply(given, rng)
    return given


_Entry = Annotated[Any, BeforeValidator(lambda entry: None if entry is None else FAULTS.parse(entry))]
_ENTRIES = TypeAdapter(tuple[_Entry, ...])  # with the nulls, so that an error has its position as written


def _read(written: Any) -> tuple[Fault, ...]:
    """The faults of a list or of one entry. A null is a level of a design that leaves its fault out."""
    entries = _ENTRIES.validate_python(written if isinstance(written, list | tuple) else [written])
    return tuple(fault for fault in entries if fault is not None)


def require_reversed_items(faults: tuple[Fault, ...], *place: str) -> tuple[Fault, ...]:
    """The faults, unless one needs reversed items and none makes them."""
    kinds = {type(fault) for fault in faults}
    if Misreading in kinds and ReversedItems not in kinds:
        raise problem(
            "misreading needs items that are worded in reverse. Add the fault `reversed_items`.", *place
        )
    return faults


# `AnyFaults` is for a real test, which may have reversed items of its own.
AnyFaults = Annotated[tuple[SerializeAsAny[Fault], ...], BeforeValidator(_read)]
Faults = Annotated[AnyFaults, AfterValidator(require_reversed_items)]
