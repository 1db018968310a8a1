"""What the verdict sees when it asks whether there is a k-th major dimension.

All of it comes from the data, and none of it depends on the order of items or persons or on an item's sign.
As in `descriptions.py`, a change to any number here needs `make train`.
"""

import math
from functools import cache, cached_property
from statistics import fmean

from simstudy.fitting.ladder import Ladder
from simstudy.numerics.eigen import eigenvalues
from simstudy.retention.major.descriptions import Features, describe_misfit, describe_model, describe_sample
from simstudy.retention.major.hints import hints
from simstudy.retention.major.shapes import Shapes
from simstudy.retention.major.structure import TRAITS, Structure, structure

GLANCE_PARTS = ("sample", "place", "before", "hints_before", "model_before", "weakest_before")
_NOISE_GAIN = 1.15  # a model that promises no more is not fitted just to look ahead: noise gains about 1
_LOOK_AHEAD = 3  # models, at most
# A first factor needs no asking if it gains so much, unless one pair of items holds that share of the misfit.
_PLAIN_GAIN, _ONE_PAIR = 5.0, 0.2
_LEAST_EIGENVALUE = 0.01  # keeps the logs finite for a singular matrix


class Steps:
    """The features of each step up one ladder. Step k leads from the model with k - 1 factors to that with k.

    Neighbouring steps look at the same models, so what is found for each model is kept.
    """

    def __init__(self, ladder: Ladder) -> None:
        self.ladder, self.moments = ladder, ladder.moments
        self._eigenvalues = eigenvalues(self.moments.matrix).tolist()
        # For complete data, about the root of the items over the persons.
        self._noise = math.sqrt(self.moments.normal_variances.sum() / self.moments.items)
        self._sample = describe_sample(self.moments)
        self._glances: dict[int, Features] = {}
        self._models: dict[int, Features] = {}
        self._misfits: dict[int, Features] = {}
        self._hints_after: dict[int, Features] = {}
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
        horizon = self._horizon(k)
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

    def _horizon(self, k: int) -> int:
        """The factors of the last model to look at. A dependent pair may enter before a weak major factor."""
        horizon = k
        while horizon < k + _LOOK_AHEAD and self._expected_gain(horizon + 1) > _NOISE_GAIN:
            horizon += 1
        return horizon

    def _expected_gain(self, k: int) -> float:
        """The gain of dimension k without fitting it: as if it took out one direction, or one pair."""
        if k > self.ladder.limit:
            return 0.0
        below = self.ladder.rung(k - 1)
        of_direction = max(below.residual_spectrum[0][0], 0) ** 2 / 2
        return max(of_direction, below.largest_square) / (2 * (self.moments.items - k + 1))

    def _place(self, k: int) -> Features:
        """Where step k stands: among the gains, among the eigenvalues, and for the number of items."""
        items, noise = self.moments.items, self._noise
        features = {
            "gain_before": _log_gain(self.ladder.gain(max(k - 1, 1))),
            "expected_gain": _log_gain(self._expected_gain(k)),
        }
        edge = (1 + noise) ** 2  # the largest eigenvalue of independent items (Marchenko & Pastur, 1967)
        for name, index in (("before", max(k - 2, 0)), ("own", k - 1), ("next", k)):
            value = max(self._eigenvalues[index], _LEAST_EIGENVALUE)
            features[f"eigenvalue_{name}"] = math.log(value)
            features[f"eigenvalue_{name}_surprise"] = math.asinh(2 * (value - edge) / noise)
        own = max(self._eigenvalues[k - 1], _LEAST_EIGENVALUE)
        mean_left = max(fmean(self._eigenvalues[k - 1 :]), _LEAST_EIGENVALUE)
        return features | {
            "eigenvalue_over_rest": math.log(own / (edge * mean_left)),
            "k": math.log(min(k, 20)),
            "first": float(k == 1),
            "second": float(k == 2),
            "items_each": math.log(items / k),
            "crowding": min(3 * k / items, 1.5),  # 1 where each factor has just three items
        }

    def _step(self, k: int, horizon: int) -> Features:
        """What dimension k and the next ones gain, and how much of that simple structure would keep."""
        ladder = self.ladder
        free = self.moments.items - k + 1  # the parameters that the step adds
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
            self._misfits[k] = describe_misfit(self.moments, self.ladder.rung(k))
        return self._misfits[k]

    def _structure(self, k: int) -> Structure:
        if k not in self._structures:
            self._structures[k] = structure(self.moments, self.ladder.rung(k))
        return self._structures[k]

    def _hints(self, k: int) -> Features:
        if k not in self._hints_after:
            found = self._structure(k) if k else None
            self._hints_after[k] = hints(self.moments, self.ladder.rung(k), found)
        return self._hints_after[k]

    def _cluster_misfit(self, k: int) -> float:
        return self._structure(k).cluster_misfit if k > 1 else 0.0

    def _model(self, k: int) -> Features:
        if k not in self._models:
            self._models[k] = describe_model(self.ladder.rung(k), self._structure(k), self._cluster_misfit(k))
        return self._models[k]

    def _traits(self, k: int, rank: int) -> Features:
        """The `TRAITS` of one of k factors, where the strongest has rank 1. Zeros where there is none."""
        values = self._structure(k).traits[rank - 1].tolist() if 1 <= rank <= k else [0.0] * len(TRAITS)
        return dict(zip(TRAITS, values, strict=True))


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
