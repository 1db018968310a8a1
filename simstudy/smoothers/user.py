"""A user's function as a smoother: `function(matrix, **options)` returns a correlation matrix."""

from typing import ClassVar

from simstudy.methods import UserMethod
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers.base import Repair, Smoother


class UserSmoother(UserMethod, Smoother):
    may_be_in_r: ClassVar[bool] = True

    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        return Repair(Spectrum(self.call_for_correlations(spectrum.matrix.copy())))
