"""Ridge smoothing: (R + cI) / (1 + c), with the least c that lifts the smallest eigenvalue to `delta`."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.methods import Real
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers.base import Repair, Smoother


class Ridge(Smoother):
    method: Literal["ridge"] = "ridge"
    delta: Real = Field(default=0.0, ge=0, lt=1)

    citation: ClassVar[str] = "linear shrinkage towards the identity matrix"

    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        matrix = spectrum.matrix * ((1 - self.delta) / (1 - spectrum.values[-1]))
        np.fill_diagonal(matrix, 1.0)
        return Repair(Spectrum(matrix))
