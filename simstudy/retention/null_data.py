"""Data sets with no structure, for reference eigenvalues. A missing response stays where it is."""

from collections.abc import Callable

import numpy as np

from simstudy.numerics.jit import kernel
from simstudy.responses import MISSING, Responses

# From a random stream and a count: that many data sets, or their matrices, in one array.
Source = Callable[[np.random.Generator, int], np.ndarray]


def permuted(responses: Responses) -> Source:
    """Shuffle each item's responses among the persons who answered it, and within any groups.

    A data set starts as the `background`, over which `values` are scattered. `persons` and `values` run item
    by item, and within that group by group. `places` and `placed` are items x groups, and count them.
    """
    answered = responses.answered
    persons = (np.flatnonzero(answered) % responses.persons).astype(np.uint32)
    if responses.coded and not responses.grouped:
        # The commonest code is the background, so only the others need a place.
        commonest, counts = responses.counts.argmax(axis=1), responses.counts.copy()
        background = responses.by_item.copy()
        np.copyto(background, commonest.astype(np.int8)[:, None], where=answered)
        places = counts.sum(axis=1, keepdims=True)
        counts[np.arange(len(counts)), commonest] = 0
        placed = counts.sum(axis=1, keepdims=True)
        codes = np.arange(counts.shape[1], dtype=np.int8)
        values = np.repeat(np.tile(codes, len(counts)), counts.ravel())
    else:
        # A stratum is one item's responses in one group. Its values are sorted, as the codes above are.
        strata = np.nonzero(answered)[0]
        if responses.groups is not None:
            strata = strata * responses.group_count + responses.groups[persons]
        values = responses.by_item[answered]
        values = values[np.lexsort((values, strata))]
        persons = persons[np.argsort(strata, kind="stable")]
        background = responses.by_item
        places = placed = responses.group_sums(answered).astype(np.int64)

    def source(rng: np.random.Generator, count: int) -> np.ndarray:
        batch = np.repeat(background[None], count, axis=0)
        _scatter(batch, persons.copy(), places, values, placed, rng.random(count * len(values)))
        return batch

    return source


def resampled(responses: Responses) -> Source:
    """Draw each item's responses with replacement from those that it has."""
    shape = responses.by_item.shape
    if responses.coded:
        cumulative = responses.counts.cumsum(axis=1)
        shares_below = (cumulative[:, :-1] / cumulative[:, -1:]).astype(np.float32)

        def draw(rng: np.random.Generator, count: int) -> np.ndarray:
            chance = rng.random((count, *shape), dtype=np.float32)
            codes = np.zeros(chance.shape, dtype=np.int8)
            for share in shares_below.T:
                codes += (chance >= share[:, None]).view(np.int8)
            return codes

    else:
        ordered, answers = np.sort(responses.by_item, axis=1), responses.answered.sum(axis=1, keepdims=True)

        def draw(rng: np.random.Generator, count: int) -> np.ndarray:
            picks = (rng.random((count, *shape)) * answers).astype(np.intp)
            return np.take_along_axis(ordered[None], picks, axis=2)

    return with_gaps(draw, responses)


def with_gaps(complete: Source, responses: Responses) -> Source:
    """The same data sets, lacking the responses that these lack."""
    if responses.complete:
        return complete
    unanswered = ~responses.answered

    def source(rng: np.random.Generator, count: int) -> np.ndarray:
        batch = complete(rng, count)
        return np.where(unanswered, MISSING if batch.dtype == np.int8 else np.nan, batch)

    return source


def coin_flips(persons: int, items: int, categories: int) -> Source:
    """Every category equally likely: a fair coin, for binary items."""
    # One call for each data set, since how calls split the stream's bytes is part of stored results.
    return lambda rng, count: np.stack(
        [rng.integers(categories, size=(items, persons), dtype=np.int8) for _ in range(count)]
    )


@kernel
def _scatter(
    batch: np.ndarray,
    persons: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    placed: np.ndarray,
    chance: np.ndarray,
) -> None:
    """For each item and group in turn, give its `placed` values to a random choice of its `places` persons.

    It is a partial Fisher-Yates shuffle of `persons`. Indices are unsigned, which spares numba's test for
    negative ones.
    """
    used = np.uint64(0)
    for d in range(len(batch)):
        first_person = first_value = np.uint64(0)
        for item in range(places.shape[0]):
            for group in range(places.shape[1]):
                size = places[item, group]
                for taken in range(placed[item, group]):
                    here = first_person + np.uint64(taken)
                    pick = here + np.uint64(int(chance[used] * (size - taken)))
                    person = persons[pick]
                    persons[pick], persons[here] = persons[here], person
                    batch[d, item, person] = values[first_value + np.uint64(taken)]
                    used += np.uint64(1)
                first_person += np.uint64(size)
                first_value += np.uint64(placed[item, group])
