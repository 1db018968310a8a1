"""LAPACK's Cholesky routines for compiled code: in place, and with a status instead of an exception.

LAPACK reads columns where numpy writes rows, so its lower triangle is the upper one here.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import get_cython_function_address
from scipy.linalg import lapack

from simstudy.numerics.jit import cgutils, intrinsic, kernel, subroutine


def _routine(name: str) -> Any:
    """An intrinsic that applies dpotrf or dpotri to a square matrix, and returns LAPACK's status."""
    # Linked by name: a function pointer would stop numba from caching the callers.
    binding.add_symbol(f"simstudy_{name}", get_cython_function_address("scipy.linalg.cython_lapack", name))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        matrix = context.make_array(signature.args[0])(context, builder, args[0])
        lower = cgutils.alloca_once_value(builder, ir.IntType(8)(ord("L")))
        size = cgutils.alloca_once_value(
            builder, builder.trunc(builder.extract_value(matrix.shape, 0), ir.IntType(32))
        )
        status = cgutils.alloca_once(builder, ir.IntType(32))
        pointers = [lower, size, matrix.data, size, status]
        declared = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(cgutils.get_or_insert_function(builder.module, declared, f"simstudy_{name}"), pointers)
        return builder.load(status)

    def plain(matrix: np.ndarray) -> int:
        columns, status = getattr(lapack, name)(matrix.T, lower=True)
        np.copyto(matrix, columns.T, where=~np.tri(len(matrix), k=-1, dtype=bool))
        return status

    return intrinsic(plain)(lambda _, matrix: (types.int32(types.float64[:, ::1]), generate))


_dpotrf = _routine("dpotrf")
_dpotri = _routine("dpotri")


@kernel
def cholesky(matrix: np.ndarray) -> bool:
    """Overwrite the upper triangle with U, where matrix = U'U. False if it is not positive definite."""
    return _dpotrf(matrix) == 0 and matrix[-1, -1] > 0


@kernel
def invert_factored(factor: np.ndarray) -> None:
    """Overwrite the result of `cholesky` with the whole inverse of the matrix."""
    _dpotri(factor)
    for i in range(len(factor)):
        for j in range(i):
            factor[i, j] = factor[j, i]


@subroutine
def solve_factored(factor: np.ndarray, vector: np.ndarray) -> None:
    """Overwrite `vector` with the solution of U'U x = vector."""
    # Unsigned indices spare the test for negative ones, which would keep these loops out of vector lanes.
    size = len(vector)
    for i in range(size):
        vector[i] /= factor[i, i]
        pivot = vector[i]
        for j in range(i + 1, size):
            vector[np.uint64(j)] -= pivot * factor[i, np.uint64(j)]
    for i in range(size - 1, -1, -1):
        total = vector[i]
        for j in range(i + 1, size):
            total -= factor[i, np.uint64(j)] * vector[np.uint64(j)]
        vector[i] = total / factor[i, i]


def cholesky_each(matrices: np.ndarray, invert: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """For a stack: which matrices are positive definite, and those ones' factors or inverses."""
    definite, results = np.empty(len(matrices), dtype=bool), matrices.copy()
    _factor_each(results, invert, definite)
    return definite, results


@kernel
def _factor_each(matrices: np.ndarray, invert: bool, definite: np.ndarray) -> None:
    for m in range(len(matrices)):
        definite[m] = cholesky(matrices[m])
        if invert and definite[m]:
            invert_factored(matrices[m])
