"""The exploratory factor model: a rung of the verdict's own ladder, rotated for reading."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.factor_scores import Scores, factor_scores
from simstudy.fitting.general_factor import explained_common_variance
from simstudy.fitting.ladder import Ladder, ScoreMoments
from simstudy.fitting.rotation import Rotation, matching, rotate
from simstudy.fitting.wording import WordedScales
from simstudy.methods import Whole
from simstudy.model import FactorModel
from simstudy.models.base import Fit, Unrestricted, numbered
from simstudy.models.screening import as_ladder_reads, score_moments
from simstudy.responses import Responses

RotationName = Literal["oblimin", "varimax", "promax"]

# Kaiser's rule can keep hundreds of components. A ladder that high takes hours, and shows only noise.
_MOST_FACTORS = 60


def ladder_of(evidence: Evidence) -> Ladder:
    """The data set's one ladder. Responses need no estimator or smoother; a given matrix is smoothed."""
    if evidence.has_responses:
        return evidence.once("ladder", lambda: Ladder(score_moments(evidence)))
    if evidence.spectrum.indefinite:
        raise MethodError("no factor model can be fitted to an indefinite matrix; choose a smoother")
    key = ("ladder", evidence.smoother.identity)
    return evidence.once(key, lambda: Ladder(ScoreMoments.of_matrix(evidence.matrix, evidence.persons)))


class TooManyFactors(MethodError):
    """The items cannot carry so many."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ExploratoryFit(Fit):
    """`styles` is items x response styles: factors of the same model that are kept out of `loadings`."""

    rotation: str
    ladder: Ladder
    styles: np.ndarray | None = None

    @property
    def style_count(self) -> int:
        return 0 if self.styles is None else self.styles.shape[1]

    @property
    def rung(self) -> int:
        """Its number of factors in the ladder."""
        return self.count + self.style_count

    @cached_property
    def model(self) -> FactorModel:
        """The styles are minor factors."""
        loadings = self.loadings if self.styles is None else np.hstack([self.loadings, self.styles])
        return FactorModel(
            loadings, self.correlations, self.thresholds, dimensions=self.count, names=self.evidence.names
        )

    def scores(self, responses: Responses | None = None) -> Scores:
        return factor_scores(self.model, *as_ladder_reads(self.evidence, responses))

    @cached_property
    def residuals(self) -> np.ndarray:
        """Observed minus implied Pearson correlations, with NaN for a pair that nobody answered."""
        return self.ladder.rung(self.rung).residuals

    @property
    def residual_rms(self) -> float:
        """The root mean square of `residuals`, over the pairs of different items that exist."""
        return float(np.sqrt(np.nanmean(self.residuals[np.triu_indices(len(self.residuals), 1)] ** 2)))

    @property
    def saturated(self) -> bool:
        """Whether the model has no degree of freedom left, so that its fit cannot be tested."""
        return self.rung >= self.ladder.limit

    @cached_property
    def at_bound(self) -> np.ndarray:
        """Which items are Heywood cases."""
        return self.ladder.at_bound(self.rung)

    def loadings_in(self, resample: Evidence) -> np.ndarray:
        """The same solution for other persons, in any order and direction, for the items that vary there."""
        content, _ = content_and_styles(ladder_of(resample), self.count, self.style_count)
        return rotate(content, self.rotation).loadings

    @cached_property
    def oblique(self) -> "ExploratoryFit":
        """The fit itself or, if varimax has forced its factors apart, the same factors under oblimin."""
        if self.rotation != "varimax" or self.count < 2:
            return self
        oblique = Exploratory(factors=self.count, styles=self.style_count).fit(self.evidence)
        order, signs = matching(oblique.loadings, self.loadings)
        correlations = oblique.correlations[np.ix_(order, order)] * np.outer(signs, signs)
        return replace(
            oblique, names=self.names, loadings=oblique.loadings[:, order] * signs, correlations=correlations
        )

    @cached_property
    def general_share(self) -> float | None:
        """The share of the common variance that a general factor would carry. None below two factors."""
        if self.count < 2:
            return None
        return explained_common_variance(self.oblique.loadings, self.oblique.correlations)


class Exploratory(Unrestricted):
    method: Literal["exploratory"] = "exploratory"
    rotation: RotationName = "oblimin"
    styles: Whole = Field(default=0, ge=0)

    citation: ClassVar[str] = "simstudy, on the model of McDonald (1967)"

    def fit(self, evidence: Evidence) -> ExploratoryFit:
        ladder, count = ladder_of(evidence), self.count
        most = min(ladder.limit, _MOST_FACTORS)
        if count + self.styles > most:
            raise TooManyFactors(f"{count} factors are more than the {most} that can be fitted here")
        content, styles = content_and_styles(ladder, count, self.styles)
        rotated = _facing_own_items(rotate(content, self.rotation))
        return ExploratoryFit(
            evidence=evidence,
            names=numbered("F", count),
            loadings=rotated.loadings,
            correlations=np.eye(count) if self.rotation == "varimax" else rotated.correlations,
            thresholds=ladder.moments.thresholds,
            rotation=self.rotation,
            ladder=ladder,
            styles=styles,
        )


def content_and_styles(ladder: Ladder, count: int, styles: int) -> tuple[np.ndarray, np.ndarray]:
    """The unrotated loadings on `count` factors of content, and on so many response styles beside them."""
    loadings = ladder.rung(count + styles).loadings
    if styles:
        scales = WordedScales.of(ladder, count + styles).with_scales(count)
        if scales is None:
            raise MethodError(f"the items show no {styles} response styles beside {count} scales")
        loadings = scales.content_first()
    return loadings[:, :count], loadings[:, count:]


def _facing_own_items(rotated: Rotation) -> Rotation:
    """Reflect each factor so that the loadings of its own items have a positive sum."""
    size = np.abs(rotated.loadings)
    own = size == size.max(axis=1, keepdims=True, initial=0)
    signs = np.where((rotated.loadings * own).sum(axis=0) < 0, -1.0, 1.0)
    return Rotation(rotated.loadings * signs, rotated.transform * signs)
