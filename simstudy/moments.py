"""The one summary of responses: margins, thresholds, and pairwise sums and counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simstudy import survey
from simstudy.numerics import bits
from simstudy.numerics.margins import normal_cuts
from simstudy.responses import MISSING, Responses, read_only

MOST_CATEGORIES = 12  # a measurement with more distinct values is continuous
_CELLS_AT_ONCE = 2_000_000
_ROUNDING = 1e-12  # of a sum of squares: what is left of a constant item's spread


class PairSums(NamedTuple):
    """Weighted sums over the persons who answered both items, as (data sets x) items x items.

    Entry (i, j) of `values` and `squares` sums item i, from an arbitrary origin. While no response is
    missing, all but `products` have a single column.
    """

    weight: np.ndarray
    values: np.ndarray
    squares: np.ndarray
    products: np.ndarray

    @property
    def spreads(self) -> np.ndarray:
        """Item i's variance among those who answered j, times weight squared. NaN where there is none."""
        spreads = self.weight * self.squares - self.values**2
        return np.where(spreads > _ROUNDING * self.weight * self.squares, spreads, np.nan)

    @property
    def joint_spreads(self) -> np.ndarray:
        """Each pair's covariance, times weight squared."""
        return self.weight * self.products - self.values * self.values.mT

    def correlations(self) -> np.ndarray:
        """Pearson's, with NaN for a pair in which an item does not vary."""
        spreads = self.spreads
        matrices = np.clip(self.joint_spreads / np.sqrt(spreads * spreads.mT), -1, 1)
        diagonal = np.arange(matrices.shape[-1])
        matrices[..., diagonal, diagonal] = 1.0
        return matrices


