"""Moments of everybody, where who answered an item depends on their other responses.

Routing and skip logic give an item to selected persons, so its pairwise moments are not the population's.
Here a factor model is fitted to all the patterns, by stochastic EM (Diebolt & Ip, 1996).
That needs only that the selection goes by responses that were observed. What the model leaves of each pair
is then added back, so that the ladder still sees the data's own misfit.
"""

from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from simstudy.fitting.ladder import Ladder, ScoreMoments
from simstudy.fitting.posterior_modes import FAR, Stretches, posterior_modes
from simstudy.fitting.reliability import true_score_moments
from simstudy.fitting.screening.curves import ItemCurve, Ogive, StraightLine
from simstudy.moments import Moments
from simstudy.responses import Responses

_SMALLEST_SHIFT = 0.1  # in SDs. A smaller one biases no correlation by more than about 0.01
_BY_CHANCE = 0.001  # for a whole data set
_CLEAR_GAIN = 1.5  # in log likelihood for each item; a factor of noise gains about 1
_MOST_FACTORS = 12
_STEPS = 12  # of EM, in which the estimates settle
_WARM_UP = 3  # draws of the traits before the first step


class Unselected(NamedTuple):
    """The ladder's `moments` as if everybody had been asked, and those of one `completed` data set."""

    moments: ScoreMoments
    completed: Moments


def selected_items(moments: Moments) -> np.ndarray:
    """Which items were answered by persons who differ from the rest on some other item."""
    data = moments.responses
    if data.complete or data.grouped:
        return np.zeros(data.items, dtype=bool)
    sums = moments.pair_sums
    both, everyone = np.maximum(sums.weight, 1), sums.weight.diagonal()[:, None]
    means = sums.values.diagonal()[:, None] / everyone
    variances = sums.squares.diagonal()[:, None] / everyone - means**2
    shifts = np.abs(sums.values / both - means) / np.sqrt(variances) * (sums.weight > 0)
    errors = np.sqrt(np.maximum(1 / both - 1 / everyone, 0))
    critical = -NormalDist().inv_cdf(_BY_CHANCE / (2 * data.items**2))
    return (shifts > np.maximum(_SMALLEST_SHIFT, critical * errors)).any(axis=0)


def unselected(moments: Moments, pairwise: ScoreMoments, rng: np.random.Generator) -> Unselected:
    """The moments that `pairwise` would have if everybody had been asked every item.

    The model gets factors while they clearly raise the likelihood of the observed responses. With one too
    few, it would take an unrelated scale for a narrow range of the screener's. With one too many, a factor
    would be free to explain the selection itself.
    """
    ladder, best = Ladder(pairwise), None
    for factors in range(1, min(_MOST_FACTORS, ladder.limit) + 1):
        chain = _Chain(moments, pairwise, ladder.rung(factors).slopes, rng)
        chain.fit()
        if best and chain.log_likelihood < best.log_likelihood + _CLEAR_GAIN * pairwise.items:
            break
        best = chain
    assert best is not None
    return best.summary()


