"""Two-step maximum-likelihood polychoric correlations.

An empty cell is filled where it would otherwise decide the estimate: in every table with a binary item,
and in a staircase, whose persons all agree on the sign, so that its likelihood is highest at +1 or -1.
"""

from functools import partial
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from simstudy.correlations import tetrachoric
from simstudy.correlations.base import Correlator, Estimate, Estimator
from simstudy.correlations.bivariate import REACH, TERMS, series, series_coefficients
from simstudy.correlations.steep_tables import root_by_integral
from simstudy.correlations.within_groups import GroupedSeries
from simstudy.correlations.zero_cells import FILLS, ZeroCells
from simstudy.moments import Moments
from simstudy.numerics.bits import binary_tables, count_both, pack
from simstudy.numerics.jit import inlined, kernel
from simstudy.numerics.lanes import LANE, WIDTH, Lanes, largest, load, splat, store, total, where
from simstudy.numerics.margins import cuts_of
from simstudy.numerics.weighted_tables import weighted_binary_tables, weighted_tables
from simstudy.responses import Responses

_LAST_STEP = 3e-6  # Newton's method squares the error
_MAX_STEPS = 9  # a table that needs more is left to the integral
_NEAR_EDGE = 0.05  # in rho, short of `REACH`
_RAREST_CELL = 1e-8  # a cell's squared probability, over its probability under independence
_NOBODY = 1e-300  # to divide by, for the items that only pad a vector
_NO_FLAGS, _NO_TABLES = np.empty((0, 0, 0, 0), dtype=np.uint64), np.empty((0, 0, 0, 0))


class _Data(NamedTuple):
    """A batch of data sets, as the kernels count and fill their tables."""

    flags: np.ndarray
    weighted: np.ndarray  # the tables of one weighted data set, in place of `flags`; otherwise empty
    shares: np.ndarray  # data sets x categories x items
    used: np.ndarray  # data sets x items: the number of categories with any person
    fill: float  # these two are from `FILLS`
    cap: float
    filled_up_to: int  # a table is filled if one of its items uses at most this many categories


class Polychoric(Estimator):
    """With `fill_every_table`, every table is filled as one with a binary item is."""

    method: Literal["polychoric"] = "polychoric"
    zero_cells: ZeroCells = "capped"
    fill_every_table: bool = False

    citation: ClassVar[str] = "Olsson (1979)"
    version: ClassVar[int] = 2

    def unsuited(self, items: int, categories: int | None) -> str | None:
        return None if categories else "needs ordered categories. Use pearson"

    def estimate(self, responses: Responses) -> Estimate:
        self.refuse_unsuited(responses.items, responses.categories)
        if responses.grouped:
            return self._estimate_within_groups(responses)
        matrices, empty_cells = self._correlate(responses.by_item[None], responses.weights)
        return Estimate(matrices[0], empty_cells)

    def within_groups(self, responses: Responses) -> Correlator:
        return partial(GroupedSeries.of(Moments(responses)).latent_correlations, zero_cells=self.zero_cells)

    def estimate_each(self, batch: np.ndarray) -> np.ndarray:
        return self._correlate(batch)[0]

    def _correlate(self, codes: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, int]:
        """The matrices, and the number of empty cells. With `weights` there is one data set."""
        sets, items, _ = codes.shape
        categories = int(codes.max()) + 1
        if categories <= 2:
            tables = binary_tables(codes) if weights is None else weighted_binary_tables(codes[0], weights)
            return tetrachoric.from_tables(*tables, self.zero_cells)
        flags, weighted = _NO_FLAGS, _NO_TABLES
        if weights is None:
            flags, margins = pack(codes, categories)
        else:
            weighted, margins = weighted_tables(codes[0], weights, categories)
        cuts, shares = cuts_of(margins), margins / np.maximum(margins.sum(axis=1, keepdims=True), _NOBODY)
        used = (margins > 0).sum(axis=1, dtype=float)
        filled_up_to = categories if self.fill_every_table else 2
        data = _Data(flags, weighted, shares, used, *FILLS[self.zero_cells], filled_up_to)
        matrices, starts = np.empty((sets, items, items)), np.zeros((sets, items, items))
        empty_cells, beyond_series = _solve_by_series(data, cuts.reshape(sets, -1), matrices, starts)
        if beyond_series:
            bounded = np.pad(
                cuts.transpose(0, 2, 1), ((0, 0), (0, 0), (1, 1)), constant_values=(-np.inf, np.inf)
            )
            _solve_by_integral(data, np.ascontiguousarray(bounded), starts, matrices)
        return matrices, empty_cells


