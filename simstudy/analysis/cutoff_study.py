"""The study behind simulated cutoffs: the fitted model, and versions of it that hold more than the key does.

The levels of misspecification are those of McNeish & Wolf (2023).
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from simstudy.analysis.likeness import items_like, rounded
from simstudy.models.confirmatory import Confirmatory, ConfirmatoryFit

INDICES = ("cfi", "rmsea", "srmr")
AS_FITTED = "none"
ERROR_CORRELATION = 0.3
# A sample of categorical items costs several times as much. Both are the `dynamic` package's numbers.
_REPLICATIONS = {"WLSMV": 250, "MLM": 500, "ML": 500}
_MOST_LEVELS = 9  # each costs as much as the first, and data that fail so many need no finer verdict
_ROOM_USED = 0.95  # of the largest cross-loading that an item's communality allows
_HIGHEST_SQUARE = 0.95  # of a loading, so that one near 1 leaves its scale's reliability finite
_LEVELS_OF_ONE_SCALE = 3  # a third, two thirds and all of its items are in dependent pairs
_WELL_MEASURED = 3  # items: a scale with fewer is the last to get a cross-loading


@dataclass(frozen=True)
class Planted:
    """What a level's population has and the key omits: a loading of `item` on the scale `other`, or a
    correlation of its error with that item's."""

    kind: Literal["cross-loading", "dependent pair"]
    item: str
    other: str
    size: float


def planted_levels(fit: ConfirmatoryFit) -> list[list[Planted]]:
    """What is planted at each level of misspecification. Each level holds those before it."""
    if fit.solution.loadings.shape[1] > 1:
        crossed = _cross_loadings(fit)
        return [crossed[:level] for level in range(1, len(crossed) + 1)]
    pairs = _dependent_pairs(fit)
    counts = {
        round(len(pairs) * level / _LEVELS_OF_ONE_SCALE) for level in range(1, _LEVELS_OF_ONE_SCALE + 1)
    }
    return [pairs[:count] for count in sorted(counts - {0})]


def cutoff_config(fit: ConfirmatoryFit, model: Confirmatory, levels: list[list[Planted]]) -> dict[str, Any]:
    """The study of the key's `model` in the population as fitted, and in that of each level."""
    evidence, estimator = fit.evidence, fit.solution.criterion.name
    populations = {AS_FITTED: _population(fit, [])}
    populations |= {level_name(number): _population(fit, level) for number, level in enumerate(levels, 1)}
    refitted = model.changed(estimator=estimator).model_dump(mode="json", exclude={"label"})
    # Every study has a rule. This one is the quickest that can answer.
    rule = "kaiser" if np.isfinite(fit.solution.criterion.observed).all() else "detectable"
    return {
        "name": "cutoffs",
        "seed": evidence.seed,
        "replications": _REPLICATIONS[estimator],
        "analysis": {"estimators": ["pearson"], "smoothers": ["knol_berger"], "rules": [rule]},
        # An omission often makes a solution improper, and its misfit is what the cutoffs are about.
        "measures": [{"method": index, "model": refitted, "allow_improper": True} for index in INDICES],
        "design": {"persons": [evidence.persons], "omitted": populations},
        "population": {
            "loadings": "$omitted.loadings",
            "factor_correlations": "$omitted.correlations",
            "dimensions": fit.solution.loadings.shape[1],
            **items_like(fit),
        },
    }


def level_name(number: int) -> str:
    return f"level_{number}"


def _cross_loadings(fit: ConfirmatoryFit) -> list[Planted]:
    """Each scale's weakest item also loads on the most reliable of the other scales."""
    signs = fit.solution.pattern.signs
    scales = signs.shape[1]
    squares = fit.loadings[:, :scales] ** 2
    reliability = (squares / (1 - np.minimum(squares, _HIGHEST_SQUARE))).sum(axis=0)  # H / (1 - H)
    planted = []
    for item, scale in _weakest_items(fit)[: min(scales - 1, _MOST_LEVELS)]:
        other = int(np.where(np.arange(scales) == scale, -np.inf, reliability).argmax())
        correlation = fit.loadings[item] @ fit.correlations[other]  # of the item with the other factor
        # The cross-loading that would bring the item's communality to 1.
        room = np.sqrt(correlation**2 + 1 - fit.model.communalities[item]) - abs(correlation)
        size = min(abs(fit.loadings[item, scale]), _ROOM_USED * room)
        # It goes the way that the item already correlates with that factor, however the file holds it.
        size = np.copysign(size, correlation or signs[item, scale])
        planted.append(Planted("cross-loading", fit.evidence.names[item], fit.names[other], float(size)))
    return planted


def _weakest_items(fit: ConfirmatoryFit) -> list[tuple[int, int]]:
    """Each scale's weakest item, with that scale, weakest first. None is in two scales or in a pair."""
    pattern = fit.solution.pattern
    members = pattern.signs != 0
    eligible = members.sum(axis=1) == 1
    eligible[pattern.dependent] = False
    ranked = []
    for scale, own in enumerate(members.T):
        if len(candidates := np.flatnonzero(own & eligible)):
            sizes = np.abs(fit.loadings[candidates, scale])
            too_short = own.sum() < _WELL_MEASURED
            ranked.append((too_short, sizes.min(), candidates[sizes.argmin()], scale))
    return [(item, scale) for _, _, item, scale in sorted(ranked)]


def _dependent_pairs(fit: ConfirmatoryFit) -> list[Planted]:
    """The items two by two, weakest first."""
    loadings, names = fit.loadings[:, 0], fit.evidence.names
    taken = fit.solution.pattern.dependent
    order = [item for item in np.argsort(np.abs(loadings), kind="stable") if item not in taken]
    planted = []
    for first, second in zip(order[::2], order[1::2], strict=False):
        size = np.copysign(ERROR_CORRELATION, loadings[first] * loadings[second])
        planted.append(Planted("dependent pair", names[first], names[second], float(size)))
    return planted


def _population(fit: ConfirmatoryFit, planted: list[Planted]) -> dict[str, Any]:
    """The `loadings` and `correlations` of the fitted model with these added. A pair gets a minor factor."""
    model, names = fit.model, fit.evidence.names
    loadings = model.loadings.copy()
    for each in planted:
        item = names.index(each.item)
        if each.kind == "cross-loading":
            loadings[item, fit.names.index(each.other)] = each.size
            continue
        pair, shared = [item, names.index(each.other)], np.zeros(model.items)
        shared[pair] = np.sqrt(abs(each.size) * (1 - model.communalities[pair])) * [1, np.sign(each.size)]
        loadings = np.column_stack([loadings, shared])
    correlations = np.eye(loadings.shape[1])
    correlations[: fit.count, : fit.count] = fit.correlations
    return {"loadings": rounded(loadings), "correlations": rounded(correlations) if fit.count > 1 else 0}
