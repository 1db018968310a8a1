"""numpy's own uniform numbers, bit for bit, computed in vector lanes.

PCG64 (O'Neill, 2014) steps a 128-bit state by s -> a * s + c. Many steps at once have the same form, so each
lane can take every 64th number of the stream.
"""

import math

import numpy as np

from simstudy.numerics.jit import inlined, kernel

_LANES = 64
_FEWEST = 4096  # below this, reading and setting the state costs more than the lanes save
_WORD, _STATES = 2**64, 2**128
_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_LEAP_MULTIPLIER = pow(_MULTIPLIER, _LANES, _STATES)
_LEAP_INCREMENTS = sum(pow(_MULTIPLIER, power, _STATES) for power in range(_LANES))
_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)


def uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """What `rng.random(shape)` returns. It leaves `rng` in the same state too."""
    size, source = math.prod(shape), rng.bit_generator
    if size < _FEWEST or type(source) is not np.random.PCG64:
        return rng.random(shape)
    state = source.state
    start, increment = state["state"]["state"], state["state"]["inc"]
    leap = (_LEAP_MULTIPLIER, increment * _LEAP_INCREMENTS % _STATES)
    words = np.array([divmod(value, _WORD) for value in (start, _MULTIPLIER, increment, *leap)], np.uint64)
    numbers = np.empty((-(-size // _LANES), _LANES))
    high, low = np.empty(_LANES, np.uint64), np.empty(_LANES, np.uint64)
    _fill(words, high, low, numbers)
    last = (size - 1) % _LANES
    state["state"]["state"] = int(high[last]) * _WORD + int(low[last])
    source.state = state
    return numbers.reshape(-1)[:size].reshape(shape)


@kernel
def _fill(words: np.ndarray, high: np.ndarray, low: np.ndarray, numbers: np.ndarray) -> None:
    """`words` has the high and low word of the state, of one step's a and c, and of a leap's."""
    state, a, c = (words[0, 0], words[0, 1]), (words[1, 0], words[1, 1]), (words[2, 0], words[2, 1])
    for lane in range(len(high)):
        state = _step(state, a, c)
        high[lane], low[lane], numbers[0, lane] = state[0], state[1], _output(state)
    a, c = (words[3, 0], words[3, 1]), (words[4, 0], words[4, 1])
    for row in range(1, len(numbers)):
        out = numbers[row]
        for lane in range(len(high)):
            state = _step((high[lane], low[lane]), a, c)
            high[lane], low[lane], out[lane] = state[0], state[1], _output(state)


@inlined
def _step(s: tuple, a: tuple, c: tuple) -> tuple:
    """a * s + c modulo 2^128. Vector units have no high word of a product, so it is built from halves."""
    s1, s0, a1, a0 = s[1] >> _HALF, s[1] & _LOW_HALF, a[1] >> _HALF, a[1] & _LOW_HALF
    bottom = s0 * a0 + (c[1] & _LOW_HALF)
    first = s1 * a0 + (bottom >> _HALF) + (c[1] >> _HALF)
    second = s0 * a1 + (first & _LOW_HALF)
    carried = s1 * a1 + (first >> _HALF) + (second >> _HALF)
    return carried + s[0] * a[1] + s[1] * a[0] + c[0], (second << _HALF) | (bottom & _LOW_HALF)


@inlined
def _output(s: tuple) -> float:
    """The two words' exclusive or, rotated by the top six bits. Its top 53 bits make the number."""
    folded, turn = s[0] ^ s[1], s[0] >> np.uint64(58)
    rotated = (folded >> turn) | (folded << (-turn & np.uint64(63)))
    return np.int64(rotated >> np.uint64(11)) * 2.0**-53
