"""Higham's (2002) weighted form: minimise the sum of w_i w_j (R_ij - X_ij)^2, so trusted items move less."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator
from scipy.special import ndtri

from simstudy.errors import InputError
from simstudy.methods import Real, problem
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers.base import Context, Repair, Smoother
from simstudy.smoothers.higham import nearest

_WIDEST_RATIO = 1e4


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

    def repair(self, spectrum: Spectrum, context: Context) -> Repair:
        w = self._item_weights(context)
        w = w / w.mean()
        return nearest(Spectrum(spectrum.matrix * np.sqrt(np.outer(w, w))), w, context.tight)

    def _item_weights(self, context: Context) -> np.ndarray:
        if self.weights:
            return np.array(self.weights)[slice(None) if context.kept is None else context.kept]
        responses = context.responses
        if responses is None:
            raise InputError(
                "higham_weighted needs `weights` for a matrix without responses. Give one per item."
            )
        if not responses.coded:
            return np.isfinite(responses.by_item).sum(axis=1).astype(float)
        # Near independence, the variance of a polychoric correlation is inversely proportional to the
        # product of this number for its two items.
        counts = responses.counts
        below = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
        density = np.exp(-(ndtri(below / below[:, -1:]) ** 2) / 2)
        worth = (np.diff(density) ** 2 / np.maximum(counts, 1)).sum(axis=1) * below[:, -1] ** 2.0
        return np.maximum(worth, worth.max() / _WIDEST_RATIO)
