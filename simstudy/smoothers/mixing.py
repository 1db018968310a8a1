"""Minimum-trace communalities to two digits, at a twentieth of the interior-point method's cost.

The mixing method (Wang, Chang & Kolter, 2017) writes the dual's correlation matrix as VV', and turns each
row v_i in turn against g_i = sum_j R0_ij v_j. At the optimum, the communality h_i is the length of g_i.
"""

import math
from collections.abc import Iterator

import numpy as np

from simstudy.numerics.jit import kernel
from simstudy.numerics.lanes import WIDTH, load, padded, splat, store, total
from simstudy.numerics.lapack import cholesky
from simstudy.numerics.spectrum import Spectrum

_SWEEPS = (12, 24, 48)  # over all rows, from one answer to the next
_OVERSHOOT = 0.25  # momentum: a row turns past its best direction, away from where it was
_LEAST_ERROR = 0.002  # added to every estimate of the error


def rough_communalities(spectrum: Spectrum) -> Iterator[tuple[np.ndarray, float]]:
    """Ever better communalities, each with an estimate of its largest error."""
    items = len(spectrum.matrix)
    # V has one vector's worth of columns. They start as the eigenvectors with the lowest eigenvalues.
    v, h = np.zeros((padded(items), WIDTH)), np.zeros(items)
    v[:items, :items] = spectrum.decomposition[1][-WIDTH:].T
    for sweeps in _SWEEPS:
        error, feasible = _mix(spectrum.matrix, v, h, sweeps)
        if feasible:
            yield h.copy(), error


@kernel
def _mix(matrix: np.ndarray, v: np.ndarray, h: np.ndarray, sweeps: int) -> tuple[float, bool]:
    """Update V and h in place. Returns an estimate of h's error, and whether h + error is feasible.

    The error is the largest change in the second half of the sweeps. Unless h + error is feasible, it is
    understated: the sweeps have stalled, or V has too few columns.
    """
    items = len(h)
    r0, halfway = np.zeros((items, len(v))), np.empty(items)
    for i in range(items):
        for j in range(items):
            r0[i, j] = matrix[i, j]
        r0[i, i] = 0.0
        row = load(v, (i, 0))
        store(v, (i, 0), row / math.sqrt(total(row * row)))
    for sweep in range(sweeps):
        for i in range(items):
            a = b = c = d = splat(0.0)  # four sums in flight
            for j in range(0, len(v), 4):
                a += r0[i, j] * load(v, (j, 0))
                b += r0[i, j + 1] * load(v, (j + 1, 0))
                c += r0[i, j + 2] * load(v, (j + 2, 0))
                d += r0[i, j + 3] * load(v, (j + 3, 0))
            g = (a + b) + (c + d)
            direction = g + _OVERSHOOT * h[i] * load(v, (i, 0))
            store(v, (i, 0), direction * (-1 / math.sqrt(total(direction * direction))))
            if sweep == sweeps // 2:
                halfway[i] = h[i]
            h[i] = math.sqrt(total(g * g))
    change = 0.0
    for i in range(items):
        change = abs(h[i] - halfway[i]) if abs(h[i] - halfway[i]) > change else change
    lifted = matrix.copy()
    for i in range(items):
        lifted[i, i] = h[i] + change + _LEAST_ERROR
    return change + _LEAST_ERROR, cholesky(lifted)
