"""Tables of pairs of items, where each person counts by a weight."""

import numpy as np

from simstudy.numerics.jit import kernel
from simstudy.numerics.lanes import padded

# Sums and differences of multiples of this are exact, so an empty part of a table comes out as exactly 0.
_GRAIN = 2.0**-28


def weighted_tables(codes: np.ndarray, weights: np.ndarray, categories: int) -> tuple[np.ndarray, np.ndarray]:
    """From items x persons: the tables, and the margins as `bits.pack` gives them for one data set.

    Entry (a, b, i, j) of the tables is the weight of those who gave code a to item i and b to item j.
    """
    items = len(codes)
    tables = np.zeros((categories, categories, items, padded(items)))
    _add_weights(codes, np.ceil(weights / _GRAIN) * _GRAIN, tables)
    margins = np.zeros((1, categories, padded(items)))
    margins[0, :, :items] = np.einsum("aaii->ai", tables[..., :items])
    return tables, margins


def weighted_binary_tables(codes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What `bits.binary_tables` gives for one data set."""
    tables, margins = weighted_tables(codes, weights, 2)
    return np.stack([tables[0, 0], tables[1, 0], tables[1, 1]])[None], margins


@kernel
def _add_weights(codes: np.ndarray, weights: np.ndarray, tables: np.ndarray) -> None:
    categories = len(tables)
    table = np.empty((categories + 1, categories + 1))  # with a missing response first
    for i in range(len(codes)):
        for j in range(i + 1):
            table.fill(0.0)
            for n in range(len(weights)):
                table[np.uint8(codes[i, n] + 1), np.uint8(codes[j, n] + 1)] += weights[n]
            for a in range(categories):
                for b in range(categories):
                    tables[a, b, i, j] = tables[b, a, j, i] = table[a + 1, b + 1]
