"""Give normal scores the values of another distribution, rank for rank.

Indices are unsigned, which spares numba's test for negative ones.
"""

import numpy as np

from simstudy.numerics.jit import inlined, kernel

_REACH = 4.0  # standard deviations; the few scores beyond share the two outermost bins
_ONE, _NOBODY = np.uint32(1), np.uint32(2**32 - 1)


@kernel
def match_ranks(scores: np.ndarray, ordered: np.ndarray, matched: np.ndarray) -> None:
    """Fill `matched`, row by row: the place of the r-th lowest of `scores` gets `ordered[r]`.

    It is exact for any scores, and quicker than a sort for standard normal ones. They fall into narrow bins,
    and a bin's scores are compared with each other only if it is mixed: if its ranks have different values.
    """
    rows, size = scores.shape
    bins, below, bin_values = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size)
    # The members of a mixed bin form a chain: from its `last` one, through the one `before` each.
    in_mixed, last, before = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint32)
    for row in range(rows):
        score, values, result = scores[row], ordered[row], matched[row]
        _fill_bins(score, values, bins, below, bin_values)
        undecided = np.uint64(0)
        for n in range(size):
            value = bin_values[bins[n]]
            result[n], in_mixed[undecided], last[n] = value, n, _NOBODY
            undecided += np.uint64(np.isnan(value))
        for member in in_mixed[:undecided]:
            before[member], last[bins[member]] = last[bins[member]], member
        for member in in_mixed[:undecided]:
            rank, other = np.uint64(below[bins[member]]), last[bins[member]]
            while other != _NOBODY:
                tied = score[other] == score[member]
                rank += np.uint64((score[other] < score[member]) | (tied & (other < member)))
                other = before[other]
            result[member] = values[rank]


@inlined
def _fill_bins(
    score: np.ndarray, values: np.ndarray, bins: np.ndarray, below: np.ndarray, bin_values: np.ndarray
) -> None:
    """Each score's bin. For each bin: how many scores lie below it, and its value, or NaN if it is mixed."""
    size = len(score)
    for n in range(size):
        place = (score[n] + _REACH) * (size / (2 * _REACH))
        place = place if place > 0 else 0.0
        bins[n] = np.int32(place if place < size - 1 else size - 1.0)
    for b in range(size):
        below[b] = 0
    for n in range(size):
        below[bins[n]] += _ONE
    total, top = np.uint64(0), np.uint64(size - 1)
    for b in range(size):
        members = below[b]
        # An empty bin at either end would read outside the row. Its value is never used.
        lowest, highest = values[min(total, top)], values[min(total + members - _ONE, top)]
        below[b], bin_values[b] = total, lowest if lowest == highest else np.nan
        total += members
