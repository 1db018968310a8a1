"""Groups of items, each taken as one axis in a factor model's space: the multiple-group method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_TINY = 1e-12
_FITTING_ROUNDS = 15  # each about halves the error of the loadings


@dataclass(frozen=True, eq=False)
class Groups:
    """A partition of the items. A group's axis is the common part of its items' sum.

    Attributes
    ----------
    loadings
        Items x uncorrelated factors.
    members
        Each item's group, numbered from 0 without gaps.
    signs
        -1 for an item that runs against its group, and 1 for the others.
    """

    loadings: np.ndarray
    members: np.ndarray
    signs: np.ndarray

    @classmethod
    def by_largest(cls, loadings: np.ndarray, values: np.ndarray) -> "Groups":
        """Each item in the column of `values` where it is largest. A column that gets none is left out."""
        columns = np.abs(values).argmax(axis=1)
        signs = np.where(values[np.arange(len(values)), columns] < 0, -1.0, 1.0)
        return cls(loadings, np.unique(columns, return_inverse=True)[1], signs)

    @property
    def count(self) -> int:
        return int(self.members.max()) + 1

    @cached_property
    def holds(self) -> np.ndarray:
        """Items x groups: whether the group holds the item."""
        return self.members[:, None] == np.arange(self.count)

    @property
    def first_items(self) -> np.ndarray:
        return self.holds.argmax(axis=0)

    @cached_property
    def axes(self) -> np.ndarray:
        """Groups x factors, each row of unit length."""
        sums = (self.holds.T * self.signs) @ self.loadings
        return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + _TINY)

    @cached_property
    def correlations(self) -> np.ndarray:
        """Of the axes: those of the groups' sums, if these had no error."""
        correlations = self.axes @ self.axes.T
        np.fill_diagonal(correlations, 1.0)
        return correlations

    @cached_property
    def structure(self) -> np.ndarray:
        """Items x groups: the correlations of the items with the axes."""
        return self.loadings @ self.axes.T

    @cached_property
    def pattern(self) -> np.ndarray:
        """Items x groups: the regression weights of the items on the axes."""
        return self.structure @ np.linalg.pinv(self.correlations)

    @cached_property
    def specific(self) -> np.ndarray:
        """Items x groups: the loadings on that part of each axis which the other axes cannot predict."""
        return self.pattern / np.sqrt(np.linalg.pinv(self.correlations).diagonal())

    @cached_property
    def pair_correlations(self) -> np.ndarray:
        """The groups' correlations from pairs of different items alone. Every group needs two items.

        With many factors, an item's own variance is partly common, and would set a small group apart.
        """
        weights = self.structure * self.holds
        squares = (weights**2).sum(axis=0)
        totals = np.outer(squares, squares) - np.diag((weights**4).sum(axis=0))
        covariances = weights.T @ self._shared @ weights / (totals + _TINY)
        variances = np.maximum(covariances.diagonal(), _TINY)
        correlations = (covariances / np.sqrt(np.outer(variances, variances))).clip(-1, 1)
        np.fill_diagonal(correlations, 1.0)
        return correlations

    @cached_property
    def residuals(self) -> np.ndarray:
        """Items x items: the common covariance that is left if each item loads on its own group alone."""
        links = self.pair_correlations[np.ix_(self.members, self.members)]
        np.fill_diagonal(links, 0.0)
        own = self.structure[self.holds]
        for _ in range(_FITTING_ROUNDS):
            best = (self._shared * links) @ own / (links**2 @ own**2 + _TINY)
            own = (own + best) / 2  # whole steps would swing back and forth
        return self._shared - links * np.outer(own, own)

    @cached_property
    def _shared(self) -> np.ndarray:
        """Items x items: the model's covariances of different items, and 0 on the diagonal."""
        shared = self.loadings @ self.loadings.T
        np.fill_diagonal(shared, 0.0)
        return shared

    def joined(self, first: int, second: int) -> "Groups":
        """These groups, with the second one's items put into the first."""
        moved = self.members == second
        turn = -1.0 if self.correlations[first, second] < 0 else 1.0
        members = np.unique(np.where(moved, first, self.members), return_inverse=True)[1]
        return Groups(self.loadings, members, np.where(moved, turn * self.signs, self.signs))

    def of_items(self, chosen: np.ndarray) -> "Groups":
        """The groups that the chosen items form by themselves."""
        members = np.unique(self.members[chosen], return_inverse=True)[1]
        return Groups(self.loadings[chosen], members, self.signs[chosen])


def mean_correlation(correlations: np.ndarray, chosen: np.ndarray) -> float:
    """The mean absolute correlation among two or more chosen rows."""
    block = np.abs(correlations[np.ix_(chosen, chosen)])
    return float(block[np.triu_indices(len(block), 1)].mean())
