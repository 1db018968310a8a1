"""Persons who stopped answering by content, and gave one response from some item on.

Only a run that content cannot explain counts: one across items that oppose each other, or wrong answers to
the end of an exam that was short of time. So a person who has no symptom, and answers 0 throughout, is never
suspected.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, logsumexp, ndtr

from simstudy.moments import Moments
from simstudy.numerics.jit import kernel

_SHORTEST_RUN = 4
_LONG_RUN = 8  # or a quarter of the items: such persons play no part in what is expected of the others
_OPPOSED = -0.2  # the correlation of two items that few who read them answer alike
_FAINTLY_OPPOSED = _OPPOSED / 2  # the same with the runs still in, which raise every correlation
_MOST_SCORES = 3  # categories of an exam's item
_SPEEDED = 2.33  # z, for at most one false alarm in a hundred exams
_MOST_OF_ONE_ITEM = 2.5  # z: the start of a last, hard section must not pass for lack of time
_FROM_SLOPES = 0.3  # the log odds ratio that unequal slopes can give, and that a large sample would notice
_CLEAR = 10.0  # the log likelihood ratio for there being any such persons
_SHARE_STEPS = 20  # of EM, for the share of persons who stopped
_PRIOR_PERSONS = 2  # for each item: they shrink the correlations, so that a small sample has an inverse
_MOST_STEPS = 100  # over an item's range, as on a slider: nobody answers more finely
_OFF_THE_SCALE = 0.1  # of the commonest value's persons: a rarer one may be imputed, and is no step
_RAREST = 1e-4  # the least chance of a response


class Stopped(NamedTuple):
    """Each is true or false for each person."""

    repeated: np.ndarray
    out_of_time: np.ndarray


def stopped(moments: Moments) -> Stopped:
    """Those who more likely stopped than not, if there clearly are such persons."""
    data = moments.responses
    found = Stopped(*np.zeros((2, data.persons), dtype=bool))
    like_an_exam = data.coded and data.counts.shape[1] <= _MOST_SCORES
    speeded = like_an_exam and speededness(data.by_item) > _SPEEDED
    if not speeded and not _below(moments.cross_products, _FAINTLY_OPPOSED).any():
        return found
    runs = _ClosingRuns(moments)
    enough_others = data.persons - runs.long.sum() > data.items  # to estimate their covariances
    if not runs.long.any() or not enough_others:
        return found
    log_ratios = runs.log_ratios(speeded)
    share = runs.long.sum() / data.persons
    for _ in range(_SHARE_STEPS):
        log_odds = log_ratios + np.log(share / (1 - share))
        share = (expit(log_odds).sum() + 1) / (data.persons + 2)
    log_ratio_of_any = np.logaddexp(0, log_odds).sum() + data.persons * np.log1p(-share)
    if log_ratio_of_any > _CLEAR:
        timed = speeded & runs.ends_wrong
        found.out_of_time[runs.persons] = (log_odds > 0) & timed
        found.repeated[runs.persons] = (log_odds > 0) & ~timed
    return found


def speededness(codes: np.ndarray) -> float:
    """A z score for persons who stop at some item, and get no later one right.

    Take those who solved just one of two neighbouring items. Which one it was hardly depends on ability. But
    where nothing after the two is right, stopping makes it the first. The items' tables are pooled as by
    Mantel and Haenszel. `codes` is items x persons, with two items at least.
    """
    persons, first, ended, first_and_ended = _neighbours(codes).T
    persons = np.maximum(persons, 1)
    share = first / persons
    variances = ended * share * (1 - share) * (1 - ended / persons)
    excess = first_and_ended - ended * share
    excess = np.minimum(excess, _MOST_OF_ONE_ITEM * np.sqrt(variances))
    # The last items' tables are the largest, and say least: there, chance alone ends many a run.
    weights = 1 / np.sqrt(1 + variances)
    if weights @ excess < _FROM_SLOPES * (weights @ variances):
        return 0.0
    return float(weights @ excess / np.sqrt(max(weights**2 @ variances, 1)))


@kernel
def _neighbours(codes: np.ndarray) -> np.ndarray:
    """A row for each two neighbouring items but the last two: how many solved just one of them; and of
    those, how many solved the first, how many solved nothing later, and how many both."""
    items, persons = codes.shape
    counts, none_later = np.empty((items - 2, 4)), np.empty(persons, dtype=np.uint8)
    for person in range(persons):
        none_later[person] = 1
    for item in range(items - 3, -1, -1):
        just_one = first = ended = first_and_ended = np.int64(0)  # plain Python would sum in 8 bits
        for person in range(persons):
            none_later[person] &= codes[item + 2, person] <= 0
            only_first = (codes[item, person] > 0) & (codes[item + 1, person] == 0)
            only_second = (codes[item, person] == 0) & (codes[item + 1, person] > 0)
            just_one += only_first | only_second
            first += only_first
            ended += (only_first | only_second) & none_later[person]
            first_and_ended += only_first & none_later[person]
        counts[item, 0], counts[item, 1] = just_one, first
        counts[item, 2], counts[item, 3] = ended, first_and_ended
    return counts


def _below(covariances: np.ndarray, correlation: float) -> np.ndarray:
    """Items x items: which pairs correlate less than this."""
    spreads = np.sqrt(covariances.diagonal())
    return covariances < correlation * np.outer(spreads, spreads)


def _step(measurements: np.ndarray, counted: np.ndarray) -> float:
    """How far apart an item's neighbouring values usually are, in its own unit.

    Only the values that are common among the `counted` persons are taken, if there are two such.
    """
    seen = ~np.isnan(measurements)
    distinct, places = np.unique(measurements[seen], return_inverse=True)
    persons = np.bincount(places, weights=counted[seen])
    commonest = persons[1:-1].max(initial=0)  # a floor or a ceiling is common however fine the steps are
    common = distinct[persons >= _OFF_THE_SCALE * commonest]
    gaps = np.diff(common if len(common) > 1 else distinct)
    return max(float(np.median(gaps)), (distinct[-1] - distinct[0]) / _MOST_STEPS)


class _ClosingRuns:
    """The closing runs of equal responses. Arrays are (items x) those `persons` whose run is long enough."""

    def __init__(self, moments: Moments) -> None:
        data = moments.responses
        values, answered = data.by_item, data.answered
        last = values[len(values) - 1 - answered[::-1].argmax(axis=0), np.arange(data.persons)]
        in_run = np.logical_and.accumulate(((values == last) | ~answered)[::-1])[::-1] & answered
        self.persons = np.flatnonzero(in_run.sum(axis=0) >= _SHORTEST_RUN)
        self._moments, self._in_run, self._last = moments, in_run[:, self.persons], last[self.persons]
        self._seen = answered[:, self.persons]
        lengths, self._answers = self._in_run.sum(axis=0), self._seen.sum(axis=0)
        self.long = lengths >= np.minimum(self._answers / 4, _LONG_RUN)
        self.ends_wrong = (self._last == 0) & (lengths < self._answers)

    def log_ratios(self, speeded: bool) -> np.ndarray:
        """For each person: the log of the likelihood of having stopped, over that of answering by content."""
        moments = self._moments
        deviations = np.where(
            self._seen, moments.responses.by_item[:, self.persons] - moments.means[:, None], 0
        )
        shift, covariances = self._others(deviations[:, self.long])
        # Taking out the runs can by itself make items oppose each other, so they must do so with them too.
        opposed = np.triu(_below(covariances, _OPPOSED) & _below(moments.cross_products, _FAINTLY_OPPOSED))
        opposes_later = (opposed @ self._in_run.astype(float) > 0) & self._in_run
        suspect = np.logical_or.accumulate(opposes_later[::-1])[::-1] | (speeded & self.ends_wrong)
        remaining = self._in_run[::-1].cumsum(axis=0)[::-1]
        onsets = self._in_run & suspect & (remaining >= _SHORTEST_RUN)
        if not onsets.any():
            return np.full(len(self.persons), -np.inf)
        chances = self._chances(deviations - shift[:, None] * self._seen, covariances)
        by_content = np.where(self._in_run, np.log(chances), 0.0)[::-1].cumsum(axis=0)[::-1]
        # Time runs out in an exam's second half. Of the others, half stop at once, and on any response.
        categories = moments.levels.shape[1]
        anywhere = np.where(remaining == self._answers, 1.0, 1 / self._answers) / (2 * categories)
        priors = np.where(speeded & self.ends_wrong, 2 / self._answers, anywhere)
        return logsumexp(np.where(onsets, np.log(priors) - by_content, -np.inf), axis=0)

    def _others(self, left_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean deviations and the covariances of everybody else."""
        moments = self._moments
        persons = moments.responses.persons - left_out.shape[1]
        shift = -left_out.sum(axis=1) / persons
        covariances = (moments.cross_products - left_out @ left_out.T) / persons - np.outer(shift, shift)
        variances = moments.cross_products.diagonal() / moments.responses.persons
        prior = _PRIOR_PERSONS * len(variances) / (persons + _PRIOR_PERSONS * len(variances))
        return shift, (1 - prior) * covariances + prior * np.diag(variances)

    def _chances(self, deviations: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """The chance of each response in a run, given the earlier ones: by regression, with normal errors."""
        root, values = np.linalg.cholesky(covariances), self._moments.responses.as_floats()
        errors = solve_triangular(root, deviations, lower=True)
        others = np.ones(values.shape[1], dtype=bool)
        others[self.persons[self.long]] = False
        steps = 1.0 if self._moments.responses.coded else np.array([_step(item, others) for item in values])
        half_step = (steps / 2 / root.diagonal())[:, None]  # a response stands for all that rounds to it
        bottom, top = np.nanmin(values, axis=1, keepdims=True), np.nanmax(values, axis=1, keepdims=True)
        below = np.where(self._last <= bottom, 0.0, ndtr(errors - half_step))
        chances = np.where(self._last >= top, 1.0, ndtr(errors + half_step)) - below
        # A straight line cannot describe a floor or a ceiling, and what most persons answer is no evidence.
        for end in (bottom, top):
            share = (values == end).sum(axis=1) / self._moments.pair_persons.diagonal()
            majority = np.where(share > 0.5, share, 0)[:, None]
            chances = np.maximum(chances, np.where(self._last == end, majority, 0))
        return np.maximum(chances, _RAREST)
