"""The principal components of the smoothed matrix, their rotations, and the sums that stand in for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simstudy.analysis.labels import numbered
from simstudy.errors import InputError, option
from simstudy.fitting.components import component_loadings
from simstudy.fitting.rotation import promax, varimax
from simstudy.fitting.scores import correlation_of_sums, score_weights, unit_weights
from simstudy.numerics.spectrum import Spectrum


@dataclass(frozen=True)
class Composite:
    """A unit-weighted sum of standardised items, and its correlation with the exact component score."""

    component: str
    weights: dict[str, int]
    correlation: float | None


@dataclass(frozen=True, eq=False)
class Components:
    """`unrotated`, `varimax` and `promax` are items x components; `correlations` are those of the last."""

    matrix: np.ndarray
    eigenvalues: np.ndarray
    unrotated: np.ndarray
    varimax: np.ndarray
    promax: np.ndarray
    correlations: np.ndarray

    @classmethod
    def of(cls, spectrum: Spectrum, verdict: int, asked: int | None) -> "Components":
        """As many as were `asked` for; or else as the `verdict`, as far as they have any variance."""
        available = int((spectrum.values > 1e-9).sum())
        count = min(verdict, available) if asked is None else int(asked)
        if count > available:
            raise InputError(
                f"{option('components')} is {count}, but only {available} components have any variance. "
                "Ask for fewer."
            )
        unrotated = component_loadings(spectrum, count)
        orthogonal = varimax(unrotated)
        oblique = promax(unrotated, orthogonal)
        matrix, eigenvalues = spectrum.matrix.copy(), spectrum.values.copy()
        return cls(
            matrix, eigenvalues, unrotated, orthogonal.loadings, oblique.loadings, oblique.correlations
        )

    @property
    def count(self) -> int:
        return self.unrotated.shape[1]

    @property
    def variance_explained(self) -> np.ndarray:
        """In percent."""
        return 100 * self.eigenvalues / len(self.matrix)

    @property
    def communalities(self) -> np.ndarray:
        return (self.unrotated**2).sum(axis=1)

    @property
    def reproduced(self) -> np.ndarray:
        return self.unrotated @ self.unrotated.T

    @property
    def residual(self) -> np.ndarray:
        return self.matrix - self.reproduced

    def composites(self, names: Sequence[str], cutoff: float, covariance: np.ndarray) -> list[Composite]:
        weights = unit_weights(self.varimax, cutoff)
        fidelity = correlation_of_sums(weights, score_weights(self.varimax), covariance)
        return [
            Composite(
                component,
                {name: int(weight) for name, weight in zip(names, column, strict=True) if weight},
                None if np.isnan(correlation) else float(correlation),
            )
            for component, column, correlation in zip(
                numbered("RC", self.count), weights.T, fidelity, strict=True
            )
        ]
