"""What every smoother is and returns."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from simstudy.errors import MethodError
from simstudy.methods import Method
from simstudy.numerics.jit import kernel
from simstudy.numerics.spectrum import Spectrum
from simstudy.responses import Responses


@dataclass(frozen=True, eq=False)
class Repair:
    """A matrix after smoothing. `fallback` records that the fast solver handed over to cvxpy."""

    spectrum: Spectrum
    iterations: int = 0
    fallback: bool = False


@dataclass(frozen=True, eq=False)
class Context:
    """What a smoother may know besides the matrix.

    Attributes
    ----------
    responses
        The data behind the matrix, if there are any.
    kept
        Which of the original items the matrix covers, if some were dropped.
    tight
        Solve to rounding error. Otherwise solve only as far as a count of dimensions needs.
    """

    responses: Responses | None = None
    kept: np.ndarray | None = None
    tight: bool = True


class Smoother(Method):
    # False only for `none`, which stands for not smoothing.
    repairs: ClassVar[bool] = True

    def repair(self, spectrum: Spectrum, context: Context) -> Repair:
        """Turn an indefinite matrix into a correlation matrix, or raise `MethodError`."""
        raise NotImplementedError

    def apply(self, spectrum: Spectrum, context: Context) -> Repair:
        """Repair the matrix if it is indefinite, and check the result."""
        if not spectrum.indefinite:
            return Repair(spectrum)
        repair = self.repair(spectrum, context)
        if self.repairs and not repair.spectrum.values[-1] >= -1e-8:
            raise MethodError(f"{self.name} left the matrix indefinite")
        return repair


@kernel
def rescale_to_unit_diagonal(covariance: np.ndarray) -> np.ndarray:
    """The correlations of a covariance matrix, exactly symmetric and with exact ones."""
    size = len(covariance)
    scale = np.empty(size)
    for i in range(size):
        scale[i] = 1 / np.sqrt(covariance[i, i])
    matrix = np.empty((size, size))
    for i in range(size):
        for j in range(i):
            value = covariance[i, j] * scale[i] * scale[j]
            matrix[i, j] = matrix[j, i] = 1.0 if value > 1 else -1.0 if value < -1 else value
        matrix[i, i] = 1.0
    return matrix
