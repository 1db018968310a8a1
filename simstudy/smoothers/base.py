"""What every smoother is and returns."""

from collections.abc import Iterator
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


class Smoother(Method):
    # False only for `none`, which stands for not smoothing.
    repairs: ClassVar[bool] = True

    def for_items(self, responses: Responses | None, kept: np.ndarray) -> "Smoother":
        """This smoother, for the `kept` items of a data set."""
        return self

    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        """Turn an indefinite matrix into a correlation matrix, or raise `MethodError`.

        With `tight`, solve to rounding error; otherwise only as far as a count of dimensions needs.
        """
        raise NotImplementedError

    def brackets(self, spectrum: Spectrum) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Ever closer pairs of matrices that are far cheaper than the repair, and enclose its eigenvalues
        above 1. They rest on estimates of the error, which benchmarks/precision.py checks."""
        yield from ()

    def apply(self, spectrum: Spectrum, tight: bool = True) -> Repair:
        """Repair the matrix if it is indefinite, and check the result."""
        if not spectrum.indefinite:
            return Repair(spectrum)
        repair = self.repair(spectrum, tight)
        if self.repairs and not repair.spectrum.nearly_definite:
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
