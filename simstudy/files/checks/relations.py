"""Quick, rough correlations, by which the checks tell items and their codes from other things."""

from functools import cached_property
from statistics import NormalDist

import numpy as np

from simstudy.files.coding import Item

_MOST_ROWS = 4_000  # these give a correlation to within 0.03
_FEWEST_PERSONS = 35  # among fewer, chance gives any column a correlation like an item's
_FALSE_ALARMS = 0.25  # how often chance may give a column one correlation that counts. It needs two
_FEWEST_PREDICTORS = 5  # the best of fewer items is no measure of what an item can reach
# The items leave less than this share of a computed column's variance, and of what they leave of any item's.
_OF_ITS_VARIANCE, _OF_AN_ITEMS = 0.5, 0.8
_LEAST_SHRINKAGE = 0.7  # a larger correction would let a few rare responses make a column look like a copy
_RIDGE = 0.05  # keeps a regression on many items stable among few persons


def sampled_rows(item: Item, most: int = _MOST_ROWS) -> np.ndarray:
    """All rows, or a fixed random share: every k-th could be all of one booklet."""
    rows = len(item.codes)
    return np.arange(rows) if rows <= most else np.random.default_rng(0).choice(rows, most, replace=False)


def sampled_values(items: list[Item], most: int = _MOST_ROWS) -> np.ndarray:
    """Items x persons, with NaN for a missing response."""
    rows = sampled_rows(items[0], most)
    return np.array([np.append(item.levels, np.nan)[item.codes[rows]] for item in items])


def standardised(values: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and SD 1, and 0 for NaN."""
    seen = ~np.isnan(values)
    counts = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    centred = np.where(seen, values, 0.0)
    centred = (centred - centred.sum(axis=1, keepdims=True) / counts) * seen
    return centred / np.maximum(np.sqrt((centred**2).sum(axis=1, keepdims=True) / counts), 1e-12)


def correlations(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Between the rows, with 0 on the diagonal, and the number of persons behind each (at least 1)."""
    scores, seen = standardised(values), (~np.isnan(values)).astype(np.float32)
    persons = np.maximum(seen @ seen.T, 1)
    matrix = scores @ scores.T / persons
    np.fill_diagonal(matrix, 0)
    return matrix, persons


class Closeness:
    """How closely columns correlate with the items that are certain.

    Correlations are corrected for coarse categories, so that a hard item is no outsider.
    """

    def __init__(self, columns: list[Item], certain: list[Item]) -> None:
        self._columns, self._certain = columns, certain
        self._position = {item: number for number, item in enumerate(columns)}
        self.is_telling = len(columns[0].codes) >= _FEWEST_PERSONS

    def between(self, first: Item, second: Item) -> float:
        """The size of their correlation, or 0 among too few persons."""
        pair = [self._position[first], self._position[second]]
        # This takes back the correction beyond _LEAST_SHRINKAGE.
        kept = np.minimum(self._shrinkages[pair] / _LEAST_SHRINKAGE, 1).prod()
        return abs(self._latent[0][*pair]) * kept if self.is_telling else 0.0

    def share(self, item: Item, companions: list[Item] | None = None) -> float:
        """Its correlation with the certain items and any companions, as a share of a typical item's.

        It is 0 within chance, and NaN if a typical item's would be within chance too.
        """
        if not self.is_telling:
            return np.nan
        others = self._certain + (companions or [])
        size, error = self._second_closest(item, others)
        by_chance = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / len(others)) * error
        if size >= by_chance:
            return size / self._typical
        return np.nan if self._typical < by_chance + error else 0.0

    def is_computed(self, item: Item) -> bool:
        """Whether the items explain it better than any of their own, as they do a flag or a count."""
        if len(self._certain) < _FEWEST_PREDICTORS or not self.is_telling:
            return False
        limit = min(_OF_ITS_VARIANCE, _OF_AN_ITEMS * self._least_unexplained)
        return bool(self._unexplained[self._position[item]] < limit)

    @cached_property
    def _shrinkages(self) -> np.ndarray:
        return np.array([_shrinkage(item) for item in self._columns])

    @cached_property
    def _latent(self) -> tuple[np.ndarray, np.ndarray]:
        """The correlations and their errors."""
        matrix, persons = correlations(sampled_values(self._columns))
        shrunk_by = np.outer(self._shrinkages, self._shrinkages)
        return matrix / shrunk_by, 1 / np.sqrt(persons) / shrunk_by

    @cached_property
    def _typical(self) -> float:
        return float(np.median([self._second_closest(item, self._certain)[0] for item in self._certain]))

    def _second_closest(self, item: Item, others: list[Item]) -> tuple[float, float]:
        """A correlation and its error. The closest would mislead: two status columns may go together."""
        places = [self._position[other] for other in others]
        sizes, errors = (np.abs(matrix[self._position[item], places]) for matrix in self._latent)
        second = np.argsort(-sizes / errors)[1]
        return sizes[second], errors[second]

    @cached_property
    def _unexplained(self) -> np.ndarray:
        """The share of each column's variance that the certain items, but for itself, leave."""
        scores = standardised(sampled_values(self._columns))
        scores /= np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-12)
        places = [self._position[item] for item in self._certain]
        with_items = scores[places] @ scores.T
        precision = np.linalg.inv(with_items[:, places] + _RIDGE * np.eye(len(places)))
        explained = (with_items * (precision @ with_items)).sum(axis=0)
        explained[places] = 1 + _RIDGE - 1 / precision.diagonal()
        return 1 - explained / np.maximum(self._shrinkages, _LEAST_SHRINKAGE) ** 2

    @cached_property
    def _least_unexplained(self) -> float:
        return min(self._unexplained[self._position[item]] for item in self._certain)


def _shrinkage(item: Item) -> float:
    """The correlation of an item with the normal variable behind it."""
    if not item.categorical:
        return 1.0
    shares, normal = item.counts / item.counts.sum(), NormalDist()
    heights = [normal.pdf(normal.inv_cdf(below)) for below in np.cumsum(shares)[:-1]]
    variance = shares @ (item.levels - shares @ item.levels) ** 2
    return float(heights @ np.diff(item.levels) / np.sqrt(variance))
