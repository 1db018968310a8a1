"""The major factors of a training population: what the verdict is to count."""

from typing import NamedTuple

import numpy as np

from simstudy.model import LOGISTIC_SD
from training.chance import Chance

_FACTORS = {
    "any": {(0, 0): 9, (1, 1): 24, (2, 2): 33, (3, 3): 13, (4, 4): 8, (5, 6): 11, (7, 10): 6, (11, 30): 7},
    "inventory": {(2, 2): 14, (3, 3): 15, (4, 4): 22, (5, 5): 18, (6, 6): 20, (7, 10): 14},
    "broad": {(1, 1): 30, (2, 2): 30, (3, 3): 22, (4, 5): 18},
    "brief": {(1, 1): 6, (2, 2): 54, (3, 6): 40},
    "2pl": {(1, 1): 29, (2, 2): 59, (3, 4): 12},
    "draft": {(0, 0): 35, (1, 1): 55, (2, 3): 10},
    "exam": {(1, 1): 70, (2, 2): 16, (3, 4): 14},
    "checklist": {(1, 1): 20, (2, 2): 19, (3, 3): 18, (4, 4): 17, (5, 7): 26},
    "questionnaire": {(1, 1): 36, (2, 2): 24, (3, 3): 16, (4, 6): 24},
    "lopsided": {(2, 2): 70, (3, 4): 30},
}
_HIGHEST_CORRELATION = {
    **dict.fromkeys(("any", "exam", "2pl", "brief"), 0.86),
    **dict.fromkeys(("inventory", "broad", "draft", "checklist", "lopsided", "questionnaire"), 0.66),
}
# Much misfit lowers that by this much. Where the question is a short or an opposed scale it must not, or
# nothing in training would lie between two real scales and a testlet or a style.
_LOWERED_BY_MISFIT = {"lopsided": 0.0, "questionnaire": 0.0}
_SHORT_SCALES = {
    "inventory": (4, 9),
    "broad": (8, 18),
    "brief": (3, 6),
    "draft": (3, 8),
    "checklist": (5, 14),
    "lopsided": (4, 7),
    "questionnaire": (4.5, 13),
}
MOST_ITEMS = 300


class Majors(NamedTuple):
    loadings: np.ndarray
    correlations: np.ndarray
    scale_of_item: np.ndarray

    @property
    def unique(self) -> np.ndarray:
        return 1 - ((self.loadings @ self.correlations) * self.loadings).sum(axis=1)


def draw_majors(chance: Chance, test: str, rough: bool, factors: int | None) -> Majors:
    """An `exam` has long scales, and an `inventory` several short and distinct ones. A `2pl` test has
    simple structure, and lognormal slopes. A `draft` has short scales, and items that measure nothing.
    A `checklist` has strong items, and a `lopsided` test short scales beside a long one.
    A `questionnaire` has scales long enough to face both ways, and a `broad` one to hold facets.

    A `brief` test has very short scales, which may be close.

    A `rough` population gets much misfit later, from which very close factors could not be told.
    """
    if factors is None:
        low, high = chance.pick(_FACTORS[test])
        factors = chance.count(low, high) if low else 0
    if not factors:
        items = chance.count(3, 25 if test == "draft" else 100)
        return Majors(np.zeros((items, 0)), np.eye(0), np.zeros(items, dtype=int))
    lengths = _lengths(chance, factors, test, rough)
    scale_of_item = np.arange(factors).repeat(lengths)
    loadings = np.zeros((len(scale_of_item), factors))
    loadings[np.arange(len(loadings)), scale_of_item] = _main_loadings(chance, lengths, test, rough)
    highest = _HIGHEST_CORRELATION[test] - _LOWERED_BY_MISFIT.get(test, 0.16) * rough
    correlations = _correlations(
        chance, factors, highest, close=factors == 2 or test in ("questionnaire", "brief")
    )
    if factors > 1 and test != "2pl":
        loadings, correlations = _complicate(chance, loadings, correlations, test, rough)
    if test == "draft" or (test != "2pl" and chance.happens(0.14 if factors == 1 else 0.07)):
        noise = int(chance.integers(1, min(len(loadings), 12) + 2))
        loadings = np.vstack([loadings, np.zeros((noise, factors))])
        scale_of_item = np.append(scale_of_item, chance.integers(factors, size=noise))
    communalities = 1 - Majors(loadings, correlations, scale_of_item).unique
    loadings *= np.sqrt(0.985 / np.maximum(communalities, 0.985))[:, None]
    return Majors(loadings, correlations, scale_of_item)


def _lengths(chance: Chance, factors: int, test: str, rough: bool) -> np.ndarray:
    if factors == 1 and test == "any" and chance.happens(0.08):
        return chance.integers(2, 5, 1)
    shortest = 12 if test == "exam" else 4.5 if rough or factors == 1 else 3.3
    longest = (MOST_ITEMS if chance.happens(0.25) else max(60, 7 * factors)) / factors
    typical = chance.log_uniform(*_SHORT_SCALES.get(test, (shortest, longest)))
    spread = chance.pick({0.0: 5, 0.25: 3, 0.5: 2})
    lengths = np.maximum(typical * chance.lognormal(0, spread, factors), 3)
    if test == "lopsided":
        lengths[0] = chance.log_uniform(12, 40)
    return np.maximum(lengths * min(1, MOST_ITEMS / lengths.sum()), 3).round().astype(int)


