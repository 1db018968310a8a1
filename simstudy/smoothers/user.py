"""A user's function as a smoother: `function(matrix, **options)` returns a correlation matrix."""

import numpy as np

from simstudy.errors import MethodError
from simstudy.methods import UserMethod
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers.base import Repair, Smoother, rescale_to_unit_diagonal


class UserSmoother(UserMethod, Smoother):
    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        matrix = np.asarray(self.call(spectrum.matrix.copy()))
        if not (
            matrix.shape == spectrum.matrix.shape
            and matrix.dtype.kind in "fi"
            and np.allclose(matrix, matrix.T, rtol=0, atol=1e-8)
            and np.allclose(matrix.diagonal(), 1, rtol=0, atol=1e-8)
            and np.abs(matrix).max() <= 1 + 1e-8
        ):
            raise MethodError(f"{self.method} did not return a correlation matrix of the input's size")
        return Repair(Spectrum(rescale_to_unit_diagonal(np.ascontiguousarray(matrix, dtype=float))))
