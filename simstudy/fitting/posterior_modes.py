"""Each person's likeliest factor scores under a normal-ogive model, and the likelihood that they rest on."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

FAR = 1e3  # stands for an infinite threshold, so that it can be multiplied by a density of 0
_MOST_STEPS = 100
_LAST_STEP = 1e-5  # in the factors' standard deviations


class Stretches(NamedTuple):
    """Persons x items: the stretch of the latent response that each answer stands for. A measurement is a
    single point, and a missing response runs from `-FAR` to `FAR`."""

    lower: np.ndarray
    upper: np.ndarray

    def of(self, persons: np.ndarray) -> "Stretches":
        return Stretches(self.lower[persons], self.upper[persons])


class Modes(NamedTuple):
    """For each person: the mode, the posterior precision there, and the log of likelihood times prior."""

    values: np.ndarray
    precisions: np.ndarray
    heights: np.ndarray


def posterior_modes(latent: Stretches, loadings: np.ndarray, spreads: np.ndarray) -> Modes:
    """On uncorrelated factors, by Newton's method with halved steps. `spreads` are the errors' SDs."""
    persons, factors = len(latent.lower), loadings.shape[1]
    squares = (loadings[:, :, None] * loadings[:, None, :]).reshape(len(loadings), -1)
    modes, steps = np.zeros((2, persons, factors))
    precisions, best = np.empty((persons, factors, factors)), np.full(persons, -np.inf)
    moving = np.arange(persons)
    for _ in range(_MOST_STEPS):
        trial = modes[moving] + steps[moving]
        fit, slope, curvature = _log_likelihood(latent.of(moving), trial @ loadings.T, spreads)
        posterior = fit - np.square(trial).sum(axis=1) / 2
        rose = posterior >= best[moving]
        better = moving[rose]
        modes[better], best[better] = trial[rose], posterior[rose]
        precisions[better] = (curvature[rose] @ squares).reshape(-1, factors, factors) + np.eye(factors)
        gradient = slope[rose] @ loadings - trial[rose]
        steps[better] = np.linalg.solve(precisions[better], gradient[:, :, None])[:, :, 0]
        steps[moving[~rose]] /= 2
        moving = moving[np.abs(steps[moving]).max(axis=1) > _LAST_STEP]
        if not len(moving):
            break
    return Modes(modes, precisions, best)


def normal_stretch(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log of the normal probability between these bounds, and the density at each over that."""
    # In the lower tail the difference of two probabilities keeps its precision.
    turned = low + high > 0
    near, far = log_ndtr(np.where(turned, -low, high)), log_ndtr(np.where(turned, -high, low))
    log_chance = near + np.log1p(-np.exp(far - near))
    at_low, at_high = (np.exp(-z * z / 2 - log_chance) / math.sqrt(2 * math.pi) for z in (low, high))
    return log_chance, at_low, at_high


def _log_likelihood(
    latent: Stretches, expected: np.ndarray, spreads: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each person's log likelihood; and by item, its slope and curvature in the expected latent response."""
    low, high = (latent.lower - expected) / spreads, (latent.upper - expected) / spreads
    fit, slope, curvature = -low * low / 2, low.copy(), np.ones_like(low)
    missing = latent.upper - latent.lower == 2 * FAR
    fit[missing] = slope[missing] = curvature[missing] = 0.0

    stretch = (latent.lower < latent.upper) & ~missing
    low, high = low[stretch], high[stretch]
    log_chance, at_low, at_high = normal_stretch(low, high)
    fit[stretch], slope[stretch] = log_chance, at_low - at_high
    curvature[stretch] = (at_low - at_high) ** 2 + high * at_high - low * at_low
    return fit.sum(axis=1), slope / spreads, curvature / spreads**2
