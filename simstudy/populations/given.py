"""Responses that a user's function returns with their truth, where no factor model describes them."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from simstudy.errors import MethodError
from simstudy.model import item_names
from simstudy.populations.base import Columns
from simstudy.populations.faults import Administration
from simstudy.populations.values import MAX_ITEMS
from simstudy.responses import MISSING, Responses

_MOST_CATEGORIES = 12  # as in a file that `analyze` reads
_LARGEST_CODE = 2**31  # larger numbers may be whole only because a float has no room for their fractions


@dataclass(frozen=True, eq=False)
class GivenSample:
    """A `DataSet` of which only the number of dimensions is known."""

    responses: Responses
    dimensions: int
    model: None = None
    traits: None = None
    impossible_draws: int = 0

    @classmethod
    def of(cls, responses: Any, dimensions: Any, persons: int, function: str) -> "GivenSample":
        """From what the function returned for that many persons, or a `MethodError`."""
        values = _as_numbers(responses, function)
        items, rows = values.shape
        if rows != persons or not 2 <= items <= MAX_ITEMS:
            raise MethodError(
                f"{function} returned {rows:,} rows of {items:,} items. Let it take `persons`, without a "
                f"default, and return that many rows ({persons:,}) of 2 to {MAX_ITEMS:,} items"
            )
        is_whole = isinstance(dimensions, Integral) and not isinstance(dimensions, bool)
        if not (is_whole and 0 <= int(dimensions) <= items):
            raise MethodError(
                f"{function} returned {dimensions!r:.40} dimensions. Return a whole number from 0 to its "
                f"{items} items"
            )
        if isinstance(responses, Responses):
            return cls(replace(responses, by_item=_in_standard_coding(values)), int(dimensions))
        names = tuple(name for name in getattr(responses, "columns", ()) if isinstance(name, str))
        names = names if len(set(names)) == items else item_names(items)
        return cls(Responses(_in_standard_coding(values), names), int(dimensions))

    def administration(self) -> Administration:
        """The sample as its faults take it. An item with most of the answers of the fullest one has them all.

        Otherwise a straight-liner's row would not be constant where nobody chose an item's first or last.
        """
        given = Administration.of(self.responses)
        if not self.responses.coded:
            return given
        ceiling = given.ceiling
        lowest_given = np.fmin.reduce(given.values, axis=1, initial=_MOST_CATEGORIES)
        floor = np.minimum(lowest_given, ceiling - 1)  # every item has at least two answers
        answers = ceiling - floor + 1
        fullest = answers.argmax()
        within = (floor >= floor[fullest]) & (ceiling <= ceiling[fullest])
        has_most = 2 * answers > answers[fullest]
        alike = within & has_most & (answers > 2)  # two answers are a format of their own
        floor, ceiling = np.where(alike, floor[fullest], floor), np.where(alike, ceiling[fullest], ceiling)
        return replace(given, floor=floor, ceiling=ceiling, middle=(floor + ceiling) / 2)

    def item_parameters(self) -> Columns:
        return {"item": self.responses.names}

    def person_parameters(self) -> Columns:
        return {"person": np.arange(1, self.responses.persons + 1)}


def _as_numbers(responses: Any, function: str) -> np.ndarray:
    """Items x persons, with NaN for a missing response."""
    refusal = MethodError(
        f"{function} should return its responses as finite numbers, in a row for each person, with NaN for "
        "a missing one"
    )
    try:
        if isinstance(responses, Responses):
            values = np.array(responses.as_floats(), dtype=float)
        elif hasattr(responses, "to_numpy"):
            values = responses.astype(float).to_numpy(copy=True).T
        else:
            values = np.ma.array(responses, dtype=float, copy=True).filled(np.nan).T
    except (TypeError, ValueError):
        raise refusal from None
    if values.ndim != 2 or np.isinf(values).any() or np.isnan(values).all():
        raise refusal
    return values


def _in_standard_coding(values: np.ndarray) -> np.ndarray:
    """Category codes from 0, if every item has whole numbers in a short range. Otherwise measurements.

    An answer has the same code in all the items, unless their ranges lie too far apart for that.
    """
    if np.nanmax(values % 1) > 0 or np.nanmax(np.abs(values)) > _LARGEST_CODE:
        return values
    lowest_of_all, lowest_of_each = np.nanmin(values), np.fmin.reduce(values, axis=1)[:, None]
    for lowest in (lowest_of_all, lowest_of_each):
        steps = values - lowest
        step = np.gcd.reduce(np.nan_to_num(steps).astype(int), axis=None) or 1  # -1 and 1 are two categories
        if np.nanmax(steps) / step < _MOST_CATEGORIES:
            return np.nan_to_num(steps / step, nan=MISSING).astype(np.int8)
    return values
