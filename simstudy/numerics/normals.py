"""Standard normal numbers, far quicker than numpy's, whose ziggurat cannot run in vector lanes."""

import math

import numpy as np

from simstudy.numerics.jit import kernel, log64

# Taylor's series in x^2 of sin(x) / x and of cos(x), highest power first: exact to 1e-12 up to pi / 2.
_SINE = np.array([(-1) ** n / math.factorial(2 * n + 1) for n in range(8, -1, -1)])
_COSINE = np.array([(-1) ** n / math.factorial(2 * n) for n in range(8, -1, -1)])


def standard_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    size = math.prod(shape)
    numbers = rng.random((2, (size + 1) // 2))
    _box_muller(numbers[0], numbers[1])
    return numbers.reshape(-1)[:size].reshape(shape)


@kernel
def _box_muller(first: np.ndarray, second: np.ndarray) -> None:
    """Turn each pair of uniform numbers from [0, 1) into a pair of normal ones (Box & Muller, 1958)."""
    for n in range(len(first)):
        radius, half_angle = math.sqrt(-2 * log64(1 - first[n])), math.pi * (second[n] - 0.5)
        square, sine, cosine = half_angle * half_angle, 0.0, 0.0
        for power in range(len(_SINE)):
            sine, cosine = sine * square + _SINE[power], cosine * square + _COSINE[power]
        sine *= half_angle
        first[n], second[n] = radius * (cosine * cosine - sine * sine), radius * 2 * sine * cosine
