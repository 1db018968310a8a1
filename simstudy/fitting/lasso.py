"""The graphical lasso (Friedman, Hastie & Tibshirani, 2008) along a falling path of penalties.

It maximises log det K - tr(SK) - penalty * sum |K_ij| over the precision matrices K, with the diagonal not
penalised. W is the inverse of K. Row j of B is the lasso regression of item j on the others, with W in place
of their correlations; its fitted covariances become row j of W.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simstudy.errors import MethodError
from simstudy.numerics.jit import kernel, subroutine
from simstudy.numerics.lapack import cholesky

_MAX_SWEEPS = 1_000
# The more items, the more edges set one network apart from the next, and the less any one matters.
_TOLERANCE_A_CELL, _FINEST, _COARSEST = 1e-9, 1e-6, 1e-3


class LassoFit(NamedTuple):
    """One network. `regressions` is B, and `discrepancy` is tr(SK) - log det K."""

    regressions: np.ndarray
    discrepancy: float
    edges: int

    @property
    def weights(self) -> np.ndarray:
        """The absolute partial correlations."""
        return np.sqrt(np.maximum(self.regressions * self.regressions.T, 0))


def lasso_path(matrix: np.ndarray, count: int, last: float) -> Iterator[LassoFit]:
    """The networks of a positive semidefinite matrix at `count` penalties.

    These fall evenly in the log, from the largest absolute correlation to `last` times that.
    """
    S, p = np.array(matrix, order="C"), len(matrix)
    ratio = last ** (1 / (count - 1))
    tolerance = float(np.clip(_TOLERANCE_A_CELL * p**2, _FINEST, _COARSEST))
    # Room for `_regress`: a block of W and three vectors, and the numbers of the active items.
    scratch, active = np.empty((p + 3, p)), np.empty(p, dtype=np.uint32)
    W, B, earlier_W, earlier_B = np.eye(p), np.zeros((p, p)), np.eye(p), np.zeros((p, p))
    for penalty in np.abs(np.triu(S, 1)).max() * ratio ** np.arange(count):
        next_W, next_B = earlier_W, earlier_B.copy()  # the caller may have kept that B
        _extrapolate(S, penalty, ratio, W, B, next_W, next_B)
        if not cholesky(next_W.copy()):
            next_W = S + ratio * (W - S)  # between a semidefinite and a definite matrix, so definite
        earlier_W, earlier_B, W, B = W, B, next_W, next_B
        trace, edges = _solve(S, penalty, W, B, scratch, active, tolerance)
        factor = W.copy()
        if edges < 0 or not cholesky(factor):
            raise MethodError("the graphical lasso did not converge")
        yield LassoFit(B, trace + 2 * float(np.log(factor.diagonal()).sum()), edges)


@kernel
def _extrapolate(
    S: np.ndarray,
    penalty: float,
    ratio: float,
    W: np.ndarray,
    B: np.ndarray,
    other_W: np.ndarray,
    other_B: np.ndarray,
) -> None:
    """Overwrite the solution before W and B with a guess at the one after, which saves most sweeps."""
    for j in range(len(S)):
        for i in range(len(S)):
            gap = W[j, i] + ratio * (W[j, i] - other_W[j, i]) - S[j, i]
            other_W[j, i] = S[j, i] + (penalty if gap > penalty else -penalty if gap < -penalty else gap)
            other_B[j, i] = B[j, i] + ratio * (B[j, i] - other_B[j, i]) if B[j, i] != 0 else 0.0


@kernel
def _solve(
    S: np.ndarray,
    penalty: float,
    W: np.ndarray,
    B: np.ndarray,
    scratch: np.ndarray,
    active: np.ndarray,
    tolerance: float,
) -> tuple[float, int]:
    """Update W and B in place. Returns tr(SK) and the number of edges, which is -1 without convergence."""
    p = len(S)
    fitted = scratch[p]
    for _ in range(_MAX_SWEEPS):
        trace, edges, moved = 0.0, 0, False
        for j in range(p):
            _regress(j, S[j], penalty, W, B[j], scratch, active, tolerance)
            explained, observed = 0.0, 0.0
            for i in range(p):
                moved |= abs(fitted[i] - W[j, i]) > tolerance
                explained += fitted[i] * B[j, i]
                observed += S[j, i] * B[j, i]
            trace += (1 - observed) / (1 - explained)
            for i in range(p):
                W[j, i] = W[i, j] = fitted[i]
        if not moved:
            for j in range(p):
                for i in range(j):
                    edges += B[j, i] * B[i, j] > 0
            return trace, edges
    return 0.0, -1


@subroutine
def _regress(
    j: int,
    s: np.ndarray,
    penalty: float,
    W: np.ndarray,
    beta: np.ndarray,
    scratch: np.ndarray,
    active: np.ndarray,
    tolerance: float,
) -> None:
    """Update item j's lasso slopes `beta`, and leave its fitted covariances in row p of `scratch`."""
    p = len(W)
    fitted, slope, residual = scratch[p], scratch[p + 1], scratch[p + 2]
    for i in range(p):
        fitted[i] = W[j, i]
    incomplete = True
    while incomplete:
        # The active items: those with a slope, or about to get one. Any other is overwritten by the next.
        count = 0
        for i in range(p):
            active[count] = i
            count += (i != j) & ((beta[i] != 0) | (abs(s[i] - fitted[i]) > penalty - tolerance))
        # Coordinate descent, on a compact copy of the active items' block of W.
        for a in range(count):
            slope[a] = beta[active[a]]
        for a in range(count):
            k, total = active[a], 0.0
            for b in range(count):
                scratch[a, b] = W[k, active[b]]
                total += scratch[a, b] * slope[b]
            residual[a] = s[k] - total
        steps = np.inf
        while steps > tolerance:
            steps = 0.0
            for a in range(count):
                free = residual[a] + slope[a]
                shrunk = free - penalty if free > penalty else free + penalty if free < -penalty else 0.0
                step, slope[a] = shrunk - slope[a], shrunk
                steps += abs(step)
                for b in range(count):
                    residual[b] -= step * scratch[a, b]
        for i in range(p):
            fitted[i] = 0.0
        for a in range(count):
            k, weight = active[a], slope[a]
            beta[k] = weight
            for i in range(p):
                fitted[i] += weight * W[k, i]
        fitted[j] = 1.0
        incomplete = False
        for i in range(p):
            incomplete |= (beta[i] == 0) & (abs(s[i] - fitted[i]) > penalty + tolerance)
