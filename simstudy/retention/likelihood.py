"""Fit exploratory 2PL models of rising dimension, and stop when one does not pay for its parameters."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.evidence import Evidence
from simstudy.fitting.axes import most_factors
from simstudy.methods import Whole
from simstudy.model import FactorModel
from simstudy.numerics.work import Work
from simstudy.responses import Responses
from simstudy.retention.base import TIE, Decision, Rule

# What the lower asymptote must gain in log likelihood: about the 1% point for a parameter on its boundary.
_ASYMPTOTE_PENALTY = 3.0


class Likelihood(Rule):
    """Dimension k + 1 adds m = items - k free slopes, and must gain more log likelihood than

    - `aic`: m (Akaike, 1974);
    - `edge`: m + m^(1/3), which is simstudy's own. The gain of a dimension that is not there behaves like
      the largest eigenvalue of a noise matrix: it reaches about m, give or take m^(1/3). So AIC sits right
      at the edge of noise;
    - `bic`: m log(persons) / 2 (Schwarz, 1978).

    With `guessing`, each dimension is also fitted with a lower asymptote common to all items, so that
    lucky guesses are not mistaken for a dimension. That too is simstudy's own.
    """

    method: Literal["likelihood"] = "likelihood"
    criterion: Literal["edge", "aic", "bic"] = "edge"
    guessing: bool = True
    max_dimensions: Whole = Field(default=10, ge=1, le=15)

    title: ClassVar[str] = "likelihood of 2PL models"
    statistic: ClassVar[str] = "gain in log likelihood"
    citation: ClassVar[str] = (
        "simstudy's own, building on Bock & Aitkin (1981); Akaike (1974); Schwarz (1978)"
    )
    close_margin: ClassVar[float] = 0.25
    reads_matrix: ClassVar[bool] = False

    @property
    def ignores_groups(self) -> bool:
        return True

    @property
    def needs_simple_sample(self) -> bool:
        return True

    def unsuited(self, items: int, categories: int | None) -> str | None:
        return None if categories == 2 else "needs binary items. Use another rule"

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"version": 2 if self.guessing else 1}

    def decide(self, evidence: Evidence) -> Decision:
        data, work = evidence.data, evidence.work
        limit = min(self.max_dimensions, max(1, most_factors(data.items)))
        models = self._models(data, work)
        last, kept = next(models)
        gains, penalties = [], []
        for k in range(limit):
            work.progress(f"Fitting a model of dimension {k + 1}", k, k + 1)
            current, model = next(models)
            gains.append(current - last)
            penalties.append(self._penalty(data.items - k, data.persons))
            if gains[-1] <= penalties[-1] + TIE:
                break
            last, kept = current, model
        count = kept.dimensions
        return Decision(count, np.array(gains), np.array(penalties), at_limit=count == limit, model=kept)

    def _penalty(self, slopes: int, persons: int) -> float:
        per_slope = {"aic": 1, "edge": 1 + slopes ** (-2 / 3), "bic": math.log(persons) / 2}
        return slopes * per_slope[self.criterion]

    def _models(self, data: Responses, work: Work) -> Iterator[tuple[float, FactorModel]]:
        """The log likelihood and the model, for 0, 1, 2, ... dimensions.

        It is the 2PL model, or the one with a lower asymptote if that is better after its penalty.
        """
        # Only this rule needs it, and every command would wait for it to load.
        from simstudy.fitting.irt.fitter import Fitter, IrtEstimate

        fitter = Fitter(data, work)
        plain = fitter.independence()
        guessed: IrtEstimate | None = None
        yield fitter.log_likelihood(plain), plain.model(data.names)
        while True:
            plain = fitter.maximise(fitter.widen(plain), guessing=False)
            candidates = [(fitter.log_likelihood(plain), plain)]
            if self.guessing:
                guessed = fitter.maximise(fitter.widen(guessed) if guessed else plain, guessing=True)
                if guessed.asymptote > 0 and guessed.objective > plain.objective + _ASYMPTOTE_PENALTY:
                    candidates.append((fitter.log_likelihood(guessed) - _ASYMPTOTE_PENALTY, guessed))
                else:
                    guessed = None
            value, best = max(candidates, key=lambda candidate: candidate[0])
            yield value, best.model(data.names)
