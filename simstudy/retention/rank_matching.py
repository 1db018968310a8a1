"""Give normal scores the values of another distribution, rank for rank."""

import numpy as np

from simstudy.numerics.jit import kernel

_REACH = 4.0  # standard deviations; the few scores beyond share the two outermost bins


@kernel
def match_ranks(scores: np.ndarray, ordered: np.ndarray, matched: np.ndarray) -> None:
    """Fill `matched`, row by row: the place of the r-th lowest of `scores` gets `ordered[r]`.

    It is exact for any scores, and quicker than a sort for standard normal ones. They fall into narrow bins,
    and a bin's scores are compared with each other only if it is mixed: if its ranks have different values.
    """
    rows, size = scores.shape
    # Indices are unsigned, which spares numba's test for negative ones.
    one, nobody = np.uint32(1), np.uint32(size)
    bins, below, in_mixed = (
        np.empty(size, np.uint32),
        np.empty(size + 1, np.uint32),
        np.empty(size, np.uint32),
    )
    # The members of a mixed bin form a chain: from its `last` one, through the one `before` each.
    last, before = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for row in range(rows):
        score, values = scores[row], ordered[row]
        for n in range(size):
            bins[n] = np.uint32(min(max((score[n] + _REACH) * (size / (2 * _REACH)), 0.0), size - 1.0))
            below[n], last[n] = 0, nobody
        below[size] = 0
        for n in range(size):
            below[bins[n] + one] += one
        total = np.uint32(0)
        for n in range(size + 1):
            total += below[n]
            below[n] = total
        undecided = np.uint64(0)
        for n in range(size):
            lowest, highest = values[below[bins[n]]], values[np.uint32(below[bins[n] + one] - one)]
            matched[row, n], in_mixed[undecided] = lowest, n
            undecided += np.uint64(lowest != highest)
        for member in in_mixed[:undecided]:
            before[member], last[bins[member]] = last[bins[member]], member
        for member in in_mixed[:undecided]:
            rank, other = np.uint64(below[bins[member]]), last[bins[member]]
            while other != nobody:
                tied = score[other] == score[member]
                rank += np.uint64((score[other] < score[member]) | (tied & (other < member)))
                other = before[other]
            matched[row, member] = values[rank]
