"""Eigenvalues and eigenvectors of symmetric matrices, largest first.

At the sizes of a simulation study LAPACK spends most of its time on calls and set-up. So small matrices
take the textbook route in compiled code: Householder reduction to tridiagonal form, then implicit
QR steps with Wilkinson's shift (Golub & Van Loan, 2013, section 8.3).
"""

import math

import numpy as np

from simstudy.numerics.jit import inlined, kernel
from simstudy.numerics.lanes import LANE, WIDTH, load, padded, splat, store, total, where

SMALL = 100  # LAPACK's blocked routines win from about here
_EPSILON = 2.0**-52
_UNDERFLOW = 1e-280  # a row with a smaller sum of squares needs no reflection
_FOR_ZERO_PIVOT = -1e-200  # it counts as negative, and can be divided by
_STEPS_AN_EIGENVALUE = 30  # QR steps before giving up, as in LAPACK


def eigenvalues(matrix: np.ndarray) -> np.ndarray:
    """The eigenvalues of one matrix, or of each in a stack."""
    if matrix.shape[-1] > SMALL:
        return np.linalg.eigvalsh(matrix)[..., ::-1].copy()
    return _small(matrix, with_vectors=False)[0].reshape(matrix.shape[:-1])


def eigenpairs(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues, and the eigenvectors as rows."""
    if len(matrix) > SMALL:
        values, vectors = np.linalg.eigh(matrix)
        return values[::-1].copy(), vectors.T[::-1].copy()
    values, vectors = _small(matrix, with_vectors=True)
    return values[0], vectors[0]


def leading_above(matrix: np.ndarray, thresholds: np.ndarray) -> int:
    """How many of the leading eigenvalues exceed their own thresholds, up to the first that does not."""
    if len(matrix) > SMALL:
        return int(np.cumprod(eigenvalues(matrix) > thresholds).sum())
    return _leading_above(matrix, thresholds)


def _small(matrix: np.ndarray, with_vectors: bool) -> tuple[np.ndarray, np.ndarray]:
    """Stacks of the eigenvalues and, if asked for, of the eigenvectors."""
    size = matrix.shape[-1]
    matrices = np.array(matrix, dtype=float, order="C", ndmin=3)
    values = np.empty((len(matrices), size))
    if not _decompose(matrices, values, with_vectors):
        raise np.linalg.LinAlgError("the eigenvalues did not converge")
    return values, matrices


@kernel
def _decompose(matrices: np.ndarray, values: np.ndarray, with_vectors: bool) -> bool:
    """Fill in `values` and, if asked, overwrite each matrix with its eigenvectors. False if that fails."""
    count, size = values.shape
    a, q = np.empty((size + 1, padded(size))), np.empty((size, padded(size) if with_vectors else 0))
    diagonal, off = np.empty(size), np.empty(size)
    for m in range(count):
        _tridiagonalise(matrices[m], a, diagonal, off)
        if with_vectors:
            _reflections(a, q)
        if not _diagonalise(diagonal, off, q):
            return False
        # An eigenvalue's place is the number that are larger, or equal and earlier. `a` is free by now.
        for i in range(a.shape[1]):
            a[0, i] = diagonal[i] if i < size else -np.inf
        for i in range(size):
            rank = 0
            for j in range(0, size, WIDTH):
                others, earlier = load(a, (0, j)), load(LANE, 0) < i - j
                rank += int(total(where((others > diagonal[i]) | ((others == diagonal[i]) & earlier), 1, 0)))
            values[m, rank] = diagonal[i]
            for j in range(size if with_vectors else 0):
                matrices[m, rank, j] = q[i, j]
    return True


@kernel
def _leading_above(matrix: np.ndarray, thresholds: np.ndarray) -> int:
    """`leading_above` without the eigenvalues. By Sylvester's law, the tridiagonal T - tI has as many
    positive pivots as T has eigenvalues above t."""
    size = len(matrix)
    a, diagonal, off = np.empty((size + 1, padded(size))), np.empty(size), np.empty(size)
    _tridiagonalise(matrix, a, diagonal, off)
    for k in range(size):
        above, coupling = 0, 0.0
        for i in range(size):
            pivot = diagonal[i] - thresholds[k] - coupling
            above += pivot > 0
            coupling = off[i] * off[i] / (pivot if pivot != 0 else _FOR_ZERO_PIVOT)
        if above <= k:
            return k
    return size


@inlined
def _tridiagonalise(matrix: np.ndarray, a: np.ndarray, diagonal: np.ndarray, off: np.ndarray) -> None:
    """Fill in the `diagonal` and the subdiagonal `off` of a tridiagonal matrix with the same eigenvalues.

    Row k of `a` is left holding the v of the reflection I - vv'. Its last row is room for w.
    """
    size = w_row = len(diagonal)
    for i in range(size):
        store(a, (i, a.shape[1] - WIDTH), splat(0.0))
        for j in range(size):
            a[i, j] = matrix[i, j]
    off[size - 1] = 0.0
    for k in range(size - 1, 0, -1):
        # The v that reflects row k, left of the diagonal, onto its last entry.
        diagonal[k], last = a[k, k], a[k, k - 1]
        squares = along = splat(0.0)
        for j in range(0, k, WIDTH):
            v = where(load(LANE, 0) < k - j, load(a, (k, j)), 0.0)
            store(a, (k, j), v)
            squares += v * v
        norm = total(squares)
        off[k - 1] = -math.copysign(math.sqrt(norm), last)
        scale = 1 / math.sqrt(norm - off[k - 1] * last) if norm > _UNDERFLOW else 0.0
        for j in range(0, k, WIDTH):
            v = where(load(LANE, 0) == k - 1 - j, last - off[k - 1], load(a, (k, j)))
            store(a, (k, j), scale * v)
        # w = Av - (v'Av / 2) v, where A is the block of the first k rows and columns.
        for j in range(0, k, WIDTH):
            # Rows come in pairs, for two sums in flight. After an odd number, v's next entry is zero.
            even = odd = splat(0.0)
            for i in range(0, k, 2):
                even += a[k, i] * load(a, (i, j))
                odd += a[k, i + 1] * load(a, (i + 1, j))
            store(a, (w_row, j), even + odd)
            along += (even + odd) * load(a, (k, j))
        half = total(along) / 2
        for j in range(0, k, WIDTH):
            store(a, (w_row, j), load(a, (w_row, j)) - half * load(a, (k, j)))
        # Reflected from both sides, A becomes A - vw' - wv'.
        for j in range(0, k, WIDTH):
            v, w = load(a, (k, j)), load(a, (w_row, j))
            for i in range(k):
                store(a, (i, j), load(a, (i, j)) - a[k, i] * w - a[w_row, i] * v)
    diagonal[0] = a[0, 0]


@inlined
def _reflections(a: np.ndarray, q: np.ndarray) -> None:
    """Fill `q` with the product of the reflections in `a`, which has the new basis as rows."""
    for k in range(len(q)):
        for i in range(k):
            products = splat(0.0)
            for j in range(0, k, WIDTH):
                products += load(q, (i, j)) * load(a, (k, j))
            along = total(products)
            for j in range(0, k, WIDTH):
                store(q, (i, j), load(q, (i, j)) - along * load(a, (k, j)))
        for j in range(0, q.shape[1], WIDTH):
            store(q, (k, j), where(load(LANE, 0) == k - j, 1.0, 0.0))


@inlined
def _diagonalise(d: np.ndarray, e: np.ndarray, q: np.ndarray) -> bool:
    """Chase the subdiagonal `e` to zero, which leaves the eigenvalues in the diagonal `d`, and rotate the
    rows of `q` along. False if that fails, as with NaN."""
    negligible = 0.0
    for k in range(len(d)):
        negligible += d[k] * d[k] + 2 * e[k] * e[k]
    negligible = _EPSILON * math.sqrt(negligible / len(d))
    last = len(d) - 1
    for _ in range(_STEPS_AN_EIGENVALUE * len(d)):
        while last > 0 and abs(e[last - 1]) <= negligible:
            last -= 1
        if last == 0:
            return negligible < np.inf
        first = last - 1
        while first > 0 and abs(e[first - 1]) > negligible:
            first -= 1
        # Wilkinson's shift: the eigenvalue of the last 2 x 2 block that is nearer to its last entry.
        half, corner = (d[last - 1] - d[last]) / 2, e[last - 1] * e[last - 1]
        shift = d[last] - corner / (half + math.copysign(math.sqrt(half * half + corner), half))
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
            for j in range(0, q.shape[1], WIDTH):
                upper, lower = load(q, (k, j)), load(q, (k + 1, j))
                store(q, (k, j), c * upper + s * lower)
                store(q, (k + 1, j), c * lower - s * upper)
        e[last - 1], d[last] = s * x, c * x + shift
    return False
