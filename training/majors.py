"""The major factors of a training population: what the verdict is to count."""

from typing import NamedTuple

import numpy as np

from simstudy.model import LOGISTIC_SD
from training.chance import Chance

# For each kind of test: the fewest and the most factors, and the weight of that range.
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
_LOWERED_BY_MISFIT, _NEVER_LOWERED = 0.16, ("lopsided", "questionnaire")
# The range of a scale's typical length, for the tests that have their own.
_SCALE_LENGTHS = {
    "inventory": (4, 9),
    "broad": (8, 18),
    "brief": (3, 6),
    "draft": (3, 8),
    "checklist": (5, 14),
    "lopsided": (4, 7),
    "questionnaire": (4.5, 13),
}
_MOST_ITEMS = 300
_FEWEST_ITEMS = 3  # of a scale: two are a dependent pair


class Majors(NamedTuple):
    loadings: np.ndarray
    correlations: np.ndarray
    scale_of_item: np.ndarray

    @property
    def unique(self) -> np.ndarray:
        """Each item's variance that the major factors leave."""
        return 1 - ((self.loadings @ self.correlations) * self.loadings).sum(axis=1)


def draw_majors(chance: Chance, test: str, rough: bool, factors: int | None) -> Majors:
    """The major factors of one of these kinds of `test`:

    - `any`: the widest range of lengths, loadings and structures;
    - `exam`: long scales;
    - `inventory`: several short and distinct scales;
    - `questionnaire`: scales long enough to face both ways;
    - `broad`: scales long enough to hold facets;
    - `brief`: very short scales, which may be close;
    - `lopsided`: short scales beside a long one;
    - `checklist`: strong items;
    - `draft`: short scales, and items that measure nothing;
    - `2pl`: simple structure, and lognormal slopes.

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
    highest = _HIGHEST_CORRELATION[test]
    if rough and test not in _NEVER_LOWERED:
        highest -= _LOWERED_BY_MISFIT
    often_close = factors == 2 or test in ("questionnaire", "brief")
    correlations = _correlations(chance, factors, highest, often_close)
    if factors > 1 and test != "2pl":
        loadings, correlations = _complicate(chance, loadings, correlations, test, rough)
    if test == "draft" or (test != "2pl" and chance.happens(0.14 if factors == 1 else 0.07)):
        noise = int(chance.integers(1, min(len(loadings), 12) + 2))
        loadings = np.vstack([loadings, np.zeros((noise, factors))])
        scale_of_item = np.append(scale_of_item, chance.integers(factors, size=noise))
    return Majors(_capped(loadings, correlations, 0.985), correlations, scale_of_item)


def _lengths(chance: Chance, factors: int, test: str, rough: bool) -> np.ndarray:
    """Each scale's number of items."""
    if factors == 1 and test == "any" and chance.happens(0.08):
        return chance.integers(2, 5, 1)
    shortest = 4.5 if rough or factors == 1 else 3.3
    if test == "exam":
        shortest = 12
    longest = (_MOST_ITEMS if chance.happens(0.25) else max(60, 7 * factors)) / factors
    typical = chance.log_uniform(*_SCALE_LENGTHS.get(test, (shortest, longest)))
    spread = chance.pick({0.0: 5, 0.25: 3, 0.5: 2})
    lengths = np.maximum(typical * chance.lognormal(0, spread, factors), _FEWEST_ITEMS)
    if test == "lopsided":
        lengths[0] = chance.log_uniform(12, 40)
    return np.maximum(lengths * min(1, _MOST_ITEMS / lengths.sum()), _FEWEST_ITEMS).round().astype(int)


def _main_loadings(chance: Chance, lengths: np.ndarray, test: str, rough: bool) -> np.ndarray:
    """Each item's loading on its own scale."""
    items, factors = lengths.sum(), len(lengths)
    kind = chance.pick({"equal": 0 if rough else 15, "range": 55, "slopes": 8 if test == "inventory" else 34})
    if test == "questionnaire":
        middle, offsets = chance.uniform(0.45, 0.75), chance.uniform(-1, 1, items)
        return middle + offsets * chance.pick({0.0: 1, 0.08: 1, 0.17: 2})
    if test == "2pl":
        kind = "slopes"
    if test in ("checklist", "lopsided", "brief"):
        middle = chance.uniform(0.55 if test == "checklist" else 0.45, 0.78)
        return middle + chance.uniform(-0.17, 0.17, items)
    if kind == "equal":
        return np.full(items, chance.uniform(0.35, 0.85))
    scales_differ = chance.happens(0.4)
    if kind == "range":
        middle = chance.log_uniform(0.35, 0.72 if test == "inventory" else 0.85)
        offsets = chance.uniform(-0.15, 0.15, factors)
        middles = middle + offsets if scales_differ else np.full(factors, middle)
        width = chance.uniform(0.05, 0.25)
        return np.clip(middles.repeat(lengths) + chance.uniform(-width, width, items), 0.15, 0.95)
    log_medians = chance.uniform(np.log(0.45), np.log(2.2), factors if scales_differ else 1)
    medians = np.exp(log_medians) * np.ones(factors)
    slopes = medians.repeat(lengths) * chance.lognormal(0, chance.uniform(0.2, 0.7 if rough else 1.25), items)
    return slopes / np.hypot(slopes, LOGISTIC_SD)


def _correlations(chance: Chance, factors: int, highest: float, often_close: bool) -> np.ndarray:
    kind = chance.pick({"none": 10, "equal": 42, "second order": 23, "pairwise": 25})
    # Whether two close scales are one is the question most often asked.
    level = highest * chance.random() ** (0.5 if often_close else 0.9)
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
    """The loadings and correlations after any departure from simple structure."""
    items, factors = loadings.shape
    own, main = loadings != 0, loadings.sum(axis=1, keepdims=True)
    kinds = {"simple": 10, "small": 50, "some": 13} if rough else {"simple": 65, "small": 12, "some": 11}
    if test not in ("inventory", "questionnaire", "broad"):
        kinds |= {"dense": 8, "general": 5}
    kind = chance.pick(kinds)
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
        return _capped(np.hstack([general, groups]), independent), independent
    weaker = independent + (correlations - independent) * 0.7
    if kind == "some":
        crossed = np.flatnonzero(chance.random(items) < chance.uniform(0.1, 0.45))
        other = (own[crossed].argmax(axis=1) + chance.integers(1, factors, len(crossed))) % factors
        least_share = chance.uniform(0.3, 0.8)
        loadings[crossed, other] = main[crossed, 0] * chance.uniform(least_share, 1, len(crossed))
        return _capped(loadings, weaker), weaker
    # Dense: every item loads on every factor, beside its main one or in a random direction.
    if chance.happens(0.4):
        others = chance.uniform(0, chance.uniform(0.3, 0.7), own.shape) * main
        return _capped(np.where(own, loadings, others), weaker), weaker
    signed = chance.normal(size=own.shape)
    directions = signed if chance.happens(0.5) else np.abs(signed) ** chance.uniform(1, 2)
    sizes = np.maximum(main, chance.uniform(0.45, 0.7))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) * sizes, independent


def _capped(loadings: np.ndarray, correlations: np.ndarray, communality: float = 0.88) -> np.ndarray:
    """The loadings, shrunk for each item that has a higher communality."""
    communalities = ((loadings @ correlations) * loadings).sum(axis=1, keepdims=True)
    return loadings * np.sqrt(communality / np.maximum(communalities, communality))
