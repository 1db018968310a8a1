"""The rule `major`."""

import math
from typing import Any, ClassVar, Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.fitting.ladder import Ladder
from simstudy.fitting.wording import faces_both_ways
from simstudy.methods import Whole
from simstudy.models.exploratory import ladder_of
from simstudy.models.screening import attentive
from simstudy.remarks import advised
from simstudy.retention.base import Decision
from simstudy.retention.detectable import LadderRule
from simstudy.retention.levels import Level, decision_at, definition_at
from simstudy.retention.major.descriptions import Features
from simstudy.retention.major.familiarity import doubts, tempered
from simstudy.retention.major.features import Steps
from simstudy.retention.major.network import FACTORS, GLANCE, STYLES, shipped, shipped_digest
from simstudy.retention.major.styles import Styles

_WORTH_FITTING = 0.03  # the chance of so many factors or more, from which their model is fitted
_WORTH_ASKING = 0.005  # the chance of so many styles or more, from which one more is tried
_TINY = 2.5e-5  # keeps a divisor from 0
# A further factor may be a scale that the model lacks if it gains more than this, and more than this share of
# what the factor before it gains.
_CLEAR_GAIN, _AS_STRONG = 3.0, 0.25
# Two groups with so many items in all, that correlate less than this, are nearly always two real scales. No
# simulation can teach that, as several scales with strong styles are the same population.
_LONG_SCALE, _CLOSE_HALVES = 16, 0.6
_KEY_ODDS = 20  # how much likelier a reading is where the user's key has it too
_LONG_SCALES_STYLE = 0.1  # the most that a style between two such groups may claim
_WORTH_MENTIONING = 0.05  # the other reading's share. It is below that cap, which must not hide the doubt
_EITHER_WAY = advised(
    "The data cannot tell a scale whose reversed items form a response style from two scales that oppose "
    "each other.",
    "Read the items.",
)


class Major(LadderRule):
    """With q_k the learned chance of a k-th major factor, P(k) = q_1 ... q_k (1 - q_(k+1)). Those factors
    that are response styles are then taken off, in the same way.

    Attributes
    ----------
    keep_persons
        Whether persons who did not answer by content stay in.
    scale_of_item
        Each item's scale in the user's key, by any number.
    """

    method: Literal["major"] = "major"
    level: Level = "verdict"
    keep_persons: bool = False
    scale_of_item: tuple[Whole, ...] | None = None

    title: ClassVar[str] = "the count of major dimensions"
    citation: ClassVar[str] = "simstudy, after McDonald (1967) and Goretzko & Bühner (2020)"

    @property
    def scored_level(self) -> Level:
        return self.level

    def unsuited(self, items: int, categories: int | None) -> str | None:
        if self.scale_of_item is not None and len(self.scale_of_item) != items:
            return f"needs a `scale_of_item` for each of the {items} items"
        return None

    def definition(self) -> dict[str, Any]:
        return definition_at({**super().definition(), "version": f"{self.version}-{shipped_digest()}"})

    def reads(self, evidence: Evidence) -> Evidence:
        """The evidence of those persons on whom its answer rests."""
        return evidence if self.keep_persons else attentive(evidence)

    def decide(self, evidence: Evidence) -> Decision:
        evidence = self.reads(evidence)
        if self.level != "verdict":
            return decision_at(self.level, evidence, self.changed(level="verdict").answer(evidence))
        ladder = ladder_of(evidence)
        of_factors = _factor_probabilities(ladder)
        key = None if self.scale_of_item is None else np.array(self.scale_of_item)[evidence.kept]
        joint = _factors_and_scales(ladder, of_factors, key)
        probabilities = joint.sum(axis=0)
        count = int(probabilities.argmax())
        factors = int(joint[:, count].argmax())
        unfamiliar = doubts(evidence, count, factors)
        other_readings = 1 - joint[factors, count] / joint[factors].sum()
        undecided = [_EITHER_WAY] if other_readings > _WORTH_MENTIONING else []
        return Decision(
            count,
            np.array([ladder.gain(k) for k in range(1, factors + 1)]),
            probabilities=tempered(probabilities) if unfamiliar else probabilities,
            caveats=(*unfamiliar, *undecided),
            styles=factors - count,
        )