class _Chain:
    """In turn: the latent responses, the traits, and each item's curve."""

    def __init__(
        self, moments: Moments, pairwise: ScoreMoments, slopes: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._moments, self._pairwise, self._rng = moments, pairwise, rng
        self._values, self._answered = moments.responses.as_floats(), moments.responses.answered
        self._weights = moments.responses.person_weights
        self._curves: list[ItemCurve] = [
            (Ogive if margins.any() else StraightLine)(values[answered], self._weights[answered], own)
            for values, answered, margins, own in zip(
                self._values, self._answered, moments.margins, slopes.T, strict=True
            )
        ]
        self._traits = np.zeros((len(slopes), moments.responses.persons))
        self.log_likelihood = -np.inf
        for _ in range(_WARM_UP):
            self._draw_traits()

    def fit(self) -> None:
        for _ in range(_STEPS):
            self._step()
        self.log_likelihood = self._laplace()

    def summary(self) -> Unselected:
        """The average moments of `_STEPS` further steps, after as many that let the estimates settle."""
        for _ in range(_STEPS):
            self._step()
        draws = []
        for _ in range(_STEPS):
            self._step()
            completed = self._completed()
            draws.append(self._moments_of(completed))
        correlations, hermite, thresholds = (np.mean(each, axis=0) for each in zip(*draws, strict=True))
        np.fill_diagonal(correlations, 1.0)
        matrix = self._pairwise.overlap * correlations
        return Unselected(
            replace(self._pairwise, matrix=matrix, hermite=hermite, thresholds=thresholds), completed
        )

    @property
    def _slopes(self) -> np.ndarray:
        """Items x factors."""
        return np.array([curve.slopes for curve in self._curves])

    def _step(self) -> None:
        self._standardise()
        for curve, answered in zip(self._curves, self._answered, strict=True):
            curve.refit(self._traits[:, answered])
        self._draw_traits()

    def _laplace(self) -> float:
        """The log likelihood, by Laplace's approximation at each person's posterior mode."""
        bounds = np.multiply.outer([-FAR, FAR], np.ones(self._values.shape))
        for item, (curve, answered) in enumerate(zip(self._curves, self._answered, strict=True)):
            bounds[:, item, answered] = curve.stretches()
        modes = posterior_modes(Stretches(*bounds.mT), self._slopes, np.ones(len(self._curves)))
        of_units = np.log([curve.unit for curve in self._curves]) @ self._answered
        by_person = modes.heights - np.linalg.slogdet(modes.precisions)[1] / 2 - of_units
        return float(by_person @ self._weights / self._moments.design_effect)

    def _precisions(self) -> np.ndarray:
        """Persons x factors x factors: of the traits, given each person's latent responses."""
        slopes, (factors, persons) = self._slopes, self._traits.shape
        squares = (slopes[:, :, None] * slopes[:, None, :]).reshape(len(slopes), -1)
        return (self._answered.T @ squares).reshape(persons, factors, factors) + np.eye(factors)

    def _draw_traits(self) -> None:
        slopes, latent = self._slopes, np.zeros(self._values.shape)
        for row, curve, answered in zip(latent, self._curves, self._answered, strict=True):
            row[answered] = curve.latent(self._traits[:, answered], self._rng)
        # Noise on both the responses and the prior makes the posterior's mean a draw from it.
        pulls = slopes.T @ (latent + self._answered * self._rng.standard_normal(latent.shape))
        pulls += self._rng.standard_normal(pulls.shape)
        self._traits = np.linalg.solve(self._precisions(), pulls.T[:, :, None])[:, :, 0].T

    def _standardise(self) -> None:
        """The traits are standard normal by definition. Making them so speeds EM up (Liu et al., 1998)."""
        centred = self._traits - np.average(self._traits, axis=1, weights=self._weights, keepdims=True)
        values, vectors = np.linalg.eigh(centred * self._weights @ centred.T / centred.shape[1])
        self._traits = (vectors / np.sqrt(values)) @ vectors.T @ centred

    def _completed(self) -> Moments:
        """The moments of the responses, with their gaps filled by a draw."""
        data, drawn = self._moments.responses, [curve.draw(self._traits, self._rng) for curve in self._curves]
        filled = np.where(self._answered, self._values, drawn).astype(data.by_item.dtype)
        return Moments(Responses(filled, data.names, weights=data.weights))

    def _moments_of(self, completed: Moments) -> tuple[np.ndarray, ...]:
        """The correlations, the Hermite coefficients and the thresholds."""
        fitted, slopes, residuals = ScoreMoments.of(completed), self._slopes, np.zeros(self._values.shape)
        for row, values, curve, answered in zip(
            residuals, self._values, self._curves, self._answered, strict=True
        ):
            row[answered] = values[answered] - curve.expected(self._traits[:, answered])
        residuals /= np.sqrt(completed.cross_products.diagonal() / completed.responses.persons)[:, None]
        loadings = slopes / np.sqrt(1 + np.square(slopes).sum(axis=1, keepdims=True))
        pair_weights = np.where(self._moments.pair_persons > 0, self._moments.pair_weights, 1)
        unexplained = residuals * self._weights @ residuals.T / pair_weights
        return true_score_moments(loadings, fitted.hermite) + unexplained, fitted.hermite, fitted.thresholds
