"""The sampling errors of all groups' moments, as columns Y for which YY' is their covariance matrix."""

from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np
from scipy.linalg.lapack import dpstrf

from simstudy.errors import MethodError
from simstudy.fitting.confirmatory.sampling import MOST_CELLS
from simstudy.fitting.invariance.summaries import CategoricalSummary, GroupSummary
from simstudy.survey import by_sampling_unit


class JointErrors:
    """
    Attributes
    ----------
    by_group
        Each group's moments x columns.
    blocks
        The sets of groups that share their columns. The errors of different sets are independent. A cluster
        may hold persons of several groups, so with clusters all are in one set.
    of_clusters
        Whether each column is one cluster. Clusters that outnumber the moments are mixed into fewer columns.
    """

    def __init__(self, summaries: Sequence[GroupSummary], clusters: list[np.ndarray] | None) -> None:
        """`clusters` has each group's persons' clusters, under numbers that are common to the groups."""
        self._summaries = summaries
        groups = list(range(len(summaries)))
        counts = np.array([summary.moment_count for summary in summaries])
        persons = np.array([summary.responses.persons for summary in summaries])
        columns = np.minimum(counts, persons) if clusters is None else max(map(np.max, clusters)) + 1
        cells_of_one_group, cells_kept = (counts * persons).max(), (counts * columns).sum()
        if max(cells_of_one_group, cells_kept) > MOST_CELLS:
            raise MethodError("there are too many items for so many persons; compare some scales at a time")
        by_unit = (by_sampling_unit(summary.person_influences(), summary.responses) for summary in summaries)
        if clusters is None:
            self.by_group = [fewest_columns(values) for values in by_unit]
            self.blocks, self.of_clusters = [[group] for group in groups], False
            return
        stacked, ends = np.zeros((sum(counts), int(columns)), dtype=np.float32), np.cumsum(counts)[:-1]
        for part, own, values in zip(np.split(stacked, ends), clusters, by_unit, strict=True):
            part[:, np.unique(own)] = values
        kept = fewest_columns(stacked)
        self.by_group, self.blocks = np.split(kept, ends), [groups]
        self.of_clusters = kept is stacked

    @cached_property
    def products(self) -> list[np.ndarray]:
        """Y'WY of each block, under the weights W of categorical items."""

        def of_group(group: int) -> np.ndarray:
            summary = self._summaries[group]
            assert isinstance(summary, CategoricalSummary)
            weighted = self.by_group[group] * np.sqrt(summary.weights, dtype=np.float32)[:, None]
            return weighted.T @ weighted

        return [reduce(np.add, map(of_group, block)) for block in self.blocks]


def fewest_columns(values: np.ndarray) -> np.ndarray:
    """Columns with the same sums of products, and no more of them than there are rows."""
    if values.shape[1] <= len(values):
        return values
    root, order, rank, _ = dpstrf((values @ values.T).astype(float), lower=True)
    columns = np.empty((len(values), rank), dtype=values.dtype)
    columns[order - 1] = np.tril(root)[:, :rank]
    return columns
