"""Data sets with no structure, for reference eigenvalues."""

from collections.abc import Callable

import numpy as np

from simstudy.numerics.jit import kernel
from simstudy.responses import MISSING, Responses

Source = Callable[[np.random.Generator], Responses]


def permuted(responses: Responses) -> Source:
    """Shuffle each item's responses on their own, missing ones included, and within any groups."""
    if not responses.coded:
        bounds = np.array([0, responses.persons]) if responses.groups is None else responses.groups
        ordered = np.hstack(
            [np.sort(part, axis=1) for part in np.split(responses.by_item, bounds[1:-1], axis=1)]
        )
        return lambda rng: Responses(_shuffle(ordered, bounds, rng), responses.names)
    counts = responses.counts
    tallies = np.column_stack([responses.persons - counts.sum(axis=1), counts])
    return lambda rng: Responses(_scatter(tallies, responses.persons, rng), responses.names)


def resampled(responses: Responses) -> Source:
    """Draw each item's responses with replacement, missing ones included."""
    if not responses.coded:
        ordered = np.sort(responses.by_item, axis=1)
        return lambda rng: Responses(
            np.stack([rng.choice(row, len(row)) for row in ordered]), responses.names
        )
    counts, persons = responses.counts, responses.persons
    shares = np.column_stack([persons - counts.sum(axis=1), counts]) / persons
    return lambda rng: Responses(_scatter(rng.multinomial(persons, shares), persons, rng), responses.names)


def coin_flips(persons: int, items: int, categories: int) -> Source:
    """Every category equally likely: a fair coin, for binary items."""
    names = ("",) * items
    return lambda rng: Responses(rng.integers(categories, size=(items, persons), dtype=np.int8), names)


def normal_scatter(persons: int, items: int, rng: np.random.Generator) -> np.ndarray:
    """A factor F such that FF' is distributed as the centred cross-products of independent normals.

    Bartlett's decomposition makes the cost independent of the number of persons.
    """
    if persons <= items:
        return rng.standard_normal((items, persons - 1))
    factor = np.tril(rng.standard_normal((items, items)), -1)
    return factor + np.diag(np.sqrt(rng.chisquare(persons - 1 - np.arange(items))))


@kernel
def _scatter(tallies: np.ndarray, persons: int, rng: np.random.Generator) -> np.ndarray:
    """Place each item's tally of codes (from MISSING upwards) at random.

    The commonest code is the background, so a partial Fisher-Yates shuffle places only the others.
    """
    codes = np.empty((len(tallies), persons), dtype=np.int8)
    places = np.arange(persons).astype(np.uint32)
    for item in range(len(tallies)):
        row, commonest = codes[item], tallies[item].argmax()
        row[:] = commonest + MISSING
        taken = 0
        for index in range(tallies.shape[1]):
            for _ in range(0 if index == commonest else tallies[item, index]):
                here, pick = np.uint32(taken), np.uint32(taken + int(rng.random() * (persons - taken)))
                places[here], places[pick] = places[pick], places[here]
                row[places[here]] = index + MISSING
                taken += 1
    return codes


@kernel
def _shuffle(values: np.ndarray, bounds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A copy with each row shuffled between each pair of neighbouring bounds."""
    shuffled = np.empty(values.shape)
    for item in range(len(values)):
        for group in range(len(bounds) - 1):
            first = bounds[group]
            for n in range(first, bounds[group + 1]):
                pick = first + int(rng.random() * (n - first + 1))
                shuffled[item, n] = shuffled[item, pick]
                shuffled[item, pick] = values[item, n]
    return shuffled
