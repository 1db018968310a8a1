r"""Higham's (2002) nearest correlation matrix, by Qi & Sun's (2006) Newton method on the dual.

The nearest positive semidefinite matrix to G with diagonal b is (G + diag(y))_+, where y minimises

.. math:: \theta(y) = \tfrac12 \|(G + \mathrm{diag}(y))_+\|_F^2 - b'y
"""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

from simstudy.errors import MethodError
from simstudy.numerics.jit import kernel
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers.base import Repair, Smoother, rescale_to_unit_diagonal

# The largest relative error left on the diagonal.
_TIGHT, _LOOSE = 1e-10, 5e-4
_MAX_ITERATIONS = 200
_HALVINGS = 40  # of a step
# Armijo's rule: the share of its promise that a step must keep, but for the rounding error in theta.
_SUFFICIENT_GAIN, _ROUNDING = 1e-4, 1e-13
# Conjugate gradients end at a relative error as small as Newton's own, but within these bounds.
_FINEST_SOLVE, _COARSEST_SOLVE = 1e-6, 0.01
_RIDGE = 1e-10  # keeps the Hessian definite
_MOST_LOWERING = 4  # of the diagonal, in multiples of its excess: see `_first_bracket`
_MARGIN = 4 * _LOOSE  # so that a bracket also encloses the loose solution


class Higham(Smoother):
    method: Literal["higham"] = "higham"

    citation: ClassVar[str] = "Higham (2002); Qi & Sun (2006)"

    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        return nearest(spectrum, np.ones(len(spectrum.matrix)), tight)

    def brackets(self, spectrum: Spectrum) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        yield _first_bracket(spectrum.matrix, *spectrum.decomposition)


def nearest(g: Spectrum, b: np.ndarray, tight: bool) -> Repair:
    """The correlations of the positive semidefinite matrix with diagonal b that is nearest to G."""
    y, shifted = np.zeros(len(b)), g
    theta, gradient, residual = _dual(*g.decomposition, y, b)
    for iteration in range(_MAX_ITERATIONS):
        if residual <= (_TIGHT if tight else _LOOSE):
            values, vectors = shifted.decomposition
            projection = (vectors.T * np.maximum(values, 0)) @ vectors
            return Repair(Spectrum(rescale_to_unit_diagonal(projection)), iteration)
        step = _newton_step(*shifted.decomposition, gradient, residual)
        for _ in range(_HALVINGS):
            shifted = Spectrum(g.matrix + np.diag(y + step))
            trial = _dual(*shifted.decomposition, y + step, b)
            if trial[0] <= theta + _SUFFICIENT_GAIN * (gradient @ step) + _ROUNDING * (abs(theta) + b @ b):
                break
            step /= 2
        else:
            break
        y, (theta, gradient, residual) = y + step, trial
    raise MethodError(f"the nearest correlation matrix did not converge (diagonal off by {residual:.1e})")


@kernel
def _first_bracket(g: np.ndarray, values: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose positive eigenvalues lie below and above those of the result.

    G + diag(y) has the result's positive eigenvalues, and they rise with y. At y = 0 the diagonal is too
    high by that of G's negative part. The solution lowers it by one to about three times as much.
    """
    lower, upper = g.copy(), g.copy()
    for i in range(len(g)):
        excess = 0.0
        for k in range(len(g) - 1, -1, -1):
            if values[k] >= 0:
                break
            excess -= values[k] * vectors[k, i] * vectors[k, i]
        lower[i, i] -= _MOST_LOWERING * excess + _MARGIN
        upper[i, i] -= excess - _MARGIN
    return lower, upper


@kernel
def _dual(
    values: np.ndarray, vectors: np.ndarray, y: np.ndarray, b: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """theta, its gradient, and the gradient's largest entry relative to b."""
    theta, gradient, residual = 0.0, -b, 0.0
    for k in range(len(b)):
        positive = max(values[k], 0.0)
        theta += positive**2 / 2 - b[k] * y[k]
        for i in range(len(b)):
            gradient[i] += positive * vectors[k, i] ** 2
    for i in range(len(b)):
        if not abs(gradient[i]) <= residual * b[i]:
            residual = abs(gradient[i]) / b[i]
    return theta, gradient, residual


@kernel
def _newton_step(
    values: np.ndarray, vectors: np.ndarray, gradient: np.ndarray, residual: float
) -> np.ndarray:
    """Solve V d = -gradient by conjugate gradients. The generalised Hessian V is the identity less a
    term that involves only the few negative eigenvalues."""
    p = len(values)
    rank = 0
    while rank < p - 1 and values[rank] > 0:
        rank += 1
    negative = vectors[rank:]
    weights = np.ones((p - rank, p))
    for a in range(p - rank):
        for k in range(rank):
            below = min(values[rank + a], 0.0)
            weights[a, k] = 2 * below / (below - values[k])

    step, remainder, direction = np.zeros(p), -gradient, -gradient
    square = np.dot(remainder, remainder)
    enough = square * min(_COARSEST_SOLVE, max(residual, _FINEST_SOLVE)) ** 2
    for _ in range(5 * p):
        back = np.dot(np.dot(negative * direction, vectors.T) * weights, vectors)
        product = (1 + _RIDGE) * direction
        for a in range(p - rank):
            for i in range(p):
                product[i] -= negative[a, i] * back[a, i]
        length = square / np.dot(direction, product)
        for i in range(p):
            step[i] += length * direction[i]
            remainder[i] -= length * product[i]
        last, square = square, np.dot(remainder, remainder)
        if square <= enough:
            break
        for i in range(p):
            direction[i] = remainder[i] + square / last * direction[i]
    return step