@kernel
def _solve_by_series(
    data: _Data, cuts: np.ndarray, matrices: np.ndarray, starts: np.ndarray
) -> tuple[int, int]:
    """Fill in `matrices`, but for the pairs beyond the series, which get a first estimate in `starts`.

    Returns the number of empty cells, and of such pairs.
    """
    shares = data.shares
    sets, categories, _ = shares.shape
    tables, columns = np.empty((categories, categories, WIDTH)), np.empty((categories, WIDTH))
    corners, found = np.empty((3, categories, WIDTH)), np.empty((2, WIDTH))
    empty_cells = beyond_series = 0
    for d in range(sets):
        c = series_coefficients(cuts[d], np.int64(TERMS))  # a literal would compile a second copy
        for i in range(matrices.shape[1]):
            matrices[d, i, i] = 1.0
            for j in range(0, i, WIDTH):
                empty_cells += _count_tables(data, d, i, j, tables, columns)
                rho, start = _newton(tables, c, shares, d, i, j, corners)
                store(found, (0, 0), rho)
                store(found, (1, 0), start)
                for lane in range(WIDTH if j + WIDTH < i else i - j):
                    matrices[d, i, j + lane] = matrices[d, j + lane, i] = found[0, lane]
                    unsolved = found[0, lane] != found[0, lane]  # NaN
                    if unsolved and abs(found[1, lane]) > 0:
                        starts[d, i, j + lane] = found[1, lane]
                        beyond_series += 1
    return empty_cells, beyond_series


@inlined
def _count_tables(
    data: _Data, d: int, item: int, others: int, tables: np.ndarray, columns: np.ndarray
) -> int:
    """Count and fill the item's tables with the earlier items from `others` on. Returns their empty cells."""
    flags, weighted, shares, used, fill, cap, filled_up_to = data
    categories = len(tables)
    wanted = load(LANE, 0) < item - others
    persons = concordant = discordant = empty = splat(0.0)
    for b in range(categories):
        store(columns, (b, 0), splat(0.0))
    # Pairs of persons are concordant or discordant. `columns` holds the sums of the rows above row a.
    for a in range(categories):
        above_left, above_right = splat(0.0), persons
        for b in range(categories):
            if len(weighted):
                count = load(weighted, (a, b, item, others))
            else:
                count = count_both(flags, d, a, item, b, others)
            count, above = where(wanted, count, 0.0), load(columns, (b, 0))
            above_right -= above
            concordant += count * above_left
            discordant += count * above_right
            above_left += above
            persons += count
            both_used = shares[d, a, item] * load(shares, (d, b, others)) > 0
            empty += where(wanted & (count == 0) & both_used, 1, 0)
            store(columns, (b, 0), above + count)
            store(tables, (a, b, 0), count)

    # A staircase's empty cells share one fill. A whole one each would pull a copied item down to about 0.9.
    fills = where(concordant * discordant == 0, fill / empty, 0.0)
    shorter_side = where(load(used, (d, others)) < used[d, item], load(used, (d, others)), used[d, item])
    fills = where(shorter_side > filled_up_to, fills, fill)
    # Beyond 2 x 2 the cap is the whole expected count. That still reverses no sign, and with half of it
    # the few persons who endorse a rare item would pass for a dimension.
    caps = where(used[d, item] * load(used, (d, others)) > 4, 2 * cap, cap)
    for a in range(categories):
        for b in range(categories):
            expected = persons * shares[d, a, item] * load(shares, (d, b, others))
            filled = where(fills < caps * expected, fills, caps * expected)
            count = load(tables, (a, b, 0))
            store(tables, (a, b, 0), where((count == 0) & (expected > 0), filled, count))
    return int(total(empty))


