"""What the stored values tell of a measure: which methods it depends on, and whether it is a share.

Neither can be declared for a user's function, and a model's use of the smoother is the model's own affair.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np

from simstudy.config.columns import METHOD_KEYS
from simstudy.config.schema import Config
from simstudy.measures import Measure
from simstudy.methods import UserMethod
from simstudy.report.pooling import methods_behind
from simstudy.store.ledger import FAILED, Ledger

# Stand-ins that compare equal to themselves, as NaN does not. A measure's values are finite.
_NOT_COMPUTED, _NO_VALUE = -np.inf, np.inf


class MeasureHabits:
    """It is shown each condition in turn."""

    def __init__(self, measure: Measure, config: Config) -> None:
        self._measure, self._possible = measure, methods_behind(measure.name, config)
        self._has_values = False
        self._same_matrix = _groups(config, METHOD_KEYS[:2])
        says_percent = measure.title.startswith("percent")
        self._wholes = [100.0] if says_percent else [1.0, 100.0]
        # Each choice of kinds that may explain all differences, fewest first, with its groups of recipes.
        varied = [kind for kind in self._possible if len(_groups(config, (kind,))) > 1]
        if measure.needs_decision and not isinstance(measure, UserMethod):
            varied = [kind for kind in varied if kind != "rule"]
        self._candidates: dict[tuple[str, ...], list[list[int]]] = {}
        for size in range(len(varied), 0, -1):
            for dropped in combinations(reversed(varied), size):
                kinds = tuple(kind for kind in self._possible if kind not in dropped)
                self._candidates[kinds] = _groups(config, kinds)

    def see(self, ledger: Ledger) -> None:
        values, measured = ledger.values[self._measure.name], ledger.measured[self._measure.name]
        known = values[~np.isnan(values)]
        self._has_values |= len(known) > 0
        self._wholes = [whole for whole in self._wholes if np.isin(known, (0, whole)).all()]
        comparable = np.where(measured, np.where(np.isnan(values), _NO_VALUE, values), _NOT_COMPUTED)
        comparable[self._lost_to_the_rule(ledger) & (comparable == _NO_VALUE)] = np.nan
        self._candidates = {
            kinds: groups
            for kinds, groups in self._candidates.items()
            if all(_agree(comparable[group]) for group in groups)
        }

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of method, without those under which it was the same on every data set."""
        return next(iter(self._candidates), self._possible) if self._has_values else self._possible

    @property
    def whole(self) -> float | None:
        """1 or 100 if every value was either that or 0, which makes the mean a share. Otherwise None."""
        return self._wholes[0] if self._wholes and self._has_values else None

    def _lost_to_the_rule(self, ledger: Ledger) -> np.ndarray:
        """The rows in which a rule that answers elsewhere failed, on a matrix that another rule could use.

        A user's measure is not called there, even if it has no use for the decision.
        """
        answered = ledger.answers >= 0
        lost = (ledger.answers == FAILED) & answered.any(axis=1, keepdims=True)
        for group in self._same_matrix:
            lost[group] &= answered[group].any(axis=0)
        return lost


def _groups(config: Config, kinds: tuple[str, ...]) -> list[list[int]]:
    """The recipes' positions, grouped by their methods of these kinds."""
    groups = defaultdict(list)
    for position, recipe in enumerate(config.recipes):
        groups[tuple(getattr(recipe, kind).name for kind in kinds)].append(position)
    return list(groups.values())


def _agree(values: np.ndarray) -> bool:
    """Whether each column of recipes x replications has one value. NaN agrees with anything."""
    return not (np.fmin.reduce(values) < np.fmax.reduce(values)).any()
