"""Pair counts from responses packed 64 persons to a word."""

import numpy as np

from simstudy.numerics.jit import kernel, popcount


def pack(flags: np.ndarray) -> np.ndarray:
    """Rows x persons booleans as rows x words."""
    packed = np.packbits(flags, axis=1)
    words = np.zeros((len(flags), -(-packed.shape[1] // 8)), dtype=np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words


@kernel
def joint_counts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Entry (i, j) counts the persons flagged both in row i of `first` and in row j of `second`."""
    by_word = np.ascontiguousarray(second.T)
    counts = np.zeros((len(first), len(second)), dtype=np.int64)
    for i in range(len(first)):
        for w in range(len(by_word)):
            word = first[i, w]
            for j in range(len(second)):
                counts[i, j] += popcount(word & by_word[w, j])
    return counts
