"""Each compared group's own verdict and exploratory loadings, and how alike the groups' loadings are."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from simstudy.analysis.answers import Answer
from simstudy.analysis.screening import after_screening
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.rotation import matched
from simstudy.models.exploratory import ExploratoryFit
from simstudy.models.invariance import group_members
from simstudy.numerics import seeds
from simstudy.responses import Responses
from simstudy.retention import Rule

# If the groups are alike, the real ones are the least congruent of these twenty in 5% of samples.
SHUFFLES = 19


@dataclass(frozen=True, eq=False)
class GroupStructure:
    """
    Attributes
    ----------
    dimensions, error
        The verdict, or why there is none.
    loadings
        Items x the whole sample's factors, in their order and direction. An item that does not vary has NaN.
    congruence
        Tucker's, of each factor with that of the first group. The first group itself has none.
    chance, lowest_by_chance
        Its median and its least value when the persons are shuffled among the groups.
    """

    group: str
    persons: int
    dimensions: int | None
    error: str | None
    loadings: np.ndarray | None = None
    congruence: np.ndarray | None = None
    chance: np.ndarray | None = None
    lowest_by_chance: np.ndarray | None = None


def group_structures(
    evidence: Evidence, names: list[str], rule: Rule, factors: ExploratoryFit | None
) -> list[GroupStructure]:
    """Every group is fitted with the reported number of factors, whatever its own verdict."""
    groups = _groups(evidence, group_members(evidence.data))
    structures = []
    for number, (name, group) in enumerate(zip(names, groups, strict=True)):
        answer = Answer.of(after_screening(rule), group)
        persons = int(np.count_nonzero(evidence.data.compared == number))
        structures.append(GroupStructure(name, persons, answer.dimensions, answer.error))
    if factors is None or not factors.count:
        return structures
    loadings = np.stack([_loadings(group, factors) for group in groups])
    congruences = _congruences(loadings)
    in_shuffle = partial(_congruences_by_chance, evidence, factors)
    by_chance = np.ma.masked_invalid(evidence.work.map(in_shuffle, range(SHUFFLES), "Shuffles of the groups"))
    median, lowest = np.ma.median(by_chance, axis=0).filled(np.nan), by_chance.min(axis=0).filled(np.nan)
    first, *others = (replace(each, loadings=own) for each, own in zip(structures, loadings, strict=True))
    return [first] + [
        replace(each, congruence=congruences[number], chance=median[number], lowest_by_chance=lowest[number])
        for number, each in enumerate(others, start=1)
    ]


def _groups(evidence: Evidence, members: list[np.ndarray]) -> list[Evidence]:
    groups = (Evidence.of(evidence.data.take(own), evidence.seed, evidence.shared_seed) for own in members)
    return [group.under(evidence.estimator, evidence.smoother) for group in groups]


def _loadings(group: Evidence, factors: ExploratoryFit) -> np.ndarray:
    """The group's loadings, matched to the `factors`. All NaN if it has no such solution.

    That includes a group without any item of some factor: another factor would be split to make the number.
    """
    loadings = np.full_like(factors.loadings, np.nan)
    if not np.isin(factors.main_factors, factors.main_factors[group.kept]).all():
        return loadings
    try:
        own = factors.loadings_in(group)
    except MethodError:
        return loadings
    if own.shape[1] == factors.count:
        loadings[group.kept] = matched(own, factors.loadings[group.kept])
    return loadings


def _congruences(loadings: np.ndarray) -> np.ndarray:
    """Groups x factors: with the first group, over the items that both have."""
    both = np.isfinite(loadings + loadings[0])
    own, first = np.where(both, loadings, 0.0), np.where(both, loadings[0], 0.0)
    lengths = np.linalg.norm(own, axis=1) * np.linalg.norm(first, axis=1)
    return (own * first).sum(axis=1) / np.where(lengths > 0, lengths, np.nan)


def _congruences_by_chance(evidence: Evidence, factors: ExploratoryFit, number: int) -> np.ndarray:
    labels = shuffled_groups(evidence.data, seeds.stream(evidence.seed, "groups", number))
    members = [np.flatnonzero(labels == group) for group in range(labels.max() + 1)]
    return _congruences(np.stack([_loadings(group, factors) for group in _groups(evidence, members)]))


def shuffled_groups(data: Responses, rng: np.random.Generator) -> np.ndarray:
    """The compared persons' groups, dealt out anew. Clusters that lie within groups move whole; where
    they hold several groups, persons change places within them."""
    assert data.compared is not None
    labels, persons = data.compared.copy(), np.flatnonzero(data.compared >= 0)
    groups = labels[persons]
    units = persons if data.clusters is None else data.clusters[persons]
    _, firsts, unit_of = np.unique(units, return_index=True, return_inverse=True)
    group_of_unit = groups[firsts]
    if np.array_equal(group_of_unit[unit_of], groups):
        labels[persons] = rng.permutation(group_of_unit)[unit_of]
    else:
        in_order, at_random = np.argsort(units, kind="stable"), np.lexsort((rng.random(len(units)), units))
        labels[persons[in_order]] = groups[at_random]
    return labels
