"""Whether the outermost codes of a scale behave as responses."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from simstudy.files.checks.relations import correlations, sampled_values, standardised
from simstudy.files.coding import Item
from simstudy.files.ids import stem

_ITEMS_EXAMINED = 60  # enough to place any person, and the work grows with their square
_MOST_SET_ASIDE = 0.1  # the share of the responses that the correlations can do without
_MOST_ENDS = 3  # on each side: further ones belong to single items
_USUAL_LEVELS = 5  # only a longer run of codes may end in two for no answer
FEWEST_TO_JUDGE = 3  # responses: fewer say nothing about where a code's persons stand
_HALFWAY = 0.55  # a lower reach is nearer to a missing code's 0 than to a response's 1 and more
_FEWEST_PERSONS, _FEWEST_NEXT = 50, 5  # among fewer, the weights fit the next code by chance
_SIGNIFICANT, _EVIDENT = 2, 3  # standard errors: for a weight, and for a style of responding


@dataclass(frozen=True)
class End:
    """The outermost codes of some items, and where their persons stand on the other items.

    Attributes
    ----------
    count, share
        Of the responses to these items.
    reach
        Those persons' mean over that of the next code's persons: above 1 for a real response, and near 0
        for a missing one.
    error
        The standard error of `reach`. It is infinite where the items say nothing about each other.
    lead
        By how many standard errors those persons stand towards this end.
    extreme
        Whether those persons also favour the scale's other end, which spoils `reach`.
    """

    codes: list[float]
    items: list[Item]
    count: int
    share: float
    reach: float = 1.0
    error: float = np.inf
    lead: float = 0.0
    extreme: bool = False

    @property
    def outnumbered(self) -> bool:
        """Whether the next code or the far end has twice the responses. Extreme responders fill both ends."""
        rests = [item.without(self.codes).counts for item in self.items]
        each = self.count / len(self.codes)
        return 2 * each < max(sum(counts[side] for counts in rests) for side in (0, -1))

    def falls_short(self, errors: float) -> bool:
        """Whether `reach` is nearer to a missing code's, and so many standard errors below a response's."""
        return (
            self.count >= FEWEST_TO_JUDGE
            and not self.extreme
            and self.reach < min(_HALFWAY, 1 - errors * self.error)
        )


def ends_of_scales(items: list[Item]) -> list[End]:
    """The lowest and the highest codes of the items with more than two categories."""
    graded = [item for item in items if item.categorical and len(item.levels) > 2]
    ends = []
    for side in (1, -1):
        for outermost, _ in Counter(float(item.levels[::side][0]) for item in graded).most_common(_MOST_ENDS):
            holders = [item for item in graded if item.levels[::side][0] == outermost]
            stems = {stem(item.name) for item in holders}
            beyond = sum(outermost in item.levels[1:-1] for item in graded if stem(item.name) in stems)
            if beyond >= len(holders) / 2:
                continue  # these items merely do not reach the end of their scale
            levels = np.unique(np.concatenate([item.levels for item in holders]))[::side].tolist()
            # Two codes for missing may lie side by side.
            for depth in (1, 2) if len(levels) > _USUAL_LEVELS else (1,):
                ends.append(_examine(levels[:depth], levels[depth], holders, items))
    return ends


def _examine(codes: list[float], next_code: float, holders: list[Item], items: list[Item]) -> End:
    """The end of these codes. `holders` have them outermost, and all the `items` place their persons."""
    count = sum(int(item.counts[np.isin(item.levels, codes)].sum()) for item in holders)
    share = count / sum(item.counts.sum() for item in holders)
    examined, held = holders[:_ITEMS_EXAMINED], set(holders)
    values = sampled_values(examined + [item for item in items if item not in held][:_ITEMS_EXAMINED])
    own = values[: len(examined)]
    outer, inner = np.isin(own, codes), own == next_code
    # Persons who skip many items would vouch for their own code. A common code is too much to do without.
    if share < _MOST_SET_ASIDE:
        own[outer] = np.nan
    matrix, persons = correlations(values)
    weights = np.where(np.abs(matrix) * np.sqrt(persons) > _SIGNIFICANT, matrix, 0)[: len(examined)]
    available = np.abs(weights) @ ~np.isnan(values)
    side = np.sign(codes[0] - next_code)
    # For each item and person: how far the responses to the other items point towards this end.
    standing = side * weights @ standardised(values) / np.maximum(available, 1e-9)
    outer, inner = outer & (available > 0), inner & (available > 0)
    if not outer.any() or inner.sum() < _FEWEST_NEXT or values.shape[1] < _FEWEST_PERSONS:
        return End(codes, holders, count, share)
    extreme = _favour_both_ends(own, outer, side, codes)
    next_means = (standing * inner).sum(axis=1) / np.maximum(inner.sum(axis=1), 1)
    baseline = np.average(next_means, weights=outer.sum(axis=1))
    # One person's responses are not independent evidence.
    variance = (outer.sum(axis=0) ** 2).sum() / outer.sum() ** 2 + 1 / inner.sum()
    error = standing[inner].std() * np.sqrt(variance)
    position = standing[outer].mean()
    lead = position / max(error, 1e-9)
    if baseline <= 0:
        return End(codes, holders, count, share, lead=lead, extreme=extreme)
    reach = position / baseline
    return End(codes, holders, count, share, reach, error / baseline, lead, extreme)


def _favour_both_ends(own: np.ndarray, outer: np.ndarray, side: float, codes: list[float]) -> bool:
    """Whether the persons who give the codes most often also give the opposite end most often."""
    others = ~np.isnan(own) & ~np.isin(own, codes)
    opposite = side * own == np.nanmin(side * own)
    with np.errstate(invalid="ignore"):
        shares = np.array([outer.mean(axis=0), opposite.sum(axis=0) / others.sum(axis=0)])
    matrix, persons = correlations(shares)
    return bool(matrix[0, 1] * np.sqrt(persons[0, 1]) > _EVIDENT)
