"""Each item's statistics and flags, and the reliability of each factor's or scale's sum."""

from dataclasses import dataclass, replace

import numpy as np

from simstudy.analysis.implied import ImpliedScores
from simstudy.analysis.key import Key
from simstudy.analysis.sample import Sample, centred
from simstudy.evidence import Evidence
from simstudy.fitting import reliability
from simstudy.models import Fit
from simstudy.models.exploratory import ExploratoryFit
from simstudy.models.screening import of_everybody, ranked_moments
from simstudy.moments import Moments
from simstudy.responses import Responses
from simstudy.survey import evenly_by_weight

SALIENT = 0.3  # an item is weak if no loading reaches this, and cross-loads if two do
AT_BOUND = "at its bound"
_NEARLY_ALL = 0.9  # of a scale's items: skipping fewer moves its reliability by about 0.01
_PERSONS_EXAMINED = 5_000  # are enough for a mean reliability to its second decimal


@dataclass(frozen=True)
class AsAnswered:
    """The mean number of a scale's `items` that a person answered, and the mean reliability of their sum."""

    items: float
    alpha: float
    omega: float | None


@dataclass(frozen=True)
class Reliability:
    """Of the sum of a factor's or scale's `items`, with the `reversed` ones turned round.

    `as_answered` is there if persons answered too few of them for alpha and omega to hold for their sums.
    """

    factor: str
    items: list[str]
    reversed: list[str]
    alpha: float | None
    omega: float | None
    item_rest: dict[str, float | None]
    alpha_if_deleted: dict[str, float | None]
    as_answered: AsAnswered | None


@dataclass(frozen=True)
class ItemStatistics:
    """`item_rest` and `alpha_if_deleted` are within `factor`, after reversing; without factors, `item_rest`
    is within the test. With a key, `factor` is the item's first scale."""

    item: str
    mean: float | None
    missing: float | None
    item_rest: float | None
    factor: str | None
    communality: float | None
    flags: list[str]
    alpha_if_deleted: float | None


@dataclass(frozen=True, eq=False)
class Observed:
    """The items in their own units. A matrix has no `means` and no `missing` shares.

    `answered` is items x persons, for an even selection of the persons. It is None if no response is missing.
    """

    covariances: np.ndarray
    means: np.ndarray | None = None
    missing: np.ndarray | None = None
    proportions: bool = False
    answered: np.ndarray | None = None

    @property
    def spreads(self) -> np.ndarray:
        return np.sqrt(self.covariances.diagonal())

    @classmethod
    def of(cls, sample: Sample) -> "Observed":
        """In a binary test every item counts as 0 or 1, whatever its two codes."""
        scores, items = sample.scores, sample.items
        proportions = all(len(item.levels) == 2 for item in items)
        weights = scores.person_weights
        means, missing, units = np.ones((3, len(items)))
        for number, item in enumerate(items):
            values = item.values()[sample.rows]
            if proportions:
                values = (values - item.levels[0]) / np.ptp(item.levels)
            seen = np.isfinite(values)
            means[number] = np.average(values[seen], weights=weights[seen])
            missing[number] = np.average(~seen, weights=weights)
            if scores.groups is not None:
                values = centred(values, scores.groups)
            # `scores` may hold codes, one apart, where the item's own values have another step.
            coded = Responses(scores.by_item[number : number + 1], (item.name,)).as_floats()
            units[number] = np.nanstd(values) / np.nanstd(coded)
        covariances = Moments(scores).covariances * np.outer(units, units)
        examined = evenly_by_weight(weights, min(scores.persons, _PERSONS_EXAMINED))
        answered = None if scores.complete else scores.answered[:, examined]
        return cls(covariances, means, missing, proportions, answered)

    def of_everybody(self, evidence: Evidence) -> "Observed":
        """With the covariances that the items would have if no person had been selected for them."""
        if (corrected := of_everybody(evidence)) is None:
            return self
        widening = (
            corrected.completed.covariances.diagonal() / ranked_moments(evidence).covariances.diagonal()
        )
        spreads, overlap = self.spreads * np.sqrt(widening), corrected.moments.overlap
        correlations = corrected.moments.matrix / np.where(overlap > 0, overlap, np.nan)
        return replace(self, covariances=correlations * np.outer(spreads, spreads))


