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
from simstudy.retention.base import Decision
from simstudy.retention.detectable import LadderRule
from simstudy.retention.levels import Level, decision_at, definition_at
from simstudy.retention.major.familiarity import doubts, tempered
from simstudy.retention.major.features import Steps
from simstudy.retention.major.network import FACTORS, GLANCE, STYLES, shipped, shipped_digest
from simstudy.retention.major.styles import Styles

_NEGLIGIBLE = 0.005
_WORTH_FITTING = 0.03  # the chance of so many factors or more, from which their model is fitted
_CLEAR_GAIN, _AS_STRONG = 3.0, 0.25  # of a further scale: in all, and as a share of the factor before it
# Two groups with so many items in all, that correlate less than this, are nearly always two real scales. No
# simulation can teach that, as several scales with strong styles are the same population.
_LONG_SCALE, _CLOSE_HALVES = 16, 0.6
_KEY_ODDS = 20  # how much likelier a reading is where the user's key has it too
_TOSS_UP = 0.1  # the probability from which the other reading is mentioned
_EITHER_WAY = (
    "The data cannot tell a scale whose reversed items form a response style from two scales that oppose "
    "each other. Read the items."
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
        """The persons on whom its answer rests."""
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
        undecided = joint[factors].sum() - joint[factors, count] > _TOSS_UP
        return Decision(
            count,
            np.array([ladder.gain(k) for k in range(1, factors + 1)]),
            probabilities=tempered(probabilities) if unfamiliar else probabilities,
            caveats=(*unfamiliar, *([_EITHER_WAY] if undecided else [])),
            styles=factors - count,
        )


def _factor_probabilities(ladder: Ladder) -> np.ndarray:
    """Of 0, 1, 2, ... major factors, whether of content or of style. The last count stands for all beyond it.

    A model is fitted only if a glance at the one below leaves it a chance.
    """
    steps = Steps(ladder)
    at_least = [1.0] * steps.first
    while at_least[-1] > _WORTH_FITTING and len(at_least) <= ladder.limit:
        chance = shipped(GLANCE).chance(steps.glance(len(at_least)))
        if at_least[-1] * chance > _WORTH_FITTING:
            chance = shipped(FACTORS).chance(steps.features(len(at_least)))
        at_least.append(at_least[-1] * chance)
    return -np.diff(at_least, append=0.0)


def _factors_and_scales(ladder: Ladder, of_factors: np.ndarray, key: np.ndarray | None) -> np.ndarray:
    """The probability of each number of factors (rows), with each number of scales among them (columns)."""
    joint = np.diag(np.append(of_factors, 0.0))
    for factors in np.flatnonzero(of_factors > _WORTH_FITTING).tolist():
        styles, model = _style_probabilities(ladder, factors, key), factors
        # The first network may have discounted a style already. Its model then lacks a scale, which the
        # next one gains.
        if styles[0] < 0.5 and ladder.gain(factors + 1) > max(_CLEAR_GAIN, _AS_STRONG * ladder.gain(factors)):
            styles, model = _style_probabilities(ladder, factors + 1, key), factors + 1
        else:
            styles = _beyond_doubt(
                styles, of_factors[factors:].sum() / of_factors[max(factors - 1, 0) :].sum()
            )
        joint[factors, factors] *= styles[0]
        joint[model, :model] += of_factors[factors] * styles[:0:-1]
    return joint[:, :-1]


def _beyond_doubt(styles: np.ndarray, last_is_major: float) -> np.ndarray:
    """These probabilities, less the doubt about the last factor that the first network has counted."""
    none = min(styles[0] / last_is_major, 1.0)
    return np.append(none, styles[1:] * (1 - none) / max(1 - styles[0], _NEGLIGIBLE**2))


def _style_probabilities(ladder: Ladder, factors: int, key: np.ndarray | None) -> np.ndarray:
    """That 0, 1, ... `factors` of that model's factors are response styles."""
    at_least = np.eye(factors + 1)[0]
    if factors < 2 or not faces_both_ways(ladder.rung(factors).loadings):
        return at_least
    readings = Styles(ladder, factors)
    for styles in range(1, factors):
        if at_least[styles - 1] < _NEGLIGIBLE or not (features := readings.features(styles)):
            break
        chance = shipped(STYLES).chance(features)
        if features["joined.items"] >= math.log(_LONG_SCALE) and features["joined.halves"] < _CLOSE_HALVES:
            chance = min(chance, _TOSS_UP)
        weight = 1 if key is None else _KEY_ODDS ** readings.support_in(key, styles)
        at_least[styles] = at_least[styles - 1] * chance * weight / (chance * weight + 1 - chance)
    return -np.diff(at_least, append=0.0)
