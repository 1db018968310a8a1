"""What the verdict sees when it asks whether there is a k-th major dimension.

All of it comes from the data, and none of it depends on the order of items or persons or on an item's sign.
"""

import math
from functools import cache, cached_property
from statistics import fmean

import numpy as np

from simstudy.fitting.ladder import Ladder
from simstudy.numerics.eigen import eigenvalues
from simstudy.retention.major.hints import hints
from simstudy.retention.major.shapes import Shapes
from simstudy.retention.major.structure import TRAITS, Structure, structure

Features = dict[str, float]
GLANCE_PARTS = ("sample", "place", "before", "hints_before", "model_before", "weakest_before")
_NOISE_GAIN = 1.15
_LOOK_AHEAD = 3
# A first factor needs no asking if it gains so much, unless one pair of items holds that share of the misfit.
_PLAIN_GAIN, _ONE_PAIR = 5.0, 0.2


class Steps:
    """The features of each step up one ladder."""

    def __init__(self, ladder: Ladder) -> None:
        self.ladder, self.moments = ladder, ladder.moments
        self._eigenvalues = eigenvalues(self.moments.matrix).tolist()
        self._noise = math.sqrt(self.moments.normal_variances.sum() / self.moments.items)
        self._sample = self._describe_sample()
        self._glances: dict[int, Features] = {}
        self._models: dict[int, Features] = {}
        self._misfits: dict[int, Features] = {}
        self._hinted: dict[int, Features] = {}
        self._structures: dict[int, Structure] = {}

    @cached_property
    def first(self) -> int:
        """The first dimension that is in question."""
        independent = self.ladder.rung(0)
        several_pairs = independent.largest_square < _ONE_PAIR * independent.chi
        return 2 if several_pairs and self.ladder.gain(1) > _PLAIN_GAIN else 1

    def glance(self, k: int) -> Features:
        """Those features that need no model with k factors."""
        if k not in self._glances:
            self._glances[k] = _named(
                sample=self._sample,
                place=self._place(k),
                before=self._misfit(k - 1),
                hints_before=self._hints(k - 1),
                model_before=self._model(max(k - 1, 1)),
                weakest_before=self._traits(k - 1, k - 1),
            )
        return self._glances[k]

    def features(self, k: int) -> Features:
        """Those of `glance`, and then the others."""
        # A dependent pair may enter before a weak major dimension, so look past the next step.
        horizon = k
        while horizon < k + _LOOK_AHEAD and self._expected_gain(horizon + 1) > _NOISE_GAIN:
            horizon += 1
        return self.glance(k) | _named(
            step=self._step(k, horizon),
            after=self._misfit(k),
            horizon={name: self._misfit(horizon)[name] for name in ("ratio", "bulk", "top_1", "effect")},
            hints_after=self._hints(k),
            model=self._model(k),
            weakest=self._traits(k, k),
            second_weakest=self._traits(k, k - 1),
            last_ahead=self._traits(horizon, k),
            next_ahead=self._traits(horizon, k + 1),
            model_ahead=self._model(horizon),
            shape=self._shapes.features(self._structure(k)),
        )

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes(self.moments)

    def _expected_gain(self, k: int) -> float:
        """From the residuals of the model below, which saves fitting a factor to noise."""
        if k > self.ladder.limit:
            return 0.0
        below = self.ladder.rung(k - 1)
        of_direction = max(below.residual_spectrum[0][0], 0) ** 2 / 2
        return max(of_direction, below.largest_square) / (2 * (self.moments.items - k + 1))

    def _describe_sample(self) -> Features:
        moments = self.moments
        linear_shares = np.sort(moments.hermite[0] ** 2)
        return {
            "persons": math.log(moments.persons),
            "items": math.log(moments.items),
            "few_items": 4 / moments.items,
            "median_linearity": _middle(linear_shares),
            "low_linearity": linear_shares[moments.items // 8],
            "overlap": math.log(moments.mean_overlap),
            "paired": 2 * moments.pairs / (moments.items * (moments.items - 1)),
            "matrix": float(moments.scores is None),
        }

    def _place(self, k: int) -> Features:
        items = self.moments.items
        features = {
            "gain_before": _log_gain(self.ladder.gain(max(k - 1, 1))),
            "expected_gain": _log_gain(self._expected_gain(k)),
        }
        noise = self._noise
        edge = (1 + noise) ** 2  # the largest eigenvalue of independent items (Marchenko & Pastur, 1967)
        for name, place in (("before", max(k - 2, 0)), ("own", k - 1), ("next", k)):
            value = max(self._eigenvalues[place], 0.01)
            features[f"eigenvalue_{name}"] = math.log(value)
            features[f"eigenvalue_{name}_surprise"] = math.asinh(2 * (value - edge) / noise)
        features["eigenvalue_over_rest"] = math.log(
            max(self._eigenvalues[k - 1], 0.01) / (edge * max(fmean(self._eigenvalues[k - 1 :]), 0.01))
        )
        features |= {"k": math.log(min(k, 20)), "first": float(k == 1), "second": float(k == 2)}
        return features | {"items_each": math.log(items / k), "crowding": min(3 * k / items, 1.5)}

    def _step(self, k: int, horizon: int) -> Features:
        ladder, free = self.ladder, self.moments.items - k + 1
        past_horizon = self._expected_gain(horizon + 1)
        gains = {
            name: ladder.gain(k + ahead) if k + ahead <= horizon else past_horizon
            for ahead, name in enumerate(("gain", "gain_next", "gain_second_next"))
        }
        features = {name: _log_gain(gain) for name, gain in gains.items()}
        features["gain_past_horizon"] = _log_gain(past_horizon)
        # Near 1 a gain's noise shrinks with the items, as that of a largest eigenvalue does.
        for name in ("gain", "gain_next"):
            features[f"{name}_surprise"] = math.asinh((gains[name] - 1) * free ** (2 / 3) / 2)
        removed = ladder.rung(k - 1).chi - ladder.rung(k).chi
        features["share_removed"] = max(removed / (ladder.rung(k - 1).chi + 1), 0)
        features["gain_size"] = math.log(max(removed - free, 1) / self.moments.persons)
        cluster_loss = self._cluster_misfit(k) - self._cluster_misfit(k - 1)
        features["cluster_gain"] = math.asinh((removed - cluster_loss) / free)
        features["cluster_loss"] = math.asinh(2 * cluster_loss / max(removed, 1))
        features["ahead"] = float(horizon - k)
        return features

    def _misfit(self, k: int) -> Features:
        if k not in self._misfits:
            self._misfits[k] = self._describe_misfit(k)
        return self._misfits[k]

    def _describe_misfit(self, k: int) -> Features:
        rung, moments = self.ladder.rung(k), self.moments
        freedom = max(rung.degrees_of_freedom, 1)
        squares = np.sort(rung.standardised[moments.paired] ** 2)[::2]
        values, vectors = rung.residual_spectrum
        edge = 2 * math.sqrt(2 * len(squares) / moments.items * (1 - k / moments.items))
        features = {
            "ratio": math.log(rung.chi / freedom + 0.2),
            "surprise": math.asinh((rung.chi - freedom) / math.sqrt(2 * freedom) / 2),
            "effect": log_effect(rung.chi / freedom, moments.persons),
            "bulk": math.log(_middle(squares) * len(squares) / freedom / 0.455 + 0.2),
            "largest": math.log(squares[-1] / (2 * math.log(len(squares) + 1)) + 0.2),
            "largest_share": squares[-1] / (rung.chi + 1),
            "kurtosis": math.log((squares @ squares * len(squares) + 1) / (rung.chi**2 + 1) + 0.1),
            "lowest": math.log(0.2 - values[-1] / edge),
            "skew": (values * values) @ values / (values @ values + 1) ** 1.5,
            "above_noise": math.log1p((values / edge - 1).clip(0, 0.5).sum() * 2),
            # A saturated model leaves residuals of rounding error, whose shape means nothing.
            "spread": -math.log(np.square(np.square(vectors[0])).sum()) * rung.chi / (rung.chi + 1),
        }
        for place in (1, 2, 3, 5, 8):
            value = values[place - 1] if place <= len(values) else 0.0
            features[f"top_{place}"] = math.log(max(value, 0) / edge + 0.2)
        return features

    def _structure(self, k: int) -> Structure:
        if k not in self._structures:
            self._structures[k] = structure(self.moments, self.ladder.rung(k))
        return self._structures[k]

    def _hints(self, k: int) -> Features:
        if k not in self._hinted:
            self._hinted[k] = hints(self.moments, self.ladder.rung(k), self._structure(k) if k else None)
        return self._hinted[k]

    def _cluster_misfit(self, k: int) -> float:
        return self._structure(k).cluster_misfit if k > 1 else 0.0

    def _model(self, k: int) -> Features:
        if k not in self._models:
            self._models[k] = self._describe_model(k)
        return self._models[k]

    def _describe_model(self, k: int) -> Features:
        found, items = self._structure(k), self.moments.items
        communalities = np.sort(self.ladder.rung(k).communalities)
        correlations = found.correlations.tolist() or [0.0]
        return {
            "least_signal": math.log(found.signals[-1] + 0.02),
            "second_least_signal": math.log(found.signals[max(k - 2, 0)] + 0.02),
            "most_signal": math.log(found.signals[0] + 0.02),
            "highest_correlation": max(correlations),
            "mean_correlation": fmean(correlations),
            "lowest_correlation": min(correlations),
            "complexity": found.complexity,
            "cluster_misfit": math.log(self._cluster_misfit(k) / max((items - k) * (k - 1), 1) + 0.2),
            "largest_cluster": math.log(np.bincount(found.clusters).max() * k / items),
            "mean_top_two": fmean(found.traits[:, TRAITS.index("top_two")].tolist()),
            "mean_effect": fmean(found.traits[:, TRAITS.index("effect")].tolist()),
            "low_communality": math.sqrt(communalities[items // 6]),
            "median_communality": math.sqrt(_middle(communalities)),
            "high_communality": math.sqrt(communalities[-1 - items // 6]),
            "highest_communality": math.sqrt(communalities[-1]),
        }

    def _traits(self, k: int, place: int) -> Features:
        """Of the factor in this place by strength, among k. Zeros where there is none."""
        values = self._structure(k).traits[place - 1].tolist() if 1 <= place <= k else [0.0] * len(TRAITS)
        return dict(zip(TRAITS, values, strict=True))


def log_effect(misfit: float, persons: float) -> float:
    """Of `chi` over its degrees of freedom, as a size that does not grow with the sample, like the RMSEA."""
    return math.log(math.sqrt(max(misfit - 1, 0) / persons) + 0.005)


def _named(**parts: Features) -> Features:
    """The parts' features in one dict, each under "part.name"."""
    features: Features = {}
    for part, values in parts.items():
        features.update(zip(_full_names(part, *values), values.values(), strict=True))
    return features


@cache
def _full_names(part: str, *names: str) -> list[str]:
    return [f"{part}.{name}" for name in names]


def _log_gain(gain: float) -> float:
    return math.log(max(gain, 0) + 0.2)


def _middle(ordered: np.ndarray) -> float:
    return ordered[len(ordered) // 2]
