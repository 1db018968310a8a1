"""Slow, obvious versions of the fast kernels, written with scipy and cvxpy alone."""

import cvxpy
import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri


def normal_density(x):
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def rectangle(rows, columns, rho):
    """The bivariate normal probability of a rectangle, by integrating the conditional distribution."""
    spread = np.sqrt(1 - rho**2)

    def integrand(x):
        low, high = (columns[0] - rho * x) / spread, (columns[1] - rho * x) / spread
        return normal_density(x) * (ndtr(high) - ndtr(low) if low < 0 else ndtr(-low) - ndtr(-high))

    ends = np.clip(rows, -12, 12)
    kinks = [edge / rho for edge in columns if rho and ends[0] < edge / rho < ends[1]]
    return quad(integrand, *ends, points=kinks or None, epsabs=0, epsrel=1e-11, limit=200)[0]


def cuts(margin):
    return ndtri(np.append(0, np.cumsum(margin)) / np.sum(margin))


def polychoric(table, row_margin, column_margin, limit=0.9999):
    """The root of the likelihood equation, with the thresholds fixed at these margins."""
    h, k = cuts(row_margin), cuts(column_margin)

    def density(x, y, rho):
        spread = np.sqrt(1 - rho**2)
        return (
            normal_density(x) * normal_density((y - rho * x) / spread) / spread
            if np.isfinite([x, y]).all()
            else 0
        )

    def score(rho):
        total = 0
        for a, b in np.argwhere(table > 0):
            slope = sum((-1) ** (i + j) * density(h[a + i], k[b + j], rho) for i in (0, 1) for j in (0, 1))
            p = rectangle(h[a : a + 2], k[b : b + 2], rho)
            if p < 1e-250:
                return -np.sign(rho) * 1e9
            total += table[a, b] * slope / p
        return total

    edge = next(r for r in (0.5, 0.9, 0.99, limit) if r == limit or score(r) < 0 < score(-r))
    return brentq(score, -edge, edge, xtol=1e-12)


def nearest_by_projections(matrix):
    """Alternating projections with Dykstra's correction: Higham (2002), algorithm 3.3."""
    y, correction = matrix.copy(), np.zeros_like(matrix)
    for _ in range(20_000):
        r = y - correction
        values, vectors = np.linalg.eigh(r)
        x = (vectors * np.maximum(values, 0)) @ vectors.T
        correction, y = x - r, x - np.diag(x.diagonal() - 1)
        if np.abs(x - y).max() < 1e-12:
            return y
    raise AssertionError("the oracle did not converge")


def weighted_nearest(matrix, weights):
    x = cvxpy.Variable(matrix.shape, PSD=True)
    distance = cvxpy.sum_squares(cvxpy.multiply(np.sqrt(np.outer(weights, weights)), x - matrix))
    cvxpy.Problem(cvxpy.Minimize(distance), [cvxpy.diag(x) == 1]).solve(solver=cvxpy.SCS, eps=1e-10)
    return x.value


def minimum_trace(matrix):
    """From the optimum of the dual, max-cut, problem: complementarity gives h = -diag(R0 X)."""
    r0, x = matrix - np.eye(len(matrix)), cvxpy.Variable(matrix.shape, PSD=True)
    cvxpy.Problem(cvxpy.Minimize(cvxpy.trace(r0 @ x)), [cvxpy.diag(x) == 1]).solve(
        solver=cvxpy.SCS, eps=1e-10
    )
    return -(r0 @ x.value).diagonal()


def shrink(matrix, communalities, k=0.96):
    """Bentler and Yuan's scaling, given the communalities."""
    result = matrix.astype(float)
    for item, h in enumerate(communalities):
        if h >= 1:
            result[item, :] *= np.sqrt(k / h)
            result[:, item] *= np.sqrt(k / h)
    np.fill_diagonal(result, 1)
    return result
