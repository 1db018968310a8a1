"""The misfit of a training population: what the verdict is not to count.

Each source is items x factors of loadings on the standardised part of the items that the majors leave.
"""

import numpy as np

from simstudy.populations.minor import MinorFactors
from training.chance import Chance
from training.majors import Majors

ROUGH = ("rough", "response styles")
_MOST_MINOR = 0.92  # of the variance that the majors leave, so that every item keeps some error


def draw_minors(chance: Chance, majors: Majors, test: str, misfit: str, wording: bool = True) -> np.ndarray:
    """Loadings on the minor factors.

    `plain` misfit has one source. `rough` misfit has many, as has `response styles`, which is sure to include
    acquiescence. Without `wording`, the caller adds its own styles.
    """
    items, factors = majors.loadings.shape
    if misfit == "none" or not factors:
        return np.zeros((items, 0))
    if misfit == "plain":
        weights = {_diffuse: 68, _pairs: 22, _testlets: 8, _facets: 6, _wording: 4 if wording else 0}
        parts = [chance.pick(weights)(chance, majors, rough=False)]
    else:
        chances = {
            _diffuse: 0.9,
            _pairs: 0.75,
            _testlets: 0.5,
            _facets: 0.5,
            _wording: 0.45 if wording else 0,
        }
        if misfit == "response styles":
            chances = {_diffuse: 0.9, _pairs: 0.75, _testlets: 0.3, _acquiescence: 1.0}
        if test == "exam":
            chances = {_diffuse: 0.75, _pairs: 0.5, _tasks: 0.8}
        parts = [source(chance, majors, rough=True) for source in chances if chance.happens(chances[source])]
    errors = np.hstack([np.zeros((items, 0)), *parts])
    shares = (errors**2).sum(axis=1, keepdims=True)
    capped = errors * np.sqrt(_MOST_MINOR / np.maximum(shares, _MOST_MINOR))
    return capped * np.sqrt(majors.unique)[:, None]


def _diffuse(chance: Chance, majors: Majors, rough: bool) -> np.ndarray:
    items, factors = majors.loadings.shape
    if rough:
        minor = MinorFactors(share=chance.log_uniform(0.025, 0.3), decay=chance.uniform(0.02, 0.15))
    elif chance.happens(0.3):
        minor = MinorFactors(
            variance=chance.uniform(0.04, 0.16), count=int(chance.integers(3, 4 * factors + 4))
        )
    else:
        minor = MinorFactors(share=chance.uniform(0.03, 0.4), decay=chance.log_uniform(0.03, 0.3))
    return minor.loadings(majors.loadings, np.ones(items), factors, chance)


def _pairs(chance: Chance, majors: Majors, rough: bool) -> np.ndarray:
    items = len(majors.loadings)
    sets = [_neighbours(chance, majors, 2) for _ in range(chance.count(1, max(1, items // 4)))]
    strongest = chance.uniform(0.2, 0.9)
    return _on_sets(items, sets, strongest * chance.uniform(0.2 if rough else 0.7, 1, len(sets)))


def _testlets(chance: Chance, majors: Majors, rough: bool) -> np.ndarray:
    """A few sets, each a quarter of its scale at most."""
    items = len(majors.loadings)
    largest = int(np.clip(np.median(np.bincount(majors.scale_of_item)) / 4, 2, 10))
    count = chance.count(1, max(1, items // (2 * largest)))
    sets = [_neighbours(chance, majors, chance.count(min(3, largest), largest)) for _ in range(count)]
    return _on_sets(items, sets, chance.uniform(0.15, 0.6) * chance.uniform(0.3, 1, count))


def _tasks(chance: Chance, majors: Majors, rough: bool) -> np.ndarray:
    """The questions of an exam that share a text or a task. Some sets depend strongly, and most little."""
    items = len(majors.loadings)
    largest = min(chance.count(3, 9), items // (4 * majors.loadings.shape[1]))
    ends = chance.integers(2, max(largest, 2) + 1, items).cumsum()
    ends = ends[ends <= max(ends[0], items * chance.uniform(0.15, 1.1))]
    sets = np.split(np.arange(items), ends)[:-1]
    strengths = chance.uniform(0.2, 0.9) * chance.random(len(sets)) ** chance.uniform(0.7, 2.5)
    return _on_sets(items, sets, strengths) * chance.uniform(0.7, 1.15, (items, 1))


def _facets(chance: Chance, majors: Majors, rough: bool) -> np.ndarray:
    """Each scale falls into four or more parts. Alone, they correlate above 0.87 with each other."""
    sets = []
    size = chance.count(2, 8)
    for scale in range(majors.loadings.shape[1]):
        members = chance.permutation(np.flatnonzero(majors.scale_of_item == scale))
        sets += np.array_split(members, max(4, len(members) // size))
    unique = majors.unique
    signal = (1 - unique.mean()) / unique.mean()
    ratio = chance.uniform(0.1, 0.65 if size < 6 else 0.35) if rough else chance.uniform(0.03, 0.15)
    shares = ratio * signal * chance.uniform(0.3 if rough else 0.7, 1.3 if rough else 1, len(sets))
    unequal = chance.lognormal(0, 0.3 if rough else 0.0, (len(unique), 1))
    return _on_sets(len(unique), sets, np.minimum(shares, 0.6)) * unequal


def _wording(chance: Chance, majors: Majors, rough: bool) -> np.ndarray:
    """A weak factor across the scales, on the reversed items or opposing them to the rest."""
    items = len(majors.loadings)
    reversed_ = chance.random(items) < chance.uniform(0.2, 0.5)
    pattern = np.where(reversed_, 1.0, chance.pick({-1.0: 1, 0.0: 1}))
    size = min(chance.uniform(0.1, 0.35), 0.5 * np.sqrt(1 - majors.unique.mean()))
    return (pattern * size * chance.uniform(0.6, 1.3, items))[:, None]


def _acquiescence(chance: Chance, majors: Majors, rough: bool) -> np.ndarray:
    """Agreeing whatever the item says. Once the items are keyed, it opposes the reversed ones to the rest."""
    items = len(majors.loadings)
    signs = np.where(chance.random(items) < chance.uniform(0.25, 0.5), -1.0, 1.0)
    size = min(chance.uniform(0.15, 0.42), 0.65 * np.sqrt(1 - majors.unique.mean()))
    return (signs * size * chance.normal(1, chance.uniform(0.1, 0.5), items))[:, None]


def _neighbours(chance: Chance, majors: Majors, size: int) -> np.ndarray:
    """Some items, mostly of one scale."""
    pool = np.flatnonzero(majors.scale_of_item == chance.choice(majors.scale_of_item))
    if len(pool) < size + 2 or chance.happens(0.25):
        pool = np.arange(len(majors.loadings))
    return chance.permutation(pool)[:size]


def _on_sets(items: int, sets: list[np.ndarray], correlations: np.ndarray) -> np.ndarray:
    """A factor for each set of items, which gives their errors that set's correlation."""
    loadings = np.zeros((items, len(sets)))
    for column, members in enumerate(sets):
        loadings[members, column] = np.sqrt(correlations[column])
    return loadings
