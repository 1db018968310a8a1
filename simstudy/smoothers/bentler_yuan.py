"""Bentler & Yuan (2011): shrink the correlations of only those items whose minimum-trace communality h
is 1 or more, by sqrt(k / h)."""

import math
from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.methods import Real
from simstudy.numerics.jit import kernel
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers import min_trace
from simstudy.smoothers.base import Repair, Smoother
from simstudy.smoothers.mixing import rough_communalities

# Duality gaps per item: the one aimed at, and the largest that counts as a certificate.
_TIGHT, _LOOSE = (1e-12, 1e-9), (3e-5, 3e-5)
# A communality of exactly 1 must not fall on either side of the rule by rounding.
_ONE = 1 - 1e-6


class BentlerYuan(Smoother):
    method: Literal["bentler_yuan"] = "bentler_yuan"
    k: Real = Field(default=0.96, gt=0, le=1)
    solver: Literal["fast", "cvxpy"] = "fast"

    citation: ClassVar[str] = "Bentler & Yuan (2011)"

    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        r0 = spectrum.matrix.copy()
        np.fill_diagonal(r0, 0.0)
        certified, iterations = False, 0
        if self.solver == "fast":
            target, accepted = _TIGHT if tight else _LOOSE
            lowest = spectrum.values[-1] - 1
            h, gap, iterations = min_trace.interior_point(r0, lowest, target)
            certified = abs(gap) <= accepted * abs(lowest)
        if not certified:
            h = min_trace.by_cvxpy(r0)
        matrix = _shrink(spectrum.matrix, h, self.k)
        return Repair(Spectrum(matrix), iterations, fallback=self.solver == "fast" and not certified)

    def brackets(self, spectrum: Spectrum) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Shrinking any item further can only lower the eigenvalues above 1 (Ostrowski, 1959)."""
        if self.solver == "fast":
            for h, error in rough_communalities(spectrum):
                yield _shrink(spectrum.matrix, h + error, self.k), _shrink(spectrum.matrix, h - error, self.k)


@kernel
def _shrink(matrix: np.ndarray, h: np.ndarray, k: float) -> np.ndarray:
    """The matrix, with the correlations of each item scaled as its communality h asks."""
    size = len(h)
    scale, shrunk = np.empty(size), np.empty((size, size))
    for i in range(size):
        communality = h[i] if h[i] > 1 else 1.0
        scale[i] = math.sqrt(k / communality) if h[i] >= _ONE else 1.0
    for i in range(size):
        for j in range(i):
            shrunk[i, j] = shrunk[j, i] = matrix[i, j] * scale[i] * scale[j]
        shrunk[i, i] = 1.0
    return shrunk
