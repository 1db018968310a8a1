"""The factor model behind the verdict, rotated for reading."""

from dataclasses import dataclass

import numpy as np

from simstudy.analysis.labels import numbered
from simstudy.fitting.axes import axis_loadings
from simstudy.fitting.ladder import Ladder
from simstudy.fitting.rotation import Rotation, oblimin, rotate
from simstudy.model import FactorModel


@dataclass(frozen=True, eq=False)
class Factors:
    """
    Attributes
    ----------
    model
        Its loadings are the pattern, on the latent responses.
    hermite
        Terms x items: how each item's score follows from its latent response, as in the ladder.
    residuals
        Observed minus implied Pearson correlations, with NaN for a pair that nobody answered.
    general_share
        The share of the common variance that a general factor would carry. None below two factors.
    saturated
        The model has no degree of freedom left, so its fit cannot be tested.
    """

    rotation: str
    model: FactorModel
    hermite: np.ndarray
    residuals: np.ndarray
    general_share: float | None
    saturated: bool

    @classmethod
    def of(cls, ladder: Ladder, count: int, rotation: str, names: tuple[str, ...]) -> "Factors":
        rung = ladder.rung(count)
        rotated = _facing_own_items(rotate(rung.loadings, rotation))
        correlations = np.eye(count) if rotation == "varimax" else rotated.correlations
        model = FactorModel(rotated.loadings, correlations, ladder.model(count).thresholds, names=names)
        share = None
        if count > 1:
            share = general_share(oblimin(rung.loadings) if rotation == "varimax" else rotated)
        return cls(
            rotation, model, ladder.moments.hermite, rung.residuals.copy(), share, count >= ladder.limit
        )

    @property
    def count(self) -> int:
        return self.model.dimensions

    @property
    def names(self) -> list[str]:
        return numbered("F", self.count)

    @property
    def loadings(self) -> np.ndarray:
        return self.model.loadings

    @property
    def correlations(self) -> np.ndarray:
        return self.model.factor_correlations

    @property
    def homes(self) -> np.ndarray:
        """The factor on which each item loads most. There must be a factor."""
        return np.abs(self.loadings).argmax(axis=1)

    @property
    def main_loadings(self) -> np.ndarray:
        return self.loadings[np.arange(len(self.loadings)), self.homes]

    @property
    def order(self) -> np.ndarray:
        """The items by factor, and within a factor by falling loading."""
        if not self.count:
            return np.arange(len(self.loadings))
        return np.lexsort((-np.abs(self.main_loadings), self.homes))

    @property
    def srmr(self) -> float:
        """The root mean square of the residuals, over the pairs of different items that exist."""
        return float(np.sqrt(np.nanmean(self.residuals[np.triu_indices(len(self.residuals), 1)] ** 2)))


def general_share(oblique: Rotation) -> float:
    """Schmid & Leiman's (1957) general factor, from one principal axis of the factors' correlations."""
    pattern, correlations = oblique.loadings, oblique.correlations
    general = pattern @ axis_loadings(correlations, 1)
    return float((general**2).sum() / (pattern @ correlations * pattern).sum())


def _facing_own_items(rotated: Rotation) -> Rotation:
    """Reflect each factor so that the loadings of its own items have a positive sum."""
    size = np.abs(rotated.loadings)
    own = size == size.max(axis=1, keepdims=True, initial=0)
    signs = np.where((rotated.loadings * own).sum(axis=0) < 0, -1.0, 1.0)
    return Rotation(rotated.loadings * signs, rotated.transform * signs)
