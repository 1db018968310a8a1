"""No smoothing: an indefinite matrix either gives no answer, or is used as it is."""

from typing import ClassVar, Literal

from simstudy.errors import MethodError
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers.base import Repair, Smoother

MISS = "the matrix is indefinite and was not smoothed"


class NoSmoothing(Smoother):
    method: Literal["none"] = "none"
    indefinite: Literal["miss", "keep"] = "miss"

    citation: ClassVar[str] = "Debelak & Tran (2013)"
    repairs: ClassVar[bool] = False

    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        if self.indefinite == "miss":
            raise MethodError(MISS)
        return Repair(spectrum)
