"""What the intrinsics of lanes.py do, in plain Python. Unlike them, these refuse to leave an array."""

from typing import Any

import numpy as np

WIDTH = 8
_WORD_BITS = 64
Index = int | tuple[int, ...]


class _PlainLanes(np.ndarray):
    """A value, as a number is: after `a = b`, `a += 1` leaves `b` alone."""

    def _make_new(self, other: Any) -> Any:
        return NotImplemented  # so Python turns to `a = a + 1`

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __iand__ = __ior__ = _make_new


def _span(array: np.ndarray, index: Index, length: int = WIDTH) -> np.ndarray:
    """A view of `length` entries of a row, from `array[index]` on."""
    *row, first = index if isinstance(index, tuple) else (index,)
    if min(*row, first, array.shape[-1] - first - length) < 0:
        raise IndexError(f"{length} entries from {index} on leave a row of an array of shape {array.shape}")
    return array[tuple(row)][first : first + length]


def splat(number: Any) -> np.ndarray:
    return np.full(WIDTH, number, dtype=float).view(_PlainLanes)


def where(mask: np.ndarray, if_true: Any, if_false: Any) -> np.ndarray:
    return splat(np.where(mask, if_true, if_false))


def load(array: np.ndarray, index: Index) -> np.ndarray:
    return splat(_span(array, index))


def store(array: np.ndarray, index: Index, lanes: np.ndarray) -> None:
    _span(array, index)[:] = lanes


def bits_in_common(words: np.ndarray, index: Index, word: np.uint64) -> np.ndarray:
    return splat(np.bitwise_count(_span(words, index) & word))


def equal_bytes(array: np.ndarray, index: Index, length: int, value: int) -> int:
    equal = _span(array, index, min(length, _WORD_BITS)) == value
    return sum(1 << place for place in np.flatnonzero(equal).tolist())