def _main_loadings(chance: Chance, lengths: np.ndarray, test: str, rough: bool) -> np.ndarray:
    items, factors = lengths.sum(), len(lengths)
    kind = chance.pick({"equal": 0 if rough else 15, "range": 55, "slopes": 8 if test == "inventory" else 34})
    if test == "questionnaire":
        return chance.uniform(0.45, 0.75) + chance.uniform(-1, 1, items) * chance.pick(
            {0.0: 1, 0.08: 1, 0.17: 2}
        )
    if test == "2pl":
        kind = "slopes"
    if test in ("checklist", "lopsided", "brief"):
        return chance.uniform(0.55 if test == "checklist" else 0.45, 0.78) + chance.uniform(
            -0.17, 0.17, items
        )
    if kind == "equal":
        return np.full(items, chance.uniform(0.35, 0.85))
    unlike = chance.happens(0.4)
    if kind == "range":
        middles = chance.log_uniform(0.35, 0.72 if test == "inventory" else 0.85) + unlike * chance.uniform(
            -0.15, 0.15, factors
        )
        width = chance.uniform(0.05, 0.25)
        return np.clip(middles.repeat(lengths) + chance.uniform(-width, width, items), 0.15, 0.95)
    medians = np.exp(chance.uniform(np.log(0.45), np.log(2.2), factors if unlike else 1)) * np.ones(factors)
    slopes = medians.repeat(lengths) * chance.lognormal(0, chance.uniform(0.2, 0.7 if rough else 1.25), items)
    return slopes / np.hypot(slopes, LOGISTIC_SD)


def _correlations(chance: Chance, factors: int, highest: float, close: bool) -> np.ndarray:
    kind = chance.pick({"none": 10, "equal": 42, "second order": 23, "pairwise": 25})
    # Whether two close scales are one is the question most often asked.
    level = highest * chance.random() ** (0.5 if close else 0.9)
    if kind == "none":
        matrix = np.zeros((factors, factors))
    elif kind == "equal":
        matrix = np.full((factors, factors), level)
    elif kind == "second order":
        higher = np.clip(np.sqrt(level) + chance.uniform(-0.2, 0.2, factors), 0, np.sqrt(highest))
        matrix = np.outer(higher, higher)
    else:
        upper = np.triu(0.7 * level + chance.uniform(-1, 1, (factors, factors)) * chance.uniform(0.1, 0.3), 1)
        matrix = np.minimum(upper + upper.T, highest)
    np.fill_diagonal(matrix, 1.0)
    # No factor may be nearly a sum of the others.
    lift = max(0, (1 - highest - np.linalg.eigvalsh(matrix)[0]) / highest)
    return (matrix + lift * np.eye(factors)) / (1 + lift)


def _complicate(
    chance: Chance, loadings: np.ndarray, correlations: np.ndarray, test: str, rough: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Depart from simple structure, or not."""
    items, factors = loadings.shape
    own, main = loadings != 0, loadings.sum(axis=1, keepdims=True)
    kinds = {"simple": 10, "small": 50, "some": 13} if rough else {"simple": 65, "small": 12, "some": 11}
    kind = chance.pick(
        kinds if test in ("inventory", "questionnaire", "broad") else kinds | {"dense": 8, "general": 5}
    )
    if kind == "simple":
        return loadings, correlations
    if kind == "small":
        others = chance.normal(0, chance.uniform(0.02, 0.15) * min(1, 2 / np.sqrt(factors)), own.shape)
        return np.where(own, loadings, others * np.sqrt(1 - main**2) * 1.2), correlations
    independent = np.eye(factors)
    if kind == "general":
        # A general factor, and group factors for all scales but the first.
        general = np.minimum(main, 0.8)
        groups = own[:, 1:] * chance.uniform(0.4, 0.6) * chance.uniform(0.85, 1.15, (items, 1))
        return _at_most(np.hstack([general, groups]), independent), independent
    weaker = independent + (correlations - independent) * 0.7
    if kind == "some":
        crossed = np.flatnonzero(chance.random(items) < chance.uniform(0.1, 0.45))
        other = (own[crossed].argmax(axis=1) + chance.integers(1, factors, len(crossed))) % factors
        loadings[crossed, other] = main[crossed, 0] * chance.uniform(
            chance.uniform(0.3, 0.8), 1, len(crossed)
        )
        return _at_most(loadings, weaker), weaker
    if chance.happens(0.4):
        others = chance.uniform(0, chance.uniform(0.3, 0.7), own.shape) * main
        return _at_most(np.where(own, loadings, others), weaker), weaker
    signed = chance.normal(size=own.shape)
    directions = signed if chance.happens(0.5) else np.abs(signed) ** chance.uniform(1, 2)
    sizes = np.maximum(main, chance.uniform(0.45, 0.7))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) * sizes, independent


def _at_most(loadings: np.ndarray, correlations: np.ndarray, communality: float = 0.88) -> np.ndarray:
    communalities = ((loadings @ correlations) * loadings).sum(axis=1, keepdims=True)
    return loadings * np.sqrt(communality / np.maximum(communalities, communality))
