"""Persons who alone make a dimension: along it most persons differ by no more than noise, and a few lie far
out on both sides.

That is what is left of giving one response to nearly every item, or of overlooking a negation, whether or
not the file has been recoded. A trait spreads everybody out, and a rare symptom has one tail only.
"""

import math
from statistics import median

import numpy as np

from simstudy.moments import Moments
from simstudy.numerics.eigen import eigenpairs
from simstudy.numerics.lapack import cholesky_each

_FEWEST_PERSONS_AN_ITEM = 5
_COMMONEST_SHARE = 0.5  # beyond it on a typical item, most persons are alike whatever the direction
_ANSWERED = 0.85  # where more lack an item, they would be the core, and those who answered it the tails
_CORE, _CORE_Z = 0.7, 1.036  # this share of normal scores lies within so many SDs
_HEAVY = 4.5  # the kurtosis from which a direction is examined; a normal one has 3
_LIKE_NOISE = 1.5  # the core's variance, over that of noise
_SMALLEST_EFFECT = 1.5  # the whole variance, over that of the core
_FAR = 3.0  # core SDs
_THINNER_TAIL = 0.15  # of those who lie far out
_STEPS = 8  # of the search for the heaviest tails
_ROUNDING = 1e-12
_MOST_DIRECTIONS = 5


def far_out(moments: Moments, among: np.ndarray) -> np.ndarray:
    """For each person: whether they lie far out on such a dimension. Only those `among` are looked at."""
    data, found = moments.responses, np.zeros(len(among), dtype=bool)
    answers = moments.pair_persons.diagonal()
    items = answers >= _ANSWERED * data.persons
    if not items.any() or among.sum() < _FEWEST_PERSONS_AN_ITEM * items.sum():
        return found
    commonest_shares = moments.margins.max(axis=1) / answers
    if median(commonest_shares[items].tolist()) > _COMMONEST_SHARE:
        return found
    scores = np.hstack([part[items] for _, part in moments.deviations()])
    for _ in range(_MOST_DIRECTIONS):
        rest = np.flatnonzero(among & ~found)
        further = _on_one_direction(scores[:, rest])
        if not further.any():
            break
        found[rest[further]] = True
    return found


def _on_one_direction(scores: np.ndarray) -> np.ndarray:
    """From items x persons: who lies far out on the direction with the heaviest tails, if they make it."""
    items, persons = scores.shape
    nobody = np.zeros(persons, dtype=bool)
    scores = scores - scores.mean(axis=1, keepdims=True)
    covariances = scores @ scores.T / persons
    # In units of its own error, each item has the same noise (Harris, 1962).
    definite, inverses = cholesky_each(covariances[None], invert=True)
    if not definite[0]:
        return nobody
    units = np.sqrt(inverses[0].diagonal())
    values, vectors = eigenpairs(covariances * np.outer(units, units))
    largest_of_noise = np.median(values) * (1 + np.sqrt(items / persons)) ** 2  # Marchenko and Pastur's edge
    common = int((values > largest_of_noise).sum())
    if not 1 < common < items - 1:
        return nobody
    axes = vectors[:common] * units / np.sqrt(values[:common, None])
    whitened = axes @ scores
    direction = _heaviest(whitened)
    along = direction @ whitened
    if np.mean(along**4) < _HEAVY:
        return nobody
    along -= np.median(along)
    core = np.quantile(np.abs(along), _CORE) / _CORE_Z
    noise = np.quantile(np.abs((vectors[common:] * units) @ scores), _CORE) / _CORE_Z
    noise *= np.linalg.norm(direction / np.sqrt(values[:common]))
    far = np.abs(along) > _FAR * core
    thinner = min((along[far] > 0).sum(), (along[far] < 0).sum())
    core_is_noise = core**2 < _LIKE_NOISE * noise**2
    tails_matter = _SMALLEST_EFFECT * core**2 < 1  # the whole variance is 1
    two_sided = thinner > _THINNER_TAIL * far.sum()
    return far if core_is_noise and tails_matter and two_sided else nobody


def heaviest_kurtosis(scores: np.ndarray) -> float:
    """The largest excess kurtosis of any weighted sum of these rows, whose means are 0."""
    values, vectors = eigenpairs(scores @ scores.T / scores.shape[1])
    whitened = vectors @ scores / np.sqrt(np.maximum(values, _ROUNDING * values[0]))[:, None]
    return float(np.mean(np.square(np.square(_heaviest(whitened) @ whitened))) - 3)


def _heaviest(whitened: np.ndarray) -> np.ndarray:
    """The direction with the largest kurtosis, by Hyvärinen and Oja's (1997) fixed point."""
    direction = eigenpairs((whitened * np.square(whitened).sum(axis=0)) @ whitened.T)[1][0]
    for _ in range(_STEPS):
        along = direction @ whitened
        direction = whitened @ (along * along * along)
        direction /= math.sqrt(direction @ direction)
    return direction
