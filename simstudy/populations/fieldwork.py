"""A sample of a factor model's persons that has groups, clusters or unequal selection."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from simstudy.model import FactorModel
from simstudy.populations.clusters import Clusters
from simstudy.populations.groups import GroupPlan
from simstudy.populations.unequal_selection import SelectionChances, UnequalSelection
from simstudy.responses import Responses

# Enough to set a design effect more precisely than most samples show it.
_PILOT_PERSONS = 2_000


class _Candidates(NamedTuple):
    """Persons before any response is missing. They are the last axis of each array."""

    traits: np.ndarray
    values: np.ndarray
    group: np.ndarray
    cluster: np.ndarray
    weight: np.ndarray

    def take(self, persons: np.ndarray) -> "_Candidates":
        return _Candidates(*(array[..., persons] for array in self))


@dataclass(frozen=True, eq=False)
class Fieldwork:
    """How one data set's persons are drawn. The `model` holds the differences between its `groups`."""

    model: FactorModel
    groups: GroupPlan | None
    clusters: Clusters | None
    selection: UnequalSelection | None

    def sample(self, persons: int, rng: np.random.Generator) -> tuple[Responses, np.ndarray]:
        """The responses, with their groups, clusters and weights; and factors x persons."""
        if self.selection:
            found = self._selected(self.selection, persons, rng)
        else:
            found = self._candidates(self._draw_clusters(persons, 1.0, rng)[:persons], rng)
        # Booklets are dealt in the persons' order, and must not go with the clusters.
        found = found.take(rng.permutation(persons))
        responses = replace(
            self.model.with_missing(np.ascontiguousarray(found.values), rng),
            compared=found.group if self.groups else None,
            clusters=np.unique(found.cluster, return_inverse=True)[1] if self.clusters else None,
            weights=found.weight if self.selection else None,
        )
        return responses, found.traits

    def _selected(self, selection: UnequalSelection, persons: int, rng: np.random.Generator) -> _Candidates:
        """That many persons. Each candidate is taken or passed over independently, until there are enough.

        A cluster of favoured persons so gives more of them. Were all filled to one size, the weights
        would be wrong.
        """
        chances = self._chances(selection, rng)
        rate = chances.rate
        batch = math.ceil(rate * max(persons, _PILOT_PERSONS))  # so that the candidates fit in memory
        parts: list[_Candidates] = []
        taken = next_cluster = 0
        while taken < persons:
            found = self._candidates(self._draw_clusters(batch, rate, rng), rng)
            chance = chances.of(self._scores(selection, found, rng))
            found = found._replace(cluster=found.cluster + next_cluster, weight=1 / chance)
            selected = np.flatnonzero(rng.random(len(chance)) < chance)[: persons - taken]
            parts.append(found.take(selected))
            taken += len(selected)
            next_cluster = found.cluster[-1] + 1
        return _Candidates(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

    def _chances(self, selection: UnequalSelection, rng: np.random.Generator) -> SelectionChances:
        pilot = self._candidates(np.arange(_PILOT_PERSONS), rng)
        return selection.chances(self._scores(selection, pilot, rng))

    def _scores(
        self, selection: UnequalSelection, found: _Candidates, rng: np.random.Generator
    ) -> np.ndarray:
        return selection.scores(found.traits[: self.model.dimensions], found.values, rng)

    def _draw_clusters(self, persons: int, rate: float, rng: np.random.Generator) -> np.ndarray:
        """Each candidate's cluster, rising, for about that many persons to be left at this rate of selection.

        Without clusters, each is alone in one.
        """
        if not self.clusters:
            return np.arange(math.ceil(persons / rate))
        sizes = self.clusters.draw_sizes(persons, rng)
        ends = np.round(sizes.cumsum() / rate).astype(int)
        return np.arange(len(ends)).repeat(np.diff(ends, prepend=0))

    def _candidates(self, cluster: np.ndarray, rng: np.random.Generator) -> _Candidates:
        """A person from the population for each entry of `cluster`, with the weight 1."""
        model, persons = self.model, len(cluster)
        if self.clusters:
            traits = self.clusters.traits(model, cluster, rng)
            errors = self.clusters.errors(model, cluster, rng)
        else:
            traits, errors = model.traits(persons, rng), model.errors(persons, rng)
        group = self._draw_groups(cluster, rng)
        if model.groups:
            traits = model.groups.means.T[:, group] + model.groups.sds.T[:, group] * traits
        values = model.complete_values(traits, errors, rng, group)
        return _Candidates(traits, values, group, cluster, np.ones(persons))

    def _draw_groups(self, cluster: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each candidate's group. Without selection, the groups have exactly their shares."""
        if not self.groups:
            return np.zeros(len(cluster), dtype=int)
        unit = cluster if self.groups.of == "clusters" else np.arange(len(cluster))
        labels, units = np.arange(self.groups.number), unit[-1] + 1
        if self.selection:
            return rng.choice(labels, units, p=self.groups.proportions)[unit]
        return rng.permutation(labels.repeat(self.groups.counts(units)))[unit]