@dataclass(frozen=True, eq=False)
class ScaleStatistics:
    """With `proportions`, the test is binary and an item's mean is its share of the higher code."""

    items: list[ItemStatistics]
    reliability: list[Reliability]
    proportions: bool


def describe_scales(
    names: list[str], observed: Observed, key: Key | None, fit: Fit | None, factors: ExploratoryFit | None
) -> ScaleStatistics:
    """The statistics of the items, and of the key's scales, whose model is `fit`.

    Communalities and flags are those of the `factors`.
    """
    implied = ImpliedScores(fit, observed.spreads) if fit else None
    scales = [_reliability(key, k, observed, implied) for k in range(len(key.scales))] if key else []
    item_rest_in_test = reliability.item_rest(observed.covariances)
    items = []
    for item, name in enumerate(names):
        scale = scales[key.first_scales[item]] if key else None
        items.append(
            ItemStatistics(
                item=name,
                mean=_at(observed.means, item),
                missing=_at(observed.missing, item),
                item_rest=scale.item_rest[name] if scale else _at(item_rest_in_test, item),
                factor=scale.factor if scale else None,
                communality=_at(factors.model.communalities, item) if factors else None,
                flags=_flags(factors, item) if factors else [],
                alpha_if_deleted=scale.alpha_if_deleted[name] if scale else None,
            )
        )
    return ScaleStatistics(items, scales, observed.proportions)


def _reliability(key: Key, scale: int, observed: Observed, implied: ImpliedScores | None) -> Reliability:
    own, signs = key.members(scale), key.signs[:, scale]
    names = [key.items[item] for item in own]

    def as_keyed(matrix: np.ndarray) -> np.ndarray:
        return matrix[np.ix_(own, own)] * np.outer(signs[own], signs[own])

    covariances = as_keyed(observed.covariances)
    if implied:
        # A pair that nobody answered counts as the model implies.
        covariances = np.where(np.isnan(covariances), as_keyed(implied.observed), covariances)
    item_rest, if_deleted = reliability.item_rest(covariances), reliability.alpha_if_deleted(covariances)
    alpha, as_answered = reliability.alpha(covariances), None
    if alpha is not None and observed.answered is not None:
        by_model = (as_keyed(implied.true), as_keyed(implied.observed)) if implied else None
        as_answered = _as_answered(observed.answered[own].T, covariances, by_model)
    return Reliability(
        factor=key.scales[scale],
        items=names,
        reversed=[key.items[item] for item in own if signs[item] < 0],
        alpha=alpha,
        omega=implied.omega(signs) if implied and len(own) > 1 else None,
        item_rest={name: _at(item_rest, place) for place, name in enumerate(names)},
        alpha_if_deleted={name: _at(if_deleted, place) for place, name in enumerate(names)},
        as_answered=as_answered,
    )


def _as_answered(
    answered: np.ndarray, covariances: np.ndarray, implied: tuple[np.ndarray, np.ndarray] | None
) -> AsAnswered | None:
    """The means over the persons with two of the items or more. None if they answered nearly all.

    `answered` is persons x items, and `implied` has the model's true and observed covariances.
    """
    answered = answered[answered.sum(axis=1) > 1].astype(float)
    if not len(answered) or answered.mean() >= _NEARLY_ALL:
        return None

    def variances(matrix: np.ndarray) -> np.ndarray:
        """Of each person's sum."""
        return (answered @ matrix * answered).sum(axis=1)

    items = answered.sum(axis=1)
    alphas = items / (items - 1) * (1 - answered @ covariances.diagonal() / variances(covariances))
    omega = float((variances(implied[0]) / variances(implied[1])).mean()) if implied else None
    return AsAnswered(float(items.mean()), float(alphas.mean()), omega)


def _flags(factors: ExploratoryFit, item: int) -> list[str]:
    salient = int((np.abs(factors.loadings[item]) >= SALIENT).sum())
    raised = {
        "reversed": factors.loadings[item, np.abs(factors.loadings[item]).argmax()] < 0,
        "weak": salient == 0,
        "cross-loading": salient > 1,
        AT_BOUND: factors.at_bound[item],
    }
    return [flag for flag, holds in raised.items() if holds]


def _at(values: np.ndarray | None, item: int) -> float | None:
    return None if values is None or np.isnan(values[item]) else float(values[item])
