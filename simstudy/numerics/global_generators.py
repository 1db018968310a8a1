"""Seed numpy's and Python's global generators for a user's function, and leave the caller's as they were."""

import random
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from simstudy.numerics import seeds

# Processors differ in the last bits of their arithmetic, and those must not change a seed.
_DECIMALS_IN_A_SEED = 5

# All threads share the global generators, so they take turns.
_turn = threading.RLock()
_has_turn = ContextVar("has_turn", default=False)
_data_set_seed: ContextVar[int | None] = ContextVar("data_set_seed", default=None)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Within this, the generators start from a seed of up to 128 bits. It may be nested."""
    with _turn:
        numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()
        token = _has_turn.set(True)
        try:
            words = [(seed >> shift) % 2**32 for shift in range(0, 128, 32)]
            np.random.seed(words)
            random.seed(seed + 2**128)  # both are Mersenne Twisters, so equal seeds would give equal numbers
            yield
        finally:
            _has_turn.reset(token)
            np.random.set_state(numpy_state)
            random.setstate(python_state)


def in_seeded_code() -> bool:
    """Whether this thread has the turn. It must then not wait for a thread that may want one."""
    return _has_turn.get()


@contextmanager
def for_data_set(seed: int) -> Iterator[None]:
    """Within this, an array is known to come from the data set with this seed."""
    token = _data_set_seed.set(seed)
    try:
        yield
    finally:
        _data_set_seed.reset(token)


def seed_for(argument: object) -> int:
    """The seed of a call with this argument: a generator, which is not advanced, or an array.

    An array's values count beside its data set's seed, since rules pass reference data too. Some of those
    are shared between data sets, and then their values alone count.
    """
    if isinstance(argument, np.random.Generator):
        return seeds.derive("generator", str(argument.bit_generator.state))
    if isinstance(argument, np.ndarray):
        values = np.rint(np.nan_to_num(argument, nan=-1) * 10.0**_DECIMALS_IN_A_SEED) + 0.0  # without -0.0
        return seeds.derive("array", _data_set_seed.get(), zlib.crc32(values.tobytes()))
    return seeds.derive("constant")
