"""A data set as every method sees it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simstudy.numerics.jit import kernel

MISSING = -1


def read_only(array: np.ndarray) -> np.ndarray:
    """A contiguous view that refuses writes, so that no method can change what the next one reads."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


@dataclass(frozen=True, eq=False)
class Responses:
    """Responses with one row per item.

    Attributes
    ----------
    by_item
        Items x persons, read-only. Either int8 category codes from 0, with -1 for a missing response,
        or float64 measurements, with NaN.
    names
        One name per item.
    groups
        Each person's group, numbered from 0 without gaps, if only the relations within groups are wanted.
    skipped
        Items x items: the pairs that have no correlation, each marked once. The column's item was asked
        only after one answer to the row's, or the two vary in different groups.
    weights
        Each person's sampling weight, above 0. They are scaled to a mean of 1, and equal ones become None.
    clusters
        Each person's cluster, numbered from 0 without gaps, if persons were sampled in clusters.
    compared
        Each person's group, numbered from 0, if groups are to be compared. It is -1 for a person in none.
        Unlike `groups`, it changes nothing that is computed from the whole sample.
    """

    by_item: np.ndarray
    names: tuple[str, ...]
    groups: np.ndarray | None = None
    skipped: np.ndarray | None = None
    weights: np.ndarray | None = None
    clusters: np.ndarray | None = None
    compared: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "by_item", read_only(self.by_item))
        if (weights := self.weights) is not None:
            all_equal = (weights == weights[:1]).all()
            object.__setattr__(self, "weights", None if all_equal else read_only(weights / weights.mean()))

    @property
    def items(self) -> int:
        return self.by_item.shape[0]

    @property
    def persons(self) -> int:
        return self.by_item.shape[1]

    @property
    def grouped(self) -> bool:
        return self.groups is not None

    @cached_property
    def group_count(self) -> int:
        return 1 if self.groups is None else int(self.groups.max()) + 1

    @property
    def effective_persons(self) -> int:
        """Each group's mean, beyond the first, costs one person."""
        return self.persons - (self.group_count - 1)

    @property
    def simple_random(self) -> bool:
        """Whether the persons are independent, and count alike."""
        return self.weights is None and self.clusters is None

    @property
    def person_weights(self) -> np.ndarray:
        """`weights`, or 1 for each person."""
        return np.ones(self.persons) if self.weights is None else self.weights

    @cached_property
    def units(self) -> int:
        """How many independent units were sampled: the clusters, or else the persons."""
        return self.persons if self.clusters is None else int(self.clusters.max()) + 1

    @cached_property
    def unit_members(self) -> list[np.ndarray]:
        """The persons of each such unit."""
        units = np.arange(self.persons) if self.clusters is None else self.clusters
        order, starts = persons_by_label(units)
        return np.split(order, starts[1:])

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The persons of each group. Without groups, all are in one."""
        order, starts = self._by_group
        return np.split(order, starts[1:])

    def group_sums(self, values: np.ndarray) -> np.ndarray:
        """Sums over each group's persons, who are the last axis of `values`."""
        order, starts = self._by_group
        return np.add.reduceat(values.take(order, axis=-1), starts, axis=-1, dtype=float)

    @cached_property
    def _by_group(self) -> tuple[np.ndarray, np.ndarray]:
        return persons_by_label(np.zeros(self.persons, dtype=int) if self.groups is None else self.groups)

    @property
    def coded(self) -> bool:
        """Whether it holds category codes, and not measurements."""
        return self.by_item.dtype == np.int8

    @cached_property
    def counts(self) -> np.ndarray:
        """Items x categories: how many persons gave each code."""
        return read_only(_category_counts(self.by_item))

    @property
    def categories(self) -> int | None:
        """The most categories that an item has, or None for measurements."""
        return self.counts.shape[1] if self.coded else None

    @property
    def binary(self) -> bool:
        return self.categories == 2

    @cached_property
    def complete(self) -> bool:
        return self.counts.sum() == self.by_item.size if self.coded else not np.isnan(self.by_item.sum())

    @property
    def answered(self) -> np.ndarray:
        """Items x persons: where there is a response."""
        return self.by_item != MISSING if self.coded else ~np.isnan(self.by_item)

    def as_floats(self, persons: slice = slice(None)) -> np.ndarray:
        """Items x persons, with NaN for a missing response."""
        part = self.by_item[:, persons]
        return np.where(part == MISSING, np.nan, part) if self.coded else part

    def varying(self) -> np.ndarray:
        """Which items have at least two different responses, in some group if there are groups."""
        if self.grouped:
            return self.varying_by_group().sum(axis=1) > 0
        if self.coded:
            return self.counts.max(axis=1) < self.counts.sum(axis=1)
        return np.fmin.reduce(self.by_item, axis=1) < np.fmax.reduce(self.by_item, axis=1)

    def varying_by_group(self) -> np.ndarray:
        """Items x groups: where there are at least two different responses."""
        order, starts = self._by_group
        values = self.as_floats().take(order, axis=1)
        return np.fmin.reduceat(values, starts, axis=1) < np.fmax.reduceat(values, starts, axis=1)

    def select(self, keep: np.ndarray) -> "Responses":
        """The items where `keep` is true."""
        if keep.all():
            return self
        names = tuple(self.names[i] for i in np.flatnonzero(keep))
        skipped = None if self.skipped is None else self.skipped[np.ix_(keep, keep)]
        return replace(self, by_item=self.by_item[keep], names=names, skipped=skipped)

    def take(self, persons: np.ndarray) -> "Responses":
        """These persons, by their numbers. They keep their weights, and stay in their groups and clusters."""
        return replace(
            self,
            by_item=self.by_item.take(persons, axis=1),
            groups=None if self.groups is None else _renumbered(self.groups[persons]),
            weights=None if self.weights is None else self.weights[persons],
            clusters=None if self.clusters is None else _renumbered(self.clusters[persons]),
            compared=None if self.compared is None else self.compared[persons],
        )


def persons_by_label(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The persons in the order of their labels, and where each label from 0 starts among them."""
    sizes = np.bincount(labels, minlength=1)
    return np.argsort(labels, kind="stable"), sizes.cumsum() - sizes


def _renumbered(labels: np.ndarray) -> np.ndarray:
    """The same partition, numbered from 0 without gaps."""
    return np.unique(labels, return_inverse=True)[1]


@kernel
def _category_counts(codes: np.ndarray) -> np.ndarray:
    """Items x categories, with at least two categories."""
    items, persons = codes.shape
    highest = np.int8(1)
    for i in range(items):
        for n in range(persons):
            highest = codes[i, n] if codes[i, n] > highest else highest
    counts = np.empty((items, highest + 1), dtype=np.int64)
    for i in range(items):
        for category in range(highest + 1):
            code, total = np.int8(category), np.int32(0)
            for n in range(persons):
                total = np.int32(total + (codes[i, n] == code))
            counts[i, category] = total
    return counts
