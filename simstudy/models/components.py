"""The principal components of the smoothed matrix, and their rotations."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.components import component_loadings
from simstudy.fitting.factor_scores import Scores
from simstudy.fitting.rotation import Rotation, promax, varimax
from simstudy.fitting.scores import Standardised, score_weights
from simstudy.models.base import Fit, Unrestricted, numbered
from simstudy.responses import Responses

_NO_VARIANCE = 1e-9  # an eigenvalue that is rounding error


@dataclass(frozen=True, eq=False, kw_only=True)
class ComponentFit(Fit):
    """Its `loadings` are those of `varimax`, and `unrotated` is items x components too."""

    unrotated: np.ndarray
    varimax: Rotation

    def scores(self, responses: Responses | None = None) -> Scores:
        """With mean 0 and SD 1. They are exact sums, so they have no errors."""
        standardised = Standardised(responses or self.evidence.data)
        return Scores(standardised.scores(score_weights(self.loadings)), errors=None)

    @cached_property
    def promax(self) -> Rotation:
        return promax(self.unrotated, self.varimax)

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.evidence.matrix

    @cached_property
    def eigenvalues(self) -> np.ndarray:
        return self.evidence.eigenvalues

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


class Components(Unrestricted):
    method: Literal["components"] = "components"

    citation: ClassVar[str] = "Hotelling (1933); Kaiser (1958)"

    def fit(self, evidence: Evidence) -> ComponentFit:
        count, available = self.count, components_with_variance(evidence)
        if count > available:
            raise MethodError(f"only {available} components have any variance")
        unrotated = component_loadings(evidence.spectrum, count)
        rotated = varimax(unrotated)
        return ComponentFit(
            evidence=evidence,
            names=numbered("RC", count),
            loadings=rotated.loadings,
            correlations=np.eye(count),
            unrotated=unrotated,
            varimax=rotated,
        )


def components_with_variance(evidence: Evidence) -> int:
    return int((evidence.spectrum.values > _NO_VARIANCE).sum())
