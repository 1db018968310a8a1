"""Limited-memory BFGS for a likelihood that is known only up to integration error."""

from collections import deque
from collections.abc import Callable

import numpy as np

from simstudy.errors import MethodError

_MEMORY = 12
_REFRESH_EVERY = 4
_MAX_ITERATIONS = 400
_LONGEST_MOVE = 2.0


def ascend(
    objective: Callable[[np.ndarray, bool], tuple[float, np.ndarray]],
    precondition: Callable[[np.ndarray], np.ndarray],
    x: np.ndarray,
    last_at_most: float,
    tolerance: float,
) -> tuple[np.ndarray, float]:
    """Maximise `objective`, with the last parameter kept between 0 and `last_at_most`.

    `objective(x, refresh)` gives the value and gradient, and renews the preconditioner if asked to.
    The ascent ends when three steps together gain less than `tolerance`, or no step gains at all.
    """
    value, gradient = objective(x, True)
    history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_MEMORY)
    gains = deque([np.inf] * 3, maxlen=3)
    for iteration in range(1, _MAX_ITERATIONS + 1):
        free = _free_parameters(x, gradient, last_at_most)
        step = free * _direction(free * gradient, history, precondition)
        step /= max(1.0, np.abs(step).max() / _LONGEST_MOVE)
        for _ in range(4):
            step[-1] = np.clip(step[-1], -x[-1], last_at_most - x[-1])
            new_value, new_gradient = objective(x + step, iteration % _REFRESH_EVERY == 0)
            # Over a short step the gradients measure the gain better than the difference of two noisy values.
            gain = (gradient + new_gradient) @ step / 2
            if gain > 0 and new_value > value - tolerance:
                break
            step /= 4
        else:
            if not history and np.isfinite(value):
                return x, value
            history.clear()
            continue
        change = free * (gradient - new_gradient)
        if change @ step > 0:
            history.append((step, change))
        # The gradients' word is taken only as far as the values bear it out, give or take their noise.
        borne_out = max(new_value - value, 0.0) + tolerance / 4
        gains.append(min(gain, borne_out))
        x, value, gradient = x + step, new_value, new_gradient
        if sum(gains) < tolerance:
            return x, value
    raise MethodError("the item response model did not converge")


def _free_parameters(x: np.ndarray, gradient: np.ndarray, last_at_most: float) -> np.ndarray:
    """1 for each parameter, but 0 for the last while the gradient presses it against a bound."""
    free = np.ones(len(x))
    at_upper_bound = gradient[-1] > 0 and x[-1] >= last_at_most
    at_lower_bound = gradient[-1] <= 0 and x[-1] <= 0
    if at_upper_bound or at_lower_bound:
        free[-1] = 0.0
    return free


def _direction(
    gradient: np.ndarray,
    history: deque[tuple[np.ndarray, np.ndarray]],
    precondition: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """The two-loop recursion (Nocedal, 1980)."""
    direction, shares = gradient, []
    for step, change in reversed(history):
        shares.append(step @ direction / (step @ change))
        direction = direction - shares[-1] * change
    direction = precondition(direction)
    if history:
        step, change = history[-1]
        direction *= max(1.0, step @ change / (change @ precondition(change)))
    for (step, change), share in zip(history, reversed(shares), strict=True):
        direction += (share - change @ direction / (step @ change)) * step
    return direction
