"""Fit exploratory 2PL models of rising dimension, and stop when one does not pay for its parameters."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.evidence import Evidence
from simstudy.fitting.irt.model import Fit, Fitter
from simstudy.methods import Whole
from simstudy.retention.base import Decision, Rule

# What the guessing floor must gain in log likelihood: about the 1% point for a parameter on its boundary.
_FLOOR_PENALTY = 3.0


class Likelihood(Rule):
    """Dimension k + 1 adds m = items - k free slopes, and must gain more log likelihood than

    - `aic`: m;
    - `edge`: m + m^(1/3). The gain of a dimension that is not there behaves like the largest eigenvalue
      of a noise matrix: it reaches about m, give or take m^(1/3). So AIC sits right at the edge of noise;
    - `bic`: m log(persons) / 2.

    With `guessing`, each dimension is also fitted with a lower asymptote common to all items, so that
    lucky guesses are not mistaken for a dimension.
    """

    method: Literal["likelihood"] = "likelihood"
    criterion: Literal["edge", "aic", "bic"] = "edge"
    guessing: bool = True
    max_dimensions: Whole = Field(default=10, ge=1, le=15)

    title: ClassVar[str] = "likelihood of 2PL models"
    statistic: ClassVar[str] = "gain in log likelihood"
    citation: ClassVar[str] = "Bock & Aitkin (1981); Akaike (1974)"
    close_margin: ClassVar[float] = 0.25
    reads_matrix: ClassVar[bool] = False

    def unsuited(self, items: int, categories: int | None) -> str | None:
        return None if categories == 2 else "needs binary items. Use another rule"

    def decide(self, evidence: Evidence) -> Decision:
        data, work = evidence.data, evidence.work
        # Ledermann's bound: more dimensions than this have more slopes than there are pairs of items.
        identified = max(1, int((2 * data.items + 1 - math.sqrt(8 * data.items + 1)) / 2))
        limit = min(self.max_dimensions, identified)
        fits = self._log_likelihoods(Fitter(data, work))
        last, gains, penalties = next(fits), [], []
        for k in range(limit):
            work.progress(f"Fitting a model of dimension {k + 1}", k, k + 1)
            current = next(fits)
            gains.append(current - last)
            penalties.append(self._penalty(data.items - k, data.persons))
            last = current
            if gains[-1] <= penalties[-1]:
                break
        decision = Decision.leading(np.array(gains), np.array(penalties))
        return replace(decision, at_limit=decision.dimensions == limit)

    def _penalty(self, slopes: int, persons: int) -> float:
        return (
            slopes * {"aic": 1, "edge": 1 + slopes ** (-2 / 3), "bic": math.log(persons) / 2}[self.criterion]
        )

    def _log_likelihoods(self, fitter: Fitter) -> Iterator[float]:
        """For 0, 1, 2, ... dimensions: that of the 2PL model or, if it is better, of the one with a floor."""
        plain = fitter.independence()
        floored: Fit | None = None
        yield fitter.log_likelihood(plain)
        while True:
            plain = fitter.maximise(fitter.widen(plain), guessing=False)
            best = fitter.log_likelihood(plain)
            if self.guessing:
                floored = fitter.maximise(fitter.widen(floored) if floored else plain, guessing=True)
                if floored.floor > 0 and floored.objective > plain.objective + _FLOOR_PENALTY:
                    best = max(best, fitter.log_likelihood(floored) - _FLOOR_PENALTY)
                else:
                    floored = None
            yield best
