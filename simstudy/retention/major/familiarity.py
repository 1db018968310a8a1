"""Whether a data set is like those that the verdict was trained on, and what it may claim if not."""

import math

import numpy as np

from simstudy.evidence import Evidence
from simstudy.fitting.ladder import Ladder, ScoreMoments
from simstudy.fitting.screening.tails import heaviest_kurtosis
from simstudy.model import FactorModel
from simstudy.models.exploratory import ladder_of
from simstudy.models.screening import of_everybody
from simstudy.numerics import seeds
from simstudy.remarks import advised

TRAINED_ON = {
    "responses to the average item": (15, 200_000),
    "items": (2, 300),
    "percent of overlap between two items' persons": (10, 100),
    "major dimensions": (0, 30),
}
HIGHEST_CLAIM = 0.89  # for unfamiliar data: just short of what the docs call sure
_HELD = f"so the probability is held below {HIGHEST_CLAIM + 0.01:.1f}"
# The factors' scores may have this much excess kurtosis, and twice what their model gives. The skewed traits
# of training stay within it.
_HEAVY_TAILS = 3.0
_MOST_PERSONS = 3_000  # are enough for a kurtosis
_TINY = 1e-9


def doubts(evidence: Evidence, count: int, factors: int) -> list[str]:
    """A sentence for each way in which the data are unfamiliar. `factors` counts the styles too."""
    ladder = ladder_of(evidence)
    found = _beyond_training(ladder.moments, count)
    if of_everybody(evidence):
        found.append(f"The verdict was not trained on items that only selected persons answered, {_HELD}.")
    elif factors > 1 and _rests_on_few(evidence, ladder, factors):
        fact = f"A dimension rests on far fewer persons than a trait usually does, {_HELD}."
        found.append(advised(fact, "Look at the persons with extreme scores."))
    return found


def tempered(probabilities: np.ndarray) -> np.ndarray:
    """The probabilities, with what the likeliest count has beyond `HIGHEST_CLAIM` given to its neighbours."""
    count = int(probabilities.argmax())
    neighbours = [other for other in (count - 1, count + 1) if 0 <= other < len(probabilities)]
    surplus = max(probabilities[count] - HIGHEST_CLAIM, 0)
    held = probabilities.copy()
    held[count] -= surplus
    held[neighbours] += surplus / len(neighbours)
    return held


def _beyond_training(moments: ScoreMoments, count: int) -> list[str]:
    found = (moments.persons, moments.items, round(100 * moments.mean_overlap), count)
    return [
        f"This lies outside the training range, {_HELD}: it has {value:,.0f} {unit}, and training had "
        f"{low:,} to {high:,}."
        for value, (unit, (low, high)) in zip(found, TRAINED_ON.items(), strict=True)
        if not low <= value <= high
    ]


def _rests_on_few(evidence: Evidence, ladder: Ladder, factors: int) -> bool:
    """Whether the factors' scores have much heavier tails than in a sample from their own model."""
    scores, loadings = ladder.moments.scores, ladder.rung(factors).loadings
    if scores is None:
        return False
    persons = slice(None, None, math.ceil(scores.shape[1] / _MOST_PERSONS))
    observed = heaviest_kurtosis(loadings.T @ scores[:, persons])
    if observed <= _HEAVY_TAILS:
        return False
    answered = evidence.data.answered[:, persons]
    model = FactorModel(loadings, thresholds=ladder.moments.thresholds)
    values = model.sample(answered.shape[1], seeds.stream(evidence.seed, "tails")).as_floats()
    spreads = np.maximum(values.std(axis=1, keepdims=True), _TINY)
    standardised = (values - values.mean(axis=1, keepdims=True)) / spreads
    # With the data's gaps, and in the units of their `scores`.
    simulated = standardised * answered / np.sqrt(ladder.moments.item_persons)[:, None]
    expected = heaviest_kurtosis(loadings.T @ simulated)
    return observed > _HEAVY_TAILS + 2 * expected
