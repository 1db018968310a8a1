"""LAPACK's Cholesky routines for compiled code: in place, and with a status instead of an exception.

LAPACK reads columns where numpy writes rows, so its lower triangle is the upper one here.
"""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from simstudy.numerics.jit import kernel


def _routine(name: str, arguments: int) -> Any:
    # Linked by name: a function pointer would stop numba from caching the callers.
    binding.add_symbol(f"simstudy_{name}", get_cython_function_address("scipy.linalg.cython_lapack", name))
    return types.ExternalFunction(f"simstudy_{name}", types.void(*[types.voidptr] * arguments))


_dpotrf = _routine("dpotrf", 5)
_dpotri = _routine("dpotri", 5)
_LOWER = ord("L")


@kernel
def cholesky(matrix: np.ndarray) -> bool:
    """Overwrite the upper triangle with U, where matrix = U'U. False if it is not positive definite."""
    args = np.array([_LOWER, len(matrix), 0], dtype=np.int32)
    _dpotrf(args.ctypes, args[1:].ctypes, matrix.ctypes, args[1:].ctypes, args[2:].ctypes)
    return args[2] == 0 and matrix[-1, -1] > 0


@kernel
def invert_factored(factor: np.ndarray) -> None:
    """Overwrite the result of `cholesky` with the whole inverse of the matrix."""
    args = np.array([_LOWER, len(factor), 0], dtype=np.int32)
    _dpotri(args.ctypes, args[1:].ctypes, factor.ctypes, args[1:].ctypes, args[2:].ctypes)
    for i in range(len(factor)):
        for j in range(i):
            factor[i, j] = factor[j, i]


@kernel
def solve_factored(factor: np.ndarray, vector: np.ndarray) -> None:
    """Overwrite `vector` with the solution of U'U x = vector."""
    size = len(vector)
    for i in range(size):
        vector[i] /= factor[i, i]
        pivot, row, rest = vector[i], factor[i, i + 1 :], vector[i + 1 :]
        for j in range(len(rest)):
            rest[j] -= pivot * row[j]
    for i in range(size - 1, -1, -1):
        total, row, rest = vector[i], factor[i, i + 1 :], vector[i + 1 :]
        for j in range(len(rest)):
            total -= row[j] * rest[j]
        vector[i] = total / factor[i, i]
