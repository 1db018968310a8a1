"""Higham's (2002) weighted form: minimise the sum of w_i w_j (R_ij - X_ij)^2, so trusted items move less."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from simstudy.errors import InputError
from simstudy.methods import Real, problem
from simstudy.moments import Moments
from simstudy.numerics.margins import normal_cuts
from simstudy.numerics.spectrum import Spectrum
from simstudy.responses import Responses
from simstudy.smoothers.base import Repair, Smoother
from simstudy.smoothers.higham import nearest

_WIDEST_RATIO = 1e4  # of the largest weight to the smallest


class HighamWeighted(Smoother):
    """`weights` has one number per item. Without it, an item weighs what its responses are worth."""

    method: Literal["higham_weighted"] = "higham_weighted"
    weights: tuple[Annotated[Real, Field(gt=0)], ...] | None = Field(default=None, min_length=2)

    citation: ClassVar[str] = "Higham (2002); Qi & Sun (2006)"

    @field_validator("weights")
    @classmethod
    def _comparable(cls, weights: Any) -> Any:
        if weights and max(weights) > _WIDEST_RATIO * min(weights):
            raise problem(f"the largest weight may be at most {_WIDEST_RATIO:,.0f} times the smallest.")
        return weights

    def unsuited(self, items: int, categories: int | None) -> str | None:
        if self.weights and len(self.weights) != items:
            return f"has {len(self.weights)} weights for {items} items. Give one weight per item"
        return None

    def for_items(self, responses: Responses | None, kept: np.ndarray) -> Smoother:
        if self.weights:
            weights = np.array(self.weights)[kept]
        elif responses:
            weights = self._worth(responses)
        else:
            return self
        return self.model_copy(update={"weights": tuple(weights)})

    def repair(self, spectrum: Spectrum, tight: bool) -> Repair:
        if self.weights is None:
            raise InputError(
                "higham_weighted needs `weights` for a matrix without responses. Give one per item."
            )
        w = np.array(self.weights) / np.mean(self.weights)
        return nearest(Spectrum(spectrum.matrix * np.sqrt(np.outer(w, w))), w, tight)

    @staticmethod
    def _worth(responses: Responses) -> np.ndarray:
        """Each item's weight: how much information its responses give on its correlations."""
        if not responses.coded:
            return np.isfinite(responses.by_item).sum(axis=1).astype(float)
        # Near independence, the variance of a polychoric correlation is inversely proportional to the
        # product of this number for its two items.
        counts = Moments(responses).margins
        density = np.pad(np.exp(-(normal_cuts(counts) ** 2) / 2), ((0, 0), (1, 1)))
        worth = (np.diff(density) ** 2 / np.maximum(counts, 1)).sum(axis=1) * counts.sum(axis=1) ** 2.0
        return np.maximum(worth, worth.max() / _WIDEST_RATIO)
