"""The persons who did not answer by content, where they are enough to make a dimension."""

from typing import Literal, NamedTuple

import numpy as np

from simstudy.fitting.screening.runs import stopped
from simstudy.fitting.screening.tails import far_out
from simstudy.moments import Moments

Reason = Literal["repeated", "out of time", "pattern"]

_FEWEST_ITEMS = 5
_SMALLEST_SHARE = 0.01  # of the persons: fewer change nothing
_LARGEST_SHARE = 0.4  # of those who answered any one item: more are a feature of the test


class SetAside(NamedTuple):
    """The persons by position, and the reason for each."""

    persons: np.ndarray
    reasons: list[Reason]


NOBODY = SetAside(np.empty(0, dtype=int), [])


def careless_persons(moments: Moments, ranked: Moments) -> SetAside:
    """The persons to set aside. `ranked` has the same responses, but no wild values."""
    data = moments.responses
    if data.grouped or data.items < _FEWEST_ITEMS:
        return NOBODY
    repeated, out_of_time = stopped(moments)
    aside = repeated | out_of_time
    aside |= far_out(ranked, ~aside)
    if aside.mean() < _SMALLEST_SHARE:
        return NOBODY
    lost = data.answered[:, aside].sum(axis=1) / moments.pair_persons.diagonal()
    if lost.max() > _LARGEST_SHARE or not data.take(np.flatnonzero(~aside)).varying().all():
        return NOBODY
    reasons = np.select([repeated, out_of_time], ["repeated", "out of time"], "pattern")
    return SetAside(np.flatnonzero(aside), reasons[aside].tolist())