def _factor_probabilities(ladder: Ladder) -> np.ndarray:
    """The probabilities of 0, 1, 2, ... major factors, whether of content or of style.

    The last count stands for all beyond it. A model is fitted only if a glance at the one below leaves it a
    chance.
    """
    steps = Steps(ladder)
    at_least = [1.0] * steps.first
    for k in range(steps.first, ladder.limit + 1):
        chance = shipped(GLANCE).chance(steps.glance(k))
        if at_least[-1] * chance > _WORTH_FITTING:
            chance = shipped(FACTORS).chance(steps.features(k))
        at_least.append(at_least[-1] * chance)
        if at_least[-1] <= _WORTH_FITTING:
            break
    return _exactly(at_least)


def _factors_and_scales(ladder: Ladder, of_factors: np.ndarray, key: np.ndarray | None) -> np.ndarray:
    """The probability of each number of factors (rows), with each number of scales among them (columns)."""
    # At first every factor is a scale. The extra row is for a model with one factor more than were counted.
    joint = np.diag(np.append(of_factors, 0.0))
    for counted in np.flatnonzero(of_factors > _WORTH_FITTING).tolist():
        factors, of_styles = counted, _style_probabilities(ladder, counted, key)
        # The first network may have discounted a style already. Its model then lacks a scale, which the
        # next one gains.
        if of_styles[0] < 0.5 and _next_gains_like_a_scale(ladder, counted):
            factors = counted + 1
            of_styles = _style_probabilities(ladder, factors, key)
        else:
            last_is_major = of_factors[counted:].sum() / of_factors[max(counted - 1, 0) :].sum()
            of_styles = _beyond_doubt(of_styles, last_is_major)
        joint[counted, counted] *= of_styles[0]
        # Each style is one scale fewer, so the scales run the other way.
        joint[factors, :factors] += of_factors[counted] * of_styles[1:][::-1]
    return joint[:, :-1]


def _next_gains_like_a_scale(ladder: Ladder, factors: int) -> bool:
    return ladder.gain(factors + 1) > max(_CLEAR_GAIN, _AS_STRONG * ladder.gain(factors))


def _beyond_doubt(of_styles: np.ndarray, last_is_major: float) -> np.ndarray:
    """The probabilities of 0, 1, ... styles, less the first network's own doubt about its last factor.

    That doubt may be about the same style, which must not be taken off twice.
    """
    no_style = min(of_styles[0] / last_is_major, 1.0)
    return np.append(no_style, of_styles[1:] * (1 - no_style) / max(1 - of_styles[0], _TINY))


def _style_probabilities(ladder: Ladder, factors: int, key: np.ndarray | None) -> np.ndarray:
    """The probabilities that 0, 1, ... `factors` of that model's factors are response styles."""
    at_least = np.zeros(factors + 1)
    at_least[0] = 1.0
    if factors < 2 or not faces_both_ways(ladder.rung(factors).loadings):
        return at_least
    readings = Styles(ladder, factors)
    for styles in range(1, factors):
        if at_least[styles - 1] < _WORTH_ASKING or not (features := readings.features(styles)):
            break
        chance = shipped(STYLES).chance(features)
        if _joins_two_real_scales(features):
            chance = min(chance, _LONG_SCALES_STYLE)
        if key is not None:
            weight = _KEY_ODDS ** readings.support_in(key, styles)
            chance = chance * weight / (chance * weight + 1 - chance)  # by Bayes's rule
        at_least[styles] = at_least[styles - 1] * chance
    return _exactly(at_least)


def _joins_two_real_scales(features: Features) -> bool:
    is_long = features["joined.items"] >= math.log(_LONG_SCALE)  # the feature is a log
    return is_long and features["joined.halves"] < _CLOSE_HALVES


def _exactly(at_least: list[float] | np.ndarray) -> np.ndarray:
    """The probabilities of exactly 0, 1, 2, ..., from those of at least so many."""
    return -np.diff(at_least, append=0.0)
