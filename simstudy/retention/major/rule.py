"""The rule `major`."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import numpy as np

from simstudy.evidence import Evidence
from simstudy.retention.base import Decision
from simstudy.retention.detectable import LadderRule, ladder_of
from simstudy.retention.major.features import Steps
from simstudy.retention.major.network import Network, shipped, shipped_digest

_NEGLIGIBLE = 0.002
MOST_TRAINED_FACTORS = 30


class Major(LadderRule):
    """With q_k the learned chance of a k-th major dimension, P(k) = q_1 ... q_k (1 - q_(k+1))."""

    method: Literal["major"] = "major"

    title: ClassVar[str] = "the count of major dimensions"
    citation: ClassVar[str] = "simstudy, after McDonald (1967) and Goretzko & Bühner (2020)"

    def definition(self) -> dict[str, Any]:
        return {**super().definition(), "version": f"{self.version}-{shipped_digest()}"}

    def decide(self, evidence: Evidence) -> Decision:
        ladder, network = ladder_of(evidence), shipped()
        steps = Steps(ladder)
        at_least = [1.0]
        while at_least[-1] > _NEGLIGIBLE and len(at_least) <= ladder.limit:
            features = steps.features(len(at_least))
            row = np.array([[features[name] for name in network.names]])
            at_least.append(at_least[-1] * network.probability(row)[0])
        probabilities = -np.diff(at_least, append=0.0)
        count = int(probabilities.argmax())
        gains = np.array([ladder.gain(k) for k in range(1, len(at_least))])
        caveats = tuple(_beyond_training(steps, count, network))
        return Decision(count, gains, probabilities=probabilities, caveats=caveats)


def _beyond_training(steps: Steps, count: int, network: Network) -> Iterator[str]:
    moments = steps.moments
    sizes = {
        "sample.persons": (moments.persons, "{:,.0f}", "persons an item"),
        "sample.items": (moments.items, "{:,.0f}", "items"),
        "sample.overlap": (moments.overlap.mean(), "{:.0%}", "of its persons shared with the average item"),
    }
    outside = "This lies outside the training range, so the probability is less sure than it looks:"
    for name, (value, form, unit) in sizes.items():
        low, high = network.range_of(name)
        if not low - 0.01 <= math.log(value) <= high + 0.01:
            trained = f"{form.format(math.exp(low))} to {form.format(math.exp(high))}"
            yield f"{outside} it has {form.format(value)} {unit}, and training had {trained}."
    if count > MOST_TRAINED_FACTORS:
        yield f"{outside} training had at most {MOST_TRAINED_FACTORS} major dimensions."
