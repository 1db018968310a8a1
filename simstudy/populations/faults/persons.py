"""Faults of a `share` of the persons, who are chosen at random whatever their traits."""

from typing import ClassVar, Literal

import numpy as np

from simstudy.populations.distributions import Distribution, Range
from simstudy.populations.faults.administration import Administration
from simstudy.populations.faults.base import Fault
from simstudy.populations.values import Drawn, Portion, draw, nearest_count

_PLACE_OF_ANSWER = {"lowest": 0.0, "middle": 0.5, "highest": 1.0}


class _OfPersons(Fault):
    share: Portion

    citation: ClassVar[str] = "simstudy"

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        affected = rng.permutation(given.size) < nearest_count(draw(self.share, rng)[0], given.size)
        values = self.answers(given, rng)
        return given.overwritten(affected, values).noting_persons(self.name, affected)

    def answers(self, given: Administration, rng: np.random.Generator) -> np.ndarray:
        """Items x persons, or items x 1: what the file would hold if every person had the fault."""
        raise NotImplementedError


class NoSymptom(_OfPersons):
    """They truly have the least of the trait on every item."""

    method: Literal["no_symptom"] = "no_symptom"

    def answers(self, given: Administration, rng: np.random.Generator) -> np.ndarray:
        return given.least


class Misreading(_OfPersons):
    """They answer the items that are worded in reverse as if they were not."""

    method: Literal["misreading"] = "misreading"

    citation: ClassVar[str] = "Woods (2006)"

    def answers(self, given: Administration, rng: np.random.Generator) -> np.ndarray:
        return given.mirrored(given.values, given.reverse_worded)


class RandomAnswers(_OfPersons):
    """Each of an item's answers is equally likely, once they have `reached` a share of the form."""

    method: Literal["random_answers"] = "random_answers"
    reached: Portion = 0.0

    def answers(self, given: Administration, rng: np.random.Generator) -> np.ndarray:
        marked = _answers_at(rng.random(given.values.shape), given, *given.ends)
        return np.where(_beyond(self.reached, given, rng), marked, given.values)


class StraightLining(_OfPersons):
    """They give one `answer` on the form, once they have `reached` a share of it."""

    method: Literal["straight_lining"] = "straight_lining"
    answer: Literal["any", "lowest", "middle", "highest"] = "any"
    reached: Portion = 0.0

    def answers(self, given: Administration, rng: np.random.Generator) -> np.ndarray:
        place = rng.random(given.size) if self.answer == "any" else _PLACE_OF_ANSWER[self.answer]
        lowest, highest = given.ends
        if given.measured.any():  # one number throughout, though the items' extremes differ
            lowest[given.measured] = np.nanmedian(lowest[given.measured])
            highest[given.measured] = np.nanmedian(highest[given.measured])
        marked = _answers_at(place, given, lowest, highest)
        return np.where(_beyond(self.reached, given, rng), marked, given.values)


class TimeLimit(_OfPersons):
    """They run out of time when they have `reached` a share of the form. The `rest` is wrong or missing."""

    method: Literal["time_limit"] = "time_limit"
    reached: Portion = Distribution(uniform=Range(low=0.5, high=1))
    rest: Literal["wrong", "missing"] = "wrong"

    def answers(self, given: Administration, rng: np.random.Generator) -> np.ndarray:
        rest = given.least if self.rest == "wrong" else np.nan
        return np.where(_beyond(self.reached, given, rng), rest, given.values)


def _beyond(reached: Drawn, given: Administration, rng: np.random.Generator) -> np.ndarray:
    """Items x persons: true for the items that a person does not finish within their share of the form."""
    finished = (given.position + 1) / len(given.position)
    return finished[:, None] > draw(reached, rng, given.size)


def _answers_at(
    place: np.ndarray | float, given: Administration, lowest: np.ndarray, highest: np.ndarray
) -> np.ndarray:
    """What the file holds for marks on the form, whose `place` runs from 0 at `lowest` to 1 at `highest`."""
    low, span = lowest[:, None], (highest - lowest)[:, None]
    marked = low + np.where(given.measured[:, None], place * span, np.floor(place * (span + 1)))
    return given.mirrored(np.clip(marked, given.floor[:, None], given.ceiling[:, None]), given.recoded)
