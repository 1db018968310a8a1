"""The covariances of the items' observed scores, as a fitted model implies them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simstudy.fitting.reliability import true_score_moments
from simstudy.models import Fit
from simstudy.models.exploratory import ladder_of


@dataclass(frozen=True, eq=False)
class ImpliedScores:
    """Each matrix is items x items, in the units that the items' standard deviations `spreads` give."""

    fit: Fit
    spreads: np.ndarray

    @cached_property
    def true(self) -> np.ndarray:
        """What the factors explain. What a dependent pair shares is error."""
        model = self.fit.model
        return self.explained_by(model.orthogonal_loadings[:, : model.dimensions])

    @cached_property
    def observed(self) -> np.ndarray:
        """All that the model implies, with any minor factors and the errors."""
        model = self.fit.model
        has_minor = model.loadings.shape[1] > model.dimensions
        matrix = self.explained_by(model.orthogonal_loadings) if has_minor else self.true.copy()
        np.fill_diagonal(matrix, self.spreads**2)
        return matrix

    def explained_by(self, loadings: np.ndarray) -> np.ndarray:
        """The covariances that uncorrelated factors explain, with these loadings on the latent responses."""
        linear = self.fit.thresholds is None
        hermite = np.ones((1, len(loadings))) if linear else ladder_of(self.fit.evidence).moments.hermite
        return true_score_moments(loadings, hermite) * np.outer(self.spreads, self.spreads)

    def omega(self, weights: np.ndarray) -> float:
        """The true share of a weighted sum's variance (McDonald, 1999; Green & Yang, 2009)."""
        return float(weights @ self.true @ weights / (weights @ self.observed @ weights))
