"""Minimum-trace communalities: minimise sum(h) subject to Z = R0 + diag(h) positive semidefinite.

The dual is the max-cut relaxation: maximise -<R0, X> over correlation matrices X. Both are solved
together by the primal-dual interior-point method of Helmberg, Rendl, Vanderbei & Wolkowicz (1996),
with Mehrotra's (1992) corrector. Every iterate is feasible, as its Cholesky factor proves, so the
duality gap <X, Z> certifies how far sum(h) can be above the minimum.
"""

import warnings

import numpy as np

from simstudy.errors import MethodError
from simstudy.numerics.jit import kernel, subroutine
from simstudy.numerics.lapack import cholesky, invert_factored, solve_factored

_MAX_ITERATIONS = 100
_START = 1.3  # times the least h, the same for all items, that makes Z semidefinite
# The corrector aims at a share of the gap: from the first after a full step, to the second after none.
_LEAST_CENTRING, _MOST_CENTRING = 0.05, 0.7
# A step is cut to this share of itself until it is feasible, so many times at most.
_BACKTRACK, _TRIALS = 0.8, 60
_ROOM_TO_SPARE = 0.95  # what is taken of a primal step that had to be cut


@kernel
def interior_point(r0: np.ndarray, lowest: float, target: float) -> tuple[np.ndarray, float, int]:
    """Return h, the duality gap per item, and the iteration count. `lowest` is R0's smallest eigenvalue."""
    p = len(r0)
    x, dx, work, factor = np.empty((p, p)), np.empty((p, p)), np.empty((p, p)), np.empty((p, p))
    inverse, schur = np.empty((p, p)), np.empty((p, p))
    h, dh, predicted = np.empty(p), np.empty(p), np.empty(p)
    gap, shortest = -_START * lowest, 1.0
    for i in range(p):
        h[i], dh[i] = gap, 0.0
        for j in range(p):
            x[i, j] = i == j
    _dual_step(r0, h, dh, inverse)  # a step of 0, for Z's factor
    for iteration in range(_MAX_ITERATIONS):
        invert_factored(inverse)
        for i in range(p):
            for j in range(p):
                schur[i, j] = inverse[i, j] * x[i, j]
        if gap <= target or shortest == 0 or not cholesky(schur):
            return h, gap, iteration

        # Predictor: the Newton step towards a gap of zero.
        for i in range(p):
            predicted[i] = -1.0
        solve_factored(schur, predicted)
        for i in range(p):
            for j in range(p):
                work[i, j] = predicted[i] * x[i, j]
        _primal_direction(inverse, work, x, 0.0, dx)

        # Corrector: aim at the central path, allowing for the predictor's second-order term.
        mu = gap * max(_LEAST_CENTRING, _MOST_CENTRING * (1 - shortest))
        for i in range(p):
            total = mu * inverse[i, i] - 1.0
            for j in range(p):
                total -= inverse[i, j] * dx[i, j] * predicted[j]
            dh[i] = total
        solve_factored(schur, dh)
        for i in range(p):
            for j in range(p):
                work[i, j] = dh[i] * x[i, j] + predicted[i] * dx[i, j]
        _primal_direction(inverse, work, x, mu, dx)

        shortest = min(_primal_step(x, dx, factor), _dual_step(r0, h, dh, inverse))
        gap = 0.0
        for i in range(p):
            gap += h[i]
            for j in range(p):
                gap += r0[i, j] * x[i, j]
        gap /= p
    return h, gap, _MAX_ITERATIONS


@subroutine
def _primal_direction(
    inverse: np.ndarray, work: np.ndarray, x: np.ndarray, mu: float, dx: np.ndarray
) -> None:
    """dX = mu Z^-1 - X - sym(Z^-1 work), whose diagonal is zero but for rounding."""
    np.dot(inverse, work, dx)
    for i in range(len(x)):
        for j in range(i):
            dx[i, j] = dx[j, i] = mu * inverse[i, j] - x[i, j] - (dx[i, j] + dx[j, i]) / 2
        dx[i, i] = 0.0


@subroutine
def _primal_step(x: np.ndarray, dx: np.ndarray, factor: np.ndarray) -> float:
    """Move X along dX while it stays positive definite, with room to spare. Returns the step's length."""
    length = 1.0
    for _ in range(_TRIALS):
        for i in range(len(x)):
            for j in range(len(x)):
                factor[i, j] = x[i, j] + length * dx[i, j]
        if cholesky(factor):
            length *= 1.0 if length == 1 else _ROOM_TO_SPARE
            for i in range(len(x)):
                for j in range(len(x)):
                    x[i, j] += length * dx[i, j]
            return length
        length *= _BACKTRACK
    return 0.0


@subroutine
def _dual_step(r0: np.ndarray, h: np.ndarray, dh: np.ndarray, factor: np.ndarray) -> float:
    """The same for h and Z. It leaves Z's Cholesky factor in `factor`."""
    length = 1.0
    for _ in range(_TRIALS):
        for i in range(len(h)):
            for j in range(len(h)):
                factor[i, j] = r0[i, j]
            factor[i, i] = h[i] + length * dh[i]
        if cholesky(factor):
            for i in range(len(h)):
                h[i] += length * dh[i]
            return length
        length *= _BACKTRACK
    return 0.0


def by_cvxpy(r0: np.ndarray) -> np.ndarray:
    """The same communalities from a general solver: the reference, and the fallback."""
    import cvxpy

    h = cvxpy.Variable(len(r0))
    problem = cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(h)), [r0 + cvxpy.diag(h) >> 0])
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=cvxpy.SCS, eps_abs=1e-9, eps_rel=1e-9, max_iters=200_000)
    except cvxpy.SolverError as error:
        raise MethodError(f"cvxpy found no minimum-trace solution: {error}") from error
    if problem.status != cvxpy.OPTIMAL:
        raise MethodError(f"cvxpy found no minimum-trace solution: {problem.status}")
    # The solver may stop just outside the constraint.
    return h.value - min(np.linalg.eigvalsh(r0 + np.diag(h.value))[0], 0.0)
