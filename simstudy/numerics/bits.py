"""Tables of pairs of items, counted on responses that are packed 64 persons to a word."""

import math

import numpy as np

from simstudy.numerics.jit import inlined, kernel
from simstudy.numerics.lanes import WIDTH, Lanes, bits_in_common, equal_bytes, load, padded, splat, store

_WORD = 64  # persons
_EVERYONE = np.uint64(2**_WORD - 1)


def pack(codes: np.ndarray, categories: int) -> tuple[np.ndarray, np.ndarray]:
    """From data sets x items x persons: who gave each code, and how many did.

    The flags are data sets x categories x words x items, and the margins data sets x categories x items.
    Both are padded with items that nobody answered, up to whole vectors.
    """
    sets, items, persons = codes.shape
    flags = np.zeros((sets, categories, math.ceil(persons / _WORD), padded(items)), dtype=np.uint64)
    margins = np.empty((sets, categories, padded(items)))
    codes = np.ascontiguousarray(codes).view()
    codes.setflags(write=False)  # a writable array would be a second type to compile for
    _pack(codes, flags, margins)
    return flags, margins


def binary_tables(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts n00, n10 and n11, as data sets x 3 x items x padded items, and `pack`'s margins.

    Entry (i, j) of n10 counts the persons with a 1 for item i and a 0 for item j.
    """
    flags, margins = pack(codes, 2)
    sets, items, persons = codes.shape
    tables = np.empty((sets, 3, items, padded(items)))
    _count_binary(flags, margins, persons, tables)
    return tables, margins


def pair_persons(answered: np.ndarray) -> np.ndarray:
    """From items x persons truth values: how many persons answered both items of each pair."""
    tables, _ = binary_tables(answered.view(np.int8)[None])
    return tables[0, 2, :, : len(answered)]


@inlined
def count_both(flags: np.ndarray, data_set: int, a: int, item: int, b: int, others: int) -> Lanes:
    """How many persons gave code a to `item`, and code b to each of the items from `others` on."""
    count = splat(0.0)
    for word in range(flags.shape[2]):
        count += bits_in_common(flags, (data_set, b, word, others), flags[data_set, a, word, item])
    return count


@kernel
def _pack(codes: np.ndarray, flags: np.ndarray, margins: np.ndarray) -> None:
    sets, items, persons = codes.shape
    for d in range(sets):
        for category in range(flags.shape[1]):
            for item in range(items):
                for word in range(flags.shape[2]):
                    flags[d, category, word, item] = equal_bytes(
                        codes, (d, item, _WORD * word), persons - _WORD * word, category
                    )
            for first in range(0, items, WIDTH):
                count = splat(0.0)
                for word in range(flags.shape[2]):
                    count += bits_in_common(flags, (d, category, word, first), _EVERYONE)
                store(margins, (d, category, first), count)


@kernel
def _count_binary(flags: np.ndarray, margins: np.ndarray, persons: int, tables: np.ndarray) -> None:
    for d in range(len(tables)):
        items = tables.shape[2]
        complete = True
        for i in range(items):
            complete &= margins[d, 0, i] + margins[d, 1, i] == persons
        for i in range(items):
            for j in range(0, items, WIDTH):
                n11 = count_both(flags, d, 1, i, 1, j)
                if complete:
                    n10 = margins[d, 1, i] - n11
                    n00 = load(margins, (d, 0, j)) - n10
                else:
                    n10, n00 = count_both(flags, d, 1, i, 0, j), count_both(flags, d, 0, i, 0, j)
                store(tables, (d, 0, i, j), n00)
                store(tables, (d, 1, i, j), n10)
                store(tables, (d, 2, i, j), n11)