@inlined
def _newton(
    tables: np.ndarray, c: np.ndarray, shares: np.ndarray, d: int, item: int, others: int, corners: np.ndarray
) -> tuple[Lanes, Lanes]:
    """Each table's root, or NaN where the series is not exact enough; and its first step from independence.

    A cell's probability is that under independence, plus the series at its four corners in alternate signs.
    `corners` holds the series and its two derivatives along the upper edge of the row in hand. Less those,
    `left` and `right` hold the same at the cell's two lower corners.
    """
    _, categories, width = shares.shape
    rho = start = step = zero = splat(0.0)
    solvable = rho == 0
    for iteration in range(_MAX_STEPS):
        score = information = bending = zero
        for b in range(categories):
            for order in range(3):
                store(corners, (order, b, 0), zero)
        for a in range(categories):
            left = (zero, zero, zero)
            for b in range(categories):
                value = slope = bend = zero
                if a < categories - 1 and b < categories - 1:
                    value, slope, bend = series(c, a * width + item, b * width + others, rho)
                right = (
                    value - load(corners, (0, b, 0)),
                    slope - load(corners, (1, b, 0)),
                    bend - load(corners, (2, b, 0)),
                )
                store(corners, (0, b, 0), value)
                store(corners, (1, b, 0), slope)
                store(corners, (2, b, 0), bend)
                count = load(tables, (a, b, 0))
                independent = shares[d, a, item] * load(shares, (d, b, others))
                p = independent + right[0] - left[0]
                # A cell far rarer than its margins suggest would magnify the terms left out.
                solvable &= (count == 0) | (p * abs(p) > _RAREST_CELL * independent)
                inverse = where(count > 0, 1 / p, 0.0)
                ratio = (right[1] - left[1]) * inverse
                score += count * ratio
                information += count * ratio * ratio
                bending += count * (right[2] - left[2]) * inverse
                left = right
        curvature = information - 2 * bending
        step = score / where(curvature > 0, curvature, information)
        if iteration == 0:
            start = step
        solvable &= abs(step) < np.inf
        moved = rho + step
        # A step out of reach goes halfway there. From near the edge, it is left to the integral.
        edge = where(step > 0, REACH, -REACH)
        solvable &= (abs(moved) < REACH) | (abs(edge - rho) > _NEAR_EDGE)
        rho = where(solvable, where(abs(moved) < REACH, moved, (rho + edge) / 2), 0.0)
        if largest(where(solvable, abs(step), 0.0)) < _LAST_STEP:
            break
    return where(solvable & (abs(step) < _LAST_STEP), rho, np.nan), start


@kernel
def _solve_by_integral(data: _Data, cuts: np.ndarray, starts: np.ndarray, matrices: np.ndarray) -> None:
    """Fill in the pairs that have an entry in `starts`. `cuts` is data sets x items x (categories + 1)."""
    categories = cuts.shape[2] - 1
    tables, columns = np.empty((categories, categories, WIDTH)), np.empty((categories, WIDTH))
    table, turned = np.empty((categories, categories)), np.empty(categories + 1)
    for d in range(len(matrices)):
        for i in range(matrices.shape[1]):
            for j in range(i):
                if starts[d, i, j] == 0:
                    continue
                _count_tables(data, d, i, j - j % WIDTH, tables, columns)
                # A negative correlation is the positive one with item j reversed.
                positive = starts[d, i, j] > 0
                for b in range(categories + 1):
                    turned[b] = cuts[d, j, b] if positive else -cuts[d, j, categories - b]
                for a in range(categories):
                    for b in range(categories):
                        table[a, b] = tables[a, b if positive else categories - 1 - b, j % WIDTH]
                rho = root_by_integral(table, cuts[d, i], turned, abs(starts[d, i, j]))
                matrices[d, i, j] = matrices[d, j, i] = rho if positive else -rho
