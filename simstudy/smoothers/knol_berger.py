"""Knol & Berger (1991): raise the eigenvalues below delta to delta, rebuild, rescale to a unit diagonal."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.methods import Real
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers.base import Repair, Smoother, rescale_to_unit_diagonal


class KnolBerger(Smoother):
    method: Literal["knol_berger"] = "knol_berger"
    delta: Real = Field(default=0.0, ge=0, lt=1)

    citation: ClassVar[str] = "Knol & Berger (1991)"

    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        values, vectors = spectrum.decomposition
        return Repair(
            Spectrum(rescale_to_unit_diagonal((vectors.T * np.maximum(values, self.delta)) @ vectors))
        )
