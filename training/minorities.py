"""Persons who answer some of the items by something other than the traits. They never add a major factor."""

import numpy as np

from simstudy.populations.faults.administration import Administration
from simstudy.responses import Responses
from training.chance import Chance

# What they answer. Persons with no symptom are the low end of a scale's own trait, which must still count.
_ANSWERS = {"lowest": 34, "highest": 14, "random": 10, "mirrored": 12, "one pattern": 8, "no symptom": 22}


def with_minority(chance: Chance, responses: Responses, scale_of_item: np.ndarray) -> Responses:
    """These coded responses, with those of a minority overwritten."""
    given, kind = Administration.of(responses), chance.pick(_ANSWERS)
    items, persons = given.values.shape
    if kind == "no symptom":
        scales = chance.random(scale_of_item.max() + 1) < chance.pick({0.5: 2, 1.0: 1})
        # All at once, or each scale for persons of its own.
        sets_of_persons = chance.pick({1: 1, len(scales): 1})
        draws = chance.random((sets_of_persons, persons))
        cells = scales[:, None] & (draws < chance.uniform(0.1, 0.5))
        return given.overwritten(cells[scale_of_item], 0).responses
    top = given.ceiling[:, None]
    answers = {
        "lowest": 0,
        "highest": top,
        "random": np.floor(chance.random((items, persons)) ** chance.uniform(1, 2.5) * (top + 1)),
        "mirrored": top - given.values,
        "one pattern": np.floor(chance.random((items, 1)) * (top + 1)),
    }
    return given.overwritten(_cells(chance, items, persons, kind), answers[kind]).responses


def _cells(chance: Chance, items: int, persons: int, kind: str) -> np.ndarray:
    """Items x persons: the minority's last items, from one item for all of them or from one for each."""
    place = (chance.permutation(items) if chance.happens(0.75) else np.arange(items)) + 1
    staggered = chance.happens(0.7 if kind in ("lowest", "random") else 0.25)
    if staggered:
        reached = chance.uniform(chance.uniform(0.3, 0.7), 1, persons)
    else:
        reached = np.full(persons, chance.uniform(0 if kind == "one pattern" else 0.45, 0.85))
    share = chance.uniform(0.06, 0.35) if staggered else chance.uniform(0.03, 0.2)
    return (place[:, None] / items > reached) & (chance.random(persons) < share)
