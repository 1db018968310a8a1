"""Eigenvalues and eigenvectors of symmetric matrices, largest first.

At the sizes of a simulation study LAPACK spends most of its time on calls and set-up. So small matrices
take the textbook route in one compiled function: Householder reduction to tridiagonal form, then implicit
QR steps with Wilkinson's shift (Golub & Van Loan, 2013, section 8.3).
"""

import math

import numpy as np

from simstudy.numerics.jit import kernel

SMALL = 100  # LAPACK's blocked routines win from about here
_EPSILON = 2.0**-52


def eigenvalues(matrix: np.ndarray) -> np.ndarray:
    if len(matrix) > SMALL:
        return np.linalg.eigvalsh(matrix)[::-1].copy()
    return _decompose(matrix, False)[0]


def eigenpairs(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues, and the eigenvectors as rows."""
    if len(matrix) > SMALL:
        values, vectors = np.linalg.eigh(matrix)
        return values[::-1].copy(), vectors.T[::-1].copy()
    return _decompose(matrix, True)


@kernel
def _decompose(matrix: np.ndarray, with_vectors: bool) -> tuple[np.ndarray, np.ndarray]:
    size = len(matrix)
    a = np.zeros((size, _padded(size)))
    for i in range(size):
        for j in range(size):
            a[i, j] = matrix[i, j]
    diagonal, off = _tridiagonalise(a)
    q = _reflections(a) if with_vectors else np.empty((size, 0))
    if not _diagonalise(diagonal, off, q):
        raise np.linalg.LinAlgError("the eigenvalues did not converge")
    values, vectors = np.empty(size), np.empty((size, size * with_vectors))
    for i in range(size):
        rank = 0
        for j in range(size):
            rank += (diagonal[j] > diagonal[i]) | ((diagonal[j] == diagonal[i]) & (j < i))
        values[rank] = diagonal[i]
        for j in range(size * with_vectors):
            vectors[rank, j] = q[i, j]
    return values, vectors


@kernel
def _padded(length: int) -> int:
    """Rows are filled with zeros up to whole vector registers."""
    return (length + 7) // 8 * 8


@kernel
def _tridiagonalise(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The diagonal and the subdiagonal. Row k of `a` is left holding the v of the reflection I - vv'."""
    size = len(a)
    diagonal, off, w = np.empty(size), np.zeros(size), np.empty(a.shape[1])
    for k in range(size - 1, 0, -1):
        diagonal[k], v, width = a[k, k], a[k], _padded(k)
        for j in range(k, len(v)):
            v[j] = 0.0
        norm = 0.0
        for j in range(width):
            norm += v[j] * v[j]
            w[j] = 0.0
        off[k - 1] = -math.copysign(math.sqrt(norm), v[k - 1])
        scale = 1 / math.sqrt(norm - off[k - 1] * v[k - 1]) if norm > 1e-280 else 0.0
        v[k - 1] -= off[k - 1]
        for j in range(width):
            v[j] *= scale
        for i in range(k):
            factor = v[i]
            for j in range(width):
                w[j] += factor * a[i, j]
        half = 0.0
        for j in range(width):
            half += w[j] * v[j] / 2
        for j in range(width):
            w[j] -= half * v[j]
        for i in range(k):
            vi, wi = v[i], w[i]
            for j in range(width):
                a[i, j] -= vi * w[j] + wi * v[j]
    diagonal[0] = a[0, 0]
    return diagonal, off


@kernel
def _reflections(a: np.ndarray) -> np.ndarray:
    """The product of the reflections, with the new basis as rows."""
    q = np.zeros(a.shape)
    for k in range(len(a)):
        width = _padded(k)
        for i in range(k):
            along = 0.0
            for j in range(width):
                along += q[i, j] * a[k, j]
            for j in range(width):
                q[i, j] -= along * a[k, j]
        q[k, k] = 1.0
    return q


@kernel
def _diagonalise(d: np.ndarray, e: np.ndarray, q: np.ndarray) -> bool:
    """Chase the subdiagonal `e` to zero, rotating the rows of `q` along. False if that fails, as with NaN."""
    negligible = 0.0
    for k in range(len(d)):
        negligible += (d[k] ** 2 + 2 * e[k] ** 2) / len(d)
    negligible = _EPSILON * math.sqrt(negligible)
    last = len(d) - 1
    for _ in range(30 * len(d)):
        while last > 0 and abs(e[last - 1]) <= negligible:
            last -= 1
        if last == 0:
            return negligible < np.inf
        first = last - 1
        while first > 0 and abs(e[first - 1]) > negligible:
            first -= 1
        half = (d[last - 1] - d[last]) / 2
        shift = d[last] - e[last - 1] ** 2 / (
            half + math.copysign(math.sqrt(half**2 + e[last - 1] ** 2), half)
        )
        x, c, s, previous = d[first] - shift, 1.0, 0.0, 1.0
        for k in range(first, last):
            # One Givens rotation of the shifted matrix's QR factorisation, applied from both sides.
            below = e[k]
            square = x * x + below * below
            radius = math.sqrt(square)
            inverse = radius * (1 / square)  # the root and the quotient can then run side by side
            if k > first:
                e[k - 1] = s * radius
            previous, c, s = c, x * inverse, below * inverse
            pivot = previous * x
            x = c * (d[k + 1] - shift) - s * previous * below
            d[k] = pivot + d[k + 1] - c * x
            upper, lower = q[k], q[k + 1]
            for j in range(len(upper)):
                upper[j], lower[j] = c * upper[j] + s * lower[j], c * lower[j] - s * upper[j]
        e[last - 1], d[last] = s * x, c * x + shift
    return False
