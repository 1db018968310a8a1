"""The verdict and the loadings in resamples of the persons."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.rotation import matched
from simstudy.models.exploratory import ExploratoryFit
from simstudy.numerics import seeds
from simstudy.responses import Responses
from simstudy.retention import Rule

LEVEL = 0.95
# Drawing n of a group's n persons loses 1 / n of their variance. So groups below this size are drawn whole,
# if there are enough of them to draw from.
_SMALL_GROUP, _ENOUGH_GROUPS = 20, 10


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """
    Attributes
    ----------
    counts
        How many of the `resamples` gave each number of dimensions. In `failed` more, the rule gave none.
    lower, upper
        Items x factors: percentile intervals at `level`, from the `fitted` resamples that gave loadings.
        None without factors.
    """

    resamples: int
    counts: dict[int, int]
    failed: int
    fitted: int
    level: float
    lower: np.ndarray | None
    upper: np.ndarray | None


def bootstrap(evidence: Evidence, rule: Rule, factors: ExploratoryFit | None, resamples: int) -> Bootstrap:
    """Every resample is fitted with the reported number of factors, whatever its own verdict."""
    in_resample = partial(_count_and_loadings, evidence, rule, factors)
    results = evidence.work.map(in_resample, range(resamples), "Bootstrap")
    counts = Counter(count for count, _ in results if count is not None)
    loadings = [found for _, found in results if found is not None]
    lower = upper = None
    if loadings:
        lower, upper = np.quantile(loadings, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0, method="weibull")
    failed = resamples - counts.total()
    return Bootstrap(resamples, dict(sorted(counts.items())), failed, len(loadings), LEVEL, lower, upper)


def _count_and_loadings(
    evidence: Evidence, rule: Rule, factors: ExploratoryFit | None, number: int
) -> tuple[int | None, np.ndarray | None]:
    """Of the resample with this number. Each is None if the resample does not give it."""
    resample = _resample(evidence, number)
    try:
        count = rule.answer(resample).dimensions
    except MethodError:
        count = None
    if factors is None or not factors.count:
        return count, None
    try:
        refitted = factors.loadings_in(resample)
    except MethodError:
        return count, None
    # An item that no longer varies shows no relation to any factor.
    loadings = np.zeros_like(factors.loadings)
    loadings[resample.kept] = refitted
    return count, matched(loadings, factors.loadings)


def _resample(evidence: Evidence, number: int) -> Evidence:
    seed = seeds.derive(evidence.seed, "bootstrap", number)
    responses = resampled(evidence.data, seeds.stream(seed))
    # As in a study, the matrix and the references are computed only as far as the count needs.
    resample = Evidence.of(responses, seed, evidence.shared_seed, tight=False)
    return resample.under(evidence.estimator, evidence.smoother)


def resampled(data: Responses, rng: np.random.Generator) -> Responses:
    """Persons drawn with replacement within their groups, and clusters and small groups drawn whole."""
    if data.clusters is not None:
        drawn = _whole(data.unit_members, rng)
        return replace(data.take(np.concatenate(drawn)), clusters=_labels(drawn))
    small = [members for members in data.members if len(members) < _SMALL_GROUP]
    large = [members for members in data.members if len(members) >= _SMALL_GROUP]
    if len(small) >= _ENOUGH_GROUPS:
        drawn = _within_each(large, rng) + _whole(small, rng)
    else:
        drawn = _within_each(data.members, rng)
    responses = data.take(np.concatenate(drawn))
    return replace(responses, groups=_labels(drawn)) if data.grouped else responses


def _whole(sets: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    return [sets[number] for number in rng.integers(len(sets), size=len(sets))]


def _within_each(sets: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    return [members[rng.integers(len(members), size=len(members))] for members in sets]


def _labels(drawn: list[np.ndarray]) -> np.ndarray:
    """Each person's new group or cluster. One that was drawn twice becomes two."""
    return np.repeat(np.arange(len(drawn)), [len(each) for each in drawn])
