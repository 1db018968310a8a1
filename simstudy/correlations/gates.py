"""Gates: items after some of whose responses another item was not asked."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simstudy.moments import Moments

# Gaps that fall at random can leave a rare response out of a pair too. Skip logic is assumed only where
# they would do so less often than this, in any pair of the file.
BY_CHANCE = 0.001
# Some persons answer what they were told to skip. A response still closes the gate if they do so at no more
# than this share of the usual rate.
_STRAYS = 0.1
# Only these pairs are counted out: among those who answered the other item, the gate's mean is so many
# standard errors off, or its variance by such a share.
_MEAN_OFF, _VARIANCE_OFF = 3.0, 0.2


class Gate(NamedTuple):
    """Next to nobody answered `follow_up` after some responses to `item`.

    `alike` is the share of the commonest response to `item` among those who answered both, and `log_chance`
    bounds how often random gaps would look so.
    """

    item: int
    follow_up: int
    alike: float
    log_chance: float


def find_gates(moments: Moments) -> list[Gate]:
    """The gates that chance cannot explain, in the order of their items."""
    data = moments.responses
    if data.complete:
        return []
    suspects, answered = _suspects(moments), data.answered
    limit = math.log(BY_CHANCE / data.items**2)
    gates = []
    for item in np.flatnonzero(suspects.any(axis=1)).tolist():
        found = _closed_pairs(moments, item, np.flatnonzero(suspects[item]), answered)
        gates += [gate for gate in found if gate.log_chance < limit]
    return gates


def _suspects(moments: Moments) -> np.ndarray:
    """Items x items: where the row's item is distributed differently among those who answered both."""
    sums = moments.pair_sums
    both = np.where(sums.weight > 0, sums.weight, np.nan)
    means, variances = sums.values / both, np.nan_to_num(sums.spreads) / both**2
    everyone, own_mean, own_variance = (each.diagonal()[:, None] for each in (both, means, variances))
    squared_errors = own_variance * (1 / both - 1 / everyone)
    shifted = (means - own_mean) ** 2 > _MEAN_OFF**2 * squared_errors
    rescaled = np.abs(variances - own_variance) > _VARIANCE_OFF * own_variance
    return (shifted | rescaled) & (both < everyone) & (own_variance > 0)


def _closed_pairs(moments: Moments, item: int, others: np.ndarray, answered: np.ndarray) -> Iterator[Gate]:
    """The pairs of `item` with `others` in which some of its responses are all but absent."""
    row, levels = moments.responses.by_item[item], moments.levels[item][moments.margins[item] > 0]
    if not len(levels):  # of a measurement, only the commonest value is told from the rest
        values, counts = np.unique(row[answered[item]], return_counts=True)
        levels = values[[counts.argmax()]]
    # Who gave each of those responses, and last, who gave any other.
    gave = [row == level for level in levels]
    gave.append(answered[item] & ~np.any(gave, axis=0))
    asked = answered[others]
    table = np.column_stack([np.count_nonzero(asked & persons, axis=1) for persons in gave])
    totals, both = np.count_nonzero(gave, axis=1), table.sum(axis=1)
    closed = table <= _STRAYS * np.outer(both, totals) / totals.sum()
    # For each pair: how many gave a response that closes it, and how many of those answered all the same.
    barred, strays = closed @ totals, (closed * table).sum(axis=1)
    # The closed responses were picked after looking, and each one beyond two doubles the choice.
    log_choices = max(len(levels) - 2, 0) * math.log(2)
    for place in np.flatnonzero(barred):
        log_chance = _log_so_few(strays[place], barred[place], both[place], totals.sum()) + log_choices
        yield Gate(item, int(others[place]), float(table[place, :-1].max() / both[place]), log_chance)


def _log_so_few(strays: int, barred: int, drawn: int, everyone: int) -> float:
    """An upper bound on the log chance that so many persons, drawn at random, hold at most `strays` of the
    `barred`: no term of the hypergeometric tail exceeds its last."""
    ways = _log_choose(barred, strays) + _log_choose(everyone - barred, drawn - strays)
    return math.log(strays + 1) + ways - _log_choose(everyone, drawn)


def _log_choose(persons: int, drawn: int) -> float:
    return math.lgamma(persons + 1) - math.lgamma(drawn + 1) - math.lgamma(persons - drawn + 1)