@dataclass(frozen=True, eq=False)
class Moments:
    """Each part is computed when it is first read, and is read-only.

    The responses' weights act on all but `pair_persons` and `pair_freedom`.
    Where the responses have groups, deviations and covariances are within the groups. Margins, thresholds,
    means and `pair_sums` are always those of the whole sample.
    """

    responses: Responses

    @property
    def weights(self) -> np.ndarray | None:
        return self.responses.weights

    @property
    def levels(self) -> np.ndarray:
        """Items x categories: each category's value. Beyond an item's last, that value is repeated."""
        return self._categories[0]

    @property
    def margins(self) -> np.ndarray:
        """Items x categories: the weight of the persons in each. A continuous item has only zeros."""
        return self._categories[1]

    @cached_property
    def thresholds(self) -> np.ndarray:
        """Items x (categories - 1): the latent normal cut above each category.

        It is infinite where nobody lies on one side, and so throughout for a continuous item.
        """
        used = self.margins > 0
        anyone_above = used.cumsum(axis=1)[:, :-1] < used.sum(axis=1, keepdims=True)
        return read_only(np.where(anyone_above, normal_cuts(self.margins), np.inf))

    @cached_property
    def means(self) -> np.ndarray:
        if self.responses.coded:
            return read_only(np.vecdot(self.margins, self.levels) / self.margins.sum(axis=1))
        weights = self.responses.person_weights
        totals = [np.nansum(values * weights) for values in self.responses.by_item]
        return read_only(totals / self._item_weights)

    @cached_property
    def pair_persons(self) -> np.ndarray:
        """Items x items: how many persons answered both."""
        data = self.responses
        if data.complete:
            return read_only(np.full((data.items, data.items), float(data.persons)))
        return read_only(bits.pair_persons(data.answered))

    @cached_property
    def pair_weights(self) -> np.ndarray:
        """Items x items: the weight of the persons who answered both."""
        if self.weights is None or self.responses.complete:
            return self.pair_persons
        return self.pair_sums.weight

    @cached_property
    def clustering_effect(self) -> float:
        """How many times as large the clusters make the sampling variance of the covariances."""
        if self.responses.clusters is None:
            return 1.0
        return survey.clustering_effect(np.hstack([part for _, part in self.deviations()]), self.responses)

    @property
    def design_effect(self) -> float:
        """How many times as large the weights and the clusters together make that variance."""
        return survey.weighting_effect(self.responses) * self.clustering_effect

    @cached_property
    def pair_freedom(self) -> np.ndarray:
        """Items x items: the degrees of freedom of each covariance. A skipped pair has none."""
        data = self.responses
        if data.grouped and not data.complete:
            return self._without_skipped(_freedom_within_groups(data))
        return self._without_skipped(np.maximum(self.pair_persons - data.group_count, 0))

    @cached_property
    def effective_pair_persons(self) -> np.ndarray:
        """Items x items: how many simply sampled persons each pair is worth. A skipped pair has none."""
        if not self.responses.grouped:
            return self._without_skipped(self.pair_weights / self.design_effect)
        persons = self.responses.effective_persons
        return read_only(self.pair_freedom * persons / (persons - 1))

    @cached_property
    def pair_worth(self) -> np.ndarray:
        """`effective_pair_persons`, by the spread of the weights among each pair's own persons.

        The other stays in proportion to `pair_weights`, as the models need. So it understates a booklet
        that went to an oversampled stratum, whose weights are small.
        """
        if self.weights is None or self.responses.complete:
            return self.effective_pair_persons
        squares = pair_sums(self.responses.by_item[None], self.weights**2).weight[0]
        worth = self.pair_weights**2 / np.where(squares > 0, squares, np.inf)
        return self._without_skipped(worth / self.clustering_effect)

    @cached_property
    def pair_sums(self) -> PairSums:
        sums = pair_sums(self.responses.by_item[None], self.weights)
        return PairSums(*(read_only(each[0]) for each in sums))

    @cached_property
    def cross_products(self) -> np.ndarray:
        """Items x items: the weighted sums of the products of `deviations`."""
        products = np.zeros((self.responses.items, self.responses.items))
        for persons, part in self.deviations():
            products += (part if self.weights is None else part * self.weights[persons]) @ part.T
        return read_only(products)

    @cached_property
    def covariances(self) -> np.ndarray:
        """Each pair on the persons who answered both, unbiased. NaN where it has no degree of freedom."""
        freedom = np.where(self.pair_freedom > 0, self.pair_freedom, np.nan)
        correction = self.pair_persons / freedom
        weight = np.where(self.pair_persons > 0, self.pair_sums.weight, np.nan)
        if self.responses.grouped:
            return read_only(correction * self.cross_products / weight)
        return read_only(correction * self.pair_sums.joint_spreads / weight**2)

    @cached_property
    def group_means(self) -> np.ndarray:
        """Items x groups. A group in which nobody answered the item has the item's mean."""
        data, weights = self.responses, self.responses.person_weights
        totals = data.group_sums(np.nan_to_num(data.as_floats() - self.means[:, None]) * weights)
        sizes = data.group_sums(data.answered * weights)
        return read_only(self.means[:, None] + totals / np.where(sizes > 0, sizes, np.inf))

    def deviations(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Some persons at a time: their responses less their (group's) means, with 0 for a missing one."""
        data = self.responses
        for persons in _chunks(data.persons, data.items):
            means = self.means[:, None] if data.groups is None else self.group_means[:, data.groups[persons]]
            responses = data.by_item[:, persons]
            part = responses - means
            if not data.complete:
                part[_missing(responses)] = 0.0
            yield persons, part

    def _without_skipped(self, counts: np.ndarray) -> np.ndarray:
        skipped = self.responses.skipped
        return read_only(counts if skipped is None else np.where(skipped | skipped.T, 0.0, counts))

    @property
    def _item_weights(self) -> np.ndarray:
        weights = self.responses.person_weights
        return np.array([weights @ answered for answered in self.responses.answered])

    @cached_property
    def _categories(self) -> tuple[np.ndarray, np.ndarray]:
        """`levels` and `margins`."""
        data = self.responses
        if data.coded:
            levels = np.broadcast_to(np.arange(data.counts.shape[1], dtype=float), data.counts.shape)
            margins = data.counts.astype(float)
        else:
            levels, margins = _few_values(data.by_item)
        if self.weights is not None:
            for item, category in np.argwhere(margins > 0):
                margins[item, category] = self.weights @ (data.by_item[item] == levels[item, category])
        return read_only(levels), read_only(margins)


def pair_sums(batch: np.ndarray, weights: np.ndarray | None = None) -> PairSums:
    """The sums of data sets x items x persons, which are coded as `Responses.by_item` is."""
    if weights is None and batch.dtype == np.int8 and batch.max() <= 1:
        n00, n10, n11 = bits.binary_tables(batch)[0][..., : batch.shape[1]].swapaxes(0, 1)
        ones = n10 + n11
        return PairSums(ones + n10.mT + n00, ones, ones, n11)
    sets, items, everyone = batch.shape
    weight = sums = squares = products = np.zeros((sets, items, 1))
    # Any observed value as the origin keeps the sums small, whatever the item's mean.
    origin = 0.0 if batch.dtype == np.int8 else np.fmin.reduce(batch, axis=2, keepdims=True)
    for persons in _chunks(everyone, sets * items):
        values, missing = batch[:, :, persons] - origin, _missing(batch[:, :, persons])
        gaps = missing.any()
        if gaps:
            values[missing] = 0.0
        weighted = values if weights is None else values * weights[persons]
        if gaps:
            seen = 1.0 - missing
            weight = weight + (seen if weights is None else seen * weights[persons]) @ seen.mT
            sums = sums + weighted @ seen.mT
            squares = squares + (weighted * values) @ seen.mT
        else:
            weight = weight + (values.shape[2] if weights is None else weights[persons].sum())
            sums = sums + weighted.sum(axis=2, keepdims=True)
            squares = squares + np.vecdot(weighted, values)[:, :, None]
        products = products + weighted @ values.mT
    return PairSums(weight, sums, squares, products)


def _freedom_within_groups(data: Responses) -> np.ndarray:
    """Items x items: the trace of the product of the two items' centring matrices."""
    freedom, answered = np.zeros((data.items, data.items)), data.answered
    for members in data.members:
        both = answered[:, members] @ answered[:, members].T.astype(float)
        shares = both / np.maximum(both.diagonal(), 1)
        freedom += both - shares - shares.T + shares * shares.T
    return freedom.round(9)  # so that a pair without any freedom gets exactly 0


def _missing(responses: np.ndarray) -> np.ndarray:
    return responses == MISSING if responses.dtype == np.int8 else np.isnan(responses)


def _chunks(persons: int, rows: int) -> Iterator[slice]:
    """Runs of persons, short enough that a large file is never copied whole."""
    step = max(1, _CELLS_AT_ONCE // rows)
    return (slice(start, start + step) for start in range(0, persons, step))


def _few_values(measurements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values and their counts, as items x categories, for the items that have few."""
    levels, counts = np.zeros((2, len(measurements), MOST_CATEGORIES))
    ordered = np.sort(measurements, axis=1)
    rises = ordered[:, 1:] > ordered[:, :-1]
    for item in np.flatnonzero(rises.sum(axis=1) < MOST_CATEGORIES):
        ends = np.append(np.flatnonzero(rises[item]) + 1, np.isfinite(ordered[item]).sum())
        levels[item] = ordered[item, ends[-1] - 1]
        levels[item, : len(ends)] = ordered[item, ends - 1]
        counts[item, : len(ends)] = np.diff(ends, prepend=0)
    most = max(1, np.count_nonzero(counts.any(axis=0)))
    return levels[:, :most], counts[:, :most]
